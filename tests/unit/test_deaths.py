"""Which of our processes, if any, a rise in the OOM killer's counter is put down to."""

import mmap

import pytest

from jupyter_resource_monitor._deaths.kernel_deaths import KernelDeaths
from jupyter_resource_monitor._os.disks import FileSystem
from jupyter_resource_monitor._os.system import Machine
from jupyter_resource_monitor._processes.command_lines import Program
from jupyter_resource_monitor._processes.workload import KernelExit, KernelInfo
from jupyter_resource_monitor._resources.disks.reader import DiskReading
from jupyter_resource_monitor._resources.memory.reader import OomKills
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from tests.support.samples import MACHINE, SERVER, cgroup, process, sample, use
from tests.support.workloads import GIB, MIB

KERNEL, CHILD, SIBLING, OTHER = 200, 201, 202, 300
INFO = {
    KERNEL: KernelInfo("a", "python3", state="busy", pid=KERNEL),
    OTHER: KernelInfo("b", "ir", pid=OTHER),
}


def faults(mebibytes):
    return mebibytes * MIB // mmap.PAGESIZE


class Story:
    """A server of 60 MiB under a limit of 1 GiB, with a sample each second."""

    def __init__(self, sizes, counter="/job", **fields):
        self.sizes, self.statuses, self.events = {SERVER: 60, **sizes}, {}, []
        self.kills = self.strangers = self._clock = 0
        self._reaped, self._exited = dict.fromkeys(self.sizes, 0), set()
        self._counter, self._fields = counter, fields
        self._builder, self._deaths = SnapshotBuilder(), KernelDeaths()

    def end(self, pid, size=None, status=None, waited_for=True):
        """The process ends at `size` MiB, and its parent gets its page faults."""
        last = self.sizes.pop(pid, 0)
        if waited_for:
            self._reaped[self._parent(pid)] += (size or last) + self._reaped.get(pid, 0)
        if status is not None:
            self.statuses[pid] = status
        return self

    def oom_kill(self):
        self.kills += 1
        return self

    def sample(self, **fields):
        statuses, self.statuses = self.statuses, {}
        self._exited |= statuses.keys()
        self._clock += 1
        processes = [
            use(
                pid,
                size * MIB,
                self._parent(pid),
                cpu=0.9 * (size > 0),
                faults=faults(size),
                reaped_faults=faults(self._reaped.get(pid, 0)),
            )
            for pid, size in self.sizes.items()
        ]
        usual = {
            "processes": processes,
            "memory_limits": [cgroup(GIB, (sum(self.sizes.values()) + self.strangers) * MIB)],
            "kernels": [
                i._replace(pid=None) if i.pid in self._exited else i for i in INFO.values()
            ],
            "kernel_exits": [KernelExit(INFO[pid], status) for pid, status in statuses.items()],
            "oom_kills": OomKills(self.kills, self._counter),
        }
        now = sample(self._clock, **usual | self._fields | fields)
        self.events += self._deaths.update(self._builder.observe(now))
        return self

    def verdicts(self):
        self.sample().sample()
        return [
            (f"{e.cause}{'?' * e.probably_out_of_memory}", e.kernel_id)
            if e.type == "kernel_died"
            else (f"process{'?' * (not e.certain)}", e.pid)
            for e in self.events
        ]

    def _parent(self, pid):
        return {SERVER: 1, CHILD: KERNEL, SIBLING: KERNEL}.get(pid, SERVER)


def story(sizes, strangers=0, **fields):
    told = Story(sizes, **fields)
    told.strangers = strangers
    return told.sample()


def test_a_sigkill_with_a_rise_is_out_of_memory():
    told = story({KERNEL: 900}).oom_kill().end(KERNEL, status=-9)
    assert told.verdicts() == [("out_of_memory", "a")]


def test_the_status_may_come_long_after_the_rise():
    told = story({KERNEL: 900}).oom_kill().end(KERNEL).sample().sample().sample()
    assert told.end(KERNEL, status=-9).verdicts() == [("out_of_memory", "a")]


def test_the_victim_may_still_be_in_the_scan_that_comes_with_the_rise():
    told = story({KERNEL: 100, CHILD: 800}).oom_kill().sample().end(CHILD)
    assert told.verdicts() == [("process", CHILD)]


