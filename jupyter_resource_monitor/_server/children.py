"""Sets the environment of the server's children: a marker to know them by, and our limits."""

from __future__ import annotations

import os
import threading

from jupyter_server.serverapp import ServerApp

from .._model.builder import Observation
from .._sampling.inheritance import limit_variables, new_marker
from .._sampling.ownership import DISOWNED, MARKER_VARIABLE

_BROWSER_START_SECONDS = 0.5


def mark_children(serverapp: ServerApp) -> str:
    """Returns the marker. The browser that the server opens is marked as not ours."""
    marker = os.environ[MARKER_VARIABLE] = new_marker()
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


def pass_limits_on(serverapp: ServerApp, now: Observation) -> None:
    """So that `limits()` in a kernel knows of a limit that is only in the server's settings."""
    for name, value in limit_variables(now.sample).items():
        if os.environ.get(name) != value:
            # On the thread that starts kernels, since changing the environment is not thread-safe.
            serverapp.io_loop.add_callback(_set_variable, name, value)


def _set_variable(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value
