"""What each monitor costs its server. All run side by side, over the same seconds."""

from __future__ import annotations

import http.client
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from jupyter_resource_monitor._sources.procfs import read_cpu_clock
from tests.support.server import LiveServer
from tests.support.workloads import HELPERS, MIB

from .contenders import ALL, Contender

Servers = dict[Contender, LiveServer]
_SETTLE_SECONDS = 10


def table(folder: Path, seconds: int) -> Iterator[list[str]]:
    yield ["Case", *(contender.title for contender in ALL)]
    with ExitStack() as stack:
        servers = {c: stack.enter_context(c.server(folder / c.title)) for c in ALL}
        time.sleep(3)
        sizes = [psutil.Process(s.process.pid).memory_info().rss / MIB for s in servers.values()]
        yield ["Memory at start", *(f"{size:.1f} MiB" for size in sizes)]
        kernels = [server.start_kernel() for server in servers.values()]
        for case, code in [
            ("1 idle kernel", HELPERS),
            (
                "1 GiB kernel and 32 forks",
                "held = allocate(1024); forks = [fork() for _ in range(32)]",
            ),
        ]:
            for kernel in kernels:
                kernel.run(code)
                kernel.disconnect()
            time.sleep(_SETTLE_SECONDS)
            before = _cpu_seconds(servers)
            time.sleep(seconds)
            yield [f"{case}, nobody watching", *_shares_of_a_core(servers, before, seconds)]
            before = _cpu_seconds(servers)
            replies = _poll_all(servers, seconds)
            yield [f"{case}, polled once a second", *_shares_of_a_core(servers, before, seconds)]
            yield [
                f"{case}, median reply",
                *(f"{statistics.median(r) * 1000:.1f} ms" for r in replies),
            ]


def _cpu_seconds(servers: Servers) -> list[float]:
    return [read_cpu_clock(server.process.pid) or 0 for server in servers.values()]


def _shares_of_a_core(servers: Servers, before: list[float], seconds: float) -> list[str]:
    return [f"{(b - a) / seconds:.3%}" for a, b in zip(before, _cpu_seconds(servers), strict=True)]


def _poll_all(servers: Servers, seconds: int) -> list[list[float]]:
    start = time.monotonic()
    with ThreadPoolExecutor(len(servers)) as pool:
        # Each has its own part of the second, so that none waits for another's CPU.
        polls = [
            pool.submit(_poll, server, contender.route, start + turn / len(servers), seconds)
            for turn, (contender, server) in enumerate(servers.items())
        ]
    return [poll.result() for poll in polls]


def _poll(server: LiveServer, route: str, start: float, count: int) -> list[float]:
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc)
    times = []
    for second in range(count):
        time.sleep(max(start + second - time.monotonic(), 0))
        asked = time.perf_counter()
        connection.request("GET", f"/{route}", headers={"Authorization": f"token {server.token}"})
        reply = connection.getresponse()
        reply.read()
        times.append(time.perf_counter() - asked)
        if reply.status != 200:
            raise RuntimeError(f"{route} answered {reply.status}")
    connection.close()
    return times
