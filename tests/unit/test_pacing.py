"""What is skipped to save CPU, and that it never passes for fresh."""

from jupyter_resource_monitor._processes.measuring.budget import Budget
from jupyter_resource_monitor._processes.measuring.scanner import Scanner
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from tests.support.samples import MACHINE, SERVER, cgroup, process, sample, use
from tests.support.trees import Clock
from tests.support.workloads import GIB, MIB


class Machine:
    """A back end on which each scan costs `cost` seconds of CPU."""

    def __init__(self, cost):
        self.clock, self.cpu_clock, self._cost = Clock(), Clock(), cost
        self._scanner = Scanner(self, SERVER, "", self.clock, self.cpu_clock)

    def process(self, pid, previous=None):
        self.cpu_clock.now += self._cost
        return process(SERVER, parent=1)

    def new_pids(self):
        return []

    def list_processes(self):
        return {}

    def arguments(self, pid):
        return ["jupyter"]

    def huge_page_bytes_faulted(self):
        return 0

    def age_a_second_later(self, **options):
        self.clock.now += 1
        return self._scanner.scan(MACHINE, [], 0, **options).age


def test_an_ordinary_number_of_processes_is_measured_every_time():
    machine = Machine(cost=0.01)
    assert {machine.age_a_second_later() for _ in range(1000)} == {0}


def test_a_costly_number_takes_a_few_percent_of_a_core_unless_a_kill_is_at_stake():
    machine = Machine(cost=0.1)
    started = machine.cpu_clock.now
    ages = [machine.age_a_second_later() for _ in range(1000)]
    assert (machine.cpu_clock.now - started) / 1000 < 0.05
    assert 0 < max(ages) < 10
    assert {machine.age_a_second_later(urgent=True) for _ in range(100)} == {0}
    assert machine.age_a_second_later(thorough=True) == 0
    assert 0 in [machine.age_a_second_later() for _ in range(15)], "the debt is bounded"


def test_one_very_costly_scan_does_not_leave_the_figures_old_for_minutes():
    machine = Machine(cost=5)
    assert max(machine.age_a_second_later() for _ in range(200)) < 30


def test_a_costly_reading_of_pss_holds_up_the_next_such_reading_and_no_cheap_scan():
    clock = Clock()
    budget = Budget(0.02, clock)
    budget.spend(8)
    clock.now += 1
    assert (budget.allows(), budget.allows(cost=0.001, seconds_since_last=1)) == (False, True)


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


def test_many_nearly_idle_orphans_add_up():
    orphans = [use(pid, MIB, parent=1, cpu=0.0004) for pid in range(1000, 2000)]
    assert SnapshotBuilder().observe(sample(processes=orphans)).snapshot.cpu.used == 0.4
