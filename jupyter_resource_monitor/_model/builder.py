"""Joins the parts of the model, and carries what they remember from one sample to the next."""

from __future__ import annotations

from .attribution import split_into_trees
from .cpu import CpuModel
from .gpus import derive_gpus
from .kernels import KernelsModel
from .memory import derive_memory
from .sample import Sample
from .snapshot import Snapshot
from .totals import add_up


class SnapshotBuilder:
    def __init__(self) -> None:
        self._cpu = CpuModel()
        self._kernels = KernelsModel()
        self._previous: Snapshot | None = None

    def build(self, sample: Sample) -> Snapshot:
        previous = self._previous
        ours = add_up(sample.processes)
        heads = {kernel.pid for kernel in sample.kernels if kernel.pid}
        trees = split_into_trees(sample.processes, sample.server_pid, heads)
        self._previous = Snapshot(
            time=round(sample.time, 3),
            memory=derive_memory(sample, ours, previous.memory if previous else None),
            cpu=self._cpu.update(sample, ours),
            gpus=derive_gpus(sample.gpus, previous.gpus if previous else ()),
            kernels=self._kernels.update(sample.kernels, trees),
            problems=tuple(dict.fromkeys(sample.problems)),
        )
        return self._previous
