"""Finds the programs that kill for lack of memory before Linux does: earlyoom and systemd-oomd."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from glob import escape, glob
from typing import NamedTuple

from .._common.units import KIB
from .cgroup.hierarchy import UNIFIED, parse_memberships
from .files import find_kibibytes, read_file

_SEARCH_SECONDS = 60
_SEARCH_SECONDS_FOR_EACH_PROCESS = 0.05
_NAMES = (b"earlyoom\n", b"systemd-oomd\n")
_CAP_KILL = 1 << 5
_EARLYOOM_PERCENT = 10
# Options without a value may come first, as in -nm5. A second figure, for SIGKILL, is lower.
_EARLYOOM_THRESHOLD = re.compile(rb"\0-[dgiknp]*([mMsS])\0?(\d*\.?\d+)")
_OOMD_SETTING = re.compile(rb"^ManagedOOM(Swap|MemoryPressure) *= *(\w*)", re.MULTILINE)


class OomDaemons(NamedTuple):
    memory_floor: int = 0
    swap_floor: int = 0
    """earlyoom kills once the machine's available memory and free swap are both down to these."""
    oomd_watches_us: bool = False


class OomDaemonFinder:
    """It searches seldom, and the more seldom the more processes there are."""

    def __init__(self, root: str, clock: Callable[[], float]) -> None:
        self._root, self._clock = root, clock
        self._found = OomDaemons()
        self._folders: dict[bytes, str] = {}
        self._search_due = 0.0

    def read(self) -> OomDaemons:
        has_gone = any(read_file(f"{at}/comm") != name for name, at in self._folders.items())
        if has_gone or self._clock() >= self._search_due:
            self._search()
        return self._found

    def _search(self) -> None:
        proc = f"{self._root}/proc"
        pids = list(filter(str.isdigit, os.listdir(proc))) if os.path.isdir(proc) else []
        pause = max(_SEARCH_SECONDS, len(pids) * _SEARCH_SECONDS_FOR_EACH_PROCESS)
        self._search_due = self._clock() + pause
        self._folders = {
            name: f"{proc}/{pid}"
            for pid in pids
            if (name := read_file(f"{proc}/{pid}/comm") or b"") in _NAMES and _can_kill(proc, pid)
        }
        earlyoom, oomd = map(self._folders.get, _NAMES)
        meminfo = read_file(f"{proc}/meminfo")
        memory, swap = (find_kibibytes(meminfo, key) or 0 for key in (b"MemTotal:", b"SwapTotal:"))
        command = read_file(f"{earlyoom}/cmdline") if earlyoom else None
        floors = _earlyoom_floors(command, memory, swap) if command else (0, 0)
        self._found = OomDaemons(*floors, bool(oomd) and _oomd_watches_us(self._root, swap))


def _can_kill(proc: str, pid: str) -> bool:
    """Any user can give a program such a name, and has every capability in a new namespace."""
    found = re.search(rb"^CapEff:\s*(\w+)", read_file(f"{proc}/{pid}/status") or b"", re.MULTILINE)
    is_in_our_namespace = read_file(f"{proc}/{pid}/uid_map") == read_file(f"{proc}/self/uid_map")
    return bool(found and int(found[1], 16) & _CAP_KILL) and is_in_our_namespace


def _earlyoom_floors(command: bytes, memory: int, swap: int) -> tuple[int, int]:
    if b"\0--dry" in command:
        return 0, 0
    given = {option: float(value) for option, value in _EARLYOOM_THRESHOLD.findall(command)}

    def floor(percent: bytes, size: bytes, total: int) -> int:
        units = {percent: total / 100, size: KIB}
        floors = [given[option] * unit for option, unit in units.items() if option in given]
        return round(min(floors, default=total * _EARLYOOM_PERCENT / 100))

    return floor(b"m", b"M", memory), floor(b"s", b"S", swap)


def _oomd_watches_us(root: str, swap: int) -> bool:
    """Return whether the files of a unit that contains us ask systemd-oomd to kill in it."""
    memberships = parse_memberships(os.fsdecode(read_file(f"{root}/proc/self/cgroup") or b""))
    for unit in ("-.slice", *filter(None, memberships.get(UNIFIED, "").split("/"))):
        # user@7.service also takes settings from user@.service, and a-b.slice from a-.slice.
        names = (unit.rpartition(".")[2], re.sub(r"(?<=[@-])[^@-]*(?=\.\w+$)", "", unit), unit)
        # A file hides an earlier one of the same name, and the unit's own file is applied first.
        files = {
            "" if pattern == "{}" else os.path.basename(path): path
            for top in ("lib", "usr/lib", "run", "etc")
            for name in names
            for pattern in ("{}", "{}.d/*.conf")
            for path in glob(f"{escape(root)}/{top}/systemd/*/{pattern.format(escape(name))}")
        }
        text = b"\n".join(read_file(files[name]) or b"" for name in sorted(files))
        settings = dict(_OOMD_SETTING.findall(text))
        if b"kill" in (settings.get(b"MemoryPressure"), swap and settings.get(b"Swap")):
            return True
    return False
