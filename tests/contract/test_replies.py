"""What the routes really answer."""

import csv

import pytest

from tests.support.server import API
from tests.support.waiting import eventually

from .shapes import faults

KERNEL_COLUMNS = {"step", "memory_used", "memory_peak", "cpu_used", "cpu_seconds"}
SERVER_COLUMNS = {
    *("step", "memory_used", "memory_peak", "memory_limit", "cpu_used", "cpu_limit", "pids_used"),
    *("network_send_rate", "network_receive_rate", "deadline"),
    *("gpu0_memory_used", "gpu0_utilization"),
}


@pytest.mark.parametrize(
    ("route", "released", "filled"),
    [
        ("usage", "Usage", ["kernels", "gpus", "disks", "deadline"]),
        ("processes", "Processes", ["consumers", "processes"]),
        ("cluster", "Cluster", ["nodes"]),
        ("guard", "Guard", ["changeable"]),
    ],
)
def test_a_reply_has_its_fields(server, kernel, route, released, filled):
    def reply_with_something_in_each_part():
        reply = server.call(API + route)
        return all(reply[name] for name in filled) and reply

    assert faults(released, eventually(reply_with_something_in_each_part)) == []


def test_the_routes_that_change_something_answer_as_before(server):
    assert faults("Guard", server.call(API + "guard", "PUT", {"enabled": False})) == []
    # No process has this ID, which is above the highest that Linux gives out.
    status, reply = server.request(f"{API}processes/{2**31 - 1}?start_time=1&force=false", "DELETE")
    assert (status, faults("Error", reply)) == (404, [])


@pytest.mark.parametrize("of_kernel", [False, True])
def test_history_has_its_columns_in_json_and_csv(server, kernel, of_kernel):
    eventually(lambda: (usage := server.usage())["gpus"] != [] and usage["disks"] != [])
    server.fresh_usage()
    route = f"{API}history?since=0&points=5000"
    if of_kernel:
        route += f"&kernel_id={kernel.id}"
        columns = KERNEL_COLUMNS
        titles = {"step"} | {f"train.ipynb {name}" for name in columns - {"step"}}
    else:
        columns = SERVER_COLUMNS | {f"disk_used:{server.root}"}
        titles = columns | {"train.ipynb memory_used"}

    history = server.call(route)
    assert faults("History", history) == []
    assert columns - set(history) == set()
    assert faults("[[number | null]]", [history[name] for name in columns]) == []
    header = next(csv.reader(server.call(route + "&format=csv").splitlines()))
    assert header[:3] == ["time", "utc", "step"]
    assert titles - set(header) == set()


def test_jupyter_resource_usages_routes_have_their_fields(server, kernel):
    def check(route, released):
        assert faults(released, server.call(route)) == []
        return True

    # These replies leave out a figure until it is known.
    eventually(lambda: check("api/metrics/v1", "Metrics"))
    eventually(lambda: check(f"api/metrics/v1/kernel_usage/get_usage/{kernel.id}", "KernelUsage"))
