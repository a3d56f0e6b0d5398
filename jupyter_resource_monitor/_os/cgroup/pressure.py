"""A cgroup's pressure files (PSI), which count the time that its tasks spent held up.

some avg10=0.00 avg60=0.00 avg300=0.00 total=1843220
full avg10=0.00 avg60=0.00 avg300=0.00 total=902114
"""

from __future__ import annotations

import re
from typing import NamedTuple

from ..files import KeptFile, find_count

_TOTAL = re.compile(rb"^(some|full) .* total=(\d{1,20})$", re.MULTILINE)


class Pressure(NamedTuple):
    """Running totals, in seconds.

    `some` is the time in which at least one task was held up, and `full` the time in which all
    that wanted to work were. Linux counts them for each core, and gives the mean of those in use.
    """

    cpu_seconds: float
    cpu_some: float
    cpu_full: float
    memory_some: float
    memory_full: float
    io_some: float
    io_full: float


class PressureFiles:
    def __init__(self, folder: str) -> None:
        names = ("cpu.stat", "cpu.pressure", "memory.pressure", "io.pressure")
        self._files = [KeptFile(f"{folder}/{name}") for name in names]

    def read(self) -> Pressure | None:
        """Return None where PSI is off. The files are then missing, or refuse to be read."""
        stat, *texts = (file.read() for file in self._files)
        used = find_count(stat, b"usage_usec ")
        totals = [dict(_TOTAL.findall(text or b"")) for text in texts]
        if used is None or not all(totals):
            return None
        # cpu.pressure has had a `full` line only since Linux 5.13.
        stalls = (int(each.get(line, 0)) / 1e6 for each in totals for line in (b"some", b"full"))
        return Pressure(used / 1e6, *stalls)

    def close(self) -> None:
        for file in self._files:
            file.close()
