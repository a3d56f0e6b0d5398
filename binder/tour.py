"""Makes the data for demo.ipynb, and keeps the tour from filling a whole computer's memory."""

from __future__ import annotations

import time
import weakref
from collections.abc import Iterator

from jupyter_resource_monitor import limits, usage

MIB = 2**20
LARGEST_LIMIT = 8192 * MIB
# The warning comes at 80% of the limit, and the guard acts only in the last few MiB.
FULL_ENOUGH_TO_WARN = 0.85
SECONDS_TO_FILL = 10
HOW_TO_START = """To take the tour here, start JupyterLab from a terminal with a limit of 2 GiB:

jupyter lab --ResourceMonitor.mem_limit=2G --ResourceMonitor.enforce_declared_limit=True"""
NO_GUARD = f"The guard is not on here, so the tour stopped itself.\n{HOW_TO_START}"


class TourStoppedError(Exception):
    """The tour cannot go on here."""


class Data(bytearray):
    """A piece of data. Unlike a plain bytearray, it can have a weak reference."""


_pieces: list[weakref.ref[Data]] = []


def load_big_table() -> list[Data]:
    """Return enough data to bring a warning."""
    return list(_fill_to(FULL_ENOUGH_TO_WARN))


def endless_data() -> Iterator[Data]:
    """Yield data until the guard refuses more. If no guard does, stop just past the limit."""
    yield from _fill_to(1.05)
    raise TourStoppedError(NO_GUARD)


def _fill_to(share: float) -> Iterator[Data]:
    """Yield data until this share of the limit is in use, slowly enough to watch."""
    limit = _small_limit()
    _empty_earlier_pieces()
    now = usage()
    room = min(limit - (now.memory_used or 0), now.memory_available or 0)
    started = time.monotonic()
    for taken in range(0, int(room - (1 - share) * limit), 2 * MIB):
        piece = Data(b"x")
        piece *= 2 * MIB
        _pieces.append(weakref.ref(piece))
        yield piece
        time.sleep(max(started + SECONDS_TO_FILL * taken / limit - time.monotonic(), 0.002))


def _small_limit() -> int:
    found = limits()
    is_whole_computer = found.memory_source in ("host", "commit")
    if is_whole_computer or found.memory is None or found.memory > LARGEST_LIMIT:
        raise TourStoppedError(
            f"There is no small memory limit here, so this cell took no memory.\n{HOW_TO_START}"
        )
    return found.memory


def _empty_earlier_pieces() -> None:
    """Let each step start afresh, even if the reader skipped a step or runs one twice."""
    while _pieces:
        if (piece := _pieces.pop()()) is not None:
            piece.clear()
