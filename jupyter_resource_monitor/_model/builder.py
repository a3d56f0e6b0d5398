"""Joins the parts of the model, and carries what they remember from one sample to the next."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from .attribution import Attribution, Tree
from .cpu import CpuModel
from .deadline import derive_deadline
from .disks import derive_disks
from .gpu_holdings import GpuHoldings
from .gpus import derive_gpus
from .grouping import Group
from .kernels import KernelsModel
from .memory import MemoryModel
from .network import NetworkModel
from .pids import derive_pids
from .sample import KernelInfo, Sample
from .snapshot import Kernel, Snapshot
from .totals import Totals, combine


class Observation(NamedTuple):
    """A snapshot, with the detail that it was made from."""

    sample: Sample
    trees: Mapping[int, Tree]
    crowd: Group
    """The processes that are in none of `trees`."""
    ours: Totals
    gpu_holdings: GpuHoldings
    snapshot: Snapshot

    @property
    def kernels(self) -> list[tuple[KernelInfo, Kernel]]:
        """What the server says of each, with its figures."""
        return list(zip(self.sample.kernels, self.snapshot.kernels, strict=True))


class SnapshotBuilder:
    def __init__(self) -> None:
        self._attribution = Attribution()
        self._memory = MemoryModel()
        self._cpu = CpuModel()
        self._kernels = KernelsModel()
        self._network = NetworkModel()
        self._previous: Snapshot | None = None

    def observe(self, sample: Sample) -> Observation:
        previous, holdings = self._previous, GpuHoldings(sample)
        by_head, crowd = self._attribution.update(sample, holdings)
        trees = by_head.values()
        ours = combine([crowd.totals, *(tree.totals for tree in trees)])
        kernels = self._kernels.update(sample, by_head, holdings)
        self._previous = Snapshot(
            time=round(sample.time, 3),
            processes_time=round(sample.time - sample.scan.age, 3),
            memory=self._memory.update(sample, ours, trees),
            cpu=self._cpu.update(sample, ours, trees),
            gpus=derive_gpus(holdings, trees, kernels, previous.gpus if previous else ()),
            disks=derive_disks(sample, previous.disks if previous else ()),
            deadline=derive_deadline(sample),
            pids=derive_pids(sample, ours, trees, previous.pids if previous else None),
            network=self._network.update(sample, ours, kernels),
            kernels=kernels,
            problems=tuple(dict.fromkeys(sample.problems)),
        )
        return Observation(sample, by_head, crowd, ours, holdings, self._previous)
