"""The few places where we reach into Jupyter Server, because it has no public way to ask."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from jupyter_client.provisioning.local_provisioner import LocalProvisioner
from jupyter_server.gateway.connections import GatewayWebSocketConnection
from jupyter_server.serverapp import ServerApp
from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection

_BROWSER_START_SECONDS = 0.5
_WEBSOCKET_CLASS = "kernel_websocket_connection_class"


class ConnectionCounts:
    """Says how many clients each kernel has. Any thread may ask.

    Only Jupyter's own websocket counts them. jupyter-server-documents replaces it, so there we
    count them ourselves. The public `kernel_model` has Jupyter's count too, but for a gateway's
    kernel it would ask the gateway.
    """

    def __init__(self, serverapp: ServerApp) -> None:
        self._kernels, self._settings = serverapp.kernel_manager, serverapp.web_app.settings
        self._open: frozenset[tuple[str, object]] = frozenset()
        self._counting_class: type | None = None
        # A gateway's kernel may have clients that this server does not see.
        if not self._websocket_is(ZMQChannelsWebsocketConnection, GatewayWebSocketConnection):
            self._count_in(self._settings[_WEBSOCKET_CLASS])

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
        return issubclass(self._settings[_WEBSOCKET_CLASS], classes)

    def _count_in(self, base: Any) -> None:
        counts = self

        class Counted(base):  # type: ignore[misc]
            def connect(self) -> Any:
                counts._open |= {(self.kernel_id, self)}
                return super().connect()

            def disconnect(self) -> Any:
                counts._open = frozenset(each for each in counts._open if each[1] is not self)
                return super().disconnect()

        self._counting_class = self._settings[_WEBSOCKET_CLASS] = Counted


def buffered_messages(serverapp: ServerApp) -> dict[str, list[tuple[str, list[bytes]]]]:
    """Return Jupyter's own lists of messages for disconnected tabs, by kernel. It sets no bound."""
    buffers = dict(getattr(serverapp.kernel_manager, "_kernel_buffers", {}))
    return {kernel_id: each.get("buffer", []) for kernel_id, each in buffers.items()}


class SessionPaths:
    """Reads from the session table which notebooks and consoles use each kernel.

    The public `list_sessions` would delete the rows of dead kernels, and ask a gateway about the
    others.
    """

    def __init__(self, session_manager: Any) -> None:
        self._manager = session_manager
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


def around_browser_launch(
    serverapp: ServerApp, context: Callable[[], AbstractContextManager[None]]
) -> None:
    """Have the server open its browser inside `context`.

    Jupyter does that from a new thread before the event loop runs, so no kernel starts meanwhile.
    """
    launch_browser = serverapp.launch_browser

    def launch_in_context() -> None:
        threads_before = set(threading.enumerate())
        with context():
            launch_browser()
            for thread in set(threading.enumerate()) - threads_before:
                thread.join(_BROWSER_START_SECONDS)

    serverapp.launch_browser = launch_in_context  # type: ignore[method-assign]


def before_each_launch(
    kernel_manager: Any, adjust: Callable[[Any, dict[str, str]], dict[str, str]]
) -> None:
    """Pass each local kernel's manager and environment to `adjust`, at every start and restart."""
    pre_start_kernel = kernel_manager.pre_start_kernel

    def with_hook(kernel_name: str | None, options: dict[str, Any]) -> Any:
        manager, name, kernel_id = pre_start_kernel(kernel_name, options)
        launch = manager._async_launch_kernel

        def adjusted_launch(command: list[str], **options: Any) -> Any:
            if isinstance(manager.provisioner, LocalProvisioner):
                options["env"] = adjust(manager, dict(options.get("env", os.environ)))
            return launch(command, **options)

        manager._async_launch_kernel = adjusted_launch
        return manager, name, kernel_id

    kernel_manager.pre_start_kernel = with_hook


def on_terminal_output(serverapp: ServerApp, callback: Callable[[], None]) -> None:
    """Call `callback` each time that a terminal is about to show something. It is not told what."""
    manager: Any = serverapp.web_app.settings.get("terminal_manager")
    if before_reading := getattr(manager, "pre_pty_read_hook", None):

        def tell_before_reading(terminal: object) -> None:
            callback()
            before_reading(terminal)

        manager.pre_pty_read_hook = tell_before_reading


def around_culling(kernel_manager: Any, before: Callable[[str], Callable[[], None]]) -> None:
    """Call `before` as the culler looks at a kernel, and its result if the kernel was shut down.

    Jupyter's event for that shutdown is the same as for one that a user asks for.
    """
    cull_kernel_if_idle = getattr(kernel_manager, "cull_kernel_if_idle", None)
    if cull_kernel_if_idle is None:
        return

    async def cull_and_tell(kernel_id: str) -> None:
        if kernel_id not in kernel_manager:  # It has gone since the culler listed it.
            return
        manager, on_culled = kernel_manager.get_kernel(kernel_id), before(kernel_id)
        was_ending = manager.shutting_down
        await cull_kernel_if_idle(kernel_id)
        if not was_ending and (kernel_id not in kernel_manager or manager.shutting_down):
            on_culled()

    kernel_manager.cull_kernel_if_idle = cull_and_tell
