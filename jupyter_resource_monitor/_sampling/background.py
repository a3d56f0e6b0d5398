"""Runs calls that can hang away from the sampler's thread."""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Generic, TypeVar

from .._sources.problem import Problem, unreadable

_T = TypeVar("_T")


class Worker:
    """A daemon thread. Python waits for an executor's threads at exit, hung or not."""

    def __init__(self, name: str, *, may_run_inline: bool = True) -> None:
        """`may_run_inline` is for when no thread can be started, as at the thread limit."""
        self._may_run_inline = may_run_inline
        self._name = f"resource-monitor-{name}"
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] | None = None

    def submit(self, call: Callable[[], _T]) -> Future[_T]:
        future: Future[_T] = Future()

        def job() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call())
                except Exception as error:
                    future.set_exception(error)

        if self._jobs is None:
            jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
            try:
                threading.Thread(target=_work, args=(jobs,), name=self._name, daemon=True).start()
            except RuntimeError as error:
                if self._may_run_inline:
                    job()
                else:
                    future.set_exception(error)
                return future
            self._jobs = jobs
        self._jobs.put(job)
        return future

    def close(self) -> None:
        if self._jobs is not None:
            self._jobs.put(None)
            self._jobs = None


def _work(jobs: queue.SimpleQueue[Callable[[], None] | None]) -> None:
    while job := jobs.get():
        job()


def wait_briefly(future: Future[_T], seconds: float) -> None:
    if seconds:
        with suppress(Exception):  # Whoever takes the result deals with the error.
            future.result(seconds)


class SlowSource(Generic[_T]):
    """Keeps the latest value of a source, with at most one call to it outstanding."""

    def __init__(
        self,
        name: str,
        read: Callable[[], _T],
        initial: _T,
        *,
        every: float = 0,
        hung_after: float = 5,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.value = initial
        self.problem: Problem | None = None
        """Set while `value` is out of date, because the source hangs or raised."""
        self.read_at: float | None = None
        """When the call that gave `value` began, on `clock`."""
        self.every = every
        """The least seconds from one call to the next."""
        self._name, self._read, self._hung_after, self._clock = name, read, hung_after, clock
        self._worker = Worker(name, may_run_inline=False)
        self._call: Future[_T] | None = None
        self._called_at = -float("inf")

    def refresh(self, patience: float) -> None:
        """Starts a call if one is due, and gives it `patience` seconds to answer."""
        self._collect()
        if self._call is None and self._clock() - self._called_at >= self.every:
            self._call = self._worker.submit(self._read)
            self._called_at = self._clock()
            wait_briefly(self._call, patience)
            self._collect()

    def close(self) -> None:
        self._worker.close()

    def _collect(self) -> None:
        if self._call is None:
            return
        if not self._call.done():
            if self._clock() - self._called_at >= self._hung_after:
                self.problem = Problem(self._name, "It is not answering.")
            return
        call, self._call = self._call, None
        try:
            self.value, self.problem, self.read_at = call.result(), None, self._called_at
        except Exception as error:
            self.problem = unreadable(self._name, error)
