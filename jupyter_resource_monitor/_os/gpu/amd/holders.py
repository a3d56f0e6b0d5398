"""How much of a card's memory each of our processes holds."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection

from ...._common.units import MIB
from ...files import find_count, parse_count, read_file
from ..vendor import in_container, open_devices
from .cards import Card

_COMPUTE_DEVICE = "/dev/kfd"
_LOOK_EVERY_SECONDS = 2
_MOST_OVERHEAD = 16 * MIB
"""ROCm takes a little of every card as it starts."""
_SIZE = re.compile(rb"(?m)^drm-(?:resident|memory)-(vram|gtt):\s*(\d+)(?: ([KMG])iB)?$")
_SHIFTS = {b"": 0, b"K": 10, b"M": 20, b"G": 30}


class Holders:
    def __init__(self, root: str, clock: Callable[[], float]) -> None:
        self._root, self._clock, self._looked_at = root, clock, -math.inf
        self._devices: dict[int, dict[str, str]] = {}

    def of(self, card: Card, our_pids: Collection[int]) -> dict[int, int | None]:
        """Return bytes by PID, with None for a process that may hold some."""
        is_old = self._clock() - self._looked_at >= _LOOK_EVERY_SECONDS
        if is_old or not self._devices.keys() >= set(our_pids):
            self._looked_at = self._clock()
            self._devices = {pid: open_devices(self._root, pid) for pid in our_pids}
        sizes = {
            pid: self._size(card, pid, devices)
            for pid, devices in self._devices.items()
            if pid in our_pids and card.render_node in devices.values()
        }
        return {pid: size for pid, size in sizes.items() if size != 0}

    def _size(self, card: Card, pid: int, devices: dict[str, str]) -> int | None:
        drawn = self._from_descriptors(card, pid, devices)
        if _COMPUTE_DEVICE not in devices.values():
            return drawn
        # Some versions of Linux leave ROCm's memory out of a descriptor's figures. The driver's own
        # list goes by the host's PIDs.
        path = f"{self._root}/sys/class/kfd/kfd/proc/{pid}/vram_{card.compute_id}"
        computed = None if in_container(self._root) else parse_count(read_file(path))
        size = max(computed or 0, drawn or 0)
        if size > _MOST_OVERHEAD:
            return size
        return None if computed is None else 0

    def _from_descriptors(self, card: Card, pid: int, devices: dict[str, str]) -> int | None:
        kinds = (b"vram", b"gtt") if card.is_integrated else (b"vram",)
        clients = {}  # A descriptor that was duplicated repeats its client's figures.
        for descriptor in (each for each, path in devices.items() if path == card.render_node):
            text = read_file(f"{self._root}/proc/{pid}/fdinfo/{descriptor}") or b""
            if sizes := {kind: int(n) << _SHIFTS[unit] for kind, n, unit in _SIZE.findall(text)}:
                clients[find_count(text, b"drm-client-id:")] = sum(sizes.get(k, 0) for k in kinds)
        return sum(clients.values()) if clients else None
