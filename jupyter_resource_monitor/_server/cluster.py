"""The reply of `GET cluster`. Only a request makes it ask Ray, and all share the answer."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future

from .._sampling.background import Worker
from .._sampling.problem_log import ProblemLog
from .._sources.problem import Problem
from .._sources.ray.dashboard import Dashboard, DashboardError
from .serialising import to_json

_REST_SECONDS = 5
_WAIT_SECONDS = 3
_TOO_OLD_SECONDS = 30


class Cluster:
    """For the event loop's thread."""

    def __init__(
        self,
        dashboard: Dashboard,
        log: logging.Logger,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._dashboard, self._clock = dashboard, clock
        self._problem_log = ProblemLog(log)
        self._worker = Worker("ray", may_run_inline=False)
        self._reading: Future[None] | None = None
        self._asked_at = -float("inf")
        self._latest = (-float("inf"), b"")
        """When the last reading ended, and its reply."""

    async def json(self) -> bytes:
        # The rest counts from the end of a reading, so a struggling head is asked less often.
        rested = self._clock() - max(self._latest[0], self._asked_at) >= _REST_SECONDS
        if self._reading is None or (self._reading.done() and rested):
            self._asked_at, self._reading = self._clock(), self._worker.submit(self._read)
        patience = self._asked_at + _WAIT_SECONDS - self._clock()
        if not self._reading.done() and patience > 0:
            await asyncio.wait([asyncio.wrap_future(self._reading)], timeout=patience)
        read_at, reply = self._latest
        if self._clock() - read_at > _TOO_OLD_SECONDS:
            return _failure(Problem("ray", "The dashboard has not answered yet."))
        return reply

    def close(self) -> None:
        self._worker.close()

    def _read(self) -> None:
        try:
            nodes = self._dashboard.read()
            reply = to_json({"time": round(time.time(), 3), "nodes": nodes, "problems": []})
        except Exception as error:
            # Any other error's text might hold the token.
            expected = isinstance(error, DashboardError)
            message = str(error) if expected else f"Could not be read: {type(error).__name__}."
            self._problem_log.note([problem := Problem("ray", message)])
            reply = _failure(problem)
        self._latest = (self._clock(), reply)


def _failure(problem: Problem) -> bytes:
    return to_json({"time": None, "nodes": None, "problems": [problem]})
