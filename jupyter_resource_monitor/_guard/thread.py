"""The guard's thread, which runs while the guard is on."""

from __future__ import annotations

import asyncio
import logging
import math
import queue
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from functools import partial

from .._common.problem_log import ProblemLog
from .._common.slow_calls import SlowCall
from .._config.settings import GuardOptions
from .._os.native import native_system
from .._os.system import Process
from .._processes.measuring.ownership import OurProcesses
from .._sampling.snapshot import Observation
from .allocation_caps import UPDATE_SECONDS, AllocationCaps
from .events import Pause
from .guard import Guard, Server
from .headroom import Headroom, HeadroomReader
from .pace import Pace

# Python lets a busy thread keep the interpreter for 5 ms, and we would wait that long after each
# read. So within this many margins of the limit, that time is cut.
_HURRY_WITHIN_MARGINS, _HURRIED_SWITCH_SECONDS = 8, 0.0001

_Request = Callable[[Guard], object]


class GuardThread:
    """Any thread may call this."""

    def __init__(
        self, server: Server, options: GuardOptions, marker: str, log: logging.Logger
    ) -> None:
        self.enabled, self.refuses_allocations = options.enabled, options.refuse_allocations
        self.caps = AllocationCaps()
        self._server, self._options, self._marker = server, options, marker
        self._problem_log = ProblemLog(log)
        self._watching = SlowCall[None]("guard", None, hung_after=math.inf)
        self._requests: queue.SimpleQueue[_Request] = queue.SimpleQueue()
        self._guard: Guard | None = None
        self._pace = Pace()

    @property
    def paused(self) -> tuple[Pause, ...]:
        return self._guard.pauses.current if self._guard else ()

    def observe(self, now: Observation) -> None:
        """Start the thread if it should be running. After an error that starts it again."""
        if now.may_grow:
            self._pace.note_work(time.monotonic())
        if problem := self._watching.problem:
            self._problem_log.note([problem])
        if self.enabled:
            self._watching.start(self._watch)

    def wake(self) -> None:
        """Look at once, because a cell has started or a setting has changed."""
        self._pace.note_work(time.monotonic())
        self._ask(lambda _: None)

    async def apply(self, timeout: float) -> None:
        """Wait until the thread has acted on the switches, and on all that it was asked before."""
        self.observe(self._server.latest())
        self.caps.update_soon()
        self.wake()
        if self.enabled:
            done: Future[None] = Future()
            self._ask(lambda _: done.set_result(None))
            await asyncio.wait([asyncio.wrap_future(done)], timeout=timeout)
        else:
            await self._watching.wait_async(timeout)

    def end(self, pid: int) -> None:
        self._ask(lambda guard: guard.pauses.end(pid))

    def on_interrupt(self, kernel_id: str) -> None:
        self._ask(lambda guard: guard.pauses.on_interrupt(kernel_id))

    async def close(self, timeout: float) -> None:
        """What is paused is ended. Resumed, it would fill the memory while the server stops."""
        for pause in self.paused:
            self.end(pause.pid)
        self.enabled = False
        await self.apply(timeout)
        self._watching.close()

    def _ask(self, request: _Request) -> None:
        if self._watching.is_running:
            self._requests.put(request)

    def _watch(self) -> None:
        """However this ends, it resumes what was paused and puts back the limits that it set."""
        with ExitStack() as stack:
            system = stack.enter_context(closing(native_system()))
            ours = OurProcesses(system, self._server.latest().sample.scan.root_pid, self._marker)
            processes = partial(_living, ours)
            reader = HeadroomReader(system, processes, self._options.enforce_declared_limit)
            stack.callback(reader.close)
            stack.callback(self.caps.lift, processes)
            guard = self._guard = Guard(self._server, system, processes, self._options.wait)
            stack.callback(guard.close)
            usual_switch = sys.getswitchinterval()
            stack.callback(sys.setswitchinterval, usual_switch)
            while self.enabled or not self._requests.empty():
                latest = self._server.latest()
                headroom = reader.read(latest.sample)
                guard.check(headroom)
                if not guard.interrupts.any_capped:  # Both set the same limit.
                    wanted = headroom if self.refuses_allocations else None
                    self.caps.update(wanted, latest, processes, system)
                near = headroom and headroom.left < _HURRY_WITHIN_MARGINS * headroom.margin
                sys.setswitchinterval(_HURRIED_SWITCH_SECONDS if near else usual_switch)
                with suppress(queue.Empty):
                    self._requests.get(timeout=self._seconds_to_wait(guard, headroom))(guard)

    def _seconds_to_wait(self, guard: Guard, headroom: Headroom | None) -> float:
        clock = time.monotonic()
        if guard.has_stopped_any:
            self._pace.note_work(clock)
        seconds = self._pace.seconds_to_wait(headroom, clock)
        keeps_caps = self.refuses_allocations and self._pace.is_busy(clock)
        return min(seconds, UPDATE_SECONDS) if keeps_caps else seconds


def _living(ours: OurProcesses) -> dict[int, Process]:
    return {pid: each for pid, each in ours.refresh(thorough=False).items() if each.alive}
