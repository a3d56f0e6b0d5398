"""When PSS is read, and what stands in for it between readings."""

import threading

import pytest

from jupyter_resource_monitor._os.system import Pss
from jupyter_resource_monitor._processes.measuring.budget import Budget
from jupyter_resource_monitor._processes.measuring.memory import ProcessMemory
from tests.support.samples import process
from tests.support.trees import Clock
from tests.support.workloads import GIB, MIB


class Pool:
    """A parent of 1 GiB and its forks."""

    def __init__(self, size):
        self.members = {pid: process(pid, 1, GIB, address_space=7) for pid in range(1, size + 1)}
        self.reads, self.answering = 0, threading.Event()
        self.answering.set()
        self.copied, self.unseen_forks, self.clock = 0, 0, Clock()
        self.shares = ProcessMemory(self, self.clock, Budget(0.02, self.clock))

    def pss(self, pid):
        self.answering.wait()
        self.reads += 1
        return Pss((GIB + self.copied) // (len(self.members) + self.unseen_forks), 0)

    def process(self, pid):
        return self.members.get(pid)

    def change(self, pid, **fields):
        self.members[pid] = self.members[pid]._replace(**fields)

    def total(self, machine_anonymous=GIB):
        patience = 30 if self.answering.is_set() else 0
        shares = self.shares.estimate(self.members.values(), machine_anonymous, patience)
        return sum(share.anonymous for share in shares.values())

    def total_later(self):
        self.clock.now += 5
        return self.total()


@pytest.fixture
def pool(request):
    pool = Pool(getattr(request, "param", 8))
    yield pool
    pool.answering.set()
    pool.shares.close()


@pytest.mark.parametrize("pool", [1], indirect=True)
def test_a_lone_process_needs_no_reading(pool):
    assert (pool.total(), pool.reads) == (GIB, 0)


def test_an_idle_pool_is_read_once_and_confirmed_once(pool):
    assert [pool.total(), pool.total(), pool.reads] == [GIB, GIB, 8]
    assert ({pool.total_later() for _ in range(100)}, pool.reads) == ({GIB}, 16)


def test_a_reading_that_ending_forks_disturbed_is_repeated_until_two_agree(pool):
    pool.copied, pool.unseen_forks = GIB, 8
    assert pool.total() == GIB
    pool.unseen_forks = 2
    assert pool.total_later() == pytest.approx(1.6 * GIB)
    pool.unseen_forks = 0
    assert ({pool.total_later() for _ in range(100)}, pool.reads) == ({2 * GIB}, 32)


def test_two_readings_close_together_do_not_confirm_each_other(pool):
    pool.copied, pool.unseen_forks = GIB, 8
    pool.total()
    pool.change(2, swap=100 * MIB)
    assert (pool.total(), pool.reads) == (GIB, 16)
    pool.unseen_forks = 0
    assert pool.total_later() == 2 * GIB


def test_a_reading_that_a_fork_has_outdated_is_waited_for_and_taken_again(pool):
    pool.answering.clear()
    pool.total()
    pool.members[9] = process(9, 1, GIB, address_space=7)
    threading.Timer(0.1, pool.answering.set).start()
    shares = pool.shares.estimate(pool.members.values(), GIB, patience=30)
    assert (shares[9].anonymous, pool.reads) == (GIB // 9, 8 + 9)


def test_private_growth_needs_no_new_reading(pool):
    pool.total()
    pool.change(2, anonymous=GIB + 300 * MIB, faults=10**6)
    assert (pool.total(GIB + 300 * MIB), pool.reads) == (GIB + 300 * MIB, 8)


def test_private_growth_between_two_readings_does_not_make_them_disagree(pool):
    pool.total()
    pool.change(2, anonymous=GIB + 300 * MIB)
    read = pool.pss
    pool.pss = lambda pid: Pss(read(pid).anonymous + 300 * MIB * (pid == 2), 0)
    assert ({pool.total_later() for _ in range(9)}, pool.reads) == ({GIB + 300 * MIB}, 16)


def test_copying_shared_pages_needs_a_new_reading(pool):
    pool.total()
    pool.change(2, faults=10**6)
    pool.total(GIB + 300 * MIB)
    assert pool.reads == 16


def test_fresh_forks_cost_nothing_while_the_reading_hangs(pool):
    pool.answering.clear()
    assert pool.total() == GIB


def test_common_pages_stay_counted_when_members_leave(pool):
    pool.total()
    pool.answering.clear()
    for pid in range(3, 9):
        del pool.members[pid]
    assert pool.total() == GIB


@pytest.mark.parametrize("pool", [2], indirect=True)
def test_common_swap_stays_counted_while_a_fork_is_too_new_to_be_read(pool):
    pool.change(1, swap=300 * MIB)
    pool.change(2, swap=300 * MIB)
    pool.pss = lambda pid: Pss(GIB // 2, 0, 150 * MIB) if pid == 1 else None
    shares = pool.shares.estimate(pool.members.values(), GIB, patience=30)
    assert sum(share.swap for share in shares.values()) == 300 * MIB


def test_a_process_that_shares_nothing_is_read_only_once_it_maps_shared_memory(pool):
    pool.members[99] = process(99, 1, 100 * MIB)
    pool.pss = lambda pid: Pss(GIB // 8, 0) if pid != 99 else Pss(300 * MIB, 64 * MIB)
    assert [pool.total(), pool.total()] == [GIB + 100 * MIB] * 2
    pool.change(99, anonymous=300 * MIB)
    assert pool.total() == GIB + 300 * MIB
    pool.change(99, shmem=64 * MIB)
    assert pool.shares.estimate(pool.members.values(), GIB, 30)[99] == Pss(300 * MIB, 64 * MIB)
