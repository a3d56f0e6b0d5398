"""Matches the driver's PIDs to processes here. In a container, older drivers give the host's."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from .reading import GpuReading

_FIRST_PID_NAMESPACE = "pid:[4026531836]"


def match_holders(gpus: Sequence[GpuReading], root: str = "") -> tuple[GpuReading, ...]:
    listed = {pid for gpu in gpus for pid in gpu.holders or ()}
    found = {pid for pid in listed if _exists(pid)}
    if found != listed and _in_container(root):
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


def _in_container(root: str) -> bool:
    try:
        return os.readlink(f"{root}/proc/self/ns/pid") != _FIRST_PID_NAMESPACE
    except OSError:
        return False


def _has_a_gpu_open(root: str, pid: int) -> bool:
    with suppress(OSError), os.scandir(f"{root}/proc/{pid}/fd") as descriptors:
        for descriptor in descriptors:
            with suppress(OSError):
                if os.readlink(descriptor.path).startswith("/dev/nvidia"):
                    return True
    return False
