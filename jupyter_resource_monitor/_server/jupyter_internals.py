"""Reads what Jupyter Server keeps private, where it has no public way to ask."""

from __future__ import annotations

import sqlite3
from typing import Any

from jupyter_server.gateway.connections import GatewayWebSocketConnection
from jupyter_server.serverapp import ServerApp
from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection

from .patches import Patches

WEBSOCKET_CLASS = "kernel_websocket_connection_class"


def is_starting_or_running(serverapp: ServerApp, kernel_id: str) -> bool:
    """Jupyter lists a kernel only some time after it has launched it."""
    kernels = serverapp.kernel_manager
    return kernel_id in kernels or kernel_id in getattr(kernels, "_pending_kernels", ())


class ConnectionCounts:
    """Says how many clients each kernel has. Any thread may ask.

    Only Jupyter's own websocket counts them. jupyter-server-documents replaces it, so there we
    count them ourselves. The public `kernel_model` has Jupyter's count too, but for a gateway's
    kernel it would ask the gateway.
    """

    def __init__(self, serverapp: ServerApp, patches: Patches) -> None:
        self._kernels, self._settings = serverapp.kernel_manager, serverapp.web_app.settings
        self._open: frozenset[tuple[str, object]] = frozenset()
        self._counting_class: type | None = None
        # A gateway's kernel may have clients that this server does not see.
        with patches.or_else("Kernels' open tabs are not counted"):
            if not self._websocket_is(ZMQChannelsWebsocketConnection, GatewayWebSocketConnection):
                self._count_in(self._settings[WEBSOCKET_CLASS])

    def of(self, kernel_id: str) -> int | None:
        """Return None where clients are not counted."""
        if self._counting_class and self._websocket_is(self._counting_class):
            return sum(each == kernel_id for each, _ in self._open)
        if self._websocket_is(ZMQChannelsWebsocketConnection):
            return self.seen_by_culler(kernel_id)
        return None

    def seen_by_culler(self, kernel_id: str) -> int | None:
        """Return Jupyter's own count, which stays 0 under another websocket."""
        return getattr(self._kernels, "_kernel_connections", {}).get(kernel_id)

    def _websocket_is(self, *classes: type) -> bool:
        return issubclass(self._settings.get(WEBSOCKET_CLASS, object), classes)

    def _count_in(self, base: Any) -> None:
        counts = self

        class Counted(base):  # type: ignore[misc]
            def connect(self) -> Any:
                counts._open |= {(self.kernel_id, self)}
                return super().connect()

            def disconnect(self) -> Any:
                counts._open = frozenset(each for each in counts._open if each[1] is not self)
                return super().disconnect()

        self._counting_class = self._settings[WEBSOCKET_CLASS] = Counted


def buffered_messages(serverapp: ServerApp) -> dict[str, list[tuple[str, list[bytes]]]]:
    """Return Jupyter's own lists of messages for disconnected tabs, by kernel. It sets no bound."""
    buffers = dict(getattr(serverapp.kernel_manager, "_kernel_buffers", {}))
    return {kernel_id: each.get("buffer", []) for kernel_id, each in buffers.items()}


class SessionPaths:
    """Reads from the session table which notebooks and consoles use each kernel.

    The public `list_sessions` would delete the rows of dead kernels, and ask a gateway about the
    others.
    """

    def __init__(self, session_manager: Any, patches: Patches) -> None:
        self._manager = session_manager
        with patches.or_else("Kernels' notebooks are unknown"):
            session_manager.cursor.execute("SELECT kernel_id, path, type FROM session")
        self._changes = 0
        self.by_kernel: dict[str, tuple[str, ...]] = {}
        """It is replaced whole, so any thread may read it."""

    def refresh(self) -> bool:
        """Return whether anything changed. SQLite allows this only on the event loop's thread."""
        try:
            connection = self._manager.connection
            if connection.total_changes == self._changes:
                return False
            self._changes = connection.total_changes
            rows = connection.execute("SELECT kernel_id, path FROM session").fetchall()
        except (AttributeError, sqlite3.Error):  # It is another kind of manager, or it has closed.
            return False
        by_kernel: dict[str, tuple[str, ...]] = {}
        for kernel_id, path in rows:
            if path:
                by_kernel[kernel_id] = (*by_kernel.get(kernel_id, ()), path)
        changed, self.by_kernel = by_kernel != self.by_kernel, by_kernel
        return changed

    def documents(self) -> list[tuple[str, str]]:
        """Return the ID and path of each session that belongs to a file. For the event loop."""
        query = "SELECT session_id, path FROM session WHERE path != '' AND type IS NOT 'console'"
        try:
            return [tuple(row) for row in self._manager.connection.execute(query)]
        except (AttributeError, sqlite3.Error):
            return []
