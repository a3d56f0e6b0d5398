"""Turns each sample into a snapshot: the figures that every view shows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, NamedTuple

from .._common.figures import About
from .._common.problems import Problem
from .._processes.kernels import ACTIVE_CORES, Kernel
from .._processes.trees import Tree
from .._processes.work import Work, WorkModel
from .._processes.workload import KernelInfo
from .._resources.gpus import GpusReader
from .._resources.memory.reader import MemoryReader, OomKills
from .._resources.resource import Sample
from .._resources.resource_list import RESOURCES, Resources
from .remote_kernels import RemoteKernel


@dataclass(frozen=True)
class Snapshot(Resources):
    """Everything that was measured at one moment."""

    time: Annotated[
        float,
        About(
            "When these figures were measured.", "unix_seconds", metric="sample_timestamp_seconds"
        ),
    ]
    processes_time: Annotated[
        float,
        About(
            "When the figures that are summed over processes were measured: those of kernels, "
            "`own`, and `used` in `processes` scope. With thousands of processes it falls "
            "behind `time`.",
            "unix_seconds",
        ),
    ]
    kernels: tuple[Kernel, ...]
    remote_kernels: Annotated[
        tuple[RemoteKernel, ...], About("Those of `kernels` that are remote, and are measured.")
    ]
    problems: tuple[Problem, ...]


class Observation(NamedTuple):
    """A snapshot, with the detail that it was made from."""

    sample: Sample
    work: Work
    snapshot: Snapshot

    @property
    def kernels(self) -> list[tuple[KernelInfo, Kernel]]:
        """What the server says of each kernel, paired with its figures."""
        return list(zip(self.sample.workload.kernels, self.snapshot.kernels, strict=True))

    @property
    def oom_kills(self) -> OomKills | None:
        return self.sample.reading(MemoryReader).oom_kills

    @property
    def shows_work(self) -> bool:
        """Whether a kernel is active, or anything else but the server is using CPU."""
        return any(kernel.active for kernel in self.snapshot.kernels) or any(
            tree.kind != "server" and (tree.totals.cpu or 0) >= ACTIVE_CORES
            for tree in self.work.trees.values()
        )

    @property
    def may_grow(self) -> bool:
        """Whether work is running, or a terminal's command is waiting and could begin to."""
        return self.shows_work or any(
            tree.kind == "terminal" and len(tree.processes) > 1 for tree in self.work.trees.values()
        )

    @property
    def is_at_rest(self) -> bool:
        """Whether memory is plentiful, and there are only idle shells, kernels and their forks."""
        is_plain = all(map(_is_plain, self.work.trees.values()))
        return is_plain and not self.shows_work and self.snapshot.memory.level == "ok"


def _is_plain(tree: Tree) -> bool:
    """On Linux a kernel's forks have its allocation check, and a program that it ran has not."""
    head, *others = (use.process for use in tree.processes)
    if tree.kind == "kernel":
        return all(each.address_space == head.address_space for each in others)
    return tree.kind != "background" and not others


class SnapshotBuilder:
    """Derives snapshots without I/O.

    It keeps state, since rates and levels need earlier samples.
    """

    def __init__(self) -> None:
        self._work = WorkModel()
        self._models = {name: resource.model() for name, resource in RESOURCES.items()}
        self._previous: Snapshot | None = None

    def observe(self, sample: Sample, remote: tuple[RemoteKernel, ...] = ()) -> Observation:
        work = self._work.derive(
            sample.scan, sample.workload, sample.reading(GpusReader), sample.time, sample.clock
        )
        self._previous = Snapshot(
            **{
                name: model.derive(sample, work, getattr(self._previous, name, None))
                for name, model in self._models.items()
            },
            time=round(sample.time, 3),
            processes_time=round(sample.time - sample.scan.age, 3),
            kernels=work.kernels,
            remote_kernels=remote,
            problems=tuple(dict.fromkeys(sample.problems)),
        )
        return Observation(sample, work, self._previous)
