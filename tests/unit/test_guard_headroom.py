"""Where the guard can act, and how often it looks."""

import pytest

from jupyter_resource_monitor._config.declared_limits import DeclaredLimit
from jupyter_resource_monitor._guard.headroom import Headroom, can_protect, nearer_of
from jupyter_resource_monitor._guard.pace import Pace
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from tests.support.samples import MACHINE, cgroup, sample
from tests.support.workloads import GIB, MIB

LIMITED = {"memory_limits": [cgroup(GIB, MIB)]}
SWAP = {"machine": MACHINE._replace(swap_free=GIB)}


@pytest.mark.parametrize("limit", [128 * MIB, 600 * MIB, 2 * GIB, 64 * GIB, 2048 * GIB])
def test_work_that_stays_under_96_percent_is_outside_the_margin(limit):
    assert limit * 0.01 - 1 <= Headroom(0, limit, "cgroup").margin < limit * 0.04


@pytest.mark.parametrize(
    ("fields", "by_default", "when_enforcing"),
    [
        ({}, True, True),
        (LIMITED, True, True),
        (LIMITED | SWAP, False, False),
        (LIMITED | SWAP | {"swap_room": 0}, True, True),
        ({"memory_limits": [cgroup(GIB, MIB, kills=False)]}, False, False),
        ({"declared_memory": DeclaredLimit(GIB, "environment")}, False, True),
    ],
)
def test_it_protects_only_where_the_limit_shown_ends_a_process(fields, by_default, when_enforcing):
    now = SnapshotBuilder().observe(sample(**fields))
    assert (can_protect(now, False), can_protect(now, True)) == (by_default, when_enforcing)


@pytest.mark.parametrize(
    ("declared_left", "real_left", "source"),
    [(5, None, "config"), (5, 900, "config"), (5, 20, "cgroup"), (-12, 10, "cgroup")],
)
def test_a_declared_limit_gives_way_to_a_real_one_that_is_near(declared_left, real_left, source):
    real = real_left and Headroom(real_left * MIB, 2 * GIB, "cgroup")
    assert nearer_of(Headroom(declared_left * MIB, GIB, "config"), real).source == source


@pytest.mark.parametrize("gibibytes_a_second", [0.1, 2, 10])
def test_a_climb_is_seen_in_the_first_quarter_of_the_margin(gibibytes_a_second):
    pace, clock, headroom = Pace(), 0, Headroom(3 * GIB, 4 * GIB, "cgroup")
    pace.note_work(clock)
    while headroom.left >= headroom.margin:
        seconds = pace.seconds_to_wait(headroom, clock)
        clock += seconds
        headroom = headroom._replace(left=headroom.left - seconds * gibibytes_a_second * GIB)
    assert headroom.left > headroom.margin * 0.75


def test_it_looks_less_often_when_use_stands_still_and_less_again_when_nothing_runs():
    pace = Pace()
    pace.note_work(0)
    pace.seconds_to_wait(Headroom(50 * MIB, GIB, "cgroup"), 0)
    rising, busy, idle = (
        pace.seconds_to_wait(Headroom(40 * MIB, GIB, "cgroup"), t) for t in (0, 1, 60)
    )
    assert rising < busy < idle
