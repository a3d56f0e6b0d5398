"""Interrupts a runaway cell just before the OOM killer would end its kernel."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Literal

from .._common.figures import About
from .._resources.memory.limits import Headroom, headroom_before_kill, nearest_killer
from .._sampling.events import KernelEvent, MemoryAtTheTime
from .._sampling.snapshot import Observation
from .runaway import Approach, Blame

_PAUSE_SECONDS, _PAUSE_WHEN_NEAR_SECONDS = 0.1, 0.025
_NEAR_SECONDS = 1.0


@dataclass(frozen=True)
class KernelInterrupted(KernelEvent):
    """The guard interrupted a kernel."""

    type: Literal["kernel_interrupted"] = field(default="kernel_interrupted", init=False)
    kernel_id: Annotated[str, About("Jupyter's kernel ID.")]


class Guard:
    """Decides from samples, and from quick readings of the headroom (the memory left)."""

    def __init__(self, interrupt: Callable[[KernelInterrupted], None]) -> None:
        self.enabled = False
        self._interrupt, self._lock = interrupt, threading.Lock()
        self._approach, self._blame = Approach(), Blame()
        self._any_active = self._alarmed = self._memory_is_short = False
        self._interrupted_in_cell: dict[str, int] = {}

    def pause(self) -> float | None:
        """Return the seconds until `check` is due, or None while there is nothing to watch."""
        if not (self.enabled and self._any_active):
            return None
        with self._lock:
            near = self._approach.seconds_left() < _NEAR_SECONDS
        return _PAUSE_WHEN_NEAR_SECONDS if near else _PAUSE_SECONDS

    def needs_fresh_processes(self) -> bool:
        """Return whether it may soon have to tell which kernel is growing."""
        return self._any_active and self._memory_is_short

    def check(self, headroom: Headroom) -> bool:
        """Return whether a kill is so near that a whole sample is needed now, to find the cause."""
        with self._lock:
            self._approach.add(headroom)
            self._alarmed = self._approach.is_about_to_be_killed()
            return self._alarmed

    def observe(self, now: Observation) -> None:
        with self._lock:
            self._observe(now)

    def _observe(self, now: Observation) -> None:
        headroom = headroom_before_kill(now.sample) if self.enabled else None
        if headroom is None:
            self._any_active = False
            return
        kernels = now.snapshot.kernels
        self._any_active = any(kernel.active for kernel in kernels)
        self._memory_is_short = now.snapshot.memory.level != "ok"
        self._rearm(now)
        self._approach.add(headroom)
        if now.sample.scan.age:  # Old sizes beside new headroom would blame the wrong one.
            return
        self._blame.add(headroom, kernels)
        alarmed, self._alarmed = self._alarmed, False
        if not (alarmed or self._approach.is_about_to_be_killed()):
            return
        culprit = self._blame.culprit()
        for info, kernel in now.kernels:
            if info.id == culprit and kernel.active and info.id not in self._interrupted_in_cell:
                self._interrupted_in_cell[info.id] = info.cells_started
                killer = nearest_killer(now.sample)
                self._interrupt(
                    KernelInterrupted(
                        memory=MemoryAtTheTime.of(now.snapshot.memory),
                        kernel_id=info.id,
                        paths=info.paths,
                        limit=headroom.limit,
                        limit_source=killer.source if killer else None,
                        last_memory=kernel.memory,
                        last_memory_time=now.snapshot.processes_time,
                    )
                )

    def _rearm(self, now: Observation) -> None:
        # A control message also turns the state to busy and back, but only a cell stays busy.
        still_in_that_cell = {
            info.id: cell
            for info, kernel in now.kernels
            if (cell := self._interrupted_in_cell.get(info.id)) is not None
            and kernel.active
            and (info.cells_started == cell or info.state != "busy")
        }
        if len(still_in_that_cell) < len(self._interrupted_in_cell):
            # Forget the climb, or the next cell would be interrupted while it frees the memory.
            self._approach.forget()
            self._alarmed = False
        self._interrupted_in_cell = still_in_that_cell
