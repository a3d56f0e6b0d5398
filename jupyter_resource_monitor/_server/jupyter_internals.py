"""The few places where we reach into Jupyter Server, because it has no public way to ask."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any

from jupyter_server.serverapp import ServerApp
from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection

from .._common.units import MIB

_BROWSER_START_SECONDS = 0.5


def connection_counts(serverapp: ServerApp) -> Mapping[str, int]:
    """Return how many clients each kernel has, or nothing where they are not counted.

    Only Jupyter's own websocket counts them, and jupyter-server-documents replaces it. The public
    `kernel_model` has the count too, but for a gateway's kernel it would ask the gateway.
    """
    kind = serverapp.kernel_websocket_connection_class
    if isinstance(kind, type) and issubclass(kind, ZMQChannelsWebsocketConnection):
        return getattr(serverapp.kernel_manager, "_kernel_connections", {})
    return {}


def discard_buffered_output(serverapp: ServerApp) -> str | None:
    """Empty the largest buffer of messages for a disconnected tab, and return its kernel's ID.

    Jupyter sets no bound on these buffers. One that holds under a megabyte is left alone.
    """
    buffers = getattr(serverapp.kernel_manager, "_kernel_buffers", {})
    sizes = {
        kernel_id: sum(len(part) for _, parts in each["buffer"] for part in parts)
        for kernel_id, each in buffers.items()
    }
    largest = max(sizes, key=sizes.__getitem__, default=None)
    if largest is None or sizes[largest] < MIB:
        return None
    buffers[largest]["buffer"].clear()
    return str(largest)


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


def before_kernel_start(kernel_manager: Any, adjust: Callable[[Any, dict[str, Any]], None]) -> None:
    """Call `adjust` with each new kernel's manager, and the options that it will start with."""
    pre_start_kernel = kernel_manager.pre_start_kernel

    def with_adjustment(kernel_name: str | None, options: dict[str, Any]) -> Any:
        manager, name, kernel_id = pre_start_kernel(kernel_name, options)
        adjust(manager, options)
        return manager, name, kernel_id

    kernel_manager.pre_start_kernel = with_adjustment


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
