"""How much GPU memory our processes hold. Where PIDs cannot be matched, it is unknown, not zero."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .._os.gpu.reading import GpuReading
from .scan import ProcessUse


class GpuHoldings:
    def __init__(self, processes: Sequence[ProcessUse], gpus: Sequence[GpuReading]) -> None:
        holders = {pid for gpu in gpus for pid in gpu.holders or ()}
        self.users = [u for u in processes if u.process.pid in holders] if holders else []
        """Those of our processes that hold a GPU."""
        ours = {use.process.pid for use in self.users}
        # A notebook can pick another GPU for itself, which makes that one ours too.
        self.gpus = [gpu for gpu in gpus if gpu.visible or ours.intersection(gpu.holders or ())]

    def sizes(self) -> dict[int, int]:
        """Return the GPU memory held by each PID, with 0 where the size is unknown."""
        return {use.process.pid: self.of([use]) or 0 for use in self.users}

    def of(
        self, processes: Iterable[ProcessUse], gpus: Sequence[GpuReading] | None = None
    ) -> int | None:
        """Return the bytes that the processes hold on `gpus`, or on all of our GPUs."""
        gpus = self.gpus if gpus is None else gpus
        if not gpus:
            return None
        pids = {use.process.pid for use in processes}
        sizes = [size for gpu in gpus for pid, size in (gpu.holders or {}).items() if pid in pids]
        if not sizes:
            all_matched = all(
                gpu.holders is not None and not gpu.has_unmatched_holders for gpu in gpus
            )
            return 0 if all_matched else None
        return None if None in sizes else sum(size or 0 for size in sizes)

    def used_by(self, processes: Iterable[ProcessUse]) -> list[GpuReading]:
        pids = {use.process.pid for use in processes} if self.gpus else set()
        return [gpu for gpu in self.gpus if pids.intersection(gpu.holders or ())]
