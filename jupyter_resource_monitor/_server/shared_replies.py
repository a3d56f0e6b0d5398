"""Makes a costly reply once, however many clients ask for it."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Hashable

_KEPT_SECONDS = 1


class SharedReplies:
    """Only the event loop's thread may use this."""

    def __init__(self) -> None:
        self._replies: dict[Hashable, asyncio.Future[bytes]] = {}

    async def get(self, key: Hashable, make: Callable[[], Awaitable[bytes]]) -> bytes:
        """The key must hold all that the reply depends on, such as its sample's time."""
        if key not in self._replies:
            reply = self._replies[key] = asyncio.ensure_future(make())
            later = reply.get_loop().call_later
            reply.add_done_callback(lambda _: later(_KEPT_SECONDS, self._replies.pop, key))
        return await asyncio.shield(self._replies[key])
