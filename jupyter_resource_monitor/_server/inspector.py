"""Looks inside a kernel, or frees its memory."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

from .._common.untrusted import check
from .._inspection.answers import read_inspection
from .._inspection.replies import Freed, Inspection
from .._sampling.sampler import Sampler
from .._sampling.snapshot import Snapshot
from .kernel_requests import KernelRequests, errors_as_statuses, find_kernel


class Inspector:
    def __init__(self, kernels: KernelRequests, sampler: Sampler) -> None:
        self._kernels, self._sampler = kernels, sampler

    async def inspect(self, kernel_id: str) -> Inspection:
        before, room = await self._kernels.prepare(kernel_id)
        with errors_as_statuses():
            answer = await self._kernels.ask(kernel_id, {"action": "inspect", "room": room})
            return read_inspection(answer, _held(before, kernel_id)[0])

    async def free(
        self, kernel_id: str, leftovers: Sequence[str], variables: Sequence[str]
    ) -> Freed:
        before, room = await self._kernels.prepare(kernel_id)
        request = {"action": "free", "room": room, "leftovers": leftovers, "variables": variables}
        with errors_as_statuses():
            reported = check(Freed, await self._kernels.ask(kernel_id, request))
        after = await self._sampler.snapshot_with_gpus_after(time.time())
        then, now = _held(before, kernel_id), _held(after, kernel_id)
        if not then[0] or now[0] is None:
            return reported
        return replace(reported, freed=_fall(then[0], now[0]), gpu_freed=_fall(then[1], now[1]))


def _fall(before: int | None, after: int | None) -> int | None:
    return None if before is None or after is None else max(before - after, 0)


def _held(snapshot: Snapshot, kernel_id: str) -> tuple[int | None, int | None]:
    """Return its memory with swap, and its GPU memory. A remote kernel gives its own figures."""
    kernel = find_kernel(snapshot, kernel_id)
    if kernel is None or kernel.remote or kernel.memory is None:
        return None, None
    return kernel.memory + (kernel.swap or 0), kernel.gpu_memory
