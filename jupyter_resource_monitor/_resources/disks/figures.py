"""Each disk's figures, and whether it is about to fill."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from ..._common.figures import About, Level
from ..._common.units import GIB
from ..._config.plan import Thresholds
from ..._processes.work import Work
from ..levels import ROOM_TO_RECOVER, level_of, worst
from ..resource import Sample
from .reader import DiskReading, DisksReader
from .trash import Trash

# A tenth of a large disk is plenty, so a level also needs little to be left.
_LITTLE_SPACE = (10 * GIB, 2 * GIB)
_FEW_INODES = (100_000, 10_000)


@dataclass(frozen=True)
class Disk:
    """One file system, or one folder with a quota."""

    path: Annotated[str, About("The first of `paths`.", label="path")]
    paths: Annotated[tuple[str, ...], About("The watched paths that are on it.")]
    used: Annotated[
        int | None,
        About(
            "By everyone on the file system, or by the folder under a quota.",
            "bytes",
            history="disk_used:{}",
            metric="disk_used_bytes",
            role="used",
        ),
    ]
    limit: Annotated[
        int | None,
        About(
            "Its size or quota. Null where the size is a placeholder.",
            "bytes",
            metric="disk_limit_bytes",
            role="limit",
        ),
    ]
    available: Annotated[
        int | None, About("What we may still write.", "bytes", metric="disk_available_bytes")
    ]
    source: Annotated[Literal["file_system", "quota"], About("Where the limit comes from.")]
    file_system: Annotated[str | None, About("Its type, such as `nfs4`.")]
    shared: Annotated[
        bool, About("Whether it is a network file system, which other users fill too.")
    ]
    inodes_used: Annotated[int | None, About("Files and folders.", "count")]
    inodes_limit: Annotated[int | None, About("Null where there is no fixed number.", "count")]
    level: Level
    time: Annotated[float | None, About("When `used` was measured.", "unix_seconds")]
    trash: Annotated[
        Trash | None, About("Measured only while the disk is nearly full. Null if there is none.")
    ]


class DisksModel:
    def derive(
        self, sample: Sample, work: Work, previous: tuple[Disk, ...] | None
    ) -> tuple[Disk, ...]:
        levels = {disk.path: disk.level for disk in previous or ()}
        return tuple(
            _derive(reading, sample, levels.get(reading.paths[0], "ok"))
            for reading in sample.reading(DisksReader)
        )


def _derive(reading: DiskReading, sample: Sample, previous: Level) -> Disk:
    paths, system, quota, scanned, _, age, trash = reading
    used, limit, available = (
        (system.used, system.limit, system.available) if system else (None,) * 3
    )
    if quota:
        left = None if scanned is None else max(quota - scanned, 0)
        used, limit = scanned, quota
        available = left if left is None or available is None else min(left, available)
    inodes_used, inodes_limit = (
        (system.inodes_used, system.inodes_limit) if system else (None, None)
    )
    inodes_left = (
        None if inodes_used is None or inodes_limit is None else inodes_limit - inodes_used
    )
    level = worst(
        _level(used, available, _LITTLE_SPACE, previous, sample.thresholds),
        _level(inodes_used, inodes_left, _FEW_INODES, previous, sample.thresholds),
    )
    if used is None:  # A disk that cannot be read has not been emptied.
        level = worst(level, previous)
    return Disk(
        path=paths[0],
        paths=paths,
        used=used,
        limit=limit,
        available=available,
        source="quota" if quota else "file_system",
        file_system=system.kind if system else None,
        shared=system is not None and system.shared,
        inodes_used=inodes_used,
        inodes_limit=inodes_limit,
        level="ok" if system and system.read_only else level,
        time=None if used is None else round(sample.time - age, 3),
        trash=trash,
    )


def _level(
    used: int | None,
    left: int | None,
    little: tuple[int, int],
    previous: Level,
    thresholds: Thresholds,
) -> Level:
    if used is None or left is None:
        return "ok"
    level = level_of(used / (used + left or 1), previous, thresholds)
    if level == "critical" and left >= little[1] * (
        ROOM_TO_RECOVER if previous == "critical" else 1
    ):
        level = "warning"
    return level if left < little[0] * (1 if previous == "ok" else ROOM_TO_RECOVER) else "ok"
