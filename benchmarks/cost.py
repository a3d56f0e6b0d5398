"""What each monitor costs its server. All run side by side, over the same seconds."""

from __future__ import annotations

import json
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from tests.support.server import LiveServer
from tests.support.subscriber import Subscriber
from tests.support.workloads import HELPERS

from . import start
from .contenders import ALL, BARE, OURS, Contender
from .measuring import Client, Cost, Reply, measure, measure_while, milliseconds

Rows = Iterator[list[str]]

CASES = ("start", "idle", "clients", "forks", "pool", "processes", "kernels")
_FORKS = "held = allocate(1024); forks = [fork() for _ in range(32)]"
# Each worker copies shared pages and takes and frees new ones, so its PSS never settles.
_POOL = """
held = allocate(1024)
def work():
    for page in range(0, 2**30, 4096 * 16):
        held[page : page + 4096] = bytes(4096)
        scratch = allocate(4 + page % 5)
        time.sleep(0.1)
for _ in range(8):
    if os.fork() == 0:
        try:
            work()
        finally:
            os._exit(0)
"""
# In the kernel's own process group they would not always outlive it to become orphans.
_SLEEPERS = """
loop = "for _ in $(seq {}); do sleep 900 & done; wait"
subprocess.run(loop, shell=True, start_new_session=True)
"""


def table(folder: Path, seconds: int, settle: int, cases: Sequence[str]) -> Rows:
    yield ["Case", *(contender.title for contender in ALL)]
    with ExitStack() as stack:
        servers = {c: stack.enter_context(c.server(folder / c.title)) for c in ALL}
        bench = _Bench(servers, seconds, settle)
        for case in cases:
            yield from getattr(bench, case)()
            for server in servers.values():
                server.shut_down_kernels()


class _Bench:
    def __init__(self, servers: dict[Contender, LiveServer], seconds: int, settle: int) -> None:
        self._servers, self._seconds, self._settle = servers, seconds, settle

    def start(self) -> Rows:
        return start.rows(list(self._servers.values()))

    def idle(self) -> Rows:
        self._run("")
        yield from self._at_rest("1 idle kernel")

    def clients(self) -> Rows:
        self._run("")
        self._watch(ALL, 10)
        for count in (1, 50):
            costs, _ = self._watch(ALL, self._seconds / 2, clients=count)
            yield [
                f"1 idle kernel, {count} polling, background threads only",
                *(f"{max(cost.background, 0):.3%}" for cost in costs),
            ]

    def forks(self) -> Rows:
        self._run(_FORKS)
        yield from self._at_rest("1 GiB kernel and 32 forks")
        # One at a time: a peer that reads PSS holds a core, and so stalls its neighbours too.
        stalls = []
        for polling in self._clients(ALL):
            other = Client(polling.server, "api", every=0.01)
            _, (replies, _) = measure([], [other, polling], self._seconds / 4)
            stalls.append(max(reply.seconds for reply in replies[1:]))
        yield ["the same, worst stall of other requests", *map(milliseconds, stalls)]

    def pool(self) -> Rows:
        self._run(_POOL)
        self._watch(ALL, self._settle / 2)
        costs, _ = self._watch(ALL, self._seconds)
        yield _row("1 GiB kernel and 8 forks that keep writing, polled", ALL, costs)

    def processes(self) -> Rows:
        # Four times ten thousand would use up the PIDs of many a machine.
        for count, contenders in ((1000, ALL), (10_000, [BARE, OURS])):
            for contender in contenders:
                kernel = self._servers[contender].start_kernel()
                kernel.run(HELPERS)
                kernel.send(_SLEEPERS.format(count))
            self._wait_for(count)
            yield from self._crowded(f"{count:,} processes", contenders)
            sleepers = [
                process
                for contender in contenders
                for process in psutil.Process(self._servers[contender].process.pid).children(
                    recursive=True
                )
            ]
            try:
                for contender in contenders:
                    self._servers[contender].shut_down_kernels()
                if count > 1000:
                    yield from self._crowded(f"{count:,} orphans", contenders)
            finally:
                for process in sleepers:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()

    def kernels(self) -> Rows:
        for _ in range(50):
            self._run("", [BARE, OURS])
        yield from self._crowded("50 kernels", [BARE, OURS])

    def _run(self, code: str, contenders: Sequence[Contender] = ALL) -> None:
        for contender in contenders:  # In turn, or two servers can choose the same free port.
            kernel = self._servers[contender].start_kernel(f"{time.time()}.ipynb")
            kernel.run(HELPERS + code)
            kernel.disconnect()

    def _wait_for(self, processes: int) -> None:
        while not any(
            (kernel["process_count"] or 0) > processes
            for kernel in self._servers[OURS].usage()["kernels"]
        ):
            time.sleep(1)

    def _at_rest(self, case: str) -> Rows:
        time.sleep(self._settle)
        costs, _ = self._watch(ALL, self._seconds, clients=0)
        yield _row(f"{case}, nobody watching", ALL, costs)
        costs, replies = self._watch(ALL, self._seconds)
        yield _row("the same, polled once a second", ALL, costs)
        medians = [statistics.median(reply.seconds for reply in each) for each in replies]
        yield ["the same, median time to reply", *map(milliseconds, medians)]

    def _crowded(self, case: str, contenders: Sequence[Contender]) -> Rows:
        ours = self._servers[OURS]
        self._watch(contenders, self._settle / 6)
        # A crowd is measured seldom and at length, so a shorter spell would be a matter of luck.
        costs, replies = self._watch(contenders, self._seconds)
        yield _row(f"{case}, polled", contenders, costs)
        for figures, field in (("totals", "time"), ("process figures", "processes_time")):
            age = max(reply.time - json.loads(reply.body)[field] for reply in replies[-1])
            yield _row(f"the same, oldest {figures} served", [OURS], [f"{age:.1f} s"])
        costs = measure_while([ours], lambda: _read_as_a_panel(ours, self._seconds))
        yield _row("the same, with the panel open", [OURS], costs)

    def _watch(
        self, contenders: Sequence[Contender], seconds: float, clients: int = 1
    ) -> tuple[list[Cost], list[list[Reply]]]:
        servers = [self._servers[contender] for contender in contenders]
        return measure(servers, self._clients(contenders) * clients, seconds)

    def _clients(self, contenders: Sequence[Contender]) -> list[Client]:
        return [Client(self._servers[contender], contender.route) for contender in contenders]


def _read_as_a_panel(server: LiveServer, seconds: float) -> None:
    end = time.monotonic() + seconds
    with Subscriber(server, "processes=true&history=true") as subscriber:
        while time.monotonic() < end:
            subscriber.socket.recv()


def _row(case: str, contenders: Sequence[Contender], figures: Sequence[Cost | str]) -> list[str]:
    cells = {
        contender: figure if isinstance(figure, str) else f"{figure.total:.3%}"
        for contender, figure in zip(contenders, figures, strict=True)
    }
    return [case, *(cells.get(contender, "") for contender in ALL)]
