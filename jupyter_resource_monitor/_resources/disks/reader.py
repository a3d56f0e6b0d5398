"""Reads each path from a thread of its own, so that a mount that hangs loses only its figures."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ..._common.problems import Problem
from ..._common.slow_calls import SlowCall
from ..._common.units import MIB
from ..._config.plan import DiskPath
from ..._os.disks import FileSystem, FolderSize, read_file_system, scan_folder
from ..resource import Reader, Sample, Sources
from .trash import Trash, TrashReader

_EVERY_SECONDS, _QUIET_EVERY_SECONDS = 3, 60
_UNLISTED_EVERY_SECONDS = 300
"""For a path that is missing, or whose file system is already listed under another path."""
_QUIET_AFTER_SECONDS = 5
_SCAN_EVERY_SECONDS = 60
_TRASH_BEFORE_WARNING = 0.05
"""The trash is looked for only on a disk that is this near to a warning."""
_USUAL_WRITE_RATE = 20 * MIB
"""A quota is scanned again before writing at this many bytes a second could have filled it."""


class DiskReading(NamedTuple):
    paths: tuple[str, ...]
    file_system: FileSystem | None
    quota: int | None = None
    scanned: int | None = None
    holds_notebooks: bool = False
    age: float = 0
    """Seconds since its use was measured."""
    trash: Trash | None = None


class DisksReader(Reader[Sequence[DiskReading]]):
    source, may_wait = "disks", True

    def __init__(self, sources: Sources) -> None:
        paths, clock = sources.plan.disks, sources.clock
        self._clock, self._read_at = clock, clock()
        self._file_systems = {
            each: SlowCall[FileSystem | None](each.path, None, clock=clock) for each in paths
        }
        self._quotas = {each: _Quota(each.path, each.quota, clock) for each in paths if each.quota}
        self._trashes = {each: TrashReader(sources.environment, clock) for each in paths}
        self._warning_level = sources.plan.thresholds.warning

    @staticmethod
    def nothing() -> Sequence[DiskReading]:
        return ()

    def read(self, sample: Sample, problems: list[Problem], patience: float) -> list[DiskReading]:
        """Return one reading for each file system or quota, in the order of the paths."""
        earlier, self._read_at = self._read_at, self._clock()
        quiet = self._read_at - earlier > _QUIET_AFTER_SECONDS
        readings: dict[object, DiskReading] = {}
        for place, (target, call) in enumerate(self._file_systems.items()):
            # Only a first figure is waited for.
            call.start(partial(_read, target, call.value), 0 if call.value else patience)
            problem = call.problem
            file_system = None if problem else call.value
            key = file_system.identity if file_system and not target.quota else target.path
            call.every = _QUIET_EVERY_SECONDS if quiet else _EVERY_SECONDS
            if problem:
                problems.append(problem)
            elif file_system is None:
                call.every = _EVERY_SECONDS if target.configured else _UNLISTED_EVERY_SECONDS
                continue
            if twin := readings.get(key):
                readings[key] = twin._replace(paths=(*twin.paths, target.path))
                call.every = _UNLISTED_EVERY_SECONDS
                continue
            scanned, read_at = None, call.read_at
            if target.quota and file_system:
                scanned, read_at = self._quotas[target].read(file_system, problems, patience)
            age = 0 if read_at is None else max(self._clock() - read_at, 0)
            reading = DiskReading(
                (target.path,), file_system, target.quota, scanned, place == 0, age
            )
            if _fullness(reading) >= self._warning_level - _TRASH_BEFORE_WARNING:
                trash = self._trashes[target].read(target.path, only_inside=bool(target.quota))
                reading = reading._replace(trash=trash)
            readings[key] = reading
        return list(readings.values())

    def close(self) -> None:
        for call in self._file_systems.values():
            call.close()
        for quota in self._quotas.values():
            quota.close()
        for trash in self._trashes.values():
            trash.close()


def _fullness(reading: DiskReading) -> float:
    system = reading.file_system
    if system is None or system.available is None:
        return (reading.scanned or 0) / (reading.quota or 1)
    used = system.used / (system.used + system.available or 1)
    return max(used, (reading.scanned or 0) / (reading.quota or 1))


def _read(target: DiskPath, previous: FileSystem | None) -> FileSystem | None:
    try:
        return read_file_system(target.path, previous)
    except (FileNotFoundError, PermissionError):
        if target.configured:
            raise
        return None


class _Quota:
    """Adds up a folder's files, and does so more often as they near the quota."""

    def __init__(self, path: str, size: int, clock: Callable[[], float]) -> None:
        self._path, self._size, self._clock = path, size, clock
        self._scan = SlowCall[FolderSize | None](path, None, hung_after=math.inf, clock=clock)
        self._stop = threading.Event()
        self._file_system_used, self._scan_seconds = 0, 0.0

    def read(
        self, file_system: FileSystem, problems: list[Problem], patience: float
    ) -> tuple[int | None, float | None]:
        """Return the bytes in use, and when the scan that found them began."""
        last = self._scan.value
        left = max(self._size - (last.used if last else 0), 0)
        has_changed = abs(file_system.used - self._file_system_used) > left / 4
        seconds = 0 if has_changed else left / _USUAL_WRITE_RATE
        # A folder of many files gets a rest that is as long as its scan.
        seconds = max(seconds, _EVERY_SECONDS, self._scan_seconds * 2)
        self._scan.every = min(seconds, _SCAN_EVERY_SECONDS)
        if self._scan.start(self._add_up, 0 if last else patience):
            self._file_system_used = file_system.used
        if problem := self._scan.problem:
            problems.append(problem)
            return None, None
        size = self._scan.value
        if size and not size.complete:
            message = "Its files are too many or not all readable, so more is used than shown."
            problems.append(Problem(self._path, message))
        return size.used if size else None, self._scan.read_at

    def close(self) -> None:
        self._stop.set()
        self._scan.close()

    def _add_up(self) -> FolderSize:
        size = scan_folder(self._path, self._stop)
        self._scan_seconds = self._clock() - self._scan.started_at
        return size
