"""Finds the folders of a process's cgroup and of its visible ancestors.

/proc/self/cgroup, where v2's line names no controller:

    4:cpu,cpuacct:/docker/3f2a
    0::/system.slice/jupyter-user1.service
"""

from __future__ import annotations

from typing import NamedTuple

from ..mountinfo import Mount

UNIFIED = ""
"""Stands for the v2 hierarchy where a controller's name is expected."""


class CgroupLevel(NamedTuple):
    name: str
    """The cgroup's path in its hierarchy."""
    folder: str


class Hierarchy(NamedTuple):
    version: int
    levels: tuple[CgroupLevel, ...]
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


def locate(controller: str, memberships: dict[str, str], mounts: list[Mount]) -> Hierarchy | None:
    """Return the controller's hierarchy, or None. On a hybrid system v1 is preferred."""
    key = controller if controller in memberships else UNIFIED
    if key not in memberships:
        return None
    views = [
        _levels(memberships[key], mount)
        for mount in mounts
        if (
            mount.kind == "cgroup2"
            if key == UNIFIED
            else mount.kind == "cgroup" and key in mount.options
        )
    ]
    return Hierarchy(2 if key == UNIFIED else 1, max(views, key=len, default=()))


def _levels(path: str, mount: Mount) -> tuple[CgroupLevel, ...]:
    parts, root = _split(path), _split(mount.root)
    below = parts[len(root) :]
    if parts[: len(root)] != root or ".." in below:
        return ()
    return tuple(
        CgroupLevel("/" + "/".join(root + below[:depth]), "/".join([mount.point, *below[:depth]]))
        for depth in range(len(below), -1, -1)
    )


def _split(path: str) -> list[str]:
    return [part for part in path.split("/") if part]
