import pytest

from jupyter_resource_monitor._config.declared_limits import DeclaredLimit
from jupyter_resource_monitor._os.cgroup.cpu import CpuQuota
from jupyter_resource_monitor._os.system import Machine
from jupyter_resource_monitor._processes.workload import KernelInfo
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from tests.support.samples import MACHINE, SERVER, cgroup, sample, snapshot_of, use
from tests.support.workloads import GIB, MIB


def hub(amount):
    return DeclaredLimit(amount, "environment")


def test_with_no_limit_our_processes_are_set_against_the_machine():
    memory = snapshot_of().memory
    assert (memory.used, memory.limit, memory.available) == (100 * MIB, 64 * GIB, 48 * GIB)
    assert (memory.source, memory.scope, memory.enforced) == ("host", "processes", True)


def test_a_tighter_declared_limit_wins_and_covers_only_our_processes():
    memory = snapshot_of(declared_memory=hub(GIB), memory_limits=[cgroup(8 * GIB, 7 * GIB)]).memory
    assert (memory.limit, memory.used, memory.scope) == (GIB, 100 * MIB, "processes")
    assert (memory.enforced, memory.kills) == (False, False)


def test_page_rounding_does_not_let_a_declared_twin_win():
    limits = [cgroup(2_000_003_072, GIB)]
    assert (
        snapshot_of(declared_memory=hub(2 * 10**9), memory_limits=limits).memory.source == "cgroup"
    )


def test_a_cgroup_limit_above_the_machines_memory_is_no_limit():
    assert snapshot_of(memory_limits=[cgroup(100 * GIB, GIB)]).memory.source == "host"


def test_memory_high_is_enforced_but_does_not_kill():
    memory = snapshot_of(
        memory_limits=[cgroup(2 * GIB, GIB), cgroup(GIB, 2 * GIB, kills=False)]
    ).memory
    assert (memory.limit, memory.enforced, memory.kills, memory.available) == (GIB, True, False, 0)


def test_a_full_ancestor_sets_what_is_available():
    memory = snapshot_of(
        memory_limits=[cgroup(2 * GIB, GIB), cgroup(8 * GIB, 8 * GIB - 200 * MIB)]
    ).memory
    assert (memory.limit, memory.available, memory.level) == (2 * GIB, 200 * MIB, "warning")


@pytest.mark.parametrize(("free", "level"), [(2 * GIB, "ok"), (100 * MIB, "critical")])
def test_a_laptop_that_others_have_filled_warns_only_when_nearly_out(free, level):
    memory = snapshot_of(
        machine=Machine(16 * GIB, free, None, 8, 8), declared_memory=hub(4 * GIB)
    ).memory
    assert (memory.level, memory.available_source) == (level, "host")


def test_a_small_limit_is_not_critical_just_for_being_small():
    assert snapshot_of(memory_limits=[cgroup(200 * MIB, 100 * MIB)]).memory.level == "ok"


