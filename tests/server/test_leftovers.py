"""What a kernel keeps though no variable holds it, and what freeing it does and does not touch."""

import pytest

from jupyter_resource_monitor._inspection.replies import LEFTOVER_KINDS
from tests.support import brink
from tests.support.inspection import MIB, Inside
from tests.support.kernel import CellError
from tests.support.server import API, LiveServer

BIG = "np.ones(8_000_000)"
LOAD = f"""
def load():
    parts = [{BIG}]
    raise KeyboardInterrupt
data = load()
"""
USE_JOBLIB = "import joblib; r = joblib.Parallel(2)(joblib.delayed(abs)(n) for n in range(9))"


@pytest.fixture
def inside(server):
    inside = Inside(server, server.start_kernel())
    inside.run("import numpy as np; answer = 42")
    return inside


def show(inside, code):
    with pytest.raises((ValueError, SyntaxError)):  # The result is no literal.
        inside.run(code)


def fail(inside, code):
    with pytest.raises(CellError):
        inside.run(code)


def check(inside, kind, tolerance=0.1):
    row = inside.leftovers()[kind]
    assert inside.freed_by(leftovers=[kind]) == pytest.approx(row["size"], rel=tolerance)
    # Each inspection leaves a little of its own with the allocator.
    most_left = row["size"] * tolerance if kind == "allocator" else 0
    assert inside.leftovers().get(kind, {"size": 0})["size"] <= most_left
    assert inside.run("answer") == 42
    return row


def test_shown_results_go_but_not_a_name_that_the_user_took_over(inside):
    show(inside, BIG)
    inside.run("_ = 'mine'")
    assert check(inside, "outputs")["names"][0] == "Out[3]"
    assert inside.run("_, '_3' in globals(), 3 in Out") == ("mine", False, False)


@pytest.mark.parametrize("after", ["", "%tb", "%reset -f\nanswer = 42"])
def test_an_interrupted_call_leaves_its_variables_in_the_traceback(inside, after):
    fail(inside, LOAD)
    inside.run(after)
    check(inside, "traceback")


def test_an_error_that_a_variable_holds_stays_whole(inside):
    fail(inside, LOAD)
    inside.run("import sys; error = sys.last_value")
    assert "traceback" not in inside.leftovers()
    inside.free(leftovers=LEFTOVER_KINDS)
    assert inside.run("[*error.__traceback__.tb_next.tb_next.tb_frame.f_locals]") == ["parts"]


def test_every_leftover_that_holds_the_same_memory_is_listed(inside):
    inside.run(f"q = {BIG}")
    show(inside, "q")
    fail(inside, "(lambda data: 1 / 0)(q)")
    inside.run("del q")
    rows = inside.leftovers()
    assert rows["outputs"]["names"] == ["Out[4]", "Out[1]"]
    assert rows["outputs"]["size"] + rows["traceback"]["size"] == pytest.approx(64e6, rel=0.05)
    assert inside.freed_by(leftovers=["outputs", "traceback"]) > 60e6


def test_what_cells_printed(inside):
    inside.run("for n in range(40): print(str(n % 10) * 2**20, flush=True)")
    inside.free()
    check(inside, "printed", tolerance=0.25)


def test_widgets_are_closed_unless_a_variable_holds_them(inside):
    inside.run(f"""
        import ipywidgets
        def slider():
            data, made = {BIG}, ipywidgets.IntSlider()
            made.observe(lambda change: data.sum())
            return made
        slider(), slider()
        mine = ipywidgets.VBox([slider()])
    """)
    assert inside.freed_by(leftovers=["garbage"]) < 20 * MIB
    assert check(inside, "widgets")["count"] == 2
    assert inside.run("mine.children[0].comm is not None")


@pytest.mark.parametrize(
    ("code", "is_estimated"),
    [
        ("import io; text = io.StringIO('x' * 2**24)", False),
        ("import io; text = io.StringIO()\nfor _ in range(64): _ = text.write('x' * 2**20)", True),
        ("text = np.array([f'{n:0100}' for n in range(500_000)], dtype='T')", True),
    ],
)
def test_text_that_python_does_not_count(inside, code, is_estimated):
    inside.run(code)
    assert inside.check_size("text")["estimated"] == is_estimated


