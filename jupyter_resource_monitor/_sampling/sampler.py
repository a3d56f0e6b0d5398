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

from .._model.builder import Observation, SnapshotBuilder
from .._model.kernels import ACTIVE_CORES
from .._model.sample import Sample
from .._model.snapshot import Memory
from .._sources.problem import Problem, describe
from .._sources.quantities import MIB
from .collector import Collector
from .guard import Guard
from .problem_log import ProblemLog

_BUSY_INTERVAL, _QUIET_INTERVAL, _DORMANT_INTERVAL = 1.0, 10.0, 20.0
_SHORTEST_INTERVAL = 0.1
_ALERT_SECONDS = 3.0
"""How long sampling stays quick after a request or a sign of work."""
_DORMANT_AFTER_SECONDS = 60
_STEADY_BYTES = 4 * MIB
_FRESH_SECONDS = 1.5
_PATIENCE_SECONDS = 0.03


class Sampler:
    def __init__(
        self, collector: Collector, log: logging.Logger, guard: Guard | None = None
    ) -> None:
        self._collector, self._guard = collector, guard
        self._builder = SnapshotBuilder()
        self._problem_log = ProblemLog(log)
        self._listeners: list[Callable[[Observation], None]] = [guard.observe] if guard else []
        self._woken = threading.Event()
        self._stopping = self._urgent = False
        self._alert_until = self._sampled_at = self._stirred_at = -float("inf")
        self._next_sample: Future[None] = _unfinished()
        waiting = Problem("sampler", "The first sample is still being taken.")
        self.latest = SnapshotBuilder().observe(
            Sample(time.time(), 0, os.getpid(), problems=[waiting])
        )
        self.has_sampled = self.is_running = False

    def add_listener(self, listener: Callable[[Observation], None]) -> None:
        """It is called on the sampler's thread, after each sample."""
        self._listeners.append(listener)

    def start(self) -> None:
        """If no thread can be made, `latest` says so, and `is_running` stays false."""
        try:
            threading.Thread(target=self._run, name="resource-monitor", daemon=True).start()
        except RuntimeError as error:
            problem = Problem("sampler", f"Sampling has yet to start: {describe(error)}.")
            self._problem_log.note([problem])
            self._add_problem(problem)
        else:
            self.is_running = True

    def stop(self) -> None:
        """Returns at once: the thread may be stuck in a read, and it cleans up after itself."""
        self._stopping, self.is_running = True, False
        self._woken.set()

    def wake(self, *, urgent: bool = False) -> Future[None]:
        """Something happened: sample now, and stay alert. Returns the wait for the next sample.

        `urgent` measures the processes whatever that costs.
        """
        next_sample = self._next_sample
        if urgent:
            self._urgent = True
        self._alert_until = time.monotonic() + _ALERT_SECONDS
        self._woken.set()
        return next_sample

    def watch(self) -> Future[None] | None:
        """Notes that a client is looking. If `latest` is old, returns the wait for a new one."""
        next_sample, now = self._next_sample, time.monotonic()
        was_alert = now < self._alert_until
        self._alert_until = now + _ALERT_SECONDS
        if not was_alert:
            self._woken.set()
        stale = not self.has_sampled or (not was_alert and now - self._sampled_at > _FRESH_SECONDS)
        return next_sample if stale else None

    def glance(self) -> Observation:
        """For a client that takes `latest` as it is, which is then kept from growing old."""
        self._stirred_at = time.monotonic()
        return self.latest

    def _run(self) -> None:
        try:
            # Rates need two samples, so the first is not published.
            self._attempt(lambda: self._builder.observe(self._collector.collect()))
            time.sleep(_SHORTEST_INTERVAL)
            hurry = False
            while not self._stopping:
                self._woken.clear()
                started = time.monotonic()
                self._sample(hurry)
                try:
                    hurry = self._rest(started)
                except Exception as error:
                    self._note(error)
                    hurry = False
                    time.sleep(_BUSY_INTERVAL)
        finally:
            self._collector.close()

    def _rest(self, started: float) -> bool:
        """Waits until the next sample is due. True if it is the guard that calls for it."""
        due = started + self._interval(started)
        while (left := due - time.monotonic()) > 0:
            pause = self._guard.pause() if self._guard else None
            if self._woken.wait(min(left, pause or left)):
                self._woken.clear()
                due = started + _SHORTEST_INTERVAL
            elif pause and self._guard and self._guard.check():
                return True
        return False

    def _interval(self, now: float) -> float:
        if now < self._alert_until:
            return _BUSY_INTERVAL
        guarding = self._guard is not None and self._guard.enabled
        calm_for = now - max(self._alert_until, self._stirred_at)
        return (
            _QUIET_INTERVAL if guarding or calm_for < _DORMANT_AFTER_SECONDS else _DORMANT_INTERVAL
        )

    def _sample(self, hurry: bool) -> None:
        if problem := self._attempt(partial(self._publish, hurry)):
            self._add_problem(problem)
        self._sampled_at, self.has_sampled = time.monotonic(), True
        finished, self._next_sample = self._next_sample, _unfinished()
        finished.set_result(None)

    def _add_problem(self, problem: Problem) -> None:
        """The old figures keep their old time, which tells clients that they are stale."""
        snapshot = self.latest.snapshot
        problems = (*(p for p in snapshot.problems if p.source != problem.source), problem)
        self.latest = self.latest._replace(snapshot=replace(snapshot, problems=problems))

    def _publish(self, hurry: bool) -> None:
        before = self.latest
        asked, self._urgent = self._urgent, False
        urgent = asked or hurry or (self._guard is not None and self._guard.needs_fresh_processes())
        self.latest = now = self._builder.observe(
            self._collector.collect(0 if hurry else _PATIENCE_SECONDS, urgent=urgent)
        )
        if _shows_work(before, now):
            self._alert_until = now.sample.clock + _ALERT_SECONDS
        elif _is_unsettled(before.snapshot.memory, now.snapshot.memory):
            self._stirred_at = now.sample.clock
        for listener in self._listeners:
            self._attempt(partial(listener, now))
        self._problem_log.note(now.snapshot.problems)

    def _attempt(self, step: Callable[[], object]) -> Problem | None:
        try:
            step()
        except Exception as error:
            return self._note(error)
        return None

    def _note(self, error: Exception) -> Problem:
        problem = Problem("sampler", f"Sampling failed: {describe(error)}.")
        self._problem_log.note([problem], traceback=True)
        return problem


def _shows_work(before: Observation, now: Observation) -> bool:
    return (
        now.sample.oom_kills != before.sample.oom_kills
        or any(kernel.active for kernel in now.snapshot.kernels)
        or any(
            (tree.totals.cpu or 0) >= ACTIVE_CORES and tree.kind != "server"
            for tree in now.trees.values()
        )
    )


def _is_unsettled(before: Memory, now: Memory) -> bool:
    return now.level != "ok" or abs((now.used or 0) - (before.used or 0)) > _STEADY_BYTES


def _unfinished() -> Future[None]:
    future: Future[None] = Future()
    future.set_running_or_notify_cancel()  # So that one waiter cannot cancel it for all.
    return future
