"""Finds who is taking the last of the memory: one of our processes, or another program."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

from .._os.system import Process, System
from .._processes.walks import ancestry
from .headroom import Headroom
from .rules import LEAST_GROWTH, ROOM, UNCHECKED_MARGIN
from .sizes import growth_of

Processes = Mapping[int, Process]
_LATELY_SECONDS = 2
_MOST_MARKS = 200


class Culprit(NamedTuple):
    head: int
    """The PID of the kernel, terminal, server or orphan whose tree is growing."""
    growing: list[Process]
    """The members that have grown, the fastest first."""
    size: int
    """By how much the tree has grown."""
    buffered_before: Mapping[str, int]
    """How many messages the server was keeping for each kernel's closed tab before that."""


class _Mark(NamedTuple):
    """Our processes at one moment."""

    clock: float
    headroom: Headroom
    processes: Processes
    written: Mapping[int, int]
    buffered: Mapping[str, int]


class Growth:
    """Notes the processes' sizes as the headroom moves, and compares them when it runs out."""

    def __init__(
        self,
        root_pid: int,
        read: Callable[[], Processes],
        system: System,
        count_buffered: Callable[[], Mapping[str, int]],
    ) -> None:
        self._count_buffered = count_buffered
        self._root_pid, self._read, self._system = root_pid, read, system
        self._marks: deque[_Mark] = deque(maxlen=_MOST_MARKS)
        self._biggest_other, self._search_due = 0, 0.0

    @property
    def processes(self) -> Processes:
        return self._marks[-1].processes if self._marks else {}

    def note(self, headroom: Headroom, clock: float) -> Culprit | None:
        """Return the tree that took most of the last step, if the headroom has just taken one."""
        if self._marks and self._marks[-1].headroom.limit != headroom.limit:
            self._marks.clear()  # A change of limit is no growth.
        last = self._marks[-1] if self._marks else None
        # Marks come closer together as the memory runs out.
        step = max((last.headroom.left - UNCHECKED_MARGIN) // 2, LEAST_GROWTH // 2) if last else 0
        if last and abs(last.headroom.left - headroom.left) < step:
            return None
        processes = self._read()
        written = {
            pid: last.written[pid]
            if last and last.processes.get(pid) == process
            else self._system.io_totals(pid).written
            for pid, process in processes.items()
        }
        self._marks.append(_Mark(clock, headroom, processes, written, self._count_buffered()))
        has_fallen = last and headroom.left < min(last.headroom.left, UNCHECKED_MARGIN)
        return self._culprit() if has_fallen else None

    def forget(self) -> None:
        """What grows while the guard is off is not held against it afterwards."""
        self._marks.clear()

    def others_outgrow(self, request: int, clock: float) -> bool:
        """Return whether other programs have lately taken more than we have, with this request."""
        now = self._marks[-1]
        for then in reversed(self._marks):
            fall = then.headroom.left - now.headroom.left
            if fall >= ROOM or then.clock < clock - _LATELY_SECONDS:
                break
        ours = self._since(then).total()
        return min(fall - ours, ROOM) > ours + request

    def other_is_biggest(self, clock: float) -> bool:
        """Return whether Linux, out of memory on the whole machine, would end another program."""
        headroom, ours = self._marks[-1].headroom, self.processes
        biggest = max(process.resident for process in ours.values())
        if headroom.source != "host" or biggest > headroom.limit / 2:
            return False
        if clock >= self._search_due:
            others = map(self._system.process, self._system.list_processes().keys() - ours.keys())
            self._biggest_other = max((each.resident for each in others if each), default=0)
            self._search_due = clock + _LATELY_SECONDS
        return self._biggest_other > biggest

    def _culprit(self) -> Culprit | None:
        now = self._marks[-1]
        # Linux updates a process's size in batches, so one step may be too little to tell by.
        for then in filter(None, map(self._before, (LEAST_GROWTH, 4 * LEAST_GROWTH))):
            growth, trees = self._since(then), Counter[int]()
            heads = {pid: ancestry(pid, now.processes, (self._root_pid,))[0] for pid in growth}
            for pid, size in growth.items():
                trees[heads[pid]] += size
            if growth.total() >= (then.headroom.left - now.headroom.left) / 2:
                ((head, most),) = trees.most_common(1)
                pids = [pid for pid, _ in growth.most_common() if heads[pid] == head]
                pids = pids[:1] + [pid for pid in pids[1:] if growth[pid] >= most / 20]
                return Culprit(head, [now.processes[pid] for pid in pids], most, then.buffered)
        return None

    def _before(self, fall: int) -> _Mark | None:
        """Return the latest mark since which the headroom has fallen by that much."""
        left = self._marks[-1].headroom.left
        return next((m for m in reversed(self._marks) if m.headroom.left >= left + fall), None)

    def _since(self, then: _Mark) -> Counter[int]:
        """Return the bytes by PID, for those that grew. Files in /dev/shm go to their writer."""
        now = self._marks[-1]
        growth: Counter[int] = Counter()
        files = (now.headroom.shared or 0) - (then.headroom.shared or 0)
        for pid, process in now.processes.items():
            if (before := then.processes.get(pid)) != process:
                growth[pid] = growth_of(process, before, now.processes.get(process.parent))
                files -= max(process.shmem - (before.shmem if before else 0), 0)
        if files > 0:
            # A write counts only once it has returned, so its writer is looked for further back.
            start = self._before(ROOM) or self._marks[0]
            written = {pid: total - start.written.get(pid, 0) for pid, total in now.written.items()}
            writer = max(written, key=written.__getitem__)
            if written[writer] >= ((now.headroom.shared or 0) - (start.headroom.shared or 0)) / 2:
                growth[writer] += files
        return +growth
