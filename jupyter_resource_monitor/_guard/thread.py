"""The guard's thread. It looks more often as memory runs out, and at once when a kernel asks."""

from __future__ import annotations

import asyncio
import logging
import math
import queue
import selectors
import socket
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import Any

from .._common.problem_log import ProblemLog
from .._common.problems import describe
from .._common.slow_calls import SlowCall
from .._common.units import KIB
from .._config.options import GuardOptions
from .._os.native import native_system
from .._processes.measuring.ownership import OurProcesses
from .._processes.workload import KernelInfo
from .._sampling.snapshot import Observation
from .check.channel import Channel, Question, can_check
from .growth import Growth, Processes
from .guard import Guard
from .headroom import FASTEST_GROWTH, Headroom, HeadroomReader
from .requests import Requests
from .rules import ROOM, Answer, allowance
from .trees import Server, Trees

# The shortest waits between two looks. They trade the cost of looking against the chance of a miss.
_WHILE_RISING, _WHILE_BUSY, _WHILE_IDLE, _LONGEST_SECONDS = 0.0005, 0.025, 0.2, 2.0
_RISE, _RISING_FOR_SECONDS, _BUSY_FOR_SECONDS = 256 * KIB, 0.1, 2.5
# Python lets a busy thread keep the interpreter for 5 ms, and we would wait that after each read.
_HURRIED_SWITCH_SECONDS = 0.0001
_HEALTHY_AFTER_SECONDS = 3
_SAME_HEADROOM = 0.1


