"""Where the guard can act."""

import pytest

from jupyter_resource_monitor._config.declared_limits import DeclaredLimit
from jupyter_resource_monitor._guard.headroom import Headroom, can_protect, nearer_of
from jupyter_resource_monitor._resources.memory.reader import MemoryReader, MemoryReading
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from tests.support.samples import MACHINE, cgroup, sample
from tests.support.workloads import GIB, MIB

LIMITED = {"memory_limits": [cgroup(GIB, MIB)]}
SWAP = {"machine": MACHINE._replace(swap_free=GIB)}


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
    [(5, None, "config"), (5, 900, "config"), (25, 20, "cgroup"), (-12, 10, "cgroup")],
)
def test_a_declared_limit_gives_way_to_a_real_one_that_is_near(declared_left, real_left, source):
    real = real_left and Headroom(real_left * MIB, 2 * GIB, "cgroup")
    assert nearer_of(Headroom(declared_left * MIB, GIB, "config"), real).source == source


def test_it_does_not_claim_to_protect_a_pod_with_no_limit():
    in_pod = sample()
    in_pod.readings[MemoryReader] = MemoryReading(in_pod=True)
    assert can_protect(SnapshotBuilder().observe(in_pod), False) is False
