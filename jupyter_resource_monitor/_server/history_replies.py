"""The replies of `GET history`, and the history in the websocket's messages."""

from __future__ import annotations

import asyncio

from tornado.web import HTTPError

from .._common.slow_calls import Worker
from .._history.formats import as_csv, as_json
from .._history.history import History
from .shared_replies import SharedReplies

MOST_POINTS = 5000


class HistoryReplies:
    """Only the event loop's thread may use this."""

    def __init__(self, history: History) -> None:
        self._history, self._worker, self._shared = history, Worker("history"), SharedReplies()

    async def get(self, since: float, points: int, kernel_id: str | None, *, csv: bool) -> bytes:
        history = self._history
        if kernel_id is not None and history.paths_of(kernel_id) is None:
            raise HTTPError(404, "kernel_id names no kernel that has a history.")

        def render() -> bytes:
            if kernel_id is None:
                rows = history.of_server(since, points, with_kernels=csv)
            else:
                rows = history.of_kernel(kernel_id, since, points)
            return as_csv(rows, history.paths_of) if csv else as_json(rows)

        # Each client works out a `since` of its own, but most of those select the same rows.
        key = (history.selection(since), points, kernel_id, csv)
        return await self._shared.get(key, lambda: asyncio.wrap_future(self._worker.submit(render)))

    def newest_rows(self, since: float) -> bytes:
        """These are so few that handing them to the worker would cost more."""
        return as_json(self._history.of_server(since, MOST_POINTS))

    def close(self) -> None:
        self._worker.close()
