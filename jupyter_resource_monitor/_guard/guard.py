"""The guard's three steps: interrupt what is growing, pause it if it goes on, and then end it."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import NamedTuple, Protocol

from .._os.system import Process, System
from .._processes.workload import KernelInfo, Workload
from .._sampling.events import Event
from .._sampling.snapshot import Observation
from .blame import Blame, Culprit
from .headroom import Headroom
from .pauses import SETTLE_SECONDS, Pauses
from .signals import CAN_PAUSE, Signals
from .suspect import Suspect, describe


class Server(Protocol):
    """What the guard needs of the Jupyter server. The guard's thread calls these."""

    def latest(self) -> Observation: ...

    def workload(self) -> Workload:
        """Return what is running at this moment."""

    def page_is_open(self) -> bool: ...

    def interrupt(self, suspect: Suspect) -> Future[None]:
        """Interrupt its kernel. The future is done once the server has finished with that."""

    def discard_output(self, suspect: Suspect) -> None:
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
        self._blame = Blame(self._root_pid, read_processes, system.bytes_written)
        self._signals = Signals(system)
        self.pauses = Pauses(system, self._signals, wait, server.announce, server.expect_death)
        self._holds: list[_Hold] = []
        self._interrupted_in_cell: dict[int, int] = {}
        """By the kernel's PID: how many cells it had started when it was interrupted."""

    @property
    def is_interrupting(self) -> bool:
        return bool(self._holds)

    def check(self, headroom: Headroom) -> None:
        for hold in [hold for hold in self._holds if hold.until.done()]:
            self._holds.remove(hold)
            self._signals.resume(each for each in hold.stopped if not self.pauses.holds(each))
        self.pauses.review(headroom, self._server.page_is_open)
        if headroom.left >= 2 * headroom.margin:
            self._interrupted_in_cell.clear()
            self._signals.rest()
        if culprit := self._blame.find(headroom, time.monotonic()):
            self._act(culprit, headroom)

    def close(self) -> None:
        try:
            self.pauses.resume_all("guard_off")
        finally:
            self._signals.close()

    def _act(self, culprit: Culprit, headroom: Headroom) -> None:
        workload = self._server.workload()
        kernel = next((each for each in workload.kernels if each.pid == culprit.head), None)
        was_interrupted = (
            kernel is not None
            and self._interrupted_in_cell.get(culprit.head) == kernel.cells_started
        )

        def suspect() -> Suspect:
            return describe(culprit, headroom, workload, self._server.latest(), self._system)

        if culprit.head == self._root_pid:
            self._server.discard_output(suspect())
        elif self._signals.has_stopped(culprit.fastest):
            # SIGSTOP waits for a system call to return, such as one read of a huge file.
            if headroom.left < headroom.pause_below:
                self._signals.kill(culprit.fastest)
                self._server.expect_death(suspect())
        elif kernel and not was_interrupted and _may_heed_an_interrupt(kernel, culprit):
            stopped = self._stop(culprit.growing)
            self._interrupted_in_cell[culprit.head] = kernel.cells_started
            self._holds.append(_Hold(stopped, self._server.interrupt(suspect())))
        elif CAN_PAUSE and (not was_interrupted or headroom.left < headroom.pause_below):
            # A shell stops first, or it would take SIGSTOP for Ctrl-Z and run its next command.
            stopped = self._stop(culprit.growing if kernel else culprit.with_ancestors())
            self.pauses.add(suspect(), stopped, interrupted=was_interrupted)
            if kernel and kernel.shutting_down:
                self.pauses.end(culprit.fastest.pid)

    def _stop(self, processes: list[Process]) -> list[Process]:
        if not CAN_PAUSE:
            return []
        self._signals.stop(processes)
        self._blame.ignore_growth_until(time.monotonic() + SETTLE_SECONDS)
        return processes


def _may_heed_an_interrupt(kernel: KernelInfo, culprit: Culprit) -> bool:
    """An idle kernel's child is not interrupted, since that would most likely end it."""
    return kernel.state == "busy" or culprit.fastest.pid == kernel.pid
