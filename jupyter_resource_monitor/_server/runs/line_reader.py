"""Reads the line that each kernel is on, and what it waits for, as often as a budget allows."""

from __future__ import annotations

import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from tornado.ioloop import IOLoop

from ..._common.problems import Problem
from ..._common.slow_calls import Worker
from ..._common.units import MIB
from ..._os.blocked_calls import blocked_on
from ..._processes.kernels import ACTIVE_CORES, Kernel
from ..._runs import py_spy
from ..._runs.cell_run import CellRun
from ..._runs.kernel_runs import KernelRuns
from ..._runs.readings import Reading
from ..._runs.stacks import Stack, find_place
from ..._runs.waits import Member, Wait, find_wait
from ..._sampling.snapshot import Observation

_FIRST_SECONDS = 2
_WATCHED_CORES, _UNWATCHED_CORES = 0.008, 0.0016
_SHORTEST_SECONDS = 1
_LEAST_FREE = 128 * MIB
"""py-spy takes up to 40 MiB, and the cell may go on growing meanwhile."""
_MOST_FAILURES = 3
"""It reads a process that is changing, so it fails now and then."""
_MOST_MEMBERS = 256
_START_TIME_ERROR_SECONDS = 1


class Allowance(NamedTuple):
    """What decides whether a line may be read now."""

    free: int
    is_watched: bool


class _Look(NamedTuple):
    time: float
    cost: float
    stacks: list[Stack]
    members: dict[int, Member]
    failure: str | None


@dataclass
class _Pace:
    pid: int
    read_at: float = 0
    cost: float = 0
    is_reading: bool = False
    failures: int = 0
    reason: str = ""
    has_been_read: bool = False

    @property
    def is_unreadable(self) -> bool:
        return self.failures >= _MOST_FAILURES and not self.has_been_read


class LineReader:
    """Only the event loop's thread may call this. Any thread may read `problems`."""

    def __init__(self, *, enabled: bool) -> None:
        self.enabled = enabled
        self._worker, self._loop = Worker("lines", may_run_inline=False), IOLoop.current()
        self._paces: dict[str, _Pace] = {}
        self.problems: tuple[Problem, ...] = ()

    def consider(
        self,
        runs: KernelRuns,
        kernel: Kernel,
        now: Observation,
        allowance: Allowance,
        *,
        is_python: bool,
    ) -> None:
        run, awaited, reading, clock = runs.current, runs.awaited, runs.reading, time.monotonic()
        if not (awaited and reading and time.time() - awaited[1] >= _FIRST_SECONDS):
            return
        is_still = (kernel.cpu or 0) < ACTIVE_CORES and not kernel.paused
        if run and not is_still and run.shown.waiting_for:
            run.note_wait(Wait())
        pace = self._paces.get(kernel.id)
        if pace is None or pace.pid != reading.kernel_pid:
            pace = self._paces[kernel.id] = _Pace(reading.kernel_pid)
        budget = _WATCHED_CORES if allowance.is_watched else _UNWATCHED_CORES
        if (
            pace.is_reading
            or clock - pace.read_at < max(pace.cost / budget, _SHORTEST_SECONDS) - 0.1
        ):
            return
        with_stacks = self.enabled and is_python and not pace.is_unreadable
        with_stacks &= allowance.free >= _LEAST_FREE
        if run and (not with_stacks or pace.failures >= _MOST_FAILURES):
            run.lose_place()
        if with_stacks or is_still:
            pace.is_reading, pace.read_at = True, clock
            names = {pid: each.name for pid, each in now.sample.scan.programs.items()}
            look = partial(
                _look, reading, names, awaited[1], with_stacks=with_stacks, with_members=is_still
            )
            self._loop.add_future(
                self._worker.submit(look), partial(self._note, runs, awaited, pace)
            )

    def forget(self, kernel_id: str) -> None:
        self._paces.pop(kernel_id, None)
        self._list_problems()

    def close(self) -> None:
        self._worker.close()

    def _note(self, runs: KernelRuns, awaited: object, pace: _Pace, done: Future[_Look]) -> None:
        pace.is_reading = False
        if done.exception():  # No thread could be started.
            return
        look = done.result()
        pace.cost = look.cost
        if runs.awaited != awaited:
            return
        if look.failure or look.stacks:
            pace.failures, pace.reason = (
                (pace.failures + 1, look.failure) if look.failure else (0, "")
            )
            pace.has_been_read |= bool(look.stacks)
            self._list_problems()
        if look.stacks:
            runs.follow_stack(look.stacks[0], runs.current.seen_at if runs.current else 0)
        if (run := runs.current) is None:
            return
        if look.stacks:
            place = find_place(look.stacks[0], run.source, runs.defined)
            if not place.line and len(run.source.await_lines) == 1:
                place = place._replace(line=run.source.await_lines[0])
            runs.read_now()
            run.note_place(place, look.time)
        if pace.pid in look.members and (look.stacks or not look.failure):
            sleeps, ended = run.shown.line in run.source.sleep_lines, _has_reaped(run, pace.pid)
            run.note_wait(
                find_wait(
                    look.stacks, look.members, pace.pid, line_sleeps=sleeps, a_child_ended=ended
                )
            )

    def _list_problems(self) -> None:
        reasons = {each.reason for each in self._paces.values() if each.is_unreadable}
        self.problems = tuple(
            Problem("running line", f"It is not shown, because {each}.") for each in sorted(reasons)
        )


def _look(
    reading: Reading,
    names: Mapping[int, str],
    since: float,
    *,
    with_stacks: bool,
    with_members: bool,
) -> _Look:
    began, spent = time.monotonic(), py_spy.cpu_seconds()
    stacks, failure = [], None
    try:
        stacks = py_spy.read_stacks(reading.kernel_pid) if with_stacks else []
    except py_spy.UnreadableError as error:
        failure = str(error)
    members = {
        pid: Member(
            names.get(pid, process.name),
            reading.roles[pid],
            blocked_on(pid),
            process.start_time > since - _START_TIME_ERROR_SECONDS,
        )
        for pid, process in list(reading.processes.items())[: _MOST_MEMBERS * with_members]
    }
    # The children's clock also jumps when a kernel ends.
    cost = min(py_spy.cpu_seconds() - spent, time.monotonic() - began)
    return _Look(time.time(), cost, stacks, members, failure)


def _has_reaped(run: CellRun, pid: int) -> bool:
    """Return whether a child of the kernel has ended during this run."""
    then, now = (each and each.processes.get(pid) for each in (run.meter.before, run.meter.latest))
    return bool(now and now.reaped_faults > (then.reaped_faults if then else 0))
