"""Runs calls that may hang, such as to a network mount or a GPU driver, on threads of their own."""

from __future__ import annotations

import asyncio
import concurrent.futures
import math
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Generic, TypeVar

from .problems import Problem, unreadable

_T = TypeVar("_T")


class Worker:
    """Runs jobs in turn on a daemon thread. Python would wait for an executor's threads at exit."""

    def __init__(self, name: str, *, may_run_inline: bool = True) -> None:
        """With `may_run_inline`, a job runs on the caller's thread if no other can be started."""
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


class SlowCall(Generic[_T]):
    """Keeps the latest result of a call that may hang, and never has two such calls under way."""

    def __init__(
        self,
        name: str,
        initial: _T,
        *,
        every: float = 0,
        hung_after: float = 5,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.value = initial
        self.read_at: float | None = None
        """When the call that gave `value` began, on `clock`."""
        self.started_at = -math.inf
        self.every = every
        """The fewest seconds from the start of one call to the start of the next."""
        self._name, self._hung_after, self._clock = name, hung_after, clock
        self._worker = Worker(name, may_run_inline=False)
        self._call: Future[None] | None = None
        self._error: BaseException | None = None

    @property
    def is_running(self) -> bool:
        return self._call is not None and not self._call.done()

    @property
    def problem(self) -> Problem | None:
        """Why `value` is out of date, if the call hangs or its last attempt raised."""
        if self.is_running and self._clock() - self.started_at >= self._hung_after:
            return Problem(self._name, "It is not answering.")
        return unreadable(self._name, self._error) if self._error else None

    def start(self, call: Callable[[], _T], patience: float = 0) -> bool:
        """Make the call if one is due, and wait `patience` seconds for it. False if none is due."""
        if self.is_running or self._clock() - self.started_at < self.every:
            return False
        self.started_at = self._clock()
        self._call = self._worker.submit(partial(self._run, call))
        if self._call.done() and self._call.exception():  # No thread could be started.
            self._error = self._call.exception()
        self.wait(patience)
        return True

    def wait(self, seconds: float) -> None:
        if self._call and self.is_running and seconds > 0:
            concurrent.futures.wait([self._call], seconds)

    async def wait_async(self, seconds: float) -> None:
        if self._call and self.is_running and seconds > 0:
            await asyncio.wait([asyncio.wrap_future(self._call)], timeout=seconds)

    def close(self, last_call: Callable[[], _T] | None = None) -> None:
        """End the thread once the call that is under way, and then `last_call`, have returned."""
        if last_call:
            self._call = self._worker.submit(partial(self._run, last_call))
        self._worker.close()

    def _run(self, call: Callable[[], _T]) -> None:
        try:
            self.value, self.read_at, self._error = call(), self.started_at, None
        except Exception as error:
            self._error = error.with_traceback(None)
