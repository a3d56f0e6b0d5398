"""The arithmetic behind a recommended limit and guarantee, for `size` and for the hub's page."""

from __future__ import annotations

import math

from .units import MIB

DEFAULT_MARGIN = 0.2
_ROUND_TO = 32 * MIB
_LEAST_CORES = 0.05


def memory_limit(peak: float, margin: float) -> int:
    """`peak` includes the server's own memory."""
    return _rounded_up(peak * (1 + margin))


def memory_guarantee(typical: float) -> int:
    """`typical` is the mean use over time, with the server's own memory."""
    return _rounded_up(typical)


def cpu_guarantee(mean_cores: float) -> float:
    return max(round(mean_cores, 2), _LEAST_CORES)


def _rounded_up(size: float) -> int:
    return math.ceil(size / _ROUND_TO) * _ROUND_TO
