"""What is skipped to save CPU, and that it never passes for fresh."""

import logging
import time

import pytest

from jupyter_resource_monitor._model.builder import SnapshotBuilder
from jupyter_resource_monitor._model.sample import KernelInfo
from jupyter_resource_monitor._sampling.guard import Guard
from jupyter_resource_monitor._sampling.pacing import PacedProcesses
from jupyter_resource_monitor._sampling.sampler import Sampler
from tests.support.samples import MACHINE, SERVER, cgroup, sample, use
from tests.support.trees import Clock
from tests.support.workloads import GIB, MIB


class Meter:
    """Each measurement costs `cost` seconds of CPU."""

    zombies, huge_page_bytes = (), 0

    def __init__(self, cost):
        self.clock, self.cpu_clock, self._cost = Clock(), Clock(), cost
        self.paced = PacedProcesses(self, self, self.clock, self.cpu_clock)

    def measure(self, machine, patience, thorough):
        self.cpu_clock.now += self._cost
        return [use(SERVER, MIB)]

    def of(self, processes, patience):
        return {}

    def age_a_second_later(self, urgent=False, thorough=False):
        self.clock.now += 1
        return self.paced.read(MACHINE, [], 0, urgent=urgent, thorough=thorough)[1]


def test_an_ordinary_number_of_processes_is_measured_every_time():
    meter = Meter(cost=0.01)
    assert {meter.age_a_second_later() for _ in range(1000)} == {0}


def test_a_costly_number_is_measured_within_the_budget_unless_a_kill_is_at_stake():
    meter = Meter(cost=0.1)
    started = meter.cpu_clock.now
    ages = [meter.age_a_second_later() for _ in range(1000)]
    assert (meter.cpu_clock.now - started) / 1000 == pytest.approx(0.025, abs=0.002)
    assert 3 <= max(ages) <= 4
    assert {meter.age_a_second_later(urgent=True) for _ in range(100)} == {0}
    assert meter.age_a_second_later(thorough=True) == 0
    assert 0 in [meter.age_a_second_later() for _ in range(15)], "the debt is bounded"


def test_a_cgroups_totals_stay_fresh_beside_old_processes_whose_spike_counts_once():
    builder, processes = SnapshotBuilder(), [use(SERVER, 100 * MIB, parent=1, overshoot=500 * MIB)]
    builder.observe(sample(0, processes=processes, memory_limits=[cgroup(2 * GIB, 100 * MIB)]))
    later = sample(3, processes=processes, processes_age=3, memory_limits=[cgroup(2 * GIB, GIB)])
    snapshot = builder.observe(later).snapshot
    assert snapshot.time - snapshot.processes_time == 3
    assert (snapshot.memory.used, snapshot.memory.own, snapshot.memory.peak) == (
        GIB,
        100 * MIB,
        GIB,
    )


class Server:
    """A sampler that is stepped by hand, on a clock of its own."""

    def __init__(self, monkeypatch):
        self.clock, self.used = Clock(), 100 * MIB
        monkeypatch.setattr(time, "monotonic", self.clock)
        self.guard = Guard(self.collect, print)
        self.sampler = Sampler(self, logging.getLogger("test"), self.guard)

    def collect(self, patience=0, urgent=False):
        return sample(self.clock.now, memory_limits=[cgroup(GIB, self.used)])

    def interval_after(self, seconds, step=lambda: None):
        for _ in range(seconds // 10):
            self.clock.now += 10
            step()
            self.sampler._sample(hurry=False)
        return self.sampler._interval(self.clock.now)


def test_sampling_slows_further_only_while_nothing_moves_and_nobody_depends_on_it(monkeypatch):
    server = Server(monkeypatch)
    assert (server.interval_after(30), server.interval_after(60)) == (10, 20)
    server.used += 50 * MIB
    assert (server.interval_after(10), server.interval_after(70)) == (10, 20)
    assert server.interval_after(100, server.sampler.glance) == 10
    server.guard.enabled = True
    assert server.interval_after(100) == 10
    server.guard.enabled, server.used = False, 900 * MIB
    assert server.interval_after(100) == 10
    server.sampler.watch()
    assert server.interval_after(0) == 1


def test_the_guard_blames_nobody_from_old_figures_and_asks_for_new_ones():
    interrupted, builder = [], SnapshotBuilder()
    guard = Guard(sample, interrupted.append)
    guard.enabled = True

    def at(clock, used, a, b, age=0):
        fields = {
            "processes": [use(SERVER, MIB, parent=1), use(1, a * MIB), use(2, b * MIB)],
            "kernels": [
                KernelInfo(name, "", state="busy", pid=n) for n, name in enumerate("ab", 1)
            ],
            "memory_limits": [cgroup(8 * GIB, used * MIB)],
        }
        guard.observe(builder.observe(sample(clock, processes_age=age, **fields)))

    at(0, 5000, a=4000, b=1000)
    assert not guard.needs_fresh_processes()
    at(1, 7000, a=4000, b=1000, age=1)
    assert guard.needs_fresh_processes()
    at(2, 7500, a=6000, b=1500)
    at(3, 8150, a=6000, b=2150)
    assert [event.kernel_id for event in interrupted] == ["b"]


def test_many_nearly_idle_orphans_add_up():
    orphans = [use(pid, MIB, parent=1, cpu=0.0004) for pid in range(1000, 2000)]
    assert SnapshotBuilder().observe(sample(processes=orphans)).snapshot.cpu.used == 0.4
