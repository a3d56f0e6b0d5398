"""Parses /proc/self/mountinfo, which has the mount's root in field 4 and its point in field 5:

39 34 0:22 /docker/3f2a /sys/fs/cgroup/cpu rw shared:9 - cgroup cgroup rw,cpu,cpuacct
"""

from __future__ import annotations

import re
from typing import NamedTuple

_OCTAL_ESCAPE = re.compile(r"\\([0-3][0-7]{2})")


class Mount(NamedTuple):
    root: str
    point: str
    kind: str
    options: tuple[str, ...]


def parse_mounts(text: str) -> list[Mount]:
    """Return the mounts, without those that a later mount at the same point hides."""
    mounts = {}
    for line in text.split("\n"):
        head, _, tail = line.partition(" - ")
        fields, details = head.split(" "), tail.split(" ")
        if len(fields) >= 5 and len(details) >= 3:
            point = _unescape(fields[4])
            mounts[point] = Mount(
                _unescape(fields[3]), point, details[0], tuple(details[2].split(","))
            )
    return list(mounts.values())


def _unescape(field: str) -> str:
    return _OCTAL_ESCAPE.sub(lambda match: chr(int(match[1], 8)), field)
