"""How long the threads of our working processes waited for a core, and for storage.

Linux counts the first exactly. It counts the second only if an admin has asked it to. So the time
that a thread spent neither on a core nor waiting for one is put down to storage if that is what the
thread was waiting for when it was last seen asleep. Over several samples this comes out right.
"""

from __future__ import annotations

import heapq
from collections.abc import Mapping
from typing import NamedTuple

from ..._os.system import IoTotals, Process, System, ThreadTimes
from ..scan import ProcessUse, Scan, Wait

_WORKING_CORES = 0.01
_MOST_PROCESSES, _MOST_THREADS = 48, 512


class _Seen(NamedTuple):
    start_time: float = 0
    faults: int = 0
    io: IoTotals = IoTotals()
    threads: Mapping[int, ThreadTimes] = {}
    blocked: frozenset[int] = frozenset()
    """The threads that were waiting for storage when they were last seen asleep."""
    awake: bool = False


_UNSEEN, _NEW_THREAD = _Seen(), ThreadTimes(0, 0, False)


class WaitMeter:
    def __init__(self, system: System) -> None:
        self._system = system
        self._seen: dict[int, _Seen] = {}
        self._is_supported = True

    def measure(self, scan: Scan) -> Mapping[int, Wait] | None:
        working = [use for use in scan.processes if self._is_working(use, scan)]
        waits, threads = {}, 0
        for use in heapq.nlargest(_MOST_PROCESSES, working, key=lambda use: use.cpu or 0):
            if threads < _MOST_THREADS and self._is_supported:
                threads += use.process.threads
                waits[use.process.pid] = self._measure(use, scan.interval)
        # An idle process keeps its counters, so that the first second of its next work counts.
        living = {use.process.pid for use in scan.processes} if waits else self._seen
        self._seen = {pid: seen for pid, seen in self._seen.items() if pid in living}
        return waits if self._is_supported else None

    def _is_working(self, use: ProcessUse, scan: Scan) -> bool:
        process = use.process
        if use.cpu is None or process.pid == scan.root_pid:
            return False
        return (
            use.cpu >= _WORKING_CORES or process.awake or self._seen.get(process.pid, _UNSEEN).awake
        )

    def _measure(self, use: ProcessUse, seconds: float) -> Wait:
        process = use.process
        then = self._seen.get(process.pid, _UNSEEN)
        then = then if then.start_time == process.start_time else _UNSEEN
        now = self._seen[process.pid] = self._read(process, then)
        read, _, from_storage, to_storage = (a - b for a, b in zip(now.io, then.io, strict=True))
        running = for_core = for_storage = 0.0
        for thread, times in now.threads.items():
            before = then.threads.get(thread, _NEW_THREAD)
            ran = max(times.running - before.running, 0)
            waited = max(times.waiting_for_core - before.waiting_for_core, 0)
            # The counters of a process that was not read last time cover more than this interval.
            span = max(ran + waited, seconds)
            running, for_core = running + ran / span, for_core + waited / span
            if times.blocked or (thread in now.blocked and from_storage + to_storage > 0):
                for_storage += 1 - (ran + waited) / span
        paged_in = max(from_storage - read, 0)
        counts = (process.faults - then.faults, paged_in, from_storage - paged_in + to_storage)
        return Wait(running, for_core, for_storage, *(count / seconds for count in counts))

    def _read(self, process: Process, then: _Seen) -> _Seen:
        threads = self._system.thread_times(process.pid, then.threads)
        if threads is None:
            self._is_supported, threads = False, {}
        blocked = frozenset(
            thread
            for thread, times in threads.items()
            if times.blocked or (times.blocked is None and _was_blocked(thread, times, then))
        )
        awake = any(times.blocked is not False for times in threads.values())
        io = self._system.io_totals(process.pid)
        return _Seen(process.start_time, process.faults, io, threads, blocked, awake)


def _was_blocked(thread: int, times: ThreadTimes, then: _Seen) -> bool:
    """A thread that waits in step with our samples is never seen asleep, but its faults tell."""
    before = then.threads.get(thread, times)
    return thread in then.blocked or times.major_faults > before.major_faults
