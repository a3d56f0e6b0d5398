"""Decides when history, events and runs go to disk. A home can hang, so one thread does the I/O."""

from __future__ import annotations

import hashlib
import logging
import math
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from jupyter_server.serverapp import ServerApp

from .._common.problem_log import ProblemLog
from .._common.problems import Problem, describe
from .._common.slow_calls import SlowCall
from .._history.archive import SUFFIX, Archive, read_archive, tidy, write_archive
from .._history.history import History
from .._runs.run_log import RunLog
from .._sampling.snapshot import Observation
from .event_log import EventLog

_WORKING_SECONDS, _TROUBLE_SECONDS = 60, 10
"""The most often that it is written. A server that is short of memory may be about to die."""
_WAIT_SECONDS = 2


class KeptHistory:
    def __init__(
        self,
        serverapp: ServerApp,
        log: logging.Logger,
        keep: float,
        history: History,
        events: EventLog,
        runs: RunLog,
    ) -> None:
        self._loop, self._keep, self._problem_log = serverapp.io_loop, keep, ProblemLog(log)
        self._history, self._events, self._runs = history, events, runs
        # The host is left out, since a job or a pod gets another each time.
        identity = os.fsencode(f"{serverapp.root_dir}\0{os.environ.get('JUPYTERHUB_SERVER_NAME')}")
        name = hashlib.sha256(identity).hexdigest()[:16] + SUFFIX
        self._path = Path(serverapp.data_dir, "resource_monitor_history", name)
        self._files = SlowCall[None]("history", None)
        self._unmerged: Archive | None = None
        self._is_loaded = self._has_news = self._is_closed = False
        self._written_at = -math.inf
        self._written_event: int | None = None

    def start(self) -> None:
        self._files.start(partial(self._attempt, self._load))

    def observe(self, now: Observation) -> None:
        """For the sampler's thread. An idle server writes nothing, so that its disk can sleep."""
        if archive := self._unmerged:
            self._history.restore(archive.tiers, archive.history_paths)
            self._unmerged = None
        elif self._is_loaded and self._keep and not self._files.is_running:
            has_event = self._events.last_id != self._written_event
            self._has_news |= now.shows_work or has_event
            is_urgent = has_event or now.snapshot.memory.level != "ok"
            rest = _TROUBLE_SECONDS if is_urgent else _WORKING_SECONDS
            if self._has_news and now.sample.clock - self._written_at >= rest:
                self._has_news, self._written_at = False, now.sample.clock
                self._loop.add_callback(self._start_writing)

    def close(self) -> None:
        if not self._is_closed:
            is_whole = self._is_loaded and self._keep and not self._unmerged
            self._is_closed = True
            self._files.close(self._writing() if is_whole else None)
            self._files.wait(_WAIT_SECONDS)

    def _load(self) -> None:
        if not self._keep:
            self._path.unlink(missing_ok=True)
            return tidy(self._path.parent)
        archive = None
        try:
            archive = read_archive(self._path)
            self._unmerged = archive = archive and archive.since(time.time() - self._keep)
        except (ValueError, LookupError, TypeError):
            self._note("The history of earlier servers is lost, because its file is damaged.")
        self._loop.add_callback(self._restore, archive)
        return tidy(self._path.parent)

    def _restore(self, archive: Archive | None) -> None:
        if archive:
            self._events.restore(archive.events)
            self._runs.restore(archive.runs, archive.run_paths)
            self._written_event = max((each["id"] for each in archive.events), default=None)
        self._is_loaded, self._written_at = True, time.monotonic()

    def _start_writing(self) -> None:
        if not self._is_closed:
            self._files.start(self._writing())

    def _writing(self) -> Callable[[], None]:
        """Copy what only the event loop may read, and return the call that writes it."""
        events, runs, paths = self._events.after(0), list(self._runs.runs), dict(self._runs.paths)
        self._written_event = self._events.last_id

        def write() -> None:
            archive = Archive(*self._history.export(), events, runs, paths)
            now = time.time()
            write_archive(self._path, archive.since(now - self._keep), now + self._keep)
            tidy(self._path.parent)

        return partial(self._attempt, write)

    def _attempt(self, step: Callable[[], None]) -> None:
        try:
            step()
        except OSError as error:
            self._note(f"It may not outlive this server: {describe(error)}.")

    def _note(self, message: str) -> None:
        self._problem_log.note([Problem("history", message)])
