"""Writes and reads a save's files in steps, within the memory and the disk that are left."""

from __future__ import annotations

import ctypes
import errno
import os
import pickle
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ..._inspection.python.pages import process_memory

_STEP_BYTES, _LEAST_FREE_DISK = 4 * 2**20, 32 * 2**20
_REPORT_SECONDS = 0.2


class UnsaveableError(Exception):
    """Its text says why, for the user."""


class DiskFailed(BaseException):
    """It ends the whole save, so no library's `except Exception` may catch it."""


class Work:
    """Follows one save or restore. `report` is given the bytes done, and raises to cancel."""

    def __init__(self, room: int, report: Callable[[int], None]) -> None:
        self.room, self._report = room, report
        self._done, self._reported_at = 0, 0.0
        self._memory = process_memory(os.getpid()) or 0

    def advance(self, size: int = 0) -> None:
        self._done += size
        if time.monotonic() - self._reported_at > _REPORT_SECONDS:
            self._reported_at = time.monotonic()
            self._report(self._done)

    @property
    def growth(self) -> int:
        return (process_memory(os.getpid()) or 0) - self._memory

    def require(self, size: int) -> None:
        if size > 2**20 and self.growth + size > self.room:
            raise MemoryError


def memory_at(address: int, size: int) -> memoryview:
    """NumPy gives no buffer for some of its types, such as dates."""
    return memoryview((ctypes.c_char * size).from_address(address)).cast("B")


class Writer:
    def __init__(self, path: str, work: Work) -> None:
        self._path, self._work, self._unsynced = path, work, 0
        self.size = 0
        with _failing_whole():
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600)
            self._file = os.fdopen(descriptor, "wb")

    def write(self, data: Any) -> None:
        view = data.raw() if type(data) is pickle.PickleBuffer else memoryview(data)
        for start in range(0, len(view), _STEP_BYTES):
            with _failing_whole():
                if len(view) > _STEP_BYTES and not start:
                    self._require_space(len(view))
                written = self._file.write(view[start : start + _STEP_BYTES])
                self.size, self._unsynced = self.size + written, self._unsynced + written
                # What has not reached the disk counts against a memory limit.
                if self._unsynced > max(self._work.room // 4, _STEP_BYTES - 1):
                    self._file.flush()
                    os.fsync(self._file.fileno())
                    self._unsynced = 0
            self._work.advance(written)

    def cut_to(self, size: int) -> None:
        with _failing_whole():
            self._file.truncate(self._file.seek(size))
        self.size = size

    def flush(self) -> None:
        with _failing_whole():
            self._file.flush()

    def close(self) -> None:
        with suppress(OSError):  # A save that is whole has been flushed.
            self._file.close()

    def _require_space(self, size: int) -> None:
        if shutil.disk_usage(self._path).free < size + _LEAST_FREE_DISK:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


class Reader:
    def __init__(self, file: Any, work: Work) -> None:
        self._file, self._work = file, work
        self.seek, self.readline = file.seek, file.readline

    def read(self, size: int) -> bytes:
        self._work.advance(size)
        return bytes(self._file.read(size))

    def readinto(self, target: Any) -> int:
        view = memoryview(target)
        for start in range(0, len(view), 4 * _STEP_BYTES):
            part = view[start : start + 4 * _STEP_BYTES]
            if self._file.readinto(part) != len(part):
                raise EOFError
            self._work.advance(len(part))
        return len(view)


@contextmanager
def _failing_whole() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DiskFailed(error.strerror) from None
