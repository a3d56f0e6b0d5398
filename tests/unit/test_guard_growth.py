"""Who is taking the last of the memory, and when that is another program."""

from types import SimpleNamespace

import pytest

from jupyter_resource_monitor._guard.growth import Growth
from jupyter_resource_monitor._guard.headroom import Headroom
from jupyter_resource_monitor._guard.sizes import present_sizes
from jupyter_resource_monitor._os.system import IoTotals
from jupyter_resource_monitor._processes.scan import Scan
from tests.support.samples import SERVER, process, use
from tests.support.workloads import GIB, MIB

STRANGER = 999


class Scene:
    """Sizes are in MiB, and a look takes 30 ms."""

    def __init__(self, left, parents, source="cgroup", stranger=0):
        self.left, self.shared, self.clock, self.source = left, 0, 0, source
        self.processes = {SERVER: process(SERVER, parent=0)}
        self.processes |= {pid: process(pid, parent, 100 * MIB) for pid, parent in parents.items()}
        self.written = dict.fromkeys(self.processes, 0)
        system = SimpleNamespace(
            io_totals=lambda pid: IoTotals(written=self.written.get(pid, 0)),
            list_processes=lambda: {**self.processes, STRANGER: None},
            process=lambda pid: process(pid, 1, stranger * MIB),
        )
        self.growth = Growth(SERVER, lambda: dict(self.processes), system, dict)
        assert self.look() is None

    def look(self):
        self.clock += 0.03
        headroom = Headroom(self.left * MIB, 256 * GIB, self.source, self.shared * MIB)
        return self.growth.note(headroom, self.clock)

    def grow(self, pid, size):
        self.left -= size
        if old := self.processes.get(pid):
            self.processes[pid] = old._replace(anonymous=old.anonymous + size * MIB)
        return self.look()

    def climb(self, pid, to):
        """Returns the PID that is blamed at each step of 2 MiB, by what was then left."""
        blamed = {}
        while self.left > to:
            if culprit := self.grow(pid, 2):
                blamed[self.left] = culprit.growing[0].pid
        return blamed

    def others_outgrow(self, request=0):
        return self.growth.others_outgrow(request * MIB, self.clock)


def test_nobody_is_blamed_while_there_is_room_at_any_speed():
    scene = Scene(900, {1: SERVER})
    assert scene.grow(1, 860) is None
    assert scene.climb(1, to=28) == {30: 1, 28: 1}
    assert not scene.others_outgrow()


def test_a_strangers_growth_is_not_blamed_on_a_kernel_that_grew_before():
    scene = Scene(500, {1: SERVER})
    assert scene.climb(1, to=50) == {}
    assert scene.climb(STRANGER, to=0) == {}


def test_a_program_that_grows_six_times_as_fast_goes_first_unless_we_ask_for_much():
    scene = Scene(300, {1: SERVER}, "host")
    while scene.left > 7:
        scene.climb(STRANGER, to=scene.left - 6)
        scene.grow(1, 1)
    assert (scene.others_outgrow(5), scene.others_outgrow(100)) == (True, False)


def test_a_kernel_that_takes_what_a_stranger_left_is_blamed():
    scene = Scene(500, {1: SERVER})
    scene.climb(STRANGER, to=16)
    scene.clock += 3
    assert scene.climb(1, to=12) == {14: 1, 12: 1}
    assert not scene.others_outgrow()


@pytest.mark.parametrize(
    ("source", "stranger", "expected"),
    [("host", 250_000, True), ("host", 90, False), ("cgroup", 250_000, False)],
)
def test_on_a_full_machine_linux_would_end_the_biggest(source, stranger, expected):
    scene = Scene(10, {1: SERVER}, source, stranger)
    assert scene.growth.other_is_biggest(scene.clock) is expected


def test_the_one_that_grows_now_is_blamed_and_not_the_one_that_grew_more():
    scene = Scene(500, {1: SERVER, 2: SERVER})
    scene.climb(1, to=36)
    assert set(scene.climb(2, to=20).values()) == {2}


def test_a_child_is_blamed_under_the_head_of_its_tree():
    scene = Scene(60, {1: SERVER, 2: 1, 3: 2, 4: 1})
    scene.climb(3, to=32)
    culprit = scene.grow(3, 2)
    assert (culprit.head, [each.pid for each in culprit.growing]) == (1, [3])


def test_a_fork_does_not_count_as_growth():
    scene = Scene(60, {1: SERVER})
    scene.climb(STRANGER, to=32)
    scene.processes[2] = process(2, 1, 100 * MIB, address_space=1)
    assert scene.climb(STRANGER, to=0) == {}
    sizes = present_sizes(Scan(SERVER, [use(1, 100 * MIB)]), scene.processes)
    assert (sizes[1], sizes[2]) == (100 * MIB, 0)


@pytest.mark.parametrize(("written", "expected"), [(2 * MIB, 1), (100, None)])
def test_files_in_dev_shm_are_blamed_on_their_writer_if_it_is_ours(written, expected):
    scene = Scene(200, {1: SERVER, 2: SERVER})
    while scene.left > 20:
        scene.shared += 2
        scene.written[1] += written
        scene.processes[1] = scene.processes[1]._replace(cpu_seconds=scene.clock)
        culprit = scene.grow(STRANGER, 2)
    assert (culprit and culprit.head) == expected
