"""Measures a process and its descendants many times a second, in laps such as one per cell."""

from __future__ import annotations

import math
import os
import threading
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..._common.units import MIB
from ..._os.gpu.source import GpuSource
from ..._os.native import native_system
from ..._os.system import ThreadTimes
from ..gpu_memory import GpuHoldings
from ..scan import ProcessUse
from ..totals import add_up
from .budget import Budget
from .meter import ProcessMeter

_PAUSE_SECONDS, _PAUSE_IN_GROWTH_SECONDS = 0.02, 0.002
_CLOSE_WATCH_SECONDS = 0.1
_GPU_EVERY_SECONDS = 0.25
_WAITS_EVERY_SECONDS = 0.1
# This is far above the server's budget, because the user has asked for exact figures.
_PSS_CORES = 0.1
_PSS_PATIENCE_SECONDS = 2

_running: weakref.WeakSet[TreeMeter] = weakref.WeakSet()


class Lap(NamedTuple):
    seconds: float = 0
    cpu_seconds: float = 0
    start_memory: int = 0
    peak_memory: int = 0
    end_memory: int = 0
    peak_gpu_memory: int | None = None
    waiting_seconds: float | None = None
    """The time spent waiting for a core, summed over threads. None where it is not measured."""

    @property
    def cores(self) -> float:
        return self.cpu_seconds / self.seconds if self.seconds else 0


class TreeMeter:
    """Starts measuring as soon as it is made, on a thread of its own.

    `file_bytes` gives the size of the files in memory that these processes have written. It is told
    whether the sample begins or ends a lap.
    """

    def __init__(
        self,
        pid: int,
        marker: str = "",
        *,
        with_gpus: bool = False,
        with_waits: bool = False,
        file_bytes: Callable[[Sequence[ProcessUse], bool], int] = lambda *_: 0,
    ) -> None:
        self.processes: Sequence[ProcessUse] = ()
        self.current = Lap()
        self._pid, self._system = pid, native_system()
        self._meter = ProcessMeter(
            self._system, pid, marker, time.monotonic, Budget(_PSS_CORES, time.monotonic)
        )
        self._gpus = (
            GpuSource(os.environ, time.monotonic, _GPU_EVERY_SECONDS) if with_gpus else None
        )
        self._file_bytes, self._unmapped = file_bytes, 0
        self._threads: dict[int, Mapping[int, ThreadTimes]] = {}
        self._with_waits, self._waits_read_at = with_waits, -math.inf
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._lap_started = time.perf_counter()
        self._thread = threading.Thread(
            target=self._run, name="resource-monitor-meter", daemon=True
        )
        self._sample_other_meters()
        self._sample(_PSS_PATIENCE_SECONDS)
        self._begin()
        _running.add(self)
        self._thread.start()

    def lap(self) -> Lap:
        """End the current lap, start the next, and return the one that ended."""
        self._sample_other_meters()
        finished = self._finish()
        self._begin()
        return finished

    def stop(self) -> Lap:
        _running.discard(self)
        finished = self._finish()
        self._stopped.set()
        self._thread.join()
        self._meter.close()
        self._system.close()
        if self._gpus:
            self._gpus.close()
        return finished

    def _sample_other_meters(self) -> None:
        """Have other meters of this process sample before its high-water marks are reset."""
        for other in list(_running):
            if other is not self and other._pid == self._pid:
                other._sample(0)

    def _begin(self) -> None:
        for use in self.processes:  # A spike shows only above the high-water mark.
            self._system.reset_high_water(use.process.pid)
        self._sample(0, thorough=True)
        with self._lock:
            memory = self.current.end_memory
            self.current = Lap(start_memory=memory, peak_memory=memory, end_memory=memory)
            self._lap_started = time.perf_counter()

    def _finish(self) -> Lap:
        seconds = time.perf_counter() - self._lap_started
        self._sample(_PSS_PATIENCE_SECONDS, thorough=True)
        return self.current._replace(seconds=seconds, cpu_seconds=max(self.current.cpu_seconds, 0))

    def _run(self) -> None:
        pause, close_until = _PAUSE_SECONDS, 0.0
        while not self._stopped.wait(pause):
            started, before = time.thread_time(), self.current.end_memory
            self._sample(0)
            cost = time.thread_time() - started
            # A child takes its high-water mark with it when it exits, so follow its growth closely.
            if len(self.processes) > 1 and self.current.end_memory - before > MIB:
                close_until = time.monotonic() + _CLOSE_WATCH_SECONDS
            if time.monotonic() < close_until:
                pause = max(_PAUSE_IN_GROWTH_SECONDS, cost * 2)
            else:
                pause = max(_PAUSE_SECONDS, cost * 20)

    def _sample(self, patience: float, *, thorough: bool = False) -> None:
        # A read that fails, as with no free descriptor, must not disturb the code being measured.
        with self._lock, suppress(OSError):
            started = time.thread_time()
            scan = self._meter.measure(self._system.machine(), patience, thorough=thorough)
            self.processes = scan.processes
            totals, lap = add_up(self.processes), self.current
            # What the processes have mapped of those files is in their own memory already.
            unmapped = max(self._file_bytes(self.processes, thorough) - (totals.shared or 0), 0)
            memory = (totals.memory or 0) + unmapped
            # A file that has just been unmapped looks like a spike too, and must count only once.
            spike = max(totals.overshoot - max(unmapped - self._unmapped, 0), 0)
            self._unmapped = unmapped
            cpu_seconds = sum(use.cpu or 0 for use in self.processes) * scan.interval
            if self._pid == os.getpid():  # Measuring is no part of the work.
                cpu_seconds -= time.thread_time() - started
            gpu_sizes = [
                size for size in (lap.peak_gpu_memory, self._gpu_memory()) if size is not None
            ]
            self.current = lap._replace(
                cpu_seconds=lap.cpu_seconds + cpu_seconds,
                peak_memory=max(lap.peak_memory, memory + spike),
                end_memory=memory,
                peak_gpu_memory=max(gpu_sizes, default=None),
                waiting_seconds=self._add_waits(lap.waiting_seconds, thorough),
            )

    def _add_waits(self, so_far: float | None, thorough: bool) -> float | None:
        # WaitMeter's shares suit samples a second apart. Here one wait can outlast several samples.
        is_due = thorough or time.monotonic() - self._waits_read_at >= _WAITS_EVERY_SECONDS
        if not (self._with_waits and is_due):
            return so_far
        waited, threads = so_far or 0, {}
        for pid in (use.process.pid for use in self.processes):
            before = self._threads.get(pid, {})
            now = self._system.thread_times(pid, before)
            if now is None:
                return None
            threads[pid] = now
            for thread, times in now.items():
                earlier = before[thread].waiting_for_core if thread in before else 0
                waited += max(times.waiting_for_core - earlier, 0)
        self._threads, self._waits_read_at = threads, time.monotonic()
        return waited

    def _gpu_memory(self) -> int | None:
        if self._gpus is None:
            return None
        gpus = self._gpus.read([], 0, {use.process.pid for use in self.processes})
        return GpuHoldings(self.processes, gpus).of(self.processes)
