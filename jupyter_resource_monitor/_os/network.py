"""Bytes sent and received. The counters cover a whole network namespace, never one process.

/proc/net/dev has two heading lines, then bytes received in column 1 and bytes sent in column 9:

      eth0: 1296 16 0 0 0 0 0 0 4120 32 0 0 0 0 0 0
"""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

from .files import KeptFile, parse_count, read_file


class Counters(NamedTuple):
    sent: int
    received: int


class NetworkReading(NamedTuple):
    scope: Literal["host", "namespace"]
    interfaces: Mapping[str, Counters]


def parse_net_dev(text: bytes) -> dict[str, Counters]:
    interfaces = {}
    for line in text.split(b"\n")[2:]:
        name, _, figures = line.rpartition(b":")
        fields = figures.split()
        if len(fields) == 16 and fields[0].isdigit() and fields[8].isdigit():
            interfaces[os.fsdecode(name.strip())] = Counters(int(fields[8]), int(fields[0]))
    return interfaces


class LinuxNetwork:
    def __init__(self, root: str = "") -> None:
        self._root = root
        self._file = KeptFile(f"{root}/proc/self/net/dev")
        # This setting exists only in the machine's first namespace.
        self._is_host = os.path.exists(f"{root}/proc/sys/net/core/netdev_max_backlog")
        self._names: Collection[str] = ()
        self._counted: Collection[str] = ()

    def read(self) -> NetworkReading | None:
        text = self._file.read()
        if text is not None and len(text) > 2048:  # One read gives at most a page of this file.
            text = read_file(self._file.path)
        if text is None:
            return None
        interfaces = parse_net_dev(text)
        if interfaces.keys() != self._names:
            self._names, self._counted = interfaces.keys(), self._outermost(interfaces)
        counted = {name: interfaces[name] for name in self._counted}
        return NetworkReading("host" if self._is_host else "namespace", counted)

    def close(self) -> None:
        self._file.close()

    def _outermost(self, names: Collection[str]) -> list[str]:
        """Leaves out loopback, and interfaces whose bytes also pass through another."""
        files = {name: self._files_of(name) for name in names if name != "lo"}
        has_hardware = any("device" in listing for listing in files.values())
        return [
            name
            for name, listing in files.items()
            if not any(file.startswith("lower_") for file in listing)  # A bridge, bond or VLAN.
            and not (has_hardware and "device" not in listing and self._is_forwarded(name, listing))
        ]

    def _is_forwarded(self, name: str, listing: list[str]) -> bool:
        """A container's port on a bridge, or a tunnel, which has no hardware address."""
        address_length = parse_count(read_file(f"{self._root}/sys/class/net/{name}/addr_len"))
        return "brport" in listing or address_length == 0

    def _files_of(self, name: str) -> list[str]:
        with suppress(OSError):
            return os.listdir(f"{self._root}/sys/class/net/{name}")
        return []
