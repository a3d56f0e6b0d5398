"""`measure`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from . import text


@dataclass(repr=False, kw_only=True)
class Measurement:
    """Of this process and its descendants. The figures are None until the block has ended."""

    seconds: float | None = None
    peak_memory: int | None = None
    start_memory: int | None = None
    """What was in use already, and is part of `peak_memory`."""
    cores: float | None = None
    """The mean."""

    def __repr__(self) -> str:
        if self.seconds is None:
            return "Still measuring"
        return (
            f"{text.duration(self.seconds)}, peak {text.size(self.peak_memory)} "
            f"(from {text.size(self.start_memory)}), {text.cores(self.cores)}"
        )


@contextmanager
def measure() -> Iterator[Measurement]:
    """`with measure() as m:` gives a block's time, peak memory and cores, even if it raises."""
    from .._sampling.tree_meter import TreeMeter

    measurement, meter = Measurement(), TreeMeter(os.getpid())
    try:
        yield measurement
    finally:
        lap = meter.stop()
        measurement.seconds, measurement.cores = lap.seconds, lap.cores
        measurement.start_memory, measurement.peak_memory = lap.start_memory, lap.peak_memory
