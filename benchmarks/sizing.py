"""How much sooner `jupyter resources size` finishes with two jobs, and whether its peaks hold."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path

from tests.support.command import size
from tests.support.workloads import MIB

_CELLS = ["held = b'x' * (300 << 20)", "sum(range(400_000_000))"]


def table(folder: Path) -> Iterator[list[str]]:
    yield ["Jobs", "Time for 4 notebooks", "Peaks"]
    folder.mkdir()
    for jobs in (1, 2):
        started = time.monotonic()
        _, report = size(
            folder, {f"{number}.ipynb": _CELLS for number in range(4)}, f"--jobs={jobs}"
        )
        peaks = [each["peak_memory"] / MIB for each in report["notebooks"]]
        yield [
            str(jobs),
            f"{time.monotonic() - started:.1f} s",
            f"{min(peaks):.0f} to {max(peaks):.0f} MiB",
        ]
