"""Clients and clocks, for servers that are measured over the same seconds."""

from __future__ import annotations

import http.client
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil

from jupyter_resource_monitor._os.linux import read_cpu_clock
from tests.support.server import LiveServer


class Client(NamedTuple):
    server: LiveServer
    route: str
    every: float = 1


class Reply(NamedTuple):
    time: float
    seconds: float
    body: bytes


class Cost(NamedTuple):
    """Shares of one core."""

    total: float
    background: float
    """Of the threads other than the event loop's."""
    helpers: float
    """Of the programs that the server ran and that have ended, such as py-spy. Not in `total`."""


def measure(
    servers: Sequence[LiveServer], clients: Sequence[Client], seconds: float
) -> tuple[list[Cost], list[list[Reply]]]:
    """Returns each server's cost and each client's replies."""
    start = time.monotonic()
    with ThreadPoolExecutor(len(clients) or 1) as pool:
        polls: list[Future[list[Reply]]] = []

        def poll_and_wait() -> None:
            # Each has its own part of the second, so that none waits for another's CPU.
            for turn, client in enumerate(clients):
                due = start + client.every * turn / len(clients)
                polls.append(pool.submit(_poll, client, due, start + seconds))
            time.sleep(seconds)

        costs = measure_while(servers, poll_and_wait)
    return costs, [poll.result() for poll in polls]


def measure_while(servers: Sequence[LiveServer], wait: Callable[[], None]) -> list[Cost]:
    before, start = [_cpu_seconds(server) for server in servers], time.monotonic()
    wait()
    after, elapsed = [_cpu_seconds(server) for server in servers], time.monotonic() - start
    return [
        Cost(*((now - then) / elapsed for then, now in zip(*pair, strict=True)))
        for pair in zip(before, after, strict=True)
    ]


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.{1 if seconds < 0.1 else 0}f} ms"


def _cpu_seconds(server: LiveServer) -> tuple[float, float, float]:
    pid = server.process.pid
    main_thread = int(Path(f"/proc/{pid}/task/{pid}/schedstat").read_text().split()[0]) / 1e9
    total = read_cpu_clock(pid) or 0
    times = psutil.Process(pid).cpu_times()
    return total, total - main_thread, times.children_user + times.children_system


def _poll(client: Client, due: float, end: float) -> list[Reply]:
    server, replies = client.server, []
    with closing(http.client.HTTPConnection(urlsplit(server.url).netloc)) as connection:
        while due < end:
            time.sleep(max(due - time.monotonic(), 0))
            asked = time.perf_counter()
            connection.request(
                "GET", f"/{client.route}", headers={"Authorization": f"token {server.token}"}
            )
            reply = connection.getresponse()
            body = reply.read()
            replies.append(Reply(time.time(), time.perf_counter() - asked, body))
            if reply.status != 200:
                raise RuntimeError(f"{client.route} answered {reply.status}")
            due = max(due + client.every, time.monotonic())
    return replies
