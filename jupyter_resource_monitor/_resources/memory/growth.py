"""Which of our notebooks and programs is growing. It need not be the biggest."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection

from ..._common.units import MIB
from ..._processes.consumers import Consumer, consumer_of
from ..._processes.trees import Tree
from ..resource import Sample

_SPAN_SECONDS = 5
_LEAST_GROWTH = 8 * MIB


class Growth:
    def __init__(self) -> None:
        self._earlier: deque[tuple[float, dict[int, int | None]]] = deque()

    def fastest(self, sample: Sample, trees: Collection[Tree]) -> Consumer | None:
        """Return whatever has grown the most in the last seconds, or None if nothing has."""
        by_head = {tree.processes[0].process.pid: tree for tree in trees}
        if not sample.scan.age:
            sizes = {pid: tree.totals.memory for pid, tree in by_head.items()}
            self._earlier.append((sample.clock, sizes))
        while len(self._earlier) > 2 and sample.clock - self._earlier[1][0] >= _SPAN_SECONDS:
            self._earlier.popleft()
        growths = {}
        for pid, tree in by_head.items():
            known = [size for _, sizes in self._earlier if (size := sizes.get(pid)) is not None]
            if known and tree.totals.memory is not None:
                growths[pid] = tree.totals.memory - known[0]
        leader = max(growths, key=growths.__getitem__, default=None)
        if leader is None or growths[leader] < _LEAST_GROWTH:
            return None
        return consumer_of(by_head[leader])
