"""Cheap reads of the kernel's small text files."""

from __future__ import annotations

import os

_CHUNK = 16384


def read_file(path: str) -> bytes | None:
    """The whole file, or None if it is gone or unreadable."""
    try:
        return read_process_file(path)
    except OSError:
        return None


def read_process_file(path: str, *, short: bool = False) -> bytes | None:
    """Return a file under /proc/PID, or None if the process is gone or is hidden from us.

    Any other error, such as a lack of file descriptors, says nothing about the process and is
    raised. `short` is for a file that the kernel gives whole in one read.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            chunks = [os.read(descriptor, _CHUNK)]
            while chunks[-1] and not short:
                chunks.append(os.read(descriptor, _CHUNK))
            return b"".join(chunks)
        finally:
            os.close(descriptor)
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        return None


class KeptFile:
    """A short file that is read in every sample. Opening it would cost more than reading it."""

    def __init__(self, path: str, most_bytes: int = _CHUNK) -> None:
        self.path, self._most_bytes = path, most_bytes
        self.is_missing = False
        """Whether that is why the last read failed."""
        self._descriptor: int | None = None

    def read(self) -> bytes | None:
        try:
            if self._descriptor is None:
                self._descriptor = os.open(self.path, os.O_RDONLY)
            return os.pread(self._descriptor, self._most_bytes, 0)
        except OSError as error:
            self.close()
            self.is_missing = isinstance(error, FileNotFoundError)
            return None

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None


def parse_count(text: bytes | None) -> int | None:
    """A whole number that fits the kernel's 64-bit counters, else None."""
    digits = (text or b"").strip()
    return int(digits) if digits.isdigit() and len(digits) <= 20 else None


def find_count(text: bytes | None, key: bytes) -> int | None:
    """The number on the line that starts with `key`, which includes its separator.

    anon 643072
    MemTotal:       24576000 kB
    """
    if not text:
        return None
    if text.startswith(key):
        start = len(key)
    elif (found := text.find(b"\n" + key)) >= 0:
        start = found + 1 + len(key)
    else:
        return None
    return parse_count(text[start : start + 48].partition(b"\n")[0].removesuffix(b"kB"))


def find_kibibytes(text: bytes | None, key: bytes) -> int | None:
    """Like `find_count` for a line in kB, giving bytes."""
    count = find_count(text, key)
    return None if count is None else count * 1024
