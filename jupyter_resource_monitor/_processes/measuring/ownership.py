"""Keeps track of which processes are ours."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ..._common.units import MIB
from ..._config.child_environment import DISOWNED, MARKER_VARIABLE
from ..._os.system import Process, System
from ..walks import split

_LARGE = 4 * MIB
_SESSION_NAME = "JPY_SESSION_NAME"
"""Jupyter gives each notebook's kernel this variable, and its descendants inherit it."""


class OurProcesses:
    """The root process, and those of its user that descend from it or carry its marker."""

    def __init__(self, system: System, root_pid: int, marker: str) -> None:
        self._system, self._root_pid, self._marker = system, root_pid, marker
        self._ours: dict[int, Process] = {}
        self._strangers: dict[int, object] = {}
        self._undecided: set[int] = set()
        self.origins: dict[int, int] = {}
        """For each PID, that of the root's child from which it came."""
        self._session_names: dict[int, str | None] = {}
        """For each kernel and terminal, its notebook's name once that has been read."""
        self.foreign_children: Mapping[int, int] = {}
        """The parent of each child of ours that is not ours, such as one that sudo started."""
        self._was_cut_short = False

    def refresh(self, *, thorough: bool, has_swapped: bool = False) -> Mapping[int, Process]:
        """Return them by PID, zombies included.

        Unless `thorough`, a process that has not run is not read again, and only the newest PIDs
        are searched. After a read that failed, the next refresh is thorough. Swapping shrinks a
        process without making it run, so after it the large ones are read again.
        """
        was_cut_short, self._was_cut_short = self._was_cut_short, True
        self._ours = self._scan(thorough or was_cut_short, has_swapped)
        self._was_cut_short = False
        return self._ours

    def _scan(self, thorough: bool, has_swapped: bool) -> dict[int, Process]:
        self.foreign_children = {
            pid: parent
            for pid, parent in self.foreign_children.items()
            if self._system.process(pid)
        }
        before, read = self._ours, self._system.process
        ours = {}
        for pid, previous in before.items():
            is_due = thorough or (has_swapped and previous.resident >= _LARGE)
            process = read(pid, None if is_due else previous)
            if process and process.start_time == previous.start_time:
                ours[pid] = process
        if self._root_pid not in ours and (root := read(self._root_pid)):
            ours[root.pid] = root
        if len(ours) != len(before):
            self._reread_orphans(before, ours)
            self._forget_departed(ours)
        candidates = self._system.new_pids()
        if candidates is None or thorough:
            self._search_machine(ours)
        elif candidates or self._undecided:
            self._adopt({*candidates, *self._undecided}, ours)
        return ours

    def _reread_orphans(self, before: Mapping[int, Process], ours: dict[int, Process]) -> None:
        # A process gets a new parent without running, so it would not be read again.
        for pid, process in ours.items():
            if process.parent in before and process.parent not in ours:
                ours[pid] = self._system.process(pid) or process

    def _forget_departed(self, ours: Mapping[int, Process]) -> None:
        self.origins = {pid: origin for pid, origin in self.origins.items() if pid in ours}
        self._session_names = {
            pid: name for pid, name in self._session_names.items() if pid in ours
        }

    def _search_machine(self, ours: dict[int, Process]) -> None:
        if self._root_pid not in ours:
            return
        listed, known = self._system.list_processes(), self._strangers
        self._adopt([pid for pid in listed if pid not in known or known[pid] != listed[pid]], ours)
        self._strangers = {
            pid: stamp
            for pid, stamp in listed.items()
            if pid not in ours and pid not in self._undecided
        }

    def _adopt(self, candidates: Iterable[int], ours: dict[int, Process]) -> None:
        root = ours.get(self._root_pid)
        newcomers = {
            pid: process
            for pid in candidates
            if root and pid not in ours and (process := self._system.process(pid))
        }
        asked_before, self._undecided = self._undecided, set()
        foreign = dict(self.foreign_children)
        trees = split({pid: process.parent for pid, process in newcomers.items()})
        # The oldest come first, so that a kernel is known before the jobs that it left behind.
        heads = sorted(trees, key=lambda pid: newcomers[pid].start_time)
        for process in (newcomers[pid] for head in heads for pid in trees[head]):
            # A child can seem older than the root where the clock has been set back.
            is_young = root and (process.start_time >= root.start_time or process.parent in ours)
            may_be_ours = process.same_user and is_young
            verdict = self._claim(process, ours) if may_be_ours else False
            if verdict:
                ours[process.pid] = process
            elif verdict is None and process.pid not in asked_before:
                self._undecided.add(process.pid)
            elif process.parent in ours:
                foreign[process.pid] = process.parent
        self.foreign_children = foreign

    def _claim(self, process: Process, ours: Mapping[int, Process]) -> bool | None:
        """Return whether it is ours, or None to ask again: during exec its environment is empty."""
        descends = process.parent in ours
        if descends and process.parent != self._root_pid:
            self.origins[process.pid] = self.origins.get(process.parent, 0)
            return True
        environment = self._system.environment(process.pid) or {}
        marker = environment.get(MARKER_VARIABLE)
        if not descends and not environment:
            return None
        if marker == DISOWNED or not (descends or (marker and marker == self._marker)):
            return False
        # A kernel that is seen just as it starts has yet to begin its own session.
        is_starting = descends and process.session == ours[self._root_pid].session
        process = process._replace(session=process.pid) if is_starting else process
        self.origins[process.pid] = self._origin(process, environment, descends)
        return True

    def _origin(
        self, process: Process, environment: Mapping[str, str], is_roots_child: bool
    ) -> int:
        """Return the PID of the root's child that this process came from, or 0 if unknown."""
        if process.session != self._root_pid and process.session in self.origins:
            return self.origins[process.session]
        # A root that is PID 1 inherits orphans, but only a kernel or terminal leads a session.
        if is_roots_child and process.session in (process.pid, 0):
            self._session_names[process.pid] = None
            return process.pid
        name = environment.get(_SESSION_NAME)
        # A renamed notebook's kernel keeps its old name, which another may have taken since.
        namesakes = [pid for pid in self._session_names if name and self._name_of(pid) == name]
        return namesakes[0] if len(namesakes) == 1 else 0

    def _name_of(self, pid: int) -> str | None:
        """This is read when it is needed, since a kernel may be first seen before its exec."""
        if not self._session_names[pid]:
            self._session_names[pid] = (self._system.environment(pid) or {}).get(_SESSION_NAME)
        return self._session_names[pid]
