"""How near the end of the job or session is."""

from __future__ import annotations

from .sample import Sample
from .snapshot import Deadline, Level

_WARNING_SECONDS, _CRITICAL_SECONDS = 15 * 60, 5 * 60


def derive_deadline(sample: Sample) -> Deadline | None:
    if sample.end is None:
        return None
    left = sample.end.time - sample.time
    level: Level = (
        "critical" if left <= _CRITICAL_SECONDS else "warning" if left <= _WARNING_SECONDS else "ok"
    )
    notebooks = next((disk.file_system for disk in sample.disks if disk.holds_notebooks), None)
    return Deadline(
        time=round(sample.end.time, 3),
        source=sample.end.source,
        level=level,
        temporary_storage=notebooks is not None and notebooks.temporary,
    )
