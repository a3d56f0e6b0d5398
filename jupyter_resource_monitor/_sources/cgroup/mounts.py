"""Finds the folders of a process's cgroup and of its visible ancestors.

/proc/self/cgroup, where v2's line names no controller:

    4:cpu,cpuacct:/docker/3f2a
    0::/system.slice/jupyter-ada.service

/proc/self/mountinfo, with the mount's root in field 4 and its mount point in field 5:

    39 34 0:22 /docker/3f2a /sys/fs/cgroup/cpu rw shared:9 - cgroup cgroup rw,cpu,cpuacct
"""

from __future__ import annotations

import re
from typing import NamedTuple

UNIFIED = ""
"""Stands for the v2 hierarchy where a controller's name is expected."""

_OCTAL_ESCAPE = re.compile(r"\\([0-3][0-7]{2})")


class Mount(NamedTuple):
    root: str
    point: str
    controllers: frozenset[str]


class Level(NamedTuple):
    name: str
    """The cgroup's path in its hierarchy."""
    folder: str


class Hierarchy(NamedTuple):
    version: int
    levels: tuple[Level, ...]
    """The process's own cgroup first. Empty if no mount shows it."""


def parse_memberships(text: str) -> dict[str, str]:
    """The cgroup's path for each controller."""
    paths = {}
    for line in text.split("\n"):
        fields = line.split(":", 2)
        if len(fields) == 3 and fields[2].startswith("/"):
            for controller in fields[1].split(","):
                paths[controller] = fields[2].removesuffix(" (deleted)")
    return paths


def parse_mounts(text: str) -> list[Mount]:
    mounts = []
    for line in text.split("\n"):
        head, _, tail = line.partition(" - ")
        fields, details = head.split(" "), tail.split(" ")
        if len(fields) < 5 or len(details) < 3 or details[0] not in ("cgroup", "cgroup2"):
            continue
        controllers = [UNIFIED] if details[0] == "cgroup2" else filter(None, details[2].split(","))
        mounts.append(Mount(_unescape(fields[3]), _unescape(fields[4]), frozenset(controllers)))
    return mounts


def locate(controller: str, memberships: dict[str, str], mounts: list[Mount]) -> Hierarchy | None:
    """None if the process is in no cgroup. On a hybrid system v1 holds the controllers it names."""
    key = controller if controller in memberships else UNIFIED
    if key not in memberships:
        return None
    # A later mount hides an earlier one at the same point.
    uncovered = {mount.point: mount for mount in mounts}.values()
    views = [_levels(memberships[key], mount) for mount in uncovered if key in mount.controllers]
    return Hierarchy(2 if key == UNIFIED else 1, max(views, key=len, default=()))


def _levels(path: str, mount: Mount) -> tuple[Level, ...]:
    parts, root = _split(path), _split(mount.root)
    below = parts[len(root) :]
    if parts[: len(root)] != root or ".." in below:
        return ()
    return tuple(
        Level("/" + "/".join(root + below[:depth]), "/".join([mount.point, *below[:depth]]))
        for depth in range(len(below), -1, -1)
    )


def _split(path: str) -> list[str]:
    return [part for part in path.split("/") if part]


def _unescape(field: str) -> str:
    return _OCTAL_ESCAPE.sub(lambda match: chr(int(match[1], 8)), field)
