"""Finds the files that a notebook writes to /dev/shm, which count against a hub's memory limit.

Linux does not record who wrote a file. So one that changes is put down to the notebook if the
notebook's processes have it open, or have written or mapped enough in this cell to account for it.
"""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil

from ..._os.native import native_system
from ..._processes.scan import ProcessUse
from .result import ShmFile

# A full /dev/shm can take a while to list, and the meter must go on sampling.
_PAUSE_FOR_EACH_SECOND_OF_LISTING = 10


class _Stamp(NamedTuple):
    size: int
    modified: int


class ShmFiles:
    def __init__(self, folder: str = "/dev/shm") -> None:
        self._folder, self._system = folder, native_system()
        self._seen = self._list()
        self._ours: dict[str, int] = {}
        self._unexplained: set[str] = set()
        self._used = self._written = self._mapped = self._credit = 0
        self._next_listing = 0.0

    @property
    def files(self) -> tuple[ShmFile, ...]:
        files = (ShmFile(path, size) for path, size in self._ours.items() if size)
        return tuple(sorted(files, key=lambda file: -file.size))

    def measure(self, processes: Sequence[ProcessUse], between_cells: bool) -> int:
        """Return the bytes in the notebook's files."""
        if not os.path.isdir(self._folder):
            return 0
        mapped = sum(use.process.shmem for use in processes)
        # A mapping that came and went between two samples shows only as a spike.
        self._credit += max(mapped - self._mapped, 0) + sum(use.overshoot for use in processes)
        self._mapped = mapped
        used = shutil.disk_usage(self._folder).used
        if between_cells or (used != self._used and time.monotonic() >= self._next_listing):
            self._used, started = used, time.thread_time()
            self._claim_changes(processes)
            cost = time.thread_time() - started
            self._next_listing = time.monotonic() + cost * _PAUSE_FOR_EACH_SECOND_OF_LISTING
        elif used != self._used:  # A file that was deleted must stop counting at once.
            self._ours = {path: min(size, _stamp(path).size) for path, size in self._ours.items()}
        if between_cells:
            self._credit, self._unexplained = 0, set()
        return sum(self._ours.values())

    def close(self) -> None:
        self._system.close()

    def _claim_changes(self, processes: Sequence[ProcessUse]) -> None:
        before, self._seen = self._seen, self._list()
        # What a child wrote is counted only once it has been waited for, so those get another look.
        changed = [
            path
            for path, stamp in self._seen.items()
            if stamp != before.get(path) or path in self._unexplained
        ]
        self._unexplained = set()
        in_use = _open_files(processes) if changed else set()
        written = sum(self._system.io_totals(use.process.pid).written for use in processes)
        self._credit += max(written - self._written, 0)
        self._written = written
        ours = {
            path: min(size, self._seen[path].size)
            for path, size in self._ours.items()
            if path in self._seen
        }
        renamed = {before.get(path) for path in self._ours.keys() - ours.keys()}
        for path in changed:
            stamp = self._seen[path]
            growth = stamp.size - ours.get(path, 0)
            # Half is enough, since a mapping's last moments fall between two samples.
            if path in in_use or stamp in renamed or growth <= 2 * self._credit:
                ours[path] = stamp.size
                self._credit = max(self._credit - growth, 0)
            else:
                self._unexplained.add(path)
        self._ours = ours

    def _list(self) -> dict[str, _Stamp]:
        paths = (
            os.path.join(folder, name)
            for folder, _, names in os.walk(self._folder)
            for name in names
        )
        return {path: stamp for path in paths if (stamp := _stamp(path)).size}


def _stamp(path: str) -> _Stamp:
    """The size is that of the pages that hold data, and 0 for another user's file."""
    with suppress(OSError):
        status = os.lstat(path)
        if status.st_uid == os.getuid():
            return _Stamp(status.st_blocks * 512, status.st_mtime_ns)
    return _Stamp(0, 0)


def _open_files(processes: Sequence[ProcessUse]) -> set[str]:
    paths = set()
    for use in processes:
        with suppress(psutil.Error):
            paths |= {file.path for file in psutil.Process(use.process.pid).open_files()}
    return paths
