"""Keeps what the guard has paused, until it is resumed or ended."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .._common.units import MIB
from .._os.system import Process, System
from .._sampling.events import Event
from .events import KernelPaused, KernelResumed, Pause, ProcessPaused, ProcessResumed, ResumeReason
from .headroom import Headroom
from .signals import Signals
from .suspect import Suspect

_LOOK_SECONDS = 0.05
SETTLE_SECONDS = 0.005
"""How long a process takes to come to a stop after SIGSTOP, unless the machine is loaded."""
_LONGEST_SETTLE_SECONDS = 1


@dataclass
class _Paused:
    suspect: Suspect
    pause: Pause
    clock: float
    stopped: list[Process]
    left: int = 0
    """The headroom once it had come to a stop."""
    limit: int = 0
    """The limit under which `left` was read. Another may come nearer during the pause."""
    is_at_rest: bool = False
    is_settled: bool = False
    """Whether `left` was read after it had come to a stop."""


class Pauses:
    """For the guard's thread. Any thread may read `current`."""

    def __init__(
        self,
        system: System,
        signals: Signals,
        wait: float,
        announce: Callable[[Event], None],
        on_end: Callable[[Suspect], None],
    ) -> None:
        self.current: tuple[Pause, ...] = ()
        self._system, self._signals, self._wait = system, signals, wait
        self._announce, self._on_end = announce, on_end
        self._by_head: dict[int, _Paused] = {}
        self._look_due = 0.0
        self._may_resume = False
        self.interrupted_heads: set[int] = set()
        """What was resumed so that it could heed its user's interrupt."""

    def holds(self, process: Process) -> bool:
        stopped = (each for paused in self._by_head.values() for each in paused.stopped)
        return any(each.pid == process.pid for each in stopped)

    def add(self, suspect: Suspect, stopped: Sequence[Process], *, interrupted: bool) -> None:
        """Take charge of processes that have just been stopped."""
        if paused := self._by_head.get(suspect.head):
            paused.stopped += stopped
            return
        pause = Pause(
            pid=suspect.process.pid,
            program=suspect.program,
            kernel_id=suspect.kernel.id if suspect.kernel else None,
            paths=suspect.kernel.paths if suspect.kernel else (),
            is_kernel=suspect.is_kernel,
            terminal=suspect.terminal,
            interrupted=interrupted,
            limit=suspect.headroom.limit,
            since=suspect.time,
            ends_at=round(suspect.time + self._wait, 3),
        )
        self._by_head[suspect.head] = _Paused(suspect, pause, time.monotonic(), list(stopped))
        self._publish()
        fields = suspect.event_fields()
        self._announce(
            KernelPaused(**fields)
            if suspect.kernel
            else ProcessPaused(**fields, pid=pause.pid, program=pause.program)
        )

    def review(
        self, headroom: Headroom, is_awaited: Callable[[Pause], bool], *, is_making_room: bool
    ) -> None:
        """End what cannot wait any longer, and release what has been signalled or is gone."""
        if not self._by_head:
            return
        # With next to nothing left, a process could reach the limit before it was stopped again.
        self._may_resume = headroom.left >= headroom.end_below
        clock = time.monotonic()
        looks = clock >= self._look_due
        if looks:
            self._look_due = clock + _LOOK_SECONDS
        for paused in sorted(self._by_head.values(), key=lambda each: -each.suspect.memory):
            if is_making_room or not paused.is_settled or paused.limit != headroom.limit:
                self._settle(paused, headroom, clock)
            # With under a megabyte left, Linux would kill before a whole one more was taken.
            tolerated = min(MIB, abs(paused.left) // 2)
            if (
                headroom.left < min(headroom.end_below, paused.left - tolerated)
                or clock >= paused.clock + self._wait
                or (looks and not is_awaited(paused.pause))
            ):
                self.end_at_once(paused.suspect)
                return  # That may make room for the others.
            if looks:
                self._release_if_signalled_or_gone(paused)

    def _settle(self, paused: _Paused, headroom: Headroom, clock: float) -> None:
        waited = clock - paused.clock
        paused.left, paused.limit = headroom.left, headroom.limit
        paused.is_settled = paused.is_at_rest
        paused.is_at_rest = waited > _LONGEST_SETTLE_SECONDS or (
            waited > SETTLE_SECONDS and self._signals.is_at_rest(paused.suspect.process)
        )

    def end(self, pid: int) -> None:
        for paused in [each for each in self._by_head.values() if each.pause.pid == pid]:
            self.end_at_once(paused.suspect)

    def end_at_once(self, suspect: Suspect) -> None:
        """End the growing process, and let the rest of its tree go on."""
        self._on_end(suspect)
        self._signals.kill(suspect.process)
        if paused := self._by_head.get(suspect.head):
            self._release(paused, "process_ended")

    def on_interrupt(self, kernel_id: str) -> None:
        for paused in [
            each for each in self._by_head.values() if each.pause.kernel_id == kernel_id
        ]:
            if self._may_resume:
                self._release(paused, "interrupted")

    def resume_all(self, reason: ResumeReason) -> None:
        self.interrupted_heads.clear()
        for paused in list(self._by_head.values()):
            self._release(paused, reason)

    def _release_if_signalled_or_gone(self, paused: _Paused) -> None:
        """A stopped process would not act on Ctrl-C in its terminal, or on its pool's SIGTERM."""
        then = paused.suspect.process
        now = self._system.process(then.pid)
        if not (now and now.alive and now.start_time == then.start_time):
            self._release(paused, "process_ended")
        elif now.asked_to_end and not then.asked_to_end and self._may_resume:
            self.interrupted_heads.add(paused.suspect.head)
            self._release(paused, "interrupted")

    def _release(self, paused: _Paused, reason: ResumeReason) -> None:
        suspect, pause = paused.suspect, paused.pause
        self._signals.resume(paused.stopped)
        del self._by_head[suspect.head]
        self._publish()
        fields = suspect.event_fields()
        if suspect.kernel is None:
            self._announce(
                ProcessResumed(**fields, pid=pause.pid, program=pause.program, reason=reason)
            )
        elif not (suspect.is_kernel and reason == "process_ended"):
            self._announce(KernelResumed(**fields, reason=reason))

    def _publish(self) -> None:
        self.current = tuple(paused.pause for paused in self._by_head.values())