class GuardThread:
    """Any thread may call this."""

    def __init__(
        self, server: Server, options: GuardOptions, marker: str, log: logging.Logger
    ) -> None:
        self.enabled = options.enabled
        self.channel: Channel | None = None
        try:
            self.channel = Channel() if can_check() else None
        except OSError as error:
            log.warning("Kernels will have no allocation check: %s.", describe(error))
        self.headroom: Headroom | None = None
        """As of the last look. None while the guard is off."""
        self._server, self._options, self._problem_log = server, options, ProblemLog(log)
        system, root_pid = native_system(), server.latest().sample.scan.root_pid
        self.trees = Trees(server, system, partial(_living, OurProcesses(system, root_pid, marker)))
        self._growth = Growth(root_pid, self.trees.read_processes, system, server.count_buffered)
        self.guard = Guard(self.trees, self._growth, options.wait)
        interrupt = partial(self.guard.interrupt, rule="refusals_ignored")
        self._requests = Requests(self.trees, self._growth, interrupt)
        self._questions: list[Question] = []
        self._watching = SlowCall[None]("guard", None, hung_after=math.inf)
        self._jobs: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._woken, self._waker = socket.socketpair()
        self._waker.setblocking(False)
        self._busy_until = self._rising_until = self._last_left = -math.inf
        self._is_closed = self._may_sleep = False
        self._available = 0

    @property
    def is_failing(self) -> bool:
        """Each sample starts the thread again after an error, which may come back at once."""
        age = time.monotonic() - self._watching.started_at
        is_healthy = self._watching.is_running and age > _HEALTHY_AFTER_SECONDS
        return self._watching.problem is not None and not is_healthy

    def observe(self, now: Observation) -> None:
        if now.may_grow:
            self._busy_until = time.monotonic() + _BUSY_FOR_SECONDS
        available = now.snapshot.memory.available or 0
        if not math.isclose(available, self._available, rel_tol=_SAME_HEADROOM):
            self._available = available
            self.wake()  # The kernels' allowance is a share of it.
        if now.is_at_rest and all(map(self._is_checked, now.sample.workload.kernels)):
            self._may_sleep = True
        else:
            self.wake()
        if problem := self._watching.problem:
            self._problem_log.note([problem])
        if not self._is_closed:
            self._watching.start(self._watch)

    def wake(self) -> None:
        """Have it look now and then, until a sample shows again that nothing could grow unasked."""
        if self._may_sleep:
            self._may_sleep = False
            self.do()

    def do(self, job: Callable[[], object] = lambda: None) -> None:
        """Have the thread do this, and then look at once."""
        self._busy_until = time.monotonic() + _BUSY_FOR_SECONDS
        self._jobs.put(job)
        with suppress(BlockingIOError):
            self._waker.send(b"!")

    async def catch_up(self, timeout: float) -> None:
        """Wait until the thread has done what it was given, and has looked once since."""
        done: Future[None] = Future()
        self.observe(self._server.latest())
        self.do(lambda: self.do(lambda: done.set_result(None)))
        await asyncio.wait([asyncio.wrap_future(done)], timeout=timeout)

    async def close(self, timeout: float) -> None:
        """What is paused is ended. Resumed, it would fill the memory while the server stops."""
        self.do(partial(self.guard.end_paused, None, "server_stopping"))
        self.do(partial(setattr, self, "_is_closed", True))
        await self._watching.wait_async(timeout)
        self._is_closed = True
        self._watching.close()

    def _is_checked(self, kernel: KernelInfo) -> bool:
        started = self.trees.kernels.get(kernel.id)
        return kernel.pid is None or bool(started and started.has_check)

    def _watch(self) -> None:
        with ExitStack() as stack:
            enforces = self._options.enforce_declared_limit
            reader = HeadroomReader(self.trees.system, self.trees.read_processes, enforces)
            stack.enter_context(closing(reader))
            selector = stack.enter_context(selectors.DefaultSelector())
            selector.register(self._woken, selectors.EVENT_READ)
            if self.channel:
                selector.register(self.channel.listener, selectors.EVENT_READ)
            usual_switch = sys.getswitchinterval()
            stack.callback(sys.setswitchinterval, usual_switch)
            stack.callback(self._look, None)  # However this ends, nothing is left waiting.
            while not self._is_closed:
                headroom = reader.read(self._server.latest().sample) if self.enabled else None
                self._look(headroom)
                is_near = headroom and headroom.left < 4 * ROOM
                sys.setswitchinterval(_HURRIED_SWITCH_SECONDS if is_near else usual_switch)
                self._wait(selector, self._seconds_to_wait(headroom))

    def _look(self, headroom: Headroom | None) -> None:
        self.headroom, clock = headroom, time.monotonic()
        culprit = self._growth.note(headroom, clock) if headroom else None
        if self.channel:
            refuses, count = self.trees.refuses_allocations, len(self._growth.processes)
            self.channel.allow(allowance(headroom.left, count) if headroom and refuses else None)
        answers = {
            each: self._requests.answer(each, headroom, clock) if headroom else Answer.GRANT
            for each in self._questions
        }
        # The answers wait for this, so that growth which cannot be refused is stopped in time.
        if headroom:
            self.guard.look(headroom, culprit)
        else:
            self._growth.forget()
            self.guard.release_all()
        self._server.show_paused(self.guard.paused)
        self._questions = [each for each, answer in answers.items() if answer is None]
        for question, answer in answers.items():
            self._rising_until = clock + _RISING_FOR_SECONDS
            if answer is not None:
                self._requests.send(question, answer)

    def _seconds_to_wait(self, headroom: Headroom | None) -> float | None:
        if headroom is None:
            return _LONGEST_SECONDS if self.enabled else None
        clock = time.monotonic()
        if abs(headroom.left - self._last_left) >= _RISE:
            if headroom.left < self._last_left:
                self._rising_until = clock + _RISING_FOR_SECONDS
            self._last_left = headroom.left
        if clock < self._rising_until:
            seconds = max(headroom.seconds_to_margin(), _WHILE_RISING)
        else:  # Growth takes a moment to reach its full speed.
            is_busy = clock < self._busy_until or self.guard.paused
            if (
                self._may_sleep
                and self.trees.refuses_allocations
                and not (is_busy or self._questions)
            ):
                return None
            shortest = _WHILE_BUSY if is_busy else _WHILE_IDLE
            seconds = max(headroom.seconds_to_margin(FASTEST_GROWTH // 4), shortest)
        return min(seconds, _WHILE_BUSY if self._questions else _LONGEST_SECONDS)

    def _wait(self, selector: selectors.BaseSelector, seconds: float | None) -> None:
        if seconds is not None and seconds < 0.001:  # The selector rounds up to a millisecond.
            time.sleep(seconds)
            seconds = 0
        for key, _ in selector.select(seconds):
            ready: Any = key.fileobj
            if ready is self._woken:
                ready.recv(4096)
            elif self.channel and ready is self.channel.listener:
                if connection := self.channel.accept():
                    selector.register(connection, selectors.EVENT_READ)
            elif self.channel:
                selector.unregister(ready)
                self._questions += filter(None, [self.channel.read(ready)])
        for _ in range(self._jobs.qsize()):
            self._jobs.get()()


def _living(ours: OurProcesses) -> Processes:
    return {pid: each for pid, each in ours.refresh(thorough=False).items() if each.alive}