@pytest.mark.parametrize("status", [-9, 137])
def test_a_kernel_may_be_killed_before_it_was_ever_measured(status):
    told = story({}).oom_kill().end(KERNEL, size=960, status=status)
    assert told.verdicts() == [("out_of_memory", "a")]


def test_a_kernel_that_jumped_to_the_limit_is_not_robbed_by_the_children_that_end_with_it():
    told = story({KERNEL: 100, CHILD: 150, SIBLING: 0}).oom_kill().end(KERNEL, 800, status=-9)
    told.end(CHILD, waited_for=False).end(SIBLING, waited_for=False)
    assert told.verdicts() == [("out_of_memory", "a")]


def test_a_bigger_worker_keeps_its_kill_if_the_kernel_is_killed_straight_after():
    told = story({KERNEL: 100, CHILD: 600}).oom_kill().end(CHILD, waited_for=False)
    assert told.end(KERNEL, status=-9).verdicts() == [("process?", CHILD), ("killed", "a")]


def test_one_rise_is_claimed_once():
    told = story({KERNEL: 900, OTHER: 50}).oom_kill().end(OTHER, status=-9).end(KERNEL, status=-9)
    assert told.verdicts() == [("killed", "b"), ("out_of_memory", "a")]


def test_rises_in_a_row_each_get_their_victim():
    told = story({KERNEL: 50, CHILD: 400, SIBLING: 450}).oom_kill().end(SIBLING).sample()
    assert {pid for _, pid in told.oom_kill().end(CHILD, 900).verdicts()} == {CHILD, SIBLING}


def test_a_worker_that_just_finishes_is_no_event():
    assert story({KERNEL: 100, CHILD: 800}).end(CHILD).verdicts() == []


def test_a_child_that_grew_between_two_scans_is_known_by_its_page_faults():
    told = story({KERNEL: 100, CHILD: 5}).oom_kill().end(CHILD, size=860)
    assert told.verdicts() == [("process", CHILD)]


def test_a_sleep_that_ended_is_not_named_for_a_sibling_that_was_never_seen():
    told = story({KERNEL: 100, CHILD: 0}).oom_kill().end(CHILD).end(SIBLING, size=860)
    assert (told.verdicts(), told.events[0].kernel_id) == ([("process", None)], "a")


@pytest.mark.parametrize("counter", ["/job", None])
@pytest.mark.parametrize("seen", [0, 500])
@pytest.mark.parametrize("child", [0, 20, 200])
def test_a_strangers_kill_is_not_put_down_to_a_child_that_ended_then(counter, seen, child):
    told = story({KERNEL: 40, CHILD: child}, strangers=seen, counter=counter)
    told.strangers = 0
    assert told.oom_kill().end(CHILD).verdicts() == []


def test_a_zombie_tells_how_it_ended():
    def verdicts(killed):
        zombie = process(CHILD, KERNEL, None, alive=False, faults=faults(800), killed=killed)
        told = story({KERNEL: 100, CHILD: 800}).oom_kill().end(CHILD, waited_for=False)
        return told.sample(zombies=[zombie]).sample(zombies=[zombie]).verdicts()

    assert (verdicts(True), verdicts(False)) == ([("process", CHILD)], [])


@pytest.mark.parametrize("status", [-9, -15])
def test_without_a_rise_a_big_kernels_end_is_at_most_probable(status):
    assert story({KERNEL: 900}).end(KERNEL, status=status).verdicts() == [("killed?", "a")]
    assert story({KERNEL: 100}).end(KERNEL, status=status).verdicts() == [("killed", "a")]


def test_earlyoom_acts_while_our_own_level_is_still_ok():
    machine = MACHINE._replace(memory_total=8 * GIB, memory_available=900 * MIB)
    told = story({KERNEL: 2000}, machine=machine, memory_limits=()).end(KERNEL, status=-15)
    assert (told.verdicts(), told.events[0].memory.level) == ([("killed?", "a")], "ok")


def test_a_small_kernel_beside_a_big_one_was_not_killed_for_its_memory():
    told = story({KERNEL: 37, OTHER: 900}).end(KERNEL, status=-9)
    assert (told.verdicts(), told.events[0].biggest_other.kernel_id) == ([("killed", "a")], "b")


