"""What a GPU vendor's module provides. To add one, list its class in source.py."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import ClassVar

from .reading import GpuReadings

_FIRST_PID_NAMESPACE = "pid:[4026531836]"


class Vendor(ABC):
    source: ClassVar[str]
    """What its problems are put down to."""

    def __init__(
        self, environment: Mapping[str, str], clock: Callable[[], float], root: str = ""
    ) -> None:
        self._environment, self._clock, self._root = dict(environment), clock, root

    @property
    @abstractmethod
    def is_present(self) -> bool:
        """False once it is known that reading is pointless on this machine."""

    @abstractmethod
    def read(self, our_pids: Collection[int]) -> GpuReadings:
        """Return the GPUs that we can open. It may hang, so it has a thread of its own."""

    @property
    def is_open(self) -> bool:
        """Whether `read` has left a handle to the driver, which keeps its GPUs awake."""
        return False

    def close(self) -> None:  # noqa: B027
        """Give up that handle. The next read opens it again."""

    def would_wake(self) -> bool:
        """Return whether its GPUs are asleep, and `read` would wake them."""
        return False

    def would_keep_awake(self) -> bool:
        """Return whether frequent reads would keep a GPU from sleeping."""
        return False


def in_container(root: str) -> bool:
    """There a driver may give the host's PIDs, which mean other processes here."""
    try:
        return os.readlink(f"{root}/proc/self/ns/pid") != _FIRST_PID_NAMESPACE
    except OSError:
        return False


def open_devices(root: str, pid: int) -> dict[str, str]:
    """Return the path of each device that a process has open, by its descriptor."""
    devices = {}
    with suppress(OSError), os.scandir(f"{root}/proc/{pid}/fd") as descriptors:
        for descriptor in descriptors:
            with suppress(OSError):
                if (path := os.readlink(descriptor.path)).startswith("/dev/"):
                    devices[descriptor.name] = path
    return devices
