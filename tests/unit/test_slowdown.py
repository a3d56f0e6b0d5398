"""The rules that name a slowdown. tests/guest/inside/test_slowdown.py has the real causes."""

import pytest

from jupyter_resource_monitor._os.cgroup.pressure import Pressure, PressureFiles
from jupyter_resource_monitor._os.procfs_formats import (
    parse_busy_ticks,
    parse_largest_mapped_file,
)
from jupyter_resource_monitor._os.system import Paging
from jupyter_resource_monitor._processes.scan import Wait
from jupyter_resource_monitor._processes.workload import KernelInfo
from jupyter_resource_monitor._resources.slowdown import SlowdownReading
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from tests.support.samples import SERVER, cgroup, sample, use
from tests.support.workloads import GIB, MIB

KERNEL, NEIGHBOUR = 200, 300
STARVED, SMOOTH = Wait(0.2, 0.8), Wait(1)
PAGING_IN = Wait(0.3, 0, 0.7, faults=100, paged_in=20 * MIB)


def follow(
    waits, *, others=0, neighbours=0, swap=0, pressure=None, paging=(0, 0), mapped=None, **fields
):
    """Returns the slowdown after each second. The counters rise at the rates that are given."""
    builder, slowdowns, machine_seconds = SnapshotBuilder(), [], 0
    for second, wait in enumerate(waits):
        machine_seconds += wait.running + neighbours + others
        reading = SlowdownReading(
            pressure and Pressure(*(rate * second for rate in pressure)),
            Paging(*(rate * second for rate in paging)),
            mapped,
        )
        now = sample(
            second,
            processes=[
                use(SERVER, MIB, parent=1),
                use(KERNEL, GIB, cpu=wait.running, swap=swap),
                use(NEIGHBOUR, MIB, cpu=neighbours),
            ],
            kernels=[KernelInfo("k", "python3", pid=KERNEL)],
            waits={KERNEL: wait, NEIGHBOUR: Wait(neighbours)},
            slowdown=reading,
            machine_seconds=machine_seconds,
            **fields,
        )
        slowdowns.append(builder.observe(now).snapshot.slowdown)
    return slowdowns


def test_a_slowdown_is_named_once_it_has_lasted_and_only_while_it_does():
    causes = [each.cause for each in follow([STARVED] * 20 + [SMOOTH] * 5, others=15)]
    assert causes[:5] == [None] * 5
    assert causes[12:20] == ["machine_busy"] * 8
    assert causes[-2:] == [None, None]


@pytest.mark.parametrize(
    "waits",
    [
        [SMOOTH] * 5 + [Wait(0, 1)] * 5 + [SMOOTH] * 10,
        [Wait(0.8, 0.2)] * 30,
        [Wait(0.01, 0.04)] * 30,
    ],
    ids=["brief", "mild", "mostly asleep"],
)
def test_these_are_no_slowdown(waits):
    assert {(each.cause, each.waiting) for each in follow(waits, others=15)} == {(None, 0)}


def test_the_crowd_is_ours_or_not():
    assert follow([Wait(16, 48)] * 15)[-1].own_threads == 64
    assert follow([Wait(4, 12)] * 15, others=12)[-1].own_threads is None
    assert follow([STARVED] * 15)[-1].own_threads is None


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"swap": GIB, "paging": (20 * MIB, 0)}, "swapping"),
        ({"swap": GIB, "mapped": 10 * GIB}, "disk"),
        ({"paging": (GIB, 0), "mapped": 10 * GIB}, "disk"),
        ({"paging": (0, 20 * MIB), "mapped": 100 * MIB}, "thrashing"),
        ({"paging": (0, GIB), "mapped": 10 * GIB}, "disk"),
        ({"memory_limits": [cgroup(GIB, GIB + MIB, kills=False)]}, "thrashing"),
    ],
    ids=["swap", "old swap", "a stranger swaps", "many passes", "one pass", "memory.high"],
)
def test_why_storage_is_waited_for(fields, cause):
    last = follow([PAGING_IN] * 20, **fields)[-1]
    assert (last.cause, last.waiting) == (cause, 0.7)
    assert last.level == ("ok" if cause == "disk" else "warning")


