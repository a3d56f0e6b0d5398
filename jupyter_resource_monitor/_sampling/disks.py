"""Watches each path from a thread of its own, so that a mount that hangs loses only its figures."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .._model.sample import DiskReading
from .._sources.disk import FileSystem, FolderSize, read_file_system, scan_folder
from .._sources.problem import Problem
from .._sources.quantities import MIB
from .background import SlowSource

_EVERY_SECONDS, _QUIET_EVERY_SECONDS = 3, 60
_UNLISTED_EVERY_SECONDS = 300
"""For a path that is missing, or on a file system that another path stands for."""
_SCAN_EVERY_SECONDS = 60
_USUAL_WRITE_RATE = 20 * MIB
"""A quota is scanned again before writing at this many bytes a second could have filled it."""
_QUIET_AFTER_SECONDS = 5


class DiskPath(NamedTuple):
    path: str
    configured: bool = False
    """A path that nobody asked for may be missing without a word."""
    quota: int | None = None


class _Watch:
    def __init__(self, target: DiskPath, stop: threading.Event, clock: Callable[[], float]) -> None:
        self.target = target
        self.file_system: SlowSource[FileSystem | None] = SlowSource(
            target.path, self._read, None, clock=clock
        )
        self.scan: SlowSource[FolderSize | None] = SlowSource(
            target.path, self._scan, None, hung_after=float("inf"), clock=clock
        )
        self._stop, self._clock = stop, clock
        self._file_system_used_at_scan, self._scan_seconds = 0, 0.0

    def seconds_between_scans(self, quota: int, file_system: FileSystem) -> float:
        """Return less as the quota nears, and the least once the file system has changed much."""
        left = max(quota - (self.scan.value.used if self.scan.value else 0), 0)
        change = abs(file_system.used - self._file_system_used_at_scan)
        seconds = 0 if change > left / 4 else left / _USUAL_WRITE_RATE
        # A folder of many files is given as long a rest as its scan took.
        return min(max(seconds, _EVERY_SECONDS, self._scan_seconds * 2), _SCAN_EVERY_SECONDS)

    def _scan(self) -> FolderSize:
        file_system, started = self.file_system.value, self._clock()
        self._file_system_used_at_scan = file_system.used if file_system else 0
        size = scan_folder(self.target.path, self._stop)
        self._scan_seconds = self._clock() - started
        return size

    def _read(self) -> FileSystem | None:
        try:
            return read_file_system(self.target.path, self.file_system.value)
        except (FileNotFoundError, PermissionError):
            if self.target.configured:
                raise
            return None


class DiskSource:
    def __init__(self, paths: Sequence[DiskPath], clock: Callable[[], float]) -> None:
        self._stop, self._clock = threading.Event(), clock
        self._watches = [_Watch(target, self._stop, clock) for target in paths]
        self._read_at = clock()

    def read(self, problems: list[Problem], patience: float = 0) -> list[DiskReading]:
        """In the order of the paths, with one reading for each file system or quota.

        Only a first figure is waited for.
        """
        earlier, self._read_at = self._read_at, self._clock()
        quiet = self._read_at - earlier > _QUIET_AFTER_SECONDS
        readings: dict[object, DiskReading] = {}
        for watch in self._watches:
            (path, _, quota), source = watch.target, watch.file_system
            source.refresh(0 if source.value else patience)
            if source.problem:
                problems.append(source.problem)
            elif source.value is None:
                source.every = (
                    _EVERY_SECONDS if watch.target.configured else _UNLISTED_EVERY_SECONDS
                )
                continue
            file_system = None if source.problem else source.value
            key = file_system.identity if file_system and not quota else path
            if twin := readings.get(key):
                readings[key] = twin._replace(paths=(*twin.paths, path))
                source.every = _UNLISTED_EVERY_SECONDS
                continue
            source.every = _QUIET_EVERY_SECONDS if quiet else _EVERY_SECONDS
            scanned = None
            if quota and file_system:
                watch.scan.every = watch.seconds_between_scans(quota, file_system)
                scanned = self._scanned(watch, problems, patience)
            read_at = watch.scan.read_at if quota else source.read_at
            readings[key] = DiskReading(
                (path,),
                file_system,
                quota,
                scanned,
                holds_notebooks=watch is self._watches[0],
                age=0 if read_at is None else max(self._clock() - read_at, 0),
            )
        return list(readings.values())

    def close(self) -> None:
        self._stop.set()
        for watch in self._watches:
            watch.file_system.close()
            watch.scan.close()

    def _scanned(self, watch: _Watch, problems: list[Problem], patience: float) -> int | None:
        watch.scan.refresh(0 if watch.scan.value else patience)
        if watch.scan.problem:
            problems.append(watch.scan.problem)
            return None
        size = watch.scan.value
        if size and not size.complete:
            message = "Its files are too many or not all readable, so more is used than shown."
            problems.append(Problem(watch.target.path, message))
        return size.used if size else None
