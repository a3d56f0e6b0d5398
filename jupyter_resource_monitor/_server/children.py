"""Sets the environment of the server's children: a marker to know them by, and our limits."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from jupyter_server.serverapp import ServerApp

from .._config.child_environment import DISOWNED, MARKER_VARIABLE, limit_variables, new_marker
from .._sampling.collector import Collector
from .._sampling.sampler import Sampler
from .._sampling.snapshot import Observation
from .patches import Patches


def mark_children(patches: Patches) -> str:
    """Return the marker. The browser that the server opens is marked as not ours."""
    marker = os.environ[MARKER_VARIABLE] = new_marker()

    @contextmanager
    def disowned() -> Iterator[None]:
        os.environ[MARKER_VARIABLE] = DISOWNED
        try:
            yield
        finally:
            os.environ[MARKER_VARIABLE] = marker

    patches.around_browser_launch(disowned)
    return marker


def pass_limits_on(serverapp: ServerApp, collector: Collector, sampler: Sampler) -> None:
    """Export the limits from the server's settings, so that `limits()` in a kernel sees them."""

    def follow(now: Observation) -> None:
        variables = limit_variables(now.sample.declared_memory, now.sample.declared_cpu)
        if any(os.environ.get(name) != value for name, value in variables.items()):
            # On the thread that starts kernels, since changing the environment is not thread-safe.
            serverapp.io_loop.add_callback(_export, variables)

    _export(limit_variables(*collector.known_limits()))  # A kernel can start before any sample.
    sampler.add_listener(follow)


def _export(variables: dict[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
