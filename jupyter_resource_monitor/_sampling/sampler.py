"""The thread that samples: every second while work runs, when a client asks, and else seldom."""

from __future__ import annotations

import asyncio
import logging
import math
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from .._common.problem_log import ProblemLog
from .._common.problems import Problem, describe
from .._processes.scan import Scan
from .._resources.resource import Sample
from .collector import Collector
from .remote_kernels import RemoteKernel
from .snapshot import Observation, Snapshot, SnapshotBuilder

_BUSY_INTERVAL, _QUIET_INTERVAL, _SHORTEST_INTERVAL = 1.0, 10.0, 0.1
_RESTING_INTERVAL = 20.0
"""For a server at rest that nobody watches."""
_WAKING_INTERVAL = 0.5
"""The sample that ends a quiet spell has that spell's rates, so the next one follows sooner."""
_URGENT_INTERVAL = 0.05
"""CPU time is counted in ticks, so a rate over less than this could exceed the machine's cores."""
_BUSY_FOR_SECONDS = 3.0
"""How long sampling stays quick after a sign of work."""
_WATCHED_FOR_SECONDS = 65
"""A page can be set to ask only once a minute."""
_FRESH_SECONDS = 1.2
"""A longer time without a sample is a quiet spell, and a client that asks then gets a new one."""
_PATIENCE_SECONDS = 0.03
_WAIT_FOR_PROCESSES_SECONDS = 3
_MOST_SCANS_FOR_GPUS = 10


