"""Gives back memory that nothing uses. A kernel also runs this file alone, as it starts."""

from __future__ import annotations

import asyncio
import ctypes
import gc
import importlib
import math
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_IDLE_AFTER_SECONDS = 0.1
_CELL_SECONDS_FOR_EACH = 250
"""A later cell also pays, when it takes the same memory again."""
_USUAL_COLLECTION_SECONDS = 0.1


def release_memory() -> None:
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def release_gpu_memory() -> None:
    for pool in cupy_pools():
        pool.free_all_blocks()
    if cuda := started_cuda():
        cuda.empty_cache()


def started_cuda() -> Any:
    """Any other question to a CUDA that has not started would start it, and take GPU memory."""
    cuda = sys.modules.get("torch.cuda")
    return cuda if cuda and cuda.is_initialized() else None


def cupy_pools() -> list[Any]:
    """Its pool starts CUDA too. Where CUDA has started, CuPy has a context."""
    cupy = sys.modules.get("cupy")
    try:
        return [cupy.get_default_memory_pool()] if cupy and cupy.cuda.driver.ctxGetCurrent() else []
    except Exception:  # Its errors for a missing driver have no common class.
        return []


def _collect_and_release() -> None:
    if gc.isenabled():
        gc.collect()
    release_memory()


class _Step:
    """Work between two cells. It waits until cells have run far longer than it last took."""

    def __init__(self, act: Callable[[], None], least: float) -> None:
        self._act, self._least, self._seconds, self._cell_seconds = act, least, least, 0.0

    def run_if_due(self, cell_seconds: float, is_short: Callable[[], bool]) -> None:
        self._cell_seconds += cell_seconds
        if self._cell_seconds >= self._seconds * _CELL_SECONDS_FOR_EACH:
            began = time.monotonic()
            if is_short():
                self._act()
            self._seconds, self._cell_seconds = max(time.monotonic() - began, self._least), 0


class GivingBack:
    """The server says through a pipe when memory is short, since a message would be activity.

    Each line has the size above which this kernel is to give back, and 1 if a GPU is short.
    """

    def __init__(self, pipe: str) -> None:
        # With a writer of its own, the pipe never reads as ended.
        self._pipe = os.open(pipe, os.O_RDWR | os.O_NONBLOCK)
        os.unlink(pipe)
        self._process = importlib.import_module("psutil").Process()  # ipykernel requires it.
        self._above, self._gpu_is_short = math.inf, False
        self._steps = [
            _Step(release_memory, 0),
            _Step(_collect_and_release, _USUAL_COLLECTION_SECONDS),
        ]
        self._cell_began: float | None = None
        self._may_keep_memory = self._may_keep_gpu_memory = False
        self._timer: asyncio.TimerHandle | None = None
        events = sys.modules["IPython"].get_ipython().events
        events.register("pre_run_cell", self._before_cell)
        events.register("post_run_cell", self._after_cell)

    def _before_cell(self, _: object) -> None:
        if threading.current_thread() is threading.main_thread():  # The others are subshells.
            self._cell_began = time.monotonic()

    def _after_cell(self, _: object) -> None:
        if threading.current_thread() is not threading.main_thread():
            return
        now, began, self._cell_began = time.monotonic(), self._cell_began, None
        self._may_keep_memory = self._may_keep_gpu_memory = True
        with suppress(Exception):  # IPython would print it in the notebook.
            loop = asyncio.get_running_loop()
            if self._timer:
                self._timer.cancel()
            else:
                loop.add_reader(self._pipe, self._when_idle)
            self._timer = loop.call_later(_IDLE_AFTER_SECONDS, self._when_idle)
            for step in self._steps:
                step.run_if_due(now - (began or now), self._is_short)

    def _when_idle(self) -> None:
        with suppress(Exception):
            self._listen()
            if self._cell_began or (self._timer and self._timer.when() > time.monotonic() + 0.01):
                return
            if self._may_keep_memory and self._is_short():
                self._may_keep_memory = False
                _collect_and_release()
            if self._may_keep_gpu_memory and self._gpu_is_short:
                self._may_keep_gpu_memory = False
                _collect_and_release()
                release_gpu_memory()

    def _is_short(self) -> bool:
        self._listen()
        return bool(self._process.memory_info().rss > self._above)

    def _listen(self) -> None:
        with suppress(BlockingIOError):
            *_, above, gpu_is_short = map(float, os.read(self._pipe, 4096).split())
            self._above, self._gpu_is_short = above, bool(gpu_is_short)
