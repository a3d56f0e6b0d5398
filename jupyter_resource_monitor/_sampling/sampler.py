"""The one thread that samples: every second while it matters, and seldom otherwise."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from .._model.builder import SnapshotBuilder
from .._model.kernels import ACTIVE_CORES
from .._model.sample import Sample
from .._model.snapshot import Snapshot
from .._sources.problem import Problem, describe
from .collector import Collector
from .problem_log import ProblemLog

_BUSY_INTERVAL, _QUIET_INTERVAL = 1.0, 10.0
_SHORTEST_INTERVAL = 0.1
_ALERT_SECONDS = 3.0
"""How long sampling stays quick after a request or a sign of work."""
_FRESH_SECONDS = 1.5

Listener = Callable[[Sample, Snapshot], None]


class Sampler:
    def __init__(self, collector: Collector, log: logging.Logger) -> None:
        self._collector = collector
        self._builder = SnapshotBuilder()
        self._problem_log = ProblemLog(log)
        self._listeners: list[Listener] = []
        self._thread = threading.Thread(target=self._run, name="resource-monitor", daemon=True)
        self._woken = threading.Event()
        self._stopping = False
        self._alert_until = self._sampled_at = -float("inf")
        self._next_sample: Future[None] = _unfinished()
        waiting = Problem("sampler", "The first sample is still being taken.")
        self.snapshot = SnapshotBuilder().build(
            Sample(time.time(), 0, os.getpid(), problems=[waiting])
        )
        self.has_sampled = False

    def add_listener(self, listener: Listener) -> None:
        """It is called on the sampler's thread, with each new snapshot."""
        self._listeners.append(listener)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Returns at once: the thread may be stuck in a read, and it cleans up after itself."""
        self._stopping = True
        self._woken.set()

    def wake(self) -> None:
        """Something happened: sample now, and stay alert."""
        self._alert_until = time.monotonic() + _ALERT_SECONDS
        self._woken.set()

    def watch(self) -> Future[None] | None:
        """Notes that a client is looking. If `snapshot` is old, returns the wait for a new one."""
        next_sample, now = self._next_sample, time.monotonic()
        was_alert = now < self._alert_until
        self._alert_until = now + _ALERT_SECONDS
        if not was_alert:
            self._woken.set()
        stale = not self.has_sampled or (not was_alert and now - self._sampled_at > _FRESH_SECONDS)
        return next_sample if stale else None

    def _run(self) -> None:
        try:
            # Rates need two samples, so the first is not published.
            self._attempt(lambda: self._builder.build(self._collector.collect()))
            time.sleep(_SHORTEST_INTERVAL)
            while not self._stopping:
                self._woken.clear()
                started = time.monotonic()
                self._sample()
                interval = _BUSY_INTERVAL if started < self._alert_until else _QUIET_INTERVAL
                if self._woken.wait(started + interval - time.monotonic()):
                    time.sleep(max(started + _SHORTEST_INTERVAL - time.monotonic(), 0))
        finally:
            self._collector.close()

    def _sample(self) -> None:
        if problem := self._attempt(self._publish):
            # The old figures keep their old time, which tells clients that they are stale.
            problems = dict.fromkeys((*self.snapshot.problems, problem))
            self.snapshot = replace(self.snapshot, problems=tuple(problems)[-20:])
        self._sampled_at, self.has_sampled = time.monotonic(), True
        finished, self._next_sample = self._next_sample, _unfinished()
        finished.set_result(None)

    def _publish(self) -> None:
        sample = self._collector.collect()
        self.snapshot = snapshot = self._builder.build(sample)
        self._problem_log.note(snapshot.problems)
        if _shows_work(sample, snapshot):
            self._alert_until = sample.clock + _ALERT_SECONDS
        for listener in self._listeners:
            self._attempt(partial(listener, sample, snapshot))

    def _attempt(self, step: Callable[[], object]) -> Problem | None:
        try:
            step()
        except Exception as error:
            problem = Problem("sampler", f"Sampling failed: {describe(error)}.")
            self._problem_log.note([problem], traceback=True)
            return problem
        return None


def _shows_work(sample: Sample, snapshot: Snapshot) -> bool:
    return any(kernel.active for kernel in snapshot.kernels) or any(
        (use.cpu or 0) >= ACTIVE_CORES and use.process.pid != sample.server_pid
        for use in sample.processes
    )


def _unfinished() -> Future[None]:
    future: Future[None] = Future()
    future.set_running_or_notify_cancel()  # So that one waiter cannot cancel it for all.
    return future
