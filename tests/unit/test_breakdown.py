import pytest
from hypothesis import given
from hypothesis import strategies as st

from jupyter_resource_monitor._os.cgroup.pids import ThreadLimit
from jupyter_resource_monitor._os.gpu.reading import GpuReading
from jupyter_resource_monitor._processes.workload import KernelInfo
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from jupyter_resource_monitor._server.breakdown import break_down
from tests.support.samples import SERVER, cgroup, process, sample, use
from tests.support.workloads import GIB, MIB

sizes = st.integers(0, 4 * GIB)


def consumers(builder=None, **fields):
    return [
        row.consumer for row in break_down((builder or SnapshotBuilder()).observe(sample(**fields)))
    ]


@given(st.lists(sizes, min_size=1, max_size=130), sizes, sizes)
def test_rows_add_up_to_the_headline_and_none_is_negative(own, used, shared):
    processes = [use(SERVER + number, size, parent=1) for number, size in enumerate(own)]
    rows = consumers(processes=processes, memory_limits=[cgroup(8 * GIB, used, shared=shared)])
    assert sum(row.memory for row in rows) == used
    assert min(row.memory for row in rows) >= 0


def test_unmapped_shared_memory_and_the_rest_have_rows_of_their_own():
    processes = [use(SERVER, 100 * MIB, parent=1, shared=40 * MIB)]
    rows = consumers(processes=processes, memory_limits=[cgroup(GIB, 410 * MIB, shared=340 * MIB)])
    assert [(row.kind, row.memory / MIB) for row in rows] == [
        ("shared_files", 300),
        ("server", 100),
        ("other", 10),
    ]


def test_where_strangers_hold_most_nothing_of_ours_is_blamed():
    snapshot = SnapshotBuilder().observe(sample(memory_limits=[cgroup(GIB, 900 * MIB)])).snapshot
    assert snapshot.memory.biggest_consumer.kind == "other"


def test_a_thousand_orphans_make_a_bounded_number_of_rows():
    rows = consumers(processes=[use(1000 + number, MIB, parent=1) for number in range(1000)])
    assert (len(rows), rows[0].pid, rows[0].memory) == (101, None, 900 * MIB)


def test_a_small_orphan_that_leads_in_another_resource_keeps_its_row():
    orphans = [use(1000 + number, 9 * MIB, parent=1) for number in range(1000)]
    orphans += [use(7, MIB, parent=1, cpu=1), use(8, MIB, parent=1, threads=400), use(9, MIB, 1)]
    gpu = GpuReading(0, memory_used=GIB, memory_total=8 * GIB, holders={})
    builder, limit = SnapshotBuilder(), ThreadLimit(2000, 1900)
    consumers(builder, processes=orphans, gpus=[gpu])
    gpus = [gpu._replace(holders={9: GIB})]
    now = builder.observe(
        sample(processes=orphans, processes_age=3, gpus=gpus, thread_limits=[limit])
    )
    snapshot, (gpu,) = now.snapshot, now.snapshot.gpus
    leaders = [snapshot.cpu.biggest_consumer, snapshot.pids.biggest_consumer, gpu.best_to_free]
    assert [leader.pid for leader in leaders] == [7, 8, 9]
    rows = [row.consumer for row in break_down(now)]
    assert (len(rows), rows[-3:], gpu.memory_own) == (101, leaders, GIB)


def test_an_orphan_remembers_a_notebook_whose_kernel_has_gone():
    builder, orphan = SnapshotBuilder(), use(300, GIB, parent=1)._replace(origin=200)
    consumers(
        builder, processes=[use(200, MIB)], kernels=[KernelInfo("a", "", ("e.ipynb",), pid=200)]
    )
    for _ in range(2):
        (row,) = consumers(builder, processes=[orphan])
        assert (row.kind, row.paths) == ("background", ("e.ipynb",))


@pytest.mark.parametrize(
    ("parent", "blamed"), [(SERVER, ("server", 150)), (1, ("other", 150)), (200, ("kernel", 150))]
)
def test_zombies_under_the_thread_limit_are_their_parents(parent, blamed):
    now = sample(
        processes=[use(SERVER, MIB, parent=1, threads=10), use(200, MIB, threads=16)],
        zombies=[process(pid, parent, alive=False) for pid in range(1000, 1150)],
        kernels=[KernelInfo("a", "", pid=200)],
        thread_limits=[ThreadLimit(200, 176)],
    )
    biggest = SnapshotBuilder().observe(now).snapshot.pids.biggest_consumer
    assert (biggest.kind, biggest.zombies) == blamed


def test_the_one_that_is_growing_is_named_until_it_stops():
    builder, kernels = (
        SnapshotBuilder(),
        [KernelInfo(name, "", pid=n) for n, name in enumerate("ab", 1)],
    )

    def growing(clock, size):
        now = sample(clock, processes=[use(1, GIB), use(2, size * MIB)], kernels=kernels)
        consumer = builder.observe(now).snapshot.memory.fastest_growing
        return consumer and consumer.kernel_id

    seen = [growing(*moment) for moment in [(0, 50), (1, 52), (2, 100), (5, 100), (8, 100)]]
    assert seen == [None, None, "b", "b", None]
