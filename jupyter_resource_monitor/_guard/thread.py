"""The guard's thread. It looks at the headroom more often as the headroom shrinks."""

from __future__ import annotations

import asyncio
import logging
import math
import queue
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial

from .._common.problem_log import ProblemLog
from .._common.problems import Problem
from .._common.slow_calls import SlowCall
from .._common.units import GIB, KIB
from .._config.settings import GuardOptions
from .._os.native import native_system
from .._os.system import Process
from .._processes.kernels import ACTIVE_CORES
from .._processes.measuring.ownership import OurProcesses
from .._sampling.snapshot import Observation
from .allocation_caps import AllocationCaps
from .events import Pause
from .guard import Guard, Server
from .headroom import Headroom, HeadroomReader

_FASTEST_GROWTH = 12 * GIB
"""In bytes a second. The next look comes before that pace could reach the margin."""
_SHORTEST_WHILE_RISING, _SHORTEST_WHILE_BUSY, _SHORTEST_WHILE_IDLE = 0.0005, 0.005, 0.05
_LONGEST_SECONDS, _LONGEST_WITH_CAPS = 2.0, 0.05
_RISE, _RISING_FOR_SECONDS, _BUSY_FOR_SECONDS = 256 * KIB, 0.1, 2.5

_Request = Callable[[Guard, Headroom], None]


class GuardThread:
    """Any thread may call this. It runs only while the guard is on."""

    def __init__(
        self, server: Server, options: GuardOptions, marker: str, log: logging.Logger
    ) -> None:
        self.enabled, self.refuses_allocations = options.enabled, options.refuse_allocations
        self.caps = AllocationCaps()
        self._server, self._options, self._marker = server, options, marker
        self._problem_log = ProblemLog(log)
        self._watching = SlowCall[None]("guard", None, hung_after=math.inf)
        self._requests: queue.SimpleQueue[_Request | None] = queue.SimpleQueue()
        self._guard: Guard | None = None
        self._pace = _Pace()

    @property
    def paused(self) -> tuple[Pause, ...]:
        guard = self._guard
        return guard.pauses.current if guard else ()

    @property
    def problem(self) -> Problem | None:
        return self._watching.problem

    def observe(self, now: Observation) -> None:
        """Start the thread if it should be running. After an error that starts it again."""
        if _is_at_work(now):
            self._pace.note_work()
        if problem := self.problem:
            self._problem_log.note([problem])
        if self.enabled:
            self._watching.start(self._watch)

    def wake(self) -> None:
        """Look at once, because a cell has started or a setting has changed."""
        self._pace.note_work()
        self._ask(None)

    async def apply(self, timeout: float) -> None:
        """Wait until the thread has acted on the switches, and on all that it was asked before."""
        if not self.enabled:
            self.wake()
            await self._watching.wait_async(timeout)
            return
        done: Future[None] = Future()
        self.observe(self._server.latest())
        self.caps.update_soon()
        self.wake()
        self._ask(lambda *_: done.set_result(None))
        await asyncio.wait([asyncio.wrap_future(done)], timeout=timeout)

    def end(self, pid: int) -> None:
        self._ask(lambda guard, _: guard.pauses.end(pid))

    def on_interrupt(self, kernel_id: str) -> None:
        self._ask(lambda guard, headroom: guard.pauses.on_interrupt(kernel_id, headroom))

    async def close(self, timeout: float) -> None:
        """What is paused is ended. Resumed, it would fill the memory while the server stops."""
        for pause in self.paused:
            self.end(pause.pid)
        self.enabled = False
        await self.apply(timeout)
        self._watching.close()

    def _ask(self, request: _Request | None) -> None:
        if self._watching.is_running:
            self._requests.put(request)

    def _watch(self) -> None:
        with ExitStack() as stack:
            system = stack.enter_context(closing(native_system()))
            ours = OurProcesses(system, self._server.latest().sample.scan.root_pid, self._marker)
            processes = partial(_living, ours)
            reader = HeadroomReader(system, processes, self._options.enforce_declared_limit)
            stack.enter_context(closing(reader))
            stack.callback(lambda: self.caps.lift(processes))
            guard = self._guard = Guard(self._server, system, processes, self._options.wait)
            stack.enter_context(closing(guard))
            hurry = stack.enter_context(_quick_thread_switches())
            request = None
            while True:
                latest = self._server.latest()
                headroom = reader.read(latest.sample)
                if headroom and request:
                    request(guard, headroom)
                if not self.enabled and self._requests.empty():
                    return
                if headroom:
                    guard.check(headroom)
                else:
                    guard.pauses.resume_all("room")
                if not guard.interrupts.any_capped:  # Both set the same limit.
                    wanted = headroom if self.refuses_allocations else None
                    self.caps.update(wanted, latest, processes, system)
                hurry(headroom is not None and headroom.left < 8 * headroom.margin)
                request = None
                with suppress(queue.Empty):
                    request = self._requests.get(timeout=self._seconds_to_wait(guard, headroom))

    def _seconds_to_wait(self, guard: Guard, headroom: Headroom | None) -> float:
        if headroom is None:
            return _LONGEST_SECONDS
        if guard.is_interrupting or guard.pauses.current:
            self._pace.note_work()
        longest = _LONGEST_SECONDS
        if self.refuses_allocations and self._pace.is_busy:
            longest = _LONGEST_WITH_CAPS
        return min(self._pace.seconds_until_next(headroom), longest)


class _Pace:
    def __init__(self) -> None:
        self._busy_until = self._rising_until = -math.inf
        self._left = 0

    @property
    def is_busy(self) -> bool:
        return time.monotonic() < self._busy_until

    def note_work(self) -> None:
        self._busy_until = time.monotonic() + _BUSY_FOR_SECONDS

    def seconds_until_next(self, headroom: Headroom) -> float:
        if abs(headroom.left - self._left) >= _RISE:
            if headroom.left < self._left:
                self._rising_until = time.monotonic() + _RISING_FOR_SECONDS
            self._left = headroom.left
        if time.monotonic() < self._rising_until:
            shortest = _SHORTEST_WHILE_RISING
        else:
            shortest = _SHORTEST_WHILE_BUSY if self.is_busy else _SHORTEST_WHILE_IDLE
        return max((headroom.left - headroom.margin) / _FASTEST_GROWTH, shortest)


@contextmanager
def _quick_thread_switches() -> Iterator[Callable[[bool], None]]:
    """Give a switch for the time that Python lets another thread keep the interpreter.

    That is 5 ms by default, and we would wait for it after each read while the server is busy.
    """
    usual = sys.getswitchinterval()
    try:
        yield lambda hurry: sys.setswitchinterval(min(usual, 0.0001) if hurry else usual)
    finally:
        sys.setswitchinterval(usual)


def _living(ours: OurProcesses) -> dict[int, Process]:
    return {pid: each for pid, each in ours.refresh(thorough=False).items() if each.alive}


def _is_at_work(now: Observation) -> bool:
    return any(kernel.active for kernel in now.snapshot.kernels) or any(
        (tree.kind != "server" and (tree.totals.cpu or 0) >= ACTIVE_CORES)
        or (tree.kind == "terminal" and len(tree.processes) > 1)
        for tree in now.work.trees.values()
    )
