"""What each monitor adds to a server's start."""

from __future__ import annotations

import compileall
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

import jupyter_resource_monitor
from tests.support.server import LiveServer
from tests.support.workloads import MIB

from .measuring import milliseconds

_STARTS = 45


def rows(servers: list[LiveServer]) -> Iterator[list[str]]:
    """It restarts the servers, and leaves them running."""
    # As pip does for an installed package.
    compileall.compile_dir(Path(jupyter_resource_monitor.__file__).parent, quiet=1)
    for server in servers:
        server.stop()
    rounds = [[_seconds_to_first_reply(server) for server in servers] for _ in range(_STARTS)]
    # A shared machine's slow spells move a median by more than any monitor adds.
    fastest = map(min, zip(*rounds, strict=True))
    yield ["Start-up, to the first reply", *map(milliseconds, fastest)]
    for server in servers:
        server.start()
    time.sleep(3)
    sizes = [psutil.Process(server.process.pid).memory_info().rss / MIB for server in servers]
    yield ["Memory at start", *(f"{size:.1f} MiB" for size in sizes)]


def _seconds_to_first_reply(server: LiveServer) -> float:
    started = time.perf_counter()
    with subprocess.Popen(
        server.command, cwd=server.root, env=server.env, stderr=subprocess.DEVNULL
    ) as process:
        try:
            while process.poll() is None:
                with suppress(OSError):  # Refused, or reset while Jupyter tries its port out.
                    server.call("api/status")
                    return time.perf_counter() - started
                time.sleep(0.005)
        finally:
            process.kill()
    raise RuntimeError("The server did not start.")
