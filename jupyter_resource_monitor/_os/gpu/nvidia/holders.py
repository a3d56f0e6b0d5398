"""The processes that hold a GPU's memory. In a container, older drivers give the host's PIDs."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from functools import lru_cache

from ...files import read_process_file
from ..reading import GpuReading
from ..vendor import in_container, open_devices

_PREALLOCATING_LIBRARIES = (b"/libtensorflow_framework", b"/xla_cuda_plugin", b"/xla_extension")


def match_holders(gpus: Sequence[GpuReading], root: str = "") -> tuple[GpuReading, ...]:
    listed = {pid for gpu in gpus for pid in gpu.holders or ()}
    found = {pid for pid in listed if _exists(pid)}
    if found != listed and in_container(root):
        # Some are the host's, so the rest may be too, and exist here only by chance.
        found = {pid for pid in found if _has_a_gpu_open(root, pid)}
    return tuple(
        gpu._replace(
            holders={pid: size for pid, size in gpu.holders.items() if pid in found},
            has_unmatched_holders=not found.issuperset(gpu.holders),
        )
        if gpu.holders
        else gpu
        for gpu in gpus
    )


def find_preallocator(holders: Mapping[int, int | None], total: int | None) -> int | None:
    """Return the PID of a process that holds most of the GPU and has loaded TensorFlow or JAX."""
    large = ((pid, size) for pid, size in holders.items() if size and total and size > total / 2)
    return next((pid for pid, size in large if _has_loaded_a_preallocator(pid, size)), None)


@lru_cache(maxsize=64)
def _has_loaded_a_preallocator(pid: int, _size: int) -> bool:
    """The size is only part of the cache's key, so that a process is read again when it changes."""
    maps = read_process_file(f"/proc/{pid}/maps") or b""
    return any(library in maps for library in _PREALLOCATING_LIBRARIES)


def _exists(pid: int) -> bool:
    if sys.platform == "win32":
        return True  # It has no PID namespaces, and os.kill would end the process.
    try:
        os.kill(pid, 0)  # Unlike /proc, this is not blinded by hidepid.
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False
    return pid > 0


def _has_a_gpu_open(root: str, pid: int) -> bool:
    return any(path.startswith("/dev/nvidia") for path in open_devices(root, pid).values())
