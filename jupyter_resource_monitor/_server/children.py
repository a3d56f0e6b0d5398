"""Sets the environment of the server's children: a marker to know them by, and our limits."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from jupyter_server.serverapp import ServerApp

from .._config.child_environment import DISOWNED, MARKER_VARIABLE, limit_variables, new_marker
from .._sampling.snapshot import Observation
from .jupyter_internals import around_browser_launch


def mark_children(serverapp: ServerApp) -> str:
    """Return the marker. The browser that the server opens is marked as not ours."""
    marker = os.environ[MARKER_VARIABLE] = new_marker()

    @contextmanager
    def disowned() -> Iterator[None]:
        os.environ[MARKER_VARIABLE] = DISOWNED
        try:
            yield
        finally:
            os.environ[MARKER_VARIABLE] = marker

    around_browser_launch(serverapp, disowned)
    return marker


def pass_limits_on(serverapp: ServerApp, now: Observation) -> None:
    """Export the limits from the server's settings, so that `limits()` in a kernel sees them."""
    for name, value in limit_variables(now.sample.declared_memory, now.sample.declared_cpu).items():
        if os.environ.get(name) != value:
            # On the thread that starts kernels, since changing the environment is not thread-safe.
            serverapp.io_loop.add_callback(_set_variable, name, value)


def _set_variable(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value
