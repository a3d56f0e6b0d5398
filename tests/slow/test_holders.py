"""The memory and processes of libraries that are too large for `make test` to install."""

import pytest

from tests.support.holders import NOTEBOOKS, add_holders_kernel
from tests.support.inspection import MIB, Inside
from tests.support.saved_objects import OF_LARGE_LIBRARIES, round_trip
from tests.support.server import API, LiveServer
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("holders")) as server:
        add_holders_kernel(server)
        yield server


def run(server, name):
    server.shut_down_kernels()
    inside = Inside(server, server.start_kernel(name="holders"))
    inside.run("\n".join([*NOTEBOOKS[name], "pass"]))
    return inside


def test_a_dask_clusters_futures_and_workers(server):
    inside = run(server, "A Dask cluster")
    assert inside.variables()["futures"]["size"] == pytest.approx(240e6, rel=0.05)
    assert inside.free("futures")["freed"] > 200e6

    def programs():
        return [each["program"] for each in server.call(API + "processes")["processes"]]

    eventually(lambda: programs().count("Dask worker") == 2)


def test_their_objects_are_restored_equal_or_named(server):
    outcomes = round_trip(server, OF_LARGE_LIBRARIES, "holders")
    assert "wrong" not in outcomes.values()
    assert [name for name in outcomes if outcomes[name] != "equal"] == [
        "DMatrix",
        "loss with its graph",
    ]


def test_jax(server):
    assert run(server, "JAX").check_size("params")["size"] == pytest.approx(192e6, rel=0.01)


def test_tensorflow(server):
    variables = run(server, "Keras models built in a loop").variables()
    assert variables["images"]["size"] == pytest.approx(300 * MIB, rel=0.01)
    assert variables["model"]["size"] == pytest.approx(3 * 4 * 2005**2, rel=0.1)


def test_two_connections_to_one_duckdb_database_count_once(server):
    inside = run(server, "DuckDB")
    inside.run("db.execute('select 42'); pass")
    variables = inside.variables()
    assert variables["db"]["size"] > 200 * MIB > 100 * variables["cursor"]["size"]
    assert variables["db"]["shared_with"] == ["cursor"]
    assert inside.run("db.fetchall()") == [(42,)]


def test_what_arrow_keeps_for_threads_is_counted_though_it_is_more_than_its_peak(server):
    inside = Inside(server, server.start_kernel(name="holders"))
    inside.run("import pyarrow as pa, threading; len(pa.repeat(1, 9))")
    before = inside.inspect()["unexplained"]
    inside.run("""
        turn, done = threading.Lock(), threading.Barrier(5)
        def fill_and_free():
            with turn:
                pieces = [pa.repeat(1, 10_000) for _ in range(500)]
                kept.append(pieces[::5])
                del pieces
            done.wait()
        kept = []
        for _ in range(4): threading.Thread(target=fill_and_free).start()
        done.wait()
    """)
    assert inside.inspect()["unexplained"] - before < 20e6
