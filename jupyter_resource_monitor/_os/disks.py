"""How full a file system or a folder is. On a network mount, any call here can hang."""

from __future__ import annotations

import os
import shutil
import sys
import threading
import time
from contextlib import suppress
from typing import NamedTuple

from .files import read_file
from .mountinfo import parse_mounts

_SHARED_KINDS = {
    *("nfs", "nfs4", "cifs", "smb3", "afs", "ceph", "lustre", "gpfs", "beegfs", "panfs", "wekafs"),
    *("glusterfs", "fuse.glusterfs", "fuse.ceph-fuse", "fuse.sshfs", "fuse.juicefs", "fuse.daos"),
}
# Elsewhere the size tells nothing apart, and on ZFS it even drifts.
_PROJECT_QUOTA_KINDS = {"xfs", "ext4", "lustre"}
_TEMPORARY_KINDS = {"overlay", "aufs", "fuse.fuse-overlayfs", "tmpfs", "ramfs"}
# Stores that have no size report 8 EiB or so.
_PLACEHOLDER_BYTES = 2**60

_MOST_ENTRIES_SCANNED = 500_000
_ENTRIES_BETWEEN_RESTS = 500
_REST_PER_SECOND_WORKED = 19


class FileSystem(NamedTuple):
    identity: tuple[int, int]
    """The device and its size. A project quota gives one folder of a device a size of its own."""
    kind: str | None
    used: int
    limit: int | None
    available: int | None
    inodes_used: int | None = None
    inodes_limit: int | None = None
    read_only: bool = False

    @property
    def shared(self) -> bool:
        return self.kind in _SHARED_KINDS

    @property
    def temporary(self) -> bool:
        return self.kind in _TEMPORARY_KINDS


class FolderSize(NamedTuple):
    used: int
    complete: bool


def read_file_system(path: str, previous: FileSystem | None = None, root: str = "") -> FileSystem:
    device = os.stat(path).st_dev
    kind = previous.kind if previous and previous.identity[0] == device else _kind(path, root)
    if not hasattr(os, "statvfs"):
        total, used, free = shutil.disk_usage(path)
        return FileSystem((device, total), kind, used, total, free)
    if sys.platform == "darwin":
        from .macos import statvfs
    else:
        statvfs = os.statvfs
    stats = statvfs(path)
    total = stats.f_blocks * stats.f_frsize
    has_size, has_inodes = 0 < total < _PLACEHOLDER_BYTES, 0 < stats.f_files < _PLACEHOLDER_BYTES
    return FileSystem(
        (device, total if kind in _PROJECT_QUOTA_KINDS else 0),
        kind,
        max(stats.f_blocks - stats.f_bfree, 0) * stats.f_frsize,
        total if has_size else None,
        stats.f_bavail * stats.f_frsize if has_size else None,
        max(stats.f_files - stats.f_ffree, 0) if has_inodes else None,
        stats.f_files if has_inodes else None,
        bool(stats.f_flag & os.ST_RDONLY),
    )


def scan_folder(
    path: str, stop: threading.Event, most_entries: int = _MOST_ENTRIES_SCANNED
) -> FolderSize:
    """Return the folder's size as `du -x` would, pausing for 95% of the time to spare the disk."""
    device = os.stat(path).st_dev
    os.scandir(path).close()  # If even this fails, there is no figure at all.
    folders, linked = [path], set[int]()
    used = entries = 0
    complete, rested_at = True, time.monotonic()
    while folders:
        try:
            with os.scandir(folders.pop()) as listing:
                for entry in listing:
                    entries += 1
                    if entries % _ENTRIES_BETWEEN_RESTS == 0:
                        stop.wait((time.monotonic() - rested_at) * _REST_PER_SECOND_WORKED)
                        rested_at = time.monotonic()
                    if entries > most_entries or stop.is_set():
                        return FolderSize(used, complete=False)
                    with suppress(FileNotFoundError):
                        used += _visit(entry, device, folders, linked)
        except FileNotFoundError:
            continue
        except OSError:
            complete = False
    return FolderSize(used, complete)


def _visit(entry: os.DirEntry[str], device: int, folders: list[str], linked: set[int]) -> int:
    """Return an entry's bytes. Add a folder to `folders`, and a hard link's inode to `linked`."""
    stats = entry.stat(follow_symlinks=False)
    if stats.st_dev not in (device, 0) or stats.st_ino in linked:
        return 0
    if entry.is_dir(follow_symlinks=False):
        folders.append(entry.path)
    elif stats.st_nlink > 1:
        linked.add(stats.st_ino)
    return stats.st_blocks * 512 if hasattr(stats, "st_blocks") else stats.st_size


def _kind(path: str, root: str) -> str | None:
    real = os.path.realpath(path) + "/"
    mounts = parse_mounts(os.fsdecode(read_file(f"{root}/proc/self/mountinfo") or b""))
    holding = [mount for mount in mounts if real.startswith(mount.point.rstrip("/") + "/")]
    return max(holding, key=lambda mount: len(mount.point)).kind if holding else None