def test_levels_have_hysteresis():
    builder = SnapshotBuilder()
    percents = [79, 80, 79, 76, 81, 90, 89, 86, 84, 74, 79]
    levels = [
        builder.observe(
            sample(memory_limits=[cgroup(100 * GIB // 4, p * GIB // 4)])
        ).snapshot.memory.level[0]
        for p in percents
    ]
    assert "".join(levels) == "owwwwcccwoo"


def test_the_peak_keeps_a_spike_but_never_passes_a_limit_that_kills():
    builder, limits = SnapshotBuilder(), [cgroup(GIB, 200 * MIB)]

    def peak(overshoot):
        processes = [use(SERVER, 100 * MIB, overshoot=overshoot)]
        return builder.observe(
            sample(memory_limits=limits, processes=processes)
        ).snapshot.memory.peak

    assert [peak(0), peak(300 * MIB), peak(0), peak(GIB)] == [200 * MIB, 500 * MIB, 500 * MIB, GIB]


def test_nothing_readable_gives_nulls_not_zeros():
    snapshot = snapshot_of(machine=Machine(), processes=[])
    memory, cpu = snapshot.memory, snapshot.cpu
    assert {memory.used, memory.limit, memory.available, memory.peak, cpu.used, cpu.limit} == {None}


def quota(cores, seconds=0, throttled=0, waited=0):
    return CpuQuota("/job", cores, seconds, seconds * 10, throttled, waited)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, (16, "host", True)),
        ({"machine": MACHINE._replace(affinity_count=4)}, (4, "affinity", True)),
        ({"declared_cpu": hub(0.5)}, (0.5, "environment", False)),
        ({"declared_cpu": hub(0.5), "cpu_quotas": [quota(0.5)]}, (0.5, "cgroup", True)),
        ({"declared_cpu": hub(64)}, (16, "host", True)),
    ],
)
def test_the_tightest_cpu_limit_wins(fields, expected):
    cpu = snapshot_of(**fields).cpu
    assert (cpu.limit, cpu.source, cpu.enforced) == expected


@pytest.mark.parametrize(
    ("wait_per_second", "expected"), [(3, "ooooowwwwwwwwwoo"), (0.01, "oooooooooooooooo")]
)
def test_only_sustained_and_noticeable_throttling_is_a_warning(wait_per_second, expected):
    builder, levels = SnapshotBuilder(), ""
    for second in range(16):
        busy = min(second, 9)
        quotas = [quota(1, second, throttled=busy * 10, waited=busy * wait_per_second)]
        levels += builder.observe(sample(second, cpu_quotas=quotas)).snapshot.cpu.level[0]
    assert levels == expected


def test_a_kernel_counts_its_descendants_but_not_orphans_or_other_kernels():
    processes = [
        use(SERVER, 100 * MIB, parent=1),
        use(303, 4 * MIB, parent=202, cpu=0.5),
        use(201, 1 * MIB),
        use(202, 2 * MIB, parent=201, cpu=0.25),
        use(400, 8 * MIB),
        use(500, 16 * MIB, parent=1),
    ]
    kernels = [KernelInfo("a", "ir", pid=201), KernelInfo("b", "python3", pid=400)]
    snapshot = snapshot_of(processes=processes, kernels=kernels)
    figures = [(k.memory, k.cpu, k.process_count, k.active) for k in snapshot.kernels]
    assert figures == [(7 * MIB, 0.75, 3, True), (8 * MIB, 0, 1, False)]
    assert snapshot.memory.own == 131 * MIB


def test_the_ramp_that_killed_a_kernel_is_forecast_again_in_its_successor():
    builder = SnapshotBuilder()
    for start, pid in [(0, 200), (30, 201)]:
        for second in range(20):
            kernels, limits = [KernelInfo("a", "", pid=pid)], [cgroup(GIB, 40 * MIB * (second + 1))]
            snapshot = builder.observe(
                sample(start + second, kernels=kernels, memory_limits=limits)
            ).snapshot
        assert snapshot.memory.seconds_to_limit == pytest.approx(224 / 40)


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        pytest.param([], True, id="a kernel alone"),
        pytest.param([use(201, MIB, parent=200, address_space=200)], True, id="its fork"),
        pytest.param([use(201, MIB, 200, cpu=1.0, address_space=200)], False, id="a busy fork"),
        pytest.param([use(201, MIB, parent=200)], False, id="its program, which has no check"),
        pytest.param([use(300, MIB, parent=1)], False, id="a background job"),
    ],
)
def test_a_server_rests_only_while_nothing_could_grow_unasked(others, expected):
    kernel = KernelInfo("k", "python3", state="idle", pid=200)
    processes = [use(SERVER, MIB, parent=1), use(200, MIB), *others]
    builder = SnapshotBuilder()
    observations = [
        builder.observe(sample(n, processes=processes, kernels=[kernel])) for n in (0, 9)
    ]
    assert observations[-1].is_at_rest is expected
