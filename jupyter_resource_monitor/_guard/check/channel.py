"""The server's end of check.c: a page of shared memory, and a socket for its questions."""

from __future__ import annotations

import ctypes
import itertools
import mmap
import os
import platform
import re
import secrets
import socket
import struct
import sys
from pathlib import Path
from typing import NamedTuple

from ..._os.files import read_file

_LIBRARY = Path(__file__).with_name(f"{platform.machine()}.so")
_NAME = "resource-monitor-check"
_SLOTS = 2**16
_MEMFD_CREATE = {"x86_64": 319, "aarch64": 279}
"""conda's Python has no `os.memfd_create`. Its flag 1 closes the descriptor on exec."""
# These follow `shared` and `question` in check.c.
_ALLOWANCE, _ADDRESS, _QUESTION = struct.Struct("=Q"), struct.Struct("=H108s"), struct.Struct("=6Q")
_FIRST_SLOT = _ALLOWANCE.size + _ADDRESS.size
_MAPPING = re.compile(rb"^([0-9a-f]+)-([0-9a-f]+) ..x. (?:\S+ ){3} *(.*)$", re.MULTILINE)


class Question(NamedTuple):
    """A request for memory. The thread that made it waits until `connection` is answered."""

    connection: socket.socket
    pid: int
    kernel_id: str
    thread: int
    size: int
    caller: int
    is_mapping: bool
    has_trimmed: bool

    def library(self) -> str:
        """Return the path of the program or library that made the request."""
        for start, end, path in _MAPPING.findall(read_file(f"/proc/{self.pid}/maps") or b""):
            if int(start, 16) <= self.caller < int(end, 16):
                return os.fsdecode(path)
        return ""


def can_check() -> bool:
    # Kernels reach the library through our descriptors, which /proc hides from them if this
    # process has special privileges.
    return (
        sys.platform == "linux"
        and platform.libc_ver()[0] == "glibc"
        and sys.maxsize > 2**32
        and _LIBRARY.exists()
        and os.stat("/proc/self/fd").st_uid == os.getuid()
    )


def has_check(pid: int) -> bool:
    return _NAME.encode() in (read_file(f"/proc/{pid}/maps") or b"")


def other_threads(pid: int) -> set[int]:
    return {int(thread.name) for thread in Path(f"/proc/{pid}/task").glob("*")} - {pid}


class Channel:
    """It leaves no file behind, and lasts as long as the server. Any thread may call this."""

    def __init__(self) -> None:
        """Raises OSError where a sandbox forbids what it needs."""
        self._library = os.open(_LIBRARY, os.O_RDONLY)
        self._memory = ctypes.CDLL(None).syscall(_MEMFD_CREATE[_LIBRARY.stem], _NAME.encode(), 1)
        os.ftruncate(self._memory, _FIRST_SLOT + _SLOTS)
        self._page = mmap.mmap(self._memory, 0)
        address = f"\0{_NAME}-{secrets.token_hex(16)}".encode().ljust(108, b"\0")
        _ADDRESS.pack_into(self._page, _ALLOWANCE.size, socket.AF_UNIX, address)
        self.allow(None)
        self.listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.listener.bind(address)
        self.listener.listen(socket.SOMAXCONN)
        self._slots, self._kernel_ids = itertools.cycle(range(_SLOTS)), dict[int, str]()

    def launch(self, kernel_id: str, environment: dict[str, str]) -> dict[str, str]:
        """Return the environment with the check in it, which launchers pass on until `arrive`."""
        others = environment.get("LD_PRELOAD", "")
        if "asan" in others:  # AddressSanitizer exits unless it is loaded first.
            return environment
        slot, descriptors = next(self._slots), f"/proc/{os.getpid()}/fd"
        self._kernel_ids[slot] = kernel_id
        self._page[_FIRST_SLOT + slot] = True
        # The library's own path may hold a space, at which the loader would split it.
        return environment | {
            "LD_PRELOAD": ":".join(filter(None, [f"{descriptors}/{self._library}", others])),
            "JUPYTER_RESOURCE_MONITOR_CHECK": f"{slot}{descriptors}/{self._memory}",
        }

    def arrive(self, kernel_id: str) -> None:
        for slot in [slot for slot, each in self._kernel_ids.items() if each == kernel_id]:
            self._page[_FIRST_SLOT + slot] = False

    def allow(self, allowance: int | None) -> None:
        """Set how many bytes a process may take before it asks. With None it never does."""
        # pack_into would first clear the bytes, and a kernel could read them in that moment.
        self._page[: _ALLOWANCE.size] = _ALLOWANCE.pack(2**63 if allowance is None else allowance)

    def accept(self) -> socket.socket | None:
        connection = self.listener.accept()[0]
        if _peer(connection)[1] == os.geteuid():
            return connection
        connection.close()
        return None

    def read(self, connection: socket.socket) -> Question | None:
        """Return None if the process has gone, or has sent something else."""
        try:
            slot, *fields = _QUESTION.unpack(connection.recv(_QUESTION.size))
            return Question(connection, _peer(connection)[0], self._kernel_ids[slot], *fields)
        except (OSError, struct.error, KeyError):
            connection.close()
            return None


def _peer(connection: socket.socket) -> tuple[int, int]:
    """Return the PID and the user at the other end."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    pid, user, _ = struct.unpack("iII", credentials)
    return pid, user
