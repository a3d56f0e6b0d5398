"""Turns how full something is into `ok`, `warning` or `critical`, with hysteresis."""

from .._common.figures import Level
from .._common.units import MIB

_WARNING, _CRITICAL = 0.80, 0.90
_HYSTERESIS = 0.05
ROOM_TO_RECOVER = 1.25
"""A level entered because little was left ends once this many times that amount is free."""
_NEARLY_OUT_BYTES, _NEARLY_OUT_FRACTION = 128 * MIB, 0.10


def fullness(used: float | None, limit: float | None) -> float | None:
    return None if used is None or limit is None else used / (limit or 1)


def level_of(fullness: float | None, previous: Level) -> Level:
    """A level is entered at its threshold and left five points below it.

    A figure that cannot be read is no sign of recovery, so it leaves the level as it was.
    """
    if fullness is None:
        return previous
    if fullness >= _CRITICAL - (_HYSTERESIS if previous == "critical" else 0):
        return "critical"
    if fullness >= _WARNING - (_HYSTERESIS if previous != "ok" else 0):
        return "warning"
    return "ok"


def is_nearly_out(headroom: int, limit: int, previous: Level) -> bool:
    """Whether a limit is about to be reached, no matter whose use has filled it."""
    slack = ROOM_TO_RECOVER if previous == "critical" else 1
    return headroom < min(_NEARLY_OUT_BYTES, _NEARLY_OUT_FRACTION * limit) * slack


def worst(*levels: Level) -> Level:
    return max(levels, key=("ok", "warning", "critical").index)
