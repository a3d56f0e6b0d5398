"""Finds which of our processes, if any, is taking the last of the memory."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from .._os.system import Process
from .headroom import Headroom
from .sizes import growth_of

_STEPS_IN_MARGIN = 20
_MOST_MARKS = 100
# A write counts only once it has returned, so its writer is looked for over several margins.
_MARGINS_FOR_WRITES = 4


class Culprit(NamedTuple):
    head: int
    """The PID of the kernel, terminal, server or orphan whose tree is growing."""
    fastest: Process
    """The member that is growing the most at present."""
    growing: list[Process]
    """Every member that has grown lately."""
    server_grows: bool
    """Whether the server's own process has a large part in the growth."""
    processes: Mapping[int, Process]
    """All of ours."""

    def with_ancestors(self) -> list[Process]:
        """Return the growing processes and their ancestors within the tree, parents first."""
        root = self.processes[self.head].parent
        lines = (_line_up_from(each.pid, self.processes, root) for each in self.growing)
        pids = dict.fromkeys(pid for line in lines for pid in reversed(line))
        return [self.processes[pid] for pid in pids]


class _Mark(NamedTuple):
    """Our processes at one moment."""

    clock: float
    headroom: Headroom
    processes: Mapping[int, Process]
    written: Mapping[int, int]


class Blame:
    """Notes the processes' sizes as the headroom moves, and compares them when it runs out."""

    def __init__(
        self,
        root_pid: int,
        read_processes: Callable[[], Mapping[int, Process]],
        bytes_written: Callable[[int], int],
    ) -> None:
        self._root_pid = root_pid
        self._read_processes, self._bytes_written = read_processes, bytes_written
        self._marks: deque[_Mark] = deque(maxlen=_MOST_MARKS)
        self._counts_from = -math.inf

    def ignore_growth_until(self, clock: float) -> None:
        """Take only what comes after `clock` as a sign that a process is still growing."""
        self._counts_from = clock

    def find(self, headroom: Headroom, clock: float) -> Culprit | None:
        """Return the culprit, if the headroom is within its margin and has just shrunk."""
        if not self._mark(headroom, clock) or headroom.left >= headroom.margin:
            return None
        now, present = self._marks[-1], self._present_growth()
        if not present:
            return None
        start = self._before(headroom.margin) or max(self._marks, key=lambda m: m.headroom.left)
        lately = self._growth_since(start)
        trees = _trees(present | lately, now.processes, self._root_pid)
        paces = {head: sum(present[pid] for pid in tree) for head, tree in trees.items()}
        growths = {head: sum(lately[pid] for pid in tree) for head, tree in trees.items()}
        # Of those that are growing now, it is the one that has taken the most lately.
        quickest = max(paces.values())
        head = max((h for h in trees if paces[h] >= quickest / 2), key=growths.__getitem__)
        # The less is left, the less growth it takes to be blamed.
        if growths[head] < min(headroom.left / 4, (start.headroom.left - headroom.left) / 2):
            return None
        fastest = max(trees[head], key=present.__getitem__)
        growing = [pid for pid in trees[head] if pid == fastest or lately[pid] >= _step(headroom)]
        return Culprit(
            head,
            now.processes[fastest],
            [now.processes[pid] for pid in growing],
            server_grows=lately[self._root_pid] >= growths[head] / 2,
            processes=now.processes,
        )

    def _present_growth(self) -> Counter[int]:
        """Return the growth over the last step, or nothing if most of it was another program's."""
        headroom = self._marks[-1].headroom
        # Linux updates a process's size in batches, so one step may be too little to tell by.
        for then in (self._before(_step(headroom)), self._before(4 * _step(headroom))):
            if then and then.clock >= self._counts_from:
                growth = self._growth_since(then)
                if growth.total() >= (then.headroom.left - headroom.left) / 2:
                    return growth
        return Counter()

    def _mark(self, headroom: Headroom, clock: float) -> bool:
        """Add a mark if one is due: they come closer together as the margin comes nearer."""
        if self._marks and self._marks[-1].headroom.limit != headroom.limit:
            self._marks.clear()  # A change of limit is no growth.
        last = self._marks[-1] if self._marks else None
        if last and not last.clock < self._counts_from <= clock:
            to_margin = last.headroom.left - headroom.margin
            step = max(_step(headroom), to_margin // 2)
            if abs(last.headroom.left - headroom.left) < step:
                return False
        processes = self._read_processes()
        written = {
            pid: last.written[pid]
            if last and last.processes.get(pid) == process
            else self._bytes_written(pid)
            for pid, process in processes.items()
        }
        self._marks.append(_Mark(clock, headroom, processes, written))
        return True

    def _before(self, fall: int) -> _Mark | None:
        """Return the latest mark since which the headroom has fallen by that much."""
        left = self._marks[-1].headroom.left
        return next((m for m in reversed(self._marks) if m.headroom.left >= left + fall), None)

    def _growth_since(self, then: _Mark) -> Counter[int]:
        """Return the bytes by PID, for those that grew. Files in /dev/shm go to their writer."""
        now = self._marks[-1]
        growth: Counter[int] = Counter()
        mapped = 0
        for pid, process in now.processes.items():
            before = then.processes.get(pid)
            if before != process:
                growth[pid] = growth_of(process, before, now.processes.get(process.parent))
                mapped += process.shmem - (before.shmem if before else 0)
        files = (now.headroom.shared or 0) - (then.headroom.shared or 0) - max(mapped, 0)
        if files > 0 and (writer := self._writer_of_shared_files()):
            growth[writer] += files
        return +growth

    def _writer_of_shared_files(self) -> int | None:
        """Return the process that wrote the most, if that explains most of what the files took."""
        now = self._marks[-1]
        then = self._before(_MARGINS_FOR_WRITES * now.headroom.margin) or self._marks[0]
        written = {pid: total - then.written.get(pid, 0) for pid, total in now.written.items()}
        writer = max(written, key=written.__getitem__)
        files = (now.headroom.shared or 0) - (then.headroom.shared or 0)
        return writer if written[writer] >= files / 2 > 0 else None


def _step(headroom: Headroom) -> int:
    return headroom.margin // _STEPS_IN_MARGIN


def _line_up_from(pid: int, processes: Mapping[int, Process], root_pid: int) -> list[int]:
    """Return the process and those of its ancestors that are ours, apart from the root."""
    line = [pid]
    while (parent := processes[line[-1]].parent) in processes and parent not in (root_pid, *line):
        line.append(parent)
    return line


def _trees(
    pids: Iterable[int], processes: Mapping[int, Process], root_pid: int
) -> dict[int, list[int]]:
    trees: dict[int, list[int]] = {}
    for pid in pids:
        trees.setdefault(_line_up_from(pid, processes, root_pid)[-1], []).append(pid)
    return trees