class Sampler:
    def __init__(
        self,
        collector: Collector,
        log: logging.Logger,
        read_remote: Callable[[], tuple[RemoteKernel, ...]] = tuple,
    ) -> None:
        self._read_remote = read_remote
        self._collector, self._builder = collector, SnapshotBuilder()
        self._problem_log = ProblemLog(log)
        self._listeners: list[Callable[[Observation], None]] = []
        self._woken = threading.Event()
        self._wants_scan = self._in_a_hurry = self._is_sampling = False
        self._busy_until = self._watched_at = self._sampled_at = -math.inf
        self._next_sample: Future[None] = _unfinished()
        waiting = Problem("sampler", "The first sample is still being taken.")
        self.latest = SnapshotBuilder().observe(
            Sample(time.time(), 0, Scan(os.getpid()), problems=[waiting])
        )
        self.has_sampled = self.is_running = False

    def add_listener(self, listener: Callable[[Observation], None]) -> None:
        """Have `listener` called on the sampler's thread after each sample."""
        self._listeners.append(listener)

    def start(self) -> None:
        """Start the thread. If that fails, `latest` says so and `is_running` stays false."""
        self.is_running = True
        try:
            threading.Thread(target=self._run, name="resource-monitor", daemon=True).start()
        except RuntimeError as error:
            self.is_running = False
            problem = Problem("sampler", f"Sampling has yet to start: {describe(error)}.")
            self._problem_log.note([problem])
            self._add_problem(problem)

    def stop(self) -> None:
        """Ask the thread to end. This does not wait, since it may be stuck in a read."""
        self.is_running = False
        self._woken.set()

    def want_scan(self) -> None:
        """Have the next sample scan the processes, whatever that costs."""
        self._wants_scan = True

    def wake(self, *, urgent: bool = False) -> Future[None]:
        """Sample soon, because something has happened. The future is done after the next sample.

        An `urgent` sample starts sooner, scans the processes, and waits for no slow source.
        """
        next_sample = self._next_sample
        if urgent:
            self._wants_scan = self._in_a_hurry = True
        self._busy_until = time.monotonic() + _BUSY_FOR_SECONDS
        self._woken.set()
        return next_sample

    async def next_scan(self) -> None:
        """Wait for a sample with a new scan of the processes. One may be under way already."""
        if self.is_running:
            next_sample = asyncio.wrap_future(self.wake(urgent=True))
            await asyncio.wait([next_sample], timeout=_WAIT_FOR_PROCESSES_SECONDS)

    async def snapshot_after(self, moment: float) -> Snapshot:
        """Return one whose processes were scanned after that moment, in Unix seconds."""
        for _ in range(2):  # A sample that is under way may have begun too early.
            if self.latest.snapshot.processes_time < moment:
                await self.next_scan()
        return self.latest.snapshot

    async def snapshot_with_gpus_after(self, moment: float) -> Snapshot:
        """The same, with the GPUs read since. An urgent sample does not wait for their driver."""
        self.note_client()
        for _ in range(_MOST_SCANS_FOR_GPUS):
            if any(gpu.read_at < moment for gpu in self.latest.work.gpu_holdings.gpus):
                await self.next_scan()
        return await self.snapshot_after(moment)

    def watch(self) -> Future[None] | None:
        """Note that a client is looking. If `latest` is old, return the wait for a new sample."""
        next_sample = self._next_sample
        self.note_client()
        if time.monotonic() - self._sampled_at <= _FRESH_SECONDS:
            return None
        if not self._is_sampling:
            self._woken.set()
        return next_sample

    def note_client(self) -> None:
        """Note that someone sees the figures. This alone does not make sampling quicker."""
        self._watched_at = time.monotonic()

    def expect_work(self) -> None:
        """Sample every second for a while, beginning now if sampling was slow."""
        now = time.monotonic()
        was_busy, self._busy_until = now < self._busy_until, now + _BUSY_FOR_SECONDS
        if not was_busy:
            self._woken.set()

    @property
    def is_watched(self) -> bool:
        return time.monotonic() - self._watched_at < _WATCHED_FOR_SECONDS

    @property
    def interval(self) -> float:
        """The most seconds between two samples, as things stand."""
        return _BUSY_INTERVAL if time.monotonic() < self._busy_until else _QUIET_INTERVAL

    def _run(self) -> None:
        try:
            # Rates need two samples, so the first is not published.
            self._attempt(lambda: self._builder.observe(self._collector.collect(watched=False)))
            time.sleep(_SHORTEST_INTERVAL)
            while self.is_running:
                started, self._is_sampling = time.monotonic(), True
                was_quiet = started - self._sampled_at > _FRESH_SECONDS
                if problem := self._attempt(self._publish):
                    self._add_problem(problem)
                self._sampled_at, self.has_sampled = time.monotonic(), True
                finished, self._next_sample = self._next_sample, _unfinished()
                self._is_sampling = False
                finished.set_result(None)
                self._rest(started, _WAKING_INTERVAL if was_quiet else _BUSY_INTERVAL)
        finally:
            self._collector.close()

    def _rest(self, started: float, busy_interval: float) -> None:
        is_resting = self.latest.is_at_rest and not self.is_watched
        quiet_interval = _RESTING_INTERVAL if is_resting else _QUIET_INTERVAL
        due = started + (busy_interval if started < self._busy_until else quiet_interval)
        while not self._in_a_hurry and self._woken.wait(max(due - time.monotonic(), 0)):
            self._woken.clear()
            due = started + _SHORTEST_INTERVAL
        time.sleep(max(started + _URGENT_INTERVAL - time.monotonic(), 0))
        self._woken.clear()

    def _publish(self) -> None:
        patience = 0 if self._in_a_hurry else _PATIENCE_SECONDS
        urgent, self._wants_scan, self._in_a_hurry = self._wants_scan, False, False
        before = self.latest
        sample = self._collector.collect(patience, urgent=urgent, watched=self.is_watched)
        self.latest = now = self._builder.observe(sample, self._read_remote())
        if now.shows_work or now.oom_kills != before.oom_kills:
            self._busy_until = now.sample.clock + _BUSY_FOR_SECONDS
        for listener in self._listeners:
            self._attempt(partial(listener, now))
        self._problem_log.note(now.snapshot.problems)

    def _add_problem(self, problem: Problem) -> None:
        """Add a problem to `latest`. Its time stays, which tells clients that it is stale."""
        snapshot = self.latest.snapshot
        problems = (*(p for p in snapshot.problems if p.source != problem.source), problem)
        self.latest = self.latest._replace(snapshot=replace(snapshot, problems=problems))

    def _attempt(self, step: Callable[[], object]) -> Problem | None:
        try:
            step()
        except Exception as error:
            problem = Problem("sampler", f"Sampling failed: {describe(error)}.")
            self._problem_log.note([problem], traceback=True)
            return problem
        return None


def _unfinished() -> Future[None]:
    future: Future[None] = Future()
    future.set_running_or_notify_cancel()  # This keeps one waiter from cancelling it for all.
    return future
