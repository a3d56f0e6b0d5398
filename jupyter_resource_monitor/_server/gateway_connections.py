"""Follows the websockets that Jupyter opens to a gateway, one for each client of a kernel.

A connection of our own would keep the gateway from culling the kernel, and from keeping output for
a tab that has dropped. So the last client's connection is kept instead, only while its cell runs.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from tornado.escape import to_unicode
from tornado.ioloop import IOLoop

from .._common.listeners import Listeners
from .._common.units import MIB

Reader = Callable[[str, str, Callable[[str], object]], None]
"""It gets a kernel's ID, a message, and a way to send one to the kernel ahead of that."""
_MOST_KEPT = 4 * MIB
_CHECK_SECONDS, _HANDOVER_SECONDS = 2, 5
_LONGEST_SILENCE_SECONDS = 120


class GatewayConnections:
    """Only the event loop's thread may use this, apart from `is_cut_off`."""

    def __init__(self, read: Reader) -> None:
        self.is_working: Callable[[str], bool] = lambda _: False
        self.went_unheard = Listeners[[str]]()
        self._read = read
        self._open: frozenset[Any] = frozenset()
        self._left: dict[str, _LeftBehind] = {}

    def is_heard(self, kernel_id: str) -> bool:
        return bool(self._of(kernel_id))

    def is_cut_off(self, kernel_id: str) -> bool:
        """Jupyter counts its tries to connect again, and clears the count when one succeeds."""
        return min((each.retry for each in self._of(kernel_id)), default=0) > 0

    def forget(self, kernel_id: str) -> None:
        if left := self._left.pop(kernel_id, None):
            self._close(left.connection)

    def watched(self, base: Any) -> type:
        connections = self

        class Watched(base):  # type: ignore[misc]
            async def connect(self) -> None:
                is_new = self not in connections._open and not self.disconnected
                if not is_new or connections._on_connect(self):
                    await super().connect()

            def disconnect(self) -> None:
                connections._on_disconnect(self)

            def disconnect_from_gateway(self) -> None:
                super().disconnect()
                if self.ws and self.kernel_id in connections._left:
                    IOLoop.current().add_callback(self.read_what_is_under_way)

            async def read_what_is_under_way(self) -> None:
                while (message := await self.ws.read_message()) is not None:
                    self.handle_outgoing_message(to_unicode(message))

            def handle_incoming_message(self, message: str) -> Any:
                connections._read(self.kernel_id, message, super().handle_incoming_message)
                return super().handle_incoming_message(message)

            def handle_outgoing_message(self, message: str, *arguments: Any) -> Any:
                connections._read(self.kernel_id, message, super().handle_incoming_message)
                left = connections._left.get(self.kernel_id)
                if left and left.connection is self:
                    return connections._keep(left, message)
                return super().handle_outgoing_message(message, *arguments)

        return Watched

    def _of(self, kernel_id: str) -> list[Any]:
        return [each for each in self._open if each.kernel_id == kernel_id]

    def _on_connect(self, new: Any) -> bool:
        """As a gateway does, give what was kept to the same client, or else drop it.

        Return false if the client has its old connection back, and needs no new one.
        """
        left = self._left.pop(new.kernel_id, None)
        is_same_client = left and left.connection.session.session == new.session.session
        if left and is_same_client and left.connection in self._open:
            handler = left.connection.websocket_handler = new.websocket_handler
            handler.connection = left.connection
        else:
            self._open |= {new}
            if left:  # The new one is not ready yet, and the cell may end meanwhile.
                self._open -= {left.connection}
                IOLoop.current().call_later(_HANDOVER_SECONDS, self._close, left.connection)
        for message in left.messages if left and is_same_client else ():
            new.handle_outgoing_message(message)
        return new in self._open

    def _on_disconnect(self, connection: Any) -> None:
        kernel_id = connection.kernel_id
        if self._of(kernel_id) == [connection] and self.is_working(kernel_id):
            self._left[kernel_id] = _LeftBehind(connection)
            self._check(self._left[kernel_id])
        else:
            self._close(connection)

    def _keep(self, left: _LeftBehind, message: str) -> None:
        left.messages.append(message)
        left.size, left.heard_at = left.size + len(message), time.monotonic()
        if left.size > _MOST_KEPT:  # The gateway keeps the rest.
            self._close(left.connection)

    def _check(self, left: _LeftBehind) -> None:
        if self._left.get(left.connection.kernel_id) is not left:
            return
        is_working = self.is_working(left.connection.kernel_id)
        patience = _LONGEST_SILENCE_SECONDS if is_working else _CHECK_SECONDS
        if left.connection in self._open and time.monotonic() - left.heard_at < patience:
            IOLoop.current().call_later(_CHECK_SECONDS, self._check, left)
        else:
            self._close(left.connection)

    def _close(self, connection: Any) -> None:
        was_open, self._open = connection in self._open, self._open - {connection}
        if not connection.disconnected:
            connection.disconnect_from_gateway()
        if was_open and not self.is_heard(connection.kernel_id):
            self.went_unheard.tell(connection.kernel_id)


class _LeftBehind:
    """A connection whose client has gone, and what the kernel has sent since."""

    def __init__(self, connection: Any) -> None:
        self.connection, self.heard_at = connection, time.monotonic()
        self.messages: list[str] = []
        self.size = 0
