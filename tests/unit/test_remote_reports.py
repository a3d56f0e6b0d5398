import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from jupyter_resource_monitor._remote.pacing import is_due
from jupyter_resource_monitor._remote.report import read_report
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from jupyter_resource_monitor._server.hub.summary import figures
from jupyter_resource_monitor._server.remote.figures import Reported, death_of, figures_of
from tests.support.samples import SERVER, cgroup, sample, use
from tests.support.workloads import GIB, MIB

RELEASED = json.loads(
    (Path(__file__).parents[1] / "contract/released/remote-report-v1.json").read_bytes()
)
(GPU,) = RELEASED["gpus"]


def changed(memory=(), **fields):
    return RELEASED | {"memory": RELEASED["memory"] | dict(memory)} | fields


def test_a_report_of_the_first_release_is_read():
    report = read_report(RELEASED)
    assert (report.memory.limit, report.memory.source, report.cells) == (GIB, "environment", ())
    assert [(gpu.vendor, gpu.memory_used) for gpu in report.gpus] == [("nvidia", 3 * GIB)]


@pytest.mark.parametrize(
    "content",
    [
        *(None, [], {}, changed(version=2), changed(clock=float("nan")), changed(cpu=[])),
        *(changed({"used": -1}), changed({"used": "<b>"}), changed({"level": "fine"})),
        *(changed(gpus=3), changed(gpus=[GPU | {"utilization": 7}])),
        changed(gpus=[GPU | {"label": '0"} 1\n'}]),
    ],
)
def test_a_malformed_report_is_refused(content):
    with pytest.raises(ValueError, match=r"must be|lacks"):
        read_report(content)


def test_a_report_cannot_name_another_kernel_or_fill_the_page():
    problems = [{"source": "a\u202eb", "message": "x" * 9999}] * 99
    other = {"kind": "kernel", "kernel_id": "another", "memory": 1}
    report = read_report(changed({"biggest_consumer": other}, gpus=[GPU] * 9, problems=problems))
    assert (report.memory.biggest_consumer, len(report.gpus)) == (None, 1)
    assert [(p.source, len(p.message)) for p in report.problems] == [("a\\u202eb", 300)] * 5


@pytest.mark.parametrize(
    ("fields", "age", "is_cut_off", "state"),
    [
        ({}, 5, False, "live"),
        ({}, 13, False, "stale"),
        ({"running": False}, 900, False, "resting"),
        ({"waiting": True}, 900, False, "resting"),
        ({}, 1, True, "unreachable"),
    ],
)
def test_only_a_live_kernel_has_rates(fields, age, is_cut_off, state):
    last = Reported(read_report(changed(**fields)), 1000, None)
    shown = figures_of("k", last, 1000 + age, is_cut_off=is_cut_off)
    assert (shown.state, shown.time, shown.memory.used) == (state, 1000, last.report.memory.used)
    assert {shown.cpu.used is None, shown.gpus[0].utilization is None} == {state != "live"}


@pytest.mark.parametrize(
    ("memory", "was_heard", "probably"),
    [
        ({}, True, False),
        ({"used": 950 * MIB, "available": 74 * MIB}, True, True),
        ({"used": 950 * MIB, "available": 74 * MIB}, False, False),
        ({"seconds_to_limit": 2}, True, True),
    ],
)
def test_a_death_is_put_down_to_memory_only_on_evidence(memory, was_heard, probably):
    last = Reported(read_report(changed(memory)), 1000, None)
    assert death_of("k", (), last, was_heard=was_heard).probably_out_of_memory is probably


@pytest.mark.parametrize(
    ("then", "later", "cpu", "grown", "due"),
    [
        (0, 0.5, 1, 0, False),
        (0, 1, 1, 0, True),
        (0, 0.05, 1, 200 * MIB, True),
        (100, 2, 1, 0, False),
        (100, 5, 1, 0, True),
        (100, 500, 0, 0, False),
        (100, 500, 0, 200 * MIB, True),
    ],
)
def test_a_cell_reports_less_often_as_it_goes_on_and_not_while_it_waits(
    then, later, cpu, grown, due
):
    def at(clock, used):
        processes = [use(SERVER, used, parent=1, cpu=cpu)]
        fields = {"processes": processes, "memory_limits": [cgroup(GIB, used)]}
        return SnapshotBuilder().observe(sample(clock, **fields))

    assert is_due(at(then + later, 100 * MIB + grown), at(then, 100 * MIB), 0) is due


def test_the_hub_is_told_of_them_apart_from_the_servers_own():
    memories = [{"own": 2**53}, {"own": GIB, "level": "critical"}]
    kernels = [SimpleNamespace(memory=read_report(changed(each)).memory) for each in memories]
    told = figures(SnapshotBuilder().observe(sample(), tuple(kernels)))
    assert told["remote"] == {"memory_used": 2**53, "level": "critical"}
    assert told["memory"]["used"] == 100 * MIB
