import itertools

import pytest
from jupyter_resource_monitor._guard.runaway import Approach

from jupyter_resource_monitor._config.declared_limits import DeclaredLimit
from jupyter_resource_monitor._guard.guard import Guard
from jupyter_resource_monitor._processes.workload import KernelInfo
from jupyter_resource_monitor._resources.memory.limits import Headroom, headroom_before_kill
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from tests.support.samples import MACHINE, cgroup, sample, use
from tests.support.workloads import GIB, MIB


def left_at_the_alarm(used_at, seconds=1200, limit=GIB):
    """MiB left when the alarm is raised, checking ten times a second; None if it never is."""
    approach = Approach()
    for tick in range(seconds * 10):
        left = limit - int(used_at(tick / 10) * MIB)
        approach.add(Headroom(tick / 10, left, limit))
        if approach.is_about_to_be_killed():
            return left / MIB
    return None


@pytest.mark.parametrize(("rate", "least", "most"), [(1, 16, 20), (100, 40, 52), (1000, 100, 200)])
def test_the_faster_the_growth_the_earlier_the_alarm(rate, least, most):
    assert least <= left_at_the_alarm(lambda time: 150 + rate * time) <= most


@pytest.mark.parametrize(
    "used_at",
    [
        lambda time: min(150 + 100 * time, 922),
        lambda time: min(122 + 100 * int(time), 922),
        lambda time: 1015,
        lambda time: 990 + (time > 5) * 5,
    ],
    ids=["a climb to 90%", "the same in steps", "a plateau at the limit", "a small step near it"],
)
def test_no_alarm_for(used_at):
    assert left_at_the_alarm(used_at, seconds=30) is None


def test_a_climb_is_judged_from_its_own_foot():
    assert left_at_the_alarm(lambda time: 1000 if time < 2 else 500 + 100 * time) >= 40


def test_a_large_limit_is_used_nearly_to_the_end():
    assert left_at_the_alarm(lambda time: 400_000 + 1000 * time, limit=512 * GIB) <= 512


def test_the_cell_after_an_interrupt_is_not_blamed_for_the_last_ones_growth():
    builder, interrupts, clock = SnapshotBuilder(), [], itertools.count(0, 0.1)

    def reading(used, cell):
        kernel = KernelInfo("a", "python3", state="busy", pid=200, cells_started=cell)
        limits, processes = [cgroup(GIB, used * MIB)], [use(200, used * MIB)]
        return sample(next(clock), memory_limits=limits, processes=processes, kernels=[kernel])

    guard = Guard(interrupts.append)
    guard.enabled = True
    for used in range(900, 1000, 10):
        guard.observe(builder.observe(reading(used, cell=1)))
    assert guard.check(headroom_before_kill(reading(1005, cell=1))), (
        "printing the traceback takes memory too"
    )
    guard.observe(builder.observe(reading(1005, cell=2)))
    assert [event.kernel_id for event in interrupts] == ["a"]


def test_only_limits_that_kill_count():
    limits = [cgroup(2 * GIB, GIB), cgroup(GIB, GIB, kills=False)]
    declared = DeclaredLimit(MIB, "config")
    assert headroom_before_kill(sample(memory_limits=limits, declared_memory=declared)).left == GIB


@pytest.mark.parametrize(("allowed", "usable"), [(None, 4 * GIB), (GIB, GIB), (0, 0)])
def test_usable_swap_is_headroom(allowed, usable):
    machine = MACHINE._replace(swap_free=4 * GIB)
    full = sample(machine=machine, memory_limits=[cgroup(GIB, GIB)], swap_room=allowed)
    assert headroom_before_kill(full).left == usable
