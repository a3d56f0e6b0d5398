"""Looks inside a kernel, or frees its memory."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

from .._common.untrusted import check
from .._inspection.answers import read_inspection
from .._inspection.replies import Freed, Inspection
from .._processes.kernels import Kernel
from .._sampling.sampler import Sampler
from .kernel_requests import KernelRequests, errors_as_statuses, find_kernel


class Inspector:
    def __init__(self, kernels: KernelRequests, sampler: Sampler) -> None:
        self._kernels, self._sampler = kernels, sampler

    async def inspect(self, kernel_id: str) -> Inspection:
        kernel, room = await self._kernels.prepare(kernel_id)
        with errors_as_statuses():
            answer = await self._kernels.ask(kernel_id, {"action": "inspect", "room": room})
            return read_inspection(answer, _with_swap(kernel) if kernel else None)

    async def free(
        self, kernel_id: str, leftovers: Sequence[str], variables: Sequence[str]
    ) -> Freed:
        before, room = await self._kernels.prepare(kernel_id)
        request = {"action": "free", "room": room, "leftovers": leftovers, "variables": variables}
        with errors_as_statuses():
            reported = check(Freed, await self._kernels.ask(kernel_id, request))
        after = find_kernel(await self._sampler.snapshot_after(time.time()), kernel_id)
        if not (before and after and before.memory):
            return reported
        return replace(
            reported,
            freed=_fall(_with_swap(before), _with_swap(after)),
            gpu_freed=_fall(before.gpu_memory, after.gpu_memory),
        )


def _fall(before: int | None, after: int | None) -> int | None:
    return None if before is None or after is None else max(before - after, 0)


def _with_swap(kernel: Kernel) -> int | None:
    return None if kernel.memory is None else kernel.memory + (kernel.swap or 0)
