"""Turns how full something is into `ok`, `warning` or `critical`, with hysteresis."""

from .._common.figures import Level
from .._common.units import MIB
from .._config.plan import Thresholds

_USUAL = Thresholds()
_HYSTERESIS = 0.05
ROOM_TO_RECOVER = 1.25
"""A level entered because little was left ends once this many times that amount is free."""
_NEARLY_OUT_BYTES = 128 * MIB


def fullness(used: float | None, limit: float | None) -> float | None:
    return None if used is None or limit is None else used / (limit or 1)


def level_of(fullness: float | None, previous: Level, thresholds: Thresholds) -> Level:
    """A level is entered at its threshold and left five points below it.

    A figure that cannot be read is no sign of recovery, so it leaves the level as it was.
    """
    if fullness is None:
        return previous
    if fullness >= thresholds.critical - (_HYSTERESIS if previous == "critical" else 0):
        return "critical"
    if fullness >= thresholds.warning - (_HYSTERESIS if previous != "ok" else 0):
        return "warning"
    return "ok"


def is_nearly_out(headroom: int, limit: int, previous: Level, thresholds: Thresholds) -> bool:
    """Whether a limit is about to be reached, no matter whose use has filled it."""
    slack = ROOM_TO_RECOVER if previous == "critical" else 1
    return headroom < min(_NEARLY_OUT_BYTES, (1 - thresholds.critical) * limit) * slack


def is_short(used: int | None, available: int | None, level: Level) -> bool:
    """Return whether memory is short by the usual thresholds, whatever an admin has moved them to.

    A death must not be put down to memory just because warnings come early.
    """
    if used is None or available is None:
        return level != "ok"
    if level != "ok" and available < _NEARLY_OUT_BYTES * ROOM_TO_RECOVER:
        return True
    return level_of(fullness(used, used + available), level, _USUAL) != "ok"


def worst(*levels: Level) -> Level:
    return max(levels, key=("ok", "warning", "critical").index)
