"""Chooses the folder for saves, and checks that it is private and on a disk."""

from __future__ import annotations

import getpass
import os
from pathlib import Path

import psutil

SETTING = "JUPYTER_RESOURCE_MONITOR_SAVED_VARIABLES"
"""The server tells its kernels the folder in this. It is empty where saving is not allowed."""


class SavingError(Exception):
    """Its text is for the user."""


def folder_for(data_dir: str, chosen: str | None) -> Path:
    """Several users may be given the same folder, so each gets one inside it."""
    if not chosen:
        return Path(data_dir, "resource_monitor_variables")
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    return Path(os.path.expandvars(chosen), f"variables-{user}").expanduser().absolute()


def require_private(path: Path) -> None:
    """Loading a save runs code, so nobody else may have been able to write it."""
    status = path.lstat()
    if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o077):
        raise SavingError(f"{path} must belong to you, and be closed to all other users.")


def require_disk(folder: Path) -> None:
    real = folder.resolve()
    mounts = [
        each for each in psutil.disk_partitions(all=True) if real.is_relative_to(each.mountpoint)
    ]
    nearest = max(reversed(mounts), key=lambda each: len(each.mountpoint), default=None)
    if nearest and nearest.fstype in ("tmpfs", "ramfs"):
        raise SavingError(f"{folder} is kept in memory. Set saved_variables_dir to one on a disk.")