def test_cycles(inside):
    inside.run(f"import gc; gc.disable(); x = [{BIG}]; x.append(x); del x")
    check(inside, "garbage")
    assert inside.run("gc.isenabled(), gc.garbage, gc.get_debug()") == (False, [], 0)


def test_many_small_cycles(inside):
    inside.run("import gc; gc.disable()\nfor _ in range(500_000): x = []; x.append(x)")
    assert inside.leftovers()["garbage"]["size"] == pytest.approx(500_000 * 96, rel=0.2)


def test_what_glibc_keeps(inside):
    inside.run("x = [b'x' * 60_000 + bytes(n % 2) for n in range(2000)]; x = x[::100]")
    check(inside, "allocator")


def test_open_figures_are_closed_unless_a_variable_holds_them(inside):
    inside.run("import matplotlib.pyplot as plt; plt.switch_backend('agg'); ax = plt.gca()")
    inside.run("plots = {n: plt.subplots(2, 2)[1] for n in range(12)}")
    inside.run("for n in range(3): plt.figure(); plt.plot(np.ones(1_000_000))\ndel n;")
    inside.free(leftovers=["outputs"])
    assert check(inside, "figures")["count"] == 3
    assert inside.run("plt.get_fignums()") == [*range(1, 14)]


def test_idle_joblib_workers_end_and_a_pool_of_the_users_does_not(inside):
    inside.run("import multiprocessing; pool = multiprocessing.Pool(1)")
    inside.run(USE_JOBLIB)
    inside.free()
    assert check(inside, "idle_workers")["count"] == 2
    inside.run(USE_JOBLIB)
    assert inside.run("pool.apply(abs, [-1]), r[-1]") == (1, 8)

    inside.run("joblib.kept = joblib.Parallel(2).__enter__()  # As in a thread, between two calls.")
    inside.run("r = joblib.kept([joblib.delayed(int)()])")
    assert "idle_workers" not in inside.leftovers()
    inside.free(leftovers=LEFTOVER_KINDS)
    assert inside.run("joblib.kept([joblib.delayed(abs)(-2)])") == [2]


def test_deleting_a_variable_clears_only_the_leftovers_that_pin_it(inside):
    inside.run(f"sales = {BIG}")
    show(inside, "sales[:5]")
    inside.run("'another result'")
    fail(inside, "(lambda frame: 1 / 0)(sales)")
    assert inside.variables()["sales"]["pinned_by"] == ["outputs", "traceback"]
    assert not {"outputs", "traceback"} & set(inside.leftovers())
    reply = inside.free("sales")
    assert reply["freed"] == pytest.approx(64e6, abs=10 * MIB)
    assert reply["still_held"] == []
    assert inside.run("4 in Out, Out[5]") == (False, "another result")


@pytest.fixture(scope="module")
def small_server(tmp_path_factory):
    flags = [f"--ResourceMonitor.{flag}" for flag in ("mem_limit=600M", "enforce_declared_limit=1")]
    with LiveServer(tmp_path_factory.mktemp("server"), *flags) as server:
        server.fresh_usage()  # Only kernels that start after a sample are told of the limit.
        yield server


@pytest.fixture(params=[False, True], ids=["unchecked", "checked"])
def limited(small_server, request):
    small_server.call(API + "guard", "PUT", {"refuse_allocations": request.param})
    yield small_server
    small_server.shut_down_kernels()


def test_it_works_within_what_is_left_among_millions_of_objects(limited):
    brink.inspect_and_delete(limited, objects=1_000_000)


@pytest.mark.slow
def test_the_magic_works_within_what_is_left_too(limited):
    brink.use_the_magic(limited, objects=1_500_000)


def test_memory_can_be_freed_at_the_brink_after_the_guard_has_stopped_a_cell(limited):
    kernel = limited.start_kernel()
    inside = Inside(limited, kernel)
    inside.run("import time, numpy as np, pandas as pd; answer = 42")
    inside.run("words = [{'word': str(n)} for n in range(200_000)]")
    grow = "while True: parts.append(pd.DataFrame(np.ones(200_000))); time.sleep(0.002)"
    fail(inside, f"def load():\n    parts = []\n    {grow}\ndata = load()")
    assert check(inside, "traceback")["size"] > 250 * MIB
    is_checked = limited.call(API + "guard")["refuse_allocations"]
    stopped_by = "allocation_refused" if is_checked else "kernel_interrupted"
    assert [e["type"] for e in kernel.events() if "level" not in e] == [stopped_by]
