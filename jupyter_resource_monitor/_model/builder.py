"""Joins the parts of the model, and carries what they remember from one sample to the next."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from .attribution import Attribution, Tree
from .cpu import CpuModel
from .gpus import derive_gpus
from .kernels import KernelsModel
from .memory import MemoryModel
from .sample import Sample
from .snapshot import Snapshot
from .totals import Totals, add_up


class Observation(NamedTuple):
    """A snapshot, with the detail that it was made from."""

    sample: Sample
    trees: Mapping[int, Tree]
    ours: Totals
    snapshot: Snapshot


class SnapshotBuilder:
    def __init__(self) -> None:
        self._attribution = Attribution()
        self._memory = MemoryModel()
        self._cpu = CpuModel()
        self._kernels = KernelsModel()
        self._previous: Snapshot | None = None

    def observe(self, sample: Sample) -> Observation:
        ours = add_up(sample.processes)
        trees = self._attribution.trees(sample)
        self._previous = Snapshot(
            time=round(sample.time, 3),
            memory=self._memory.update(sample, ours, trees.values()),
            cpu=self._cpu.update(sample, ours, trees.values()),
            gpus=derive_gpus(sample.gpus, self._previous.gpus if self._previous else ()),
            kernels=self._kernels.update(sample, trees),
            problems=tuple(dict.fromkeys(sample.problems)),
        )
        return Observation(sample, trees, ours, self._previous)
