"""Leaves a record while memory is short, and has those of other servers examined.

A home can be slow or hang, so every file operation runs on one worker thread.
"""

from __future__ import annotations

import logging
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from .._common.problem_log import ProblemLog
from .._common.problems import Problem, describe
from .._common.slow_calls import SlowCall
from .._os.process_identity import Identity
from .._resources.levels import is_short
from .._resources.memory.figures import Memory
from .._sampling.snapshot import Observation
from .events import ServerDied
from .server_deaths import ServerDeaths
from .server_record_format import Record

# An idle sampler runs every 10 s. With 10 here, every other refresh could be missed.
_REFRESH_SECONDS = 9


class ServerRecord:
    def __init__(
        self,
        folder: Path,
        log: logging.Logger,
        report: Callable[[ServerDied], None],
        wall_clock: Callable[[], float] = time.time,
    ) -> None:
        self._folder = folder
        self._owner = Identity.of_this_process()
        self._path = folder / f"server-{secrets.token_hex(8)}.json"
        self._problem_log = ProblemLog(log)
        self._files = SlowCall[None]("record", None)
        self._closed = False
        self._previous: Memory | None = None
        self._written: tuple[float, Memory] | None = None
        self._others = ServerDeaths(self._path, self._owner, report, self._note, wall_clock)

    def observe(self, now: Observation) -> None:
        memory, clock = now.snapshot.memory, now.sample.clock
        previous, self._previous = self._previous, memory
        if self._closed or self._files.is_running:
            return
        steps: list[Callable[[], None]] = []
        if not self._others.are_all_judged:
            steps.append(self._others.examine)
        if is_short(memory.used, memory.available, memory.level) or _is_closing_in(
            previous, memory
        ):
            if self._is_outdated(clock, memory):
                self._written = (clock, memory)
                steps.append(partial(self._write, Record.of(self._owner, now)))
        elif self._written:
            self._written = None
            steps.append(self._remove)
        if steps:
            self._files.start(partial(self._run, steps))

    def close(self, before_oom_kill: Observation | None = None) -> None:
        """Remove the record, or write a last one if an OOM kill caused this stop."""
        self._closed = True
        step: Callable[[], None] = self._remove
        if before_oom_kill:
            record = replace(Record.of(self._owner, before_oom_kill), stopped_after_oom_kill=True)
            step = partial(self._write, record)
        self._files.close(partial(self._run, [step]))

    def wait(self, seconds: float) -> None:
        """Wait until the pending write or removal has finished."""
        self._files.wait(seconds)

    def _is_outdated(self, clock: float, memory: Memory) -> bool:
        if self._written is None:
            return True
        then, written = self._written
        moved = abs((memory.used or 0) - (written.used or 0)) > (memory.limit or 0) * 0.02
        return memory.level != written.level or clock - then >= (1 if moved else _REFRESH_SECONDS)

    def _run(self, steps: list[Callable[[], None]]) -> None:
        for step in steps:
            try:
                step()
            except OSError as error:
                self._note(f"A kill of this server may go unexplained: {describe(error)}.")

    def _write(self, record: Record) -> None:
        if self._closed and not record.stopped_after_oom_kill:
            return
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self._path.with_suffix(".draft")
        try:
            draft.write_bytes(record.encode())
            draft.replace(self._path)
        finally:
            draft.unlink(missing_ok=True)

    def _remove(self) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            if self._path.exists():
                self._path.unlink()

    def _note(self, message: str) -> None:
        self._problem_log.note([Problem("record", message)])


def _is_closing_in(previous: Memory | None, memory: Memory) -> bool:
    """Return whether memory grows so fast that a kill could come before any warning."""
    if previous is None or previous.used is None or memory.used is None or memory.available is None:
        return False
    return (memory.used - previous.used) * 2 > memory.available
