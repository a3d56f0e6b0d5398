"""Whom the guard blames at the brink, and that it blames nobody for a stranger's growth."""

from jupyter_resource_monitor._guard.blame import Blame
from jupyter_resource_monitor._guard.headroom import Headroom
from jupyter_resource_monitor._guard.sizes import present_sizes
from jupyter_resource_monitor._processes.scan import Scan
from tests.support.samples import SERVER, process, use
from tests.support.workloads import GIB, MIB


class Scene:
    """A limit of 1 GiB, whose margin is 32 MiB. Sizes are in MiB."""

    def __init__(self, left, parents):
        self.left, self.shared, self.clock = left, 0, 0
        self.processes = {SERVER: process(SERVER, parent=0)}
        self.processes |= {pid: process(pid, parent, 100 * MIB) for pid, parent in parents.items()}
        self.written = dict.fromkeys(self.processes, 0)
        self.blame = Blame(
            SERVER, lambda: dict(self.processes), lambda pid: self.written.get(pid, 0)
        )
        assert self.look() is None

    def look(self):
        self.clock += 1
        headroom = Headroom(self.left * MIB, GIB, "cgroup", self.shared * MIB)
        return self.blame.find(headroom, self.clock)

    def grow(self, pid, size):
        """A PID that is not ours is a stranger."""
        self.left -= size
        if old := self.processes.get(pid):
            self.processes[pid] = old._replace(anonymous=old.anonymous + size * MIB)
        return self.look()

    def climb(self, pid, to):
        """Returns the PID that is blamed at each step of 2 MiB, by what was then left."""
        blamed = {}
        while self.left > to:
            if culprit := self.grow(pid, 2):
                blamed[self.left] = culprit.fastest.pid
        return blamed


def test_nobody_is_blamed_before_the_margin_at_any_speed():
    scene = Scene(900, {1: SERVER})
    assert scene.grow(1, 860) is None
    assert scene.climb(1, to=28) == {30: 1, 28: 1}


def test_a_strangers_growth_is_not_blamed_on_a_kernel_that_grew_before():
    scene = Scene(500, {1: SERVER})
    assert scene.climb(1, to=50) == {}
    assert scene.climb(999, to=0) == {}


def test_a_kernel_that_takes_what_a_stranger_left_is_blamed_in_time():
    scene = Scene(500, {1: SERVER})
    scene.climb(999, to=10)
    assert max(scene.climb(1, to=0)) >= 6


def test_the_one_that_grows_now_is_blamed_and_not_the_one_that_grew_more():
    scene = Scene(500, {1: SERVER, 2: SERVER})
    scene.climb(1, to=36)
    assert set(scene.climb(2, to=20).values()) == {2}


def test_a_child_is_blamed_with_its_tree_and_its_shell_is_stopped_first():
    scene = Scene(60, {1: SERVER, 2: 1, 3: 2, 4: 1})
    scene.climb(3, to=32)
    culprit = scene.grow(3, 2)
    assert (culprit.head, [each.pid for each in culprit.growing]) == (1, [3])
    assert [each.pid for each in culprit.with_ancestors()] == [1, 2, 3]


def test_a_fork_does_not_count_as_growth():
    scene = Scene(60, {1: SERVER})
    scene.climb(999, to=32)
    scene.processes[2] = process(2, 1, 100 * MIB, address_space=1)
    assert scene.climb(999, to=0) == {}
    sizes = present_sizes(Scan(SERVER, [use(1, 100 * MIB)]), scene.processes)
    assert (sizes[1], sizes[2]) == (100 * MIB, 0)


def test_files_in_dev_shm_are_blamed_on_their_writer_and_only_if_it_is_ours():
    for written, expected in ((2 * MIB, 1), (100, None)):
        scene = Scene(200, {1: SERVER, 2: SERVER})
        while scene.left > 20:
            scene.shared += 2
            scene.written[1] += written
            scene.processes[1] = scene.processes[1]._replace(cpu_seconds=scene.clock)
            culprit = scene.grow(999, 2)
        assert (culprit and culprit.head) == expected


def test_what_it_took_while_it_came_to_a_stop_is_no_sign_that_it_still_grows():
    scene = Scene(60, {1: SERVER})
    scene.climb(1, to=20)
    scene.blame.ignore_growth_until(scene.clock + 0.5)
    assert scene.grow(1, 6) is None
    assert scene.grow(1, 2).head == 1
