"""Decides whether two replies differ by enough to show on a page."""

from __future__ import annotations

import math
from dataclasses import is_dataclass
from typing import Any

from ..._common.figures import About, Unit, annotations_of
from ..._common.units import KIB, MIB
from ..._resources.disks.figures import Disk
from ..replies import Usage

_TOO_SMALL_TO_SHOW: dict[Unit, tuple[float, float]] = {
    "bytes": (MIB, 0.001),
    "bytes_per_second": (10 * KIB, 0.05),
    "cores": (0.05, 0),
    "fraction": (0.01, 0),
    "seconds": (0.5, 0.01),
    "watts": (1, 0),
}
"""By unit, the largest difference that counts as none: in that unit, or as a share of the value."""
_TIMES_OF_MEASURING = {(Usage, "time"), (Usage, "processes_time"), (Disk, "time")}


def differs(before: Any, now: Any, unit: Unit | None = None) -> bool:
    """Compare field by field. All but a measured figure must be exactly equal."""
    if before == now:
        return False
    if is_dataclass(before) and type(before) is type(now):
        kind: type = type(before)
        abouts = annotations_of(kind, About)
        return any(
            differs(value, getattr(now, name), abouts[name].unit if name in abouts else None)
            for name, value in vars(before).items()
            if (kind, name) not in _TIMES_OF_MEASURING
        )
    if isinstance(before, tuple) and isinstance(now, tuple):
        return len(before) != len(now) or any(map(differs, before, now))
    if unit not in _TOO_SMALL_TO_SHOW or before is None or now is None:
        return True
    amount, share = _TOO_SMALL_TO_SHOW[unit]
    return not math.isclose(before, now, abs_tol=amount, rel_tol=share)
