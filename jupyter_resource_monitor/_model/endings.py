"""Finds the processes and kernels that have gone since the last sample."""

from __future__ import annotations

from typing import NamedTuple

from .builder import Observation
from .sample import KernelInfo, ProcessUse


class Ended(NamedTuple):
    """A process that has gone, with what was known in the last sample that had it."""

    use: ProcessUse
    kernel: KernelInfo | None
    before: Observation

    @property
    def is_kernel(self) -> bool:
        return self.kernel is not None and self.kernel.pid == self.use.process.pid

    @property
    def resident(self) -> int:
        return self.use.process.resident


class Gone(NamedTuple):
    workers: list[Ended]
    """Every process that was not itself a kernel."""
    kernel_sizes: dict[int, int]
    """By PID. A kernel that was never measured has 0."""


class Endings:
    def __init__(self) -> None:
        self._absent_kernels: set[int] = set()

    def between(self, before: Observation, now: Observation) -> Gone:
        """For the first sample, `before` is `now`."""
        if now is before:
            self._absent_kernels = _absent_kernels(now, _living(now))
        if now.sample.processes is before.sample.processes:
            return Gone([], {})
        living = _living(now)
        ended = _ended_since(before, living)
        # Only the first absence counts, as a kernel that runs as another user is always absent.
        earlier, self._absent_kernels = self._absent_kernels, _absent_kernels(now, living)
        sizes = dict.fromkeys(self._absent_kernels - earlier, 0)
        sizes |= {each.use.process.pid: each.resident for each in ended if each.is_kernel}
        return Gone([each for each in ended if not each.is_kernel], sizes)


def _living(now: Observation) -> set[int]:
    return {use.process.pid for use in now.sample.processes}


def _absent_kernels(now: Observation, living: set[int]) -> set[int]:
    return {kernel.pid for kernel in now.sample.kernels if kernel.pid} - living


def _ended_since(before: Observation, living: set[int]) -> list[Ended]:
    in_trees = [
        Ended(use, tree.kernel if tree.kind == "kernel" else None, before)
        for tree in before.trees.values()
        for use in tree.processes
        if use.process.pid not in living
    ]
    crowd = before.crowd.processes
    return in_trees + [Ended(use, None, before) for use in crowd if use.process.pid not in living]