def test_the_last_size_comes_with_the_time_at_which_it_was_measured():
    told = story({KERNEL: 36}).sample(processes_age=19).end(KERNEL, status=-11)
    told.verdicts()
    assert told.events[0].last_memory_time == sample(2).time - 19


@pytest.mark.parametrize(("room", "blamed"), [(64 * MIB, "/dev/shm"), (8 * GIB, None)])
def test_sigbus_is_put_down_to_dev_shm_only_if_that_can_have_filled(room, blamed):
    disks = [DiskReading(("/dev/shm",), FileSystem((1, 0), "tmpfs", 0, room, room))]
    told = story({KERNEL: 50}, disks=disks).end(KERNEL, size=50 + 64, status=-7)
    assert (told.verdicts(), told.events[0].full_disk) == ([("crashed", "a")], blamed)


def test_only_a_wrapper_scripts_exit_code_stands_for_a_signal():
    wrapped = story({KERNEL: 1, CHILD: 50}).end(CHILD).end(KERNEL, status=139)
    assert wrapped.verdicts() == [("crashed", "a")]
    assert story({KERNEL: 50}).end(KERNEL, status=139).verdicts() == [("exited", "a")]


def test_the_real_kernel_behind_a_wrapper_is_no_worker():
    programs = {KERNEL: Program("sh", "shell_command"), CHILD: Program("ipykernel", "kernel")}
    told = story({KERNEL: 0, CHILD: 700}, programs=programs).oom_kill().end(CHILD, size=960)
    assert told.end(KERNEL, status=137).verdicts() == [("out_of_memory", "a")]


def test_a_victim_among_a_thousand_orphans_is_named():
    builder, deaths = SnapshotBuilder(), KernelDeaths()
    orphans = [use(pid, MIB, parent=1) for pid in range(1000, 2000)]
    for clock, (living, kills) in enumerate([(orphans, 0), (orphans[:-1], 1), (orphans[:-1], 1)]):
        limits = [cgroup(1000 * MIB, len(living) * MIB)]
        now = sample(clock, processes=living, memory_limits=limits, oom_kills=OomKills(kills, "/a"))
        events = deaths.update(builder.observe(now))
    assert [(event.type, event.pid) for event in events] == [("process_killed", 1999)]


def test_a_kernel_that_is_killed_just_as_the_machine_kills_a_stranger_is_not_its_victim():
    told = story({KERNEL: 100}, counter=None).oom_kill().end(KERNEL, status=-9)
    assert told.verdicts() == [("killed?", "a")]
    told = story({KERNEL: 37, OTHER: 400}).oom_kill().end(KERNEL, status=-9)
    assert told.verdicts() == [("killed", "a")]


def test_sigbus_is_not_put_down_to_a_read_only_disk():
    disks = [DiskReading(("/data",), FileSystem((1, 0), "squashfs", GIB, GIB, 0, read_only=True))]
    told = story({KERNEL: 50}, disks=disks).end(KERNEL, status=-7)
    assert (told.verdicts(), told.events[0].full_disk) == ([("crashed", "a")], None)


@pytest.mark.parametrize(
    ("status", "cause"),
    [(0xC0000017, "out_of_memory"), (0xC0000005, "crashed"), (1, "killed"), (0, "exited")],
)
def test_an_exit_code_on_windows_names_no_signal(monkeypatch, status, cause):
    told = story({KERNEL: 100})
    monkeypatch.setattr("sys.platform", "win32")
    assert told.end(KERNEL, status=status).verdicts() == [(cause, "a")]
    assert (told.events[0].signal_name, told.events[0].exit_code) == (None, status)


@pytest.mark.parametrize(("pressure", "verdict"), [("critical", "killed?"), ("ok", "killed")])
def test_a_kill_on_a_mac_is_put_down_to_memory_only_under_pressure(pressure, verdict):
    mac = Machine(16 * GIB, 7 * GIB, kills_when_full=False, pressure=pressure)
    told = story({KERNEL: 9000}, machine=mac, memory_limits=[], oom_kills=None)
    assert told.end(KERNEL, status=-9).verdicts() == [(verdict, "a")]