def test_pressure_shows_a_wait_that_threads_do_not_such_as_for_compressed_swap():
    stalled = Pressure(1, 0, 0, 0.6, 0.6, 0, 0)
    busy = Wait(1, faults=9000)
    last = follow([busy] * 20, pressure=stalled, swap=GIB, paging=(MIB, 0))[-1]
    assert (last.cause, last.waiting) == ("swapping", 0.6)


@pytest.mark.parametrize("stalled", [0, 0.001])
def test_pressure_rules_out_a_wait_that_only_looks_like_one_for_a_disk(stalled):
    pressure = Pressure(0.3, 0, 0, 0, 0, stalled, stalled)
    assert follow([PAGING_IN] * 20, pressure=pressure)[-1].cause is None


def test_pressure_rules_out_many_threads_that_queue_together_for_a_moment():
    pressure = Pressure(0.06, 0.03, 0, 0, 0, 0, 0)
    assert follow([Wait(0.06, 0.9)] * 20, pressure=pressure)[-1].cause is None


@pytest.mark.parametrize("neighbours", [1, 3, 15])
def test_notebooks_that_compute_do_not_hide_one_that_waits_for_a_disk(neighbours):
    stalled = 0.87 / (neighbours + 1)
    pressure = Pressure(0.13 + neighbours, 0, 0, 0, 0, stalled, stalled)
    reading = Wait(0.13, 0, 0.87, transferred=MIB)
    last = follow([reading] * 20, pressure=pressure, neighbours=neighbours)[-1]
    assert (last.cause, last.waiting, last.consumer.kernel_id) == ("disk", 0.87, "k")


def test_the_pressure_of_strangers_in_our_cgroup_is_not_ours():
    strangers = Pressure(0.05, 0, 0, 0, 0, 0.9, 0.9)
    assert follow([Wait(0.001)] * 20, pressure=strangers)[-1].cause is None


def test_with_no_wait_times_the_figure_is_unknown():
    snapshot = SnapshotBuilder().observe(sample()).snapshot
    assert (snapshot.slowdown.cause, snapshot.slowdown.waiting) == (None, None)


def test_pressure_files(tmp_path):
    files = PressureFiles(str(tmp_path))
    assert files.read() is None
    line = "{} avg10=1.00 avg60=0.50 avg300=0.10 total={}\n".format
    (tmp_path / "cpu.stat").write_text("usage_usec 9000000\n")
    (tmp_path / "cpu.pressure").write_text(line("some", 1_000_000))
    (tmp_path / "memory.pressure").write_text(line("some", 3_000_000) + line("full", 2_000_000))
    (tmp_path / "io.pressure").write_text(line("some", 5_000_000) + line("full", 4_000_000))
    assert files.read() == Pressure(9, 1, 0, 3, 2, 5, 4)
    files.close()


def test_only_the_cores_that_we_may_use_count_and_idle_time_does_not():
    stat = b"cpu  9 9 9 9 9 9 9 9\ncpu0 1 2 3 900 900 4 5 900\ncpu1 10 20 30 900 900 40 50 900\n"
    assert parse_busy_ticks(stat, {1}) == 150
    assert parse_busy_ticks(stat, {6, 7}) == 165
    assert parse_busy_ticks(None, {0}) is None


def test_a_files_mappings_add_up_and_anonymous_memory_is_no_file():
    maps = (
        b"1000-3000 r--p 00000000 fd:01 17 /data/a b.npy\n"
        b"3000-6000 r--p 00002000 fd:01 17 /data/a b.npy\n"
        b"6000-a000 r--p 00000000 fd:01 18 /lib/c.so\n"
        b"10000-90000 rw-p 00000000 00:00 0 \n"
    )
    assert parse_largest_mapped_file(maps) == 0x5000
