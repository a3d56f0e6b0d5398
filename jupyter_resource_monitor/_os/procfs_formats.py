"""Parsers for the files under /proc."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from .._common.units import KIB
from .files import find_kibibytes, parse_count
from .system import Pss

_STATUS_LINE = re.compile(
    rb"\n(Uid|Vm(?:HWM|RSS|Data|Swap)|Rss\w+|ShdPnd):[ \t]*([0-9a-f]{1,32})\b"
)
_SCHEDSTAT = re.compile(rb"(\d{1,20}) (\d{1,20})\b")
# In a mask of signals, bit 0 stands for signal 1.
_SIGKILL, _SIGHUP_SIGINT_SIGTERM = 0x100, 0x4003
_CORE_LINE = re.compile(rb"^cpu(\d+) (\d+) (\d+) (\d+) \d+ \d+ (\d+) (\d+)", re.MULTILINE)
_FILE_MAPPING = re.compile(rb"^([0-9a-f]+)-([0-9a-f]+) \S+ \S+ (\S+ [1-9]\d*)", re.MULTILINE)
_ARC_LINE = re.compile(rb"^(size|c_min) +\d+ +(\d{1,20})$", re.MULTILINE)
_FORKED_WITHOUT_EXEC = 0x40  # PF_FORKNOEXEC


class Stat(NamedTuple):
    """Times are in clock ticks."""

    name: bytes
    state: bytes
    parent: int
    session: int
    faults: int
    cpu_ticks: int
    reaped_cpu_ticks: int
    threads: int
    start_ticks: int
    stack_address: int
    group: int
    reaped_faults: int
    never_ran_exec: bool
    died_of_sigkill: bool
    mapped: int
    major_faults: int


class Status(NamedTuple):
    user: int | None
    anonymous: int | None
    shmem: int
    mapped_files: int
    swap: int | None
    high_water: int
    killed: bool
    """It has been sent SIGKILL. Freeing a large process takes a while."""
    asked_to_end: bool
    data: int


def parse_stat(text: bytes | None) -> Stat | None:
    """`812 (a (b) c) S 700 812 ...`: the name may hold any byte, so its last bracket ends it."""
    head, _, tail = (text or b"").rpartition(b")")
    fields = tail.split(None, 26)
    try:
        return Stat(
            head.partition(b"(")[2],
            fields[0],
            int(fields[1]),
            int(fields[3]),
            int(fields[7]) + int(fields[9]),
            int(fields[11]) + int(fields[12]),
            int(fields[13]) + int(fields[14]),
            int(fields[17]),
            int(fields[19]),
            int(fields[25]),
            int(fields[2]),
            int(fields[8]) + int(fields[10]),
            bool(int(fields[6]) & _FORKED_WITHOUT_EXEC),
            # The last field is a zombie's wait status.
            fields[0] == b"Z" and tail.rstrip().endswith(b" 9"),
            int(fields[20]),
            int(fields[9]),
        )
    except (IndexError, ValueError):
        return None


def parse_status(text: bytes | None) -> Status:
    """Lines such as `RssAnon:     112 kB`. The kernel escapes line breaks in the name."""
    words = dict(_STATUS_LINE.findall(text or b""))
    pending = int(words.pop(b"ShdPnd", b"0"), 16)
    user = parse_count(words.pop(b"Uid", None))
    sizes = {name: int(word) * KIB for name, word in words.items() if word.isdigit()}
    return Status(
        user,
        sizes.get(b"RssAnon", sizes.get(b"VmRSS")),  # gVisor and Linux before 4.5 have only that.
        sizes.get(b"RssShmem", 0),
        sizes.get(b"RssFile", 0),
        sizes.get(b"VmSwap"),
        sizes.get(b"VmHWM", 0),
        bool(pending & _SIGKILL),
        bool(pending & _SIGHUP_SIGINT_SIGTERM),
        sizes.get(b"VmData", 0),
    )


def parse_smaps(text: bytes | None) -> Pss | None:
    """Reads smaps_rollup, or sums the mappings of smaps."""
    anonymous = find_kibibytes(text, b"Pss_Anon:")
    if anonymous is not None:
        shmem = find_kibibytes(text, b"Pss_Shmem:") or 0
        return Pss(anonymous, shmem, find_kibibytes(text, b"SwapPss:"))
    # Before Linux 5.3 there is only the total, which includes mapped files.
    sizes = [find_kibibytes(part[:48], b":") for part in (text or b"").split(b"\nPss")[1:]]
    known = [size for size in sizes if size is not None]
    return Pss(sum(known), 0) if known else None


def parse_environment(text: bytes) -> dict[str, str]:
    pairs = (entry.partition("=") for entry in os.fsdecode(text).split("\0"))
    return {name: value for name, equals, value in pairs if equals}


def parse_schedstat(text: bytes | None) -> tuple[float, float] | None:
    """`1843 220 7`: nanoseconds on a core, nanoseconds waiting for one, and the number of turns."""
    times = _SCHEDSTAT.match(text or b"")
    return (int(times[1]) / 1e9, int(times[2]) / 1e9) if times else None


def parse_busy_ticks(text: bytes | None, cores: Collection[int]) -> int | None:
    """Sum user, nice, system, irq and softirq in the lines such as `cpu3 512 0 97 8801 4 0 2`."""
    lines = [line for line in _CORE_LINE.findall(text or b"") if int(line[0]) in cores]
    # lxcfs numbers a container's cores from 0, whichever they are.
    lines = lines if len(lines) == len(cores) else _CORE_LINE.findall(text or b"")
    return sum(int(ticks) for line in lines for ticks in line[1:]) if lines else None


def parse_largest_mapped_file(text: bytes | None) -> int:
    """Reads maps: `7f10000-7f18000 r--p 00000000 fd:01 1310 /data/x.npy`. Inode 0 is no file."""
    sizes = Counter[bytes]()
    for start, end, file in _FILE_MAPPING.findall(text or b""):
        sizes[file] += int(end, 16) - int(start, 16)
    return max(sizes.values(), default=0)


def parse_zfs_cache(text: bytes | None) -> int:
    """Return what ZFS's cache would give back. Its lines are such as `c_min   4   1073741824`."""
    sizes = {name: int(size) for name, size in _ARC_LINE.findall(text or b"")}
    return max(sizes[b"size"] - sizes[b"c_min"], 0) if len(sizes) == 2 else 0
