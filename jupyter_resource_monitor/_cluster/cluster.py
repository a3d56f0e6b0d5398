"""The reply of `GET cluster`. Ray is asked only on request, and one answer serves all clients."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from .._common.figures import About
from .._common.json_encoding import to_json
from .._common.problem_log import ProblemLog
from .._common.problems import Problem
from .._common.slow_calls import SlowCall
from .ray_dashboard import Dashboard, DashboardError
from .ray_nodes import Node

REST_SECONDS = 5
_WAIT_SECONDS = 3
_TOO_OLD_SECONDS = 30


@dataclass(frozen=True)
class ClusterReply:
    """The Ray cluster, as its dashboard last described it."""

    time: Annotated[float | None, About("When the dashboard was read.", "unix_seconds")]
    nodes: Annotated[
        list[Node] | None,
        About("Null if the dashboard cannot be read, and empty if none is configured."),
    ]
    problems: list[Problem]


class Cluster:
    """Only the event loop's thread may use this."""

    def __init__(
        self,
        dashboard: Dashboard,
        log: logging.Logger,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._dashboard, self._clock = dashboard, clock
        self._problem_log = ProblemLog(log)
        # Its value is when the last reading ended, and the reply that it gave.
        self._latest = SlowCall("ray", (-math.inf, b""), every=REST_SECONDS, clock=clock)

    async def json(self) -> bytes:
        # The pause also counts from the end of a reading, so a slow dashboard is asked less often.
        if self._clock() - self._latest.value[0] >= REST_SECONDS:
            self._latest.start(self._read)
        await self._latest.wait_async(self._latest.started_at + _WAIT_SECONDS - self._clock())
        read_at, reply = self._latest.value
        if self._clock() - read_at > _TOO_OLD_SECONDS:
            return _failure(Problem("ray", "The dashboard has not answered yet."))
        return reply

    def close(self) -> None:
        self._latest.close()

    def _read(self) -> tuple[float, bytes]:
        try:
            nodes = self._dashboard.read()
            reply = to_json(ClusterReply(round(time.time(), 3), nodes, []))
        except Exception as error:
            # Any other error's text might hold the token.
            expected = isinstance(error, DashboardError)
            message = str(error) if expected else f"Could not be read: {type(error).__name__}."
            self._problem_log.note([problem := Problem("ray", message)])
            reply = _failure(problem)
        return self._clock(), reply


def _failure(problem: Problem) -> bytes:
    return to_json(ClusterReply(None, None, [problem]))
