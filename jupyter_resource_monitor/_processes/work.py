"""Sorts a scan into process trees and kernels, so that a resource can name who uses it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._os.gpu.reading import GpuReading
from .gpu_memory import GpuHoldings
from .grouping import Group
from .kernels import Kernel, KernelsModel
from .scan import Scan
from .totals import Totals, combine
from .trees import Tree, TreesModel
from .workload import Workload


class Work(NamedTuple):
    """Our processes, grouped by the kernel, terminal or job that they belong to."""

    trees: Mapping[int, Tree]
    """By the PID of the process that heads each."""
    crowd: Group
    """The many small background processes that have no tree of their own."""
    totals: Totals
    """Of all our processes."""
    gpu_holdings: GpuHoldings
    kernels: tuple[Kernel, ...]


class WorkModel:
    def __init__(self) -> None:
        self._trees, self._kernels = TreesModel(), KernelsModel()

    def derive(
        self, scan: Scan, workload: Workload, gpus: Sequence[GpuReading], time: float, clock: float
    ) -> Work:
        holdings = GpuHoldings(scan.processes, gpus)
        trees, crowd = self._trees.derive(scan, workload, holdings)
        totals = combine([crowd.totals, *(tree.totals for tree in trees.values())])
        kernels = self._kernels.derive(workload.kernels, trees, scan, holdings, time, clock)
        return Work(trees, crowd, totals, holdings, kernels)
