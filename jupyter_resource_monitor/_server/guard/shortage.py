"""Tells each IPython kernel when to give back memory. `giving_back.py` is the other end."""

from __future__ import annotations

import math
import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ... import _inspection
from ..._common.units import MIB
from ..._sampling.snapshot import Snapshot
from ..._startup.environment import with_startup

_KERNELS_END = Path(_inspection.__file__).with_name("python") / "giving_back.py"
_PLENTIFUL_SHARE = 1 / 3
"""Memory is plentiful for a kernel that holds less than this of all that it could have."""
_STEP = 32 * MIB
_GIVING_SECONDS = 0.4


@dataclass
class _Pipe:
    path: Path
    descriptor: int
    told: bytes = b""
    asked_at: float = -math.inf
    """When it was last told to give back whatever its size."""
    asked_after: int = 0
    """How many cells it had started by then."""
    was_listed: bool = False


class Shortage:
    """Any thread may call this."""

    def __init__(self, runtime_dir: str) -> None:
        self._folder, self._lock = runtime_dir, threading.Lock()
        self._pipes: dict[str, _Pipe] = {}

    def on_launch(self, manager: Any, environment: dict[str, str]) -> dict[str, str]:
        if manager.kernel_spec.language.lower() != "python" or not hasattr(os, "mkfifo"):
            return environment
        path = Path(self._folder, f"resource-monitor-{manager.kernel_id}.pipe")
        with self._lock:
            self._forget(manager.kernel_id)
            os.mkfifo(path, 0o600)
            self._pipes[manager.kernel_id] = _Pipe(path, os.open(path, os.O_RDWR | os.O_NONBLOCK))
        return with_startup(environment, giving_back=str(_KERNELS_END), pipe=str(path))

    def observe(self, snapshot: Snapshot, *, enabled: bool) -> None:
        memory, kernels = snapshot.memory, {each.id: each for each in snapshot.kernels}
        # A stranger may take what a GPU is given back, so that is done only for our own cell.
        gpu_is_wanted = any(gpu.level != "ok" for gpu in snapshot.gpus) and any(
            each.running and each.gpu_memory for each in snapshot.kernels
        )
        with self._lock:
            for kernel_id, pipe in list(self._pipes.items()):
                if kernel := kernels.get(kernel_id):
                    pipe.was_listed, above = True, math.inf
                    if enabled and memory.available is not None:
                        most = (memory.available + (kernel.memory or 0)) * _PLENTIFUL_SHARE
                        above = most // _STEP * _STEP if memory.level == "ok" else 0
                    if time.monotonic() - pipe.asked_at > _GIVING_SECONDS:
                        _tell(pipe, above, gpu=enabled and gpu_is_wanted and not kernel.running)
                elif pipe.was_listed:
                    self._forget(kernel_id)

    def ask_for_memory(self, idle: dict[str, int]) -> bool:
        """`idle` has each idle kernel's count of cells. Return whether any may still be at it."""
        clock = time.monotonic()
        with self._lock:
            pipes = [(self._pipes[name], n) for name, n in idle.items() if name in self._pipes]
            for pipe, cells in pipes:
                if cells != pipe.asked_after:
                    pipe.asked_at, pipe.asked_after = clock, cells
                    _tell(pipe, 0, gpu=False)
        return any(clock - pipe.asked_at < _GIVING_SECONDS for pipe, _ in pipes)

    def close(self) -> None:
        with self._lock:
            for kernel_id in list(self._pipes):
                self._forget(kernel_id)

    def _forget(self, kernel_id: str) -> None:
        if pipe := self._pipes.pop(kernel_id, None):
            os.close(pipe.descriptor)
            with suppress(OSError):  # A kernel that has opened it has deleted it.
                pipe.path.unlink()


def _tell(pipe: _Pipe, above: float, *, gpu: bool) -> None:
    if (line := f"{above} {gpu:d}\n".encode()) != pipe.told:
        with suppress(BlockingIOError):  # What a busy kernel has not read must not pile up.
            os.read(pipe.descriptor, 4096)
        pipe.told = line
        os.write(pipe.descriptor, line)
