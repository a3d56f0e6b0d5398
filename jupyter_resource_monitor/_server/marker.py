"""Marks the environment of the server's children, so that orphans can still be told as ours."""

from __future__ import annotations

import os
import secrets
import threading

from jupyter_server.serverapp import ServerApp

from .._sampling.ownership import DISOWNED, MARKER_VARIABLE

_BROWSER_START_SECONDS = 0.5


def mark_children(serverapp: ServerApp) -> str:
    """Returns the marker. The browser that the server opens is marked as not ours."""
    marker = os.environ[MARKER_VARIABLE] = secrets.token_hex(8)
    launch_browser = serverapp.launch_browser

    # Jupyter has no hook for the browser's environment. It opens the browser from a new thread,
    # before the event loop runs, so no kernel can start while the marker is swapped.
    def launch_disowned_browser() -> None:
        threads_before = set(threading.enumerate())
        os.environ[MARKER_VARIABLE] = DISOWNED
        try:
            launch_browser()
            for thread in set(threading.enumerate()) - threads_before:
                thread.join(_BROWSER_START_SECONDS)
        finally:
            os.environ[MARKER_VARIABLE] = marker

    serverapp.launch_browser = launch_disowned_browser  # type: ignore[method-assign]
    return marker
