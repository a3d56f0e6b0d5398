"""The guard's three steps: interrupt what is growing, pause it if it goes on, and then end it."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from typing import NamedTuple, Protocol

from .._os.system import Process, System
from .._processes.workload import KernelInfo, Workload
from .._sampling.events import Event
from .._sampling.snapshot import Observation
from .blame import Blame, Culprit
from .events import Pause
from .headroom import Headroom
from .interrupts import Interrupts
from .pauses import SETTLE_SECONDS, Pauses
from .signals import CAN_PAUSE, Signals
from .suspect import Suspect, describe


class Server(Protocol):
    """What the guard needs of the Jupyter server. The guard's thread calls these."""

    def latest(self) -> Observation: ...

    def workload(self) -> Workload:
        """Return what is running at this moment."""

    def page_is_open(self) -> bool: ...

    def kernels_being_inspected(self) -> Collection[str]:
        """Return those that are finding or freeing their memory, at their user's request."""

    def interrupt(self, suspect: Suspect) -> Future[None]:
        """Interrupt its kernel. The future is done once the server has finished with that."""

    def discard_output(self, headroom: Headroom) -> None:
        """Drop the output that is being kept for disconnected tabs."""

    def announce(self, event: Event) -> None: ...

    def expect_death(self, suspect: Suspect) -> None:
        """Note that the guard is ending this process."""


class _Hold(NamedTuple):
    """Processes that are stopped for the moment that an interrupt takes to arrive."""

    stopped: list[Process]
    until: Future[None]


class Guard:
    """For the guard's thread."""

    def __init__(
        self,
        server: Server,
        system: System,
        read_processes: Callable[[], Mapping[int, Process]],
        wait: float,
    ) -> None:
        self._server, self._system = server, system
        self._root_pid = server.latest().sample.scan.root_pid
        self._blame = Blame(
            self._root_pid, read_processes, lambda pid: system.io_totals(pid).written
        )
        self._signals = Signals(system)
        self.pauses = Pauses(system, self._signals, wait, server.announce, server.expect_death)
        self._holds: list[_Hold] = []
        self.interrupts = Interrupts(system)

    @property
    def has_stopped_any(self) -> bool:
        return bool(self._holds or self.pauses.current)

    def check(self, headroom: Headroom | None) -> None:
        for hold in [hold for hold in self._holds if hold.until.done()]:
            self._holds.remove(hold)
            self._signals.resume(each for each in hold.stopped if not self.pauses.holds(each))
        self.interrupts.lift_finished(self._server.workload)
        if headroom is None or headroom.left >= 2 * headroom.margin:
            self.pauses.resume_all("room")
            self.interrupts.clear()
            self._signals.rest()
        else:
            making_room = bool(self._making_room(headroom))
            self.pauses.review(headroom, self._is_awaited, is_making_room=making_room)
        if headroom and (culprit := self._blame.find(headroom, time.monotonic())):
            if culprit.head != self._root_pid:
                self._act(culprit, headroom)
            if culprit.server_grows:
                self._server.discard_output(headroom)

    def close(self) -> None:
        try:
            self.interrupts.clear()
            self.pauses.resume_all("guard_off")
        finally:
            self._signals.close()

    def _act(self, culprit: Culprit, headroom: Headroom) -> None:
        workload = self._server.workload()
        kernel = next((each for each in workload.kernels if each.pid == culprit.head), None)
        interrupted = kernel is not None and self.interrupts.has(kernel)

        def suspect() -> Suspect:
            return describe(culprit, headroom, workload, self._server.latest(), self._system)

        if self._signals.has_stopped(culprit.fastest):
            # SIGSTOP waits for a system call to return, such as one read of a huge file.
            is_still_growing = not self._signals.is_at_rest(culprit.fastest)
            if is_still_growing and headroom.left < headroom.pause_below:
                self.pauses.end_at_once(suspect())
        elif (kernel and kernel.id in self._making_room(headroom)) or (
            culprit.head in self.pauses.interrupted_heads and headroom.left >= headroom.pause_below
        ):
            return
        elif kernel and not interrupted and _may_heed_an_interrupt(kernel, culprit):
            stopped = self._stop(culprit.growing)
            self.interrupts.add(kernel, culprit.fastest)
            self._holds.append(_Hold(stopped, self._server.interrupt(suspect())))
        elif kernel and interrupted and self._may_finish(kernel, culprit, headroom):
            return
        elif CAN_PAUSE:
            # A shell stops first, or it would take SIGSTOP for Ctrl-Z and run its next command.
            stopped = self._stop(culprit.growing if kernel else culprit.with_ancestors())
            self.pauses.add(suspect(), stopped, interrupted=interrupted)

    def _making_room(self, headroom: Headroom) -> Collection[str]:
        """Return the kernels that may take a few megabytes more, since they are to free many."""
        is_safe = headroom.left >= headroom.last_resort_while_freeing
        return self._server.kernels_being_inspected() if is_safe else ()

    def _may_finish(self, kernel: KernelInfo, culprit: Culprit, headroom: Headroom) -> bool:
        """Return whether an interrupted kernel may go on, to finish its step and its traceback."""
        return headroom.left >= headroom.pause_below or (
            self.interrupts.cap(kernel, culprit.fastest) and headroom.left >= headroom.last_resort
        )

    def _is_awaited(self, pause: Pause) -> bool:
        """Return whether anyone can still free memory for it, and wants it to go on."""
        leaving = [each.id for each in self._server.workload().kernels if each.shutting_down]
        return pause.kernel_id not in leaving and self._server.page_is_open()

    def _stop(self, processes: list[Process]) -> list[Process]:
        if not CAN_PAUSE:
            return []
        self._signals.stop(processes)
        self._blame.ignore_growth_until(time.monotonic() + SETTLE_SECONDS)
        return processes


def _may_heed_an_interrupt(kernel: KernelInfo, culprit: Culprit) -> bool:
    """An interrupt would end a kernel that is starting, or the child of one that is idle.

    The kernel's own growth counts even while it is idle, since its state can say so in mid-cell.
    """
    return kernel.state == "busy" or (kernel.state == "idle" and culprit.fastest.pid == kernel.pid)
