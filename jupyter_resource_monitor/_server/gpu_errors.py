"""Notices a cell that fails because a GPU's memory is full."""

from __future__ import annotations

import json
import re
import time
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from tornado.ioloop import IOLoop

from .._common.figures import About
from .._sampling.events import KernelEvent, MemoryAtTheTime
from .._sampling.sampler import Sampler
from .._sampling.snapshot import Snapshot
from .event_log import EventLog
from .kernel_messages import KernelMessages, Message
from .runs.service import RunService

# PyTorch on CUDA and ROCm, the drivers and cuBLAS, CuPy, and TensorFlow.
GPU_ERROR = re.compile(
    r"(CUDA|HIP)( error:)? out of memory|(CUDA_ERROR_OUT_OF_MEMORY|hipErrorOutOfMemory)"
    r"|cudaErrorMemoryAllocation|(CU|HIP)BLAS_STATUS_ALLOC_FAILED"
    r"|Out of memory allocating [\d,]+ bytes \(allocated so far|by allocator GPU"
)
_JAX_ERROR = re.compile(r"RESOURCE_EXHAUSTED: .{0,80}Out of memory")
"""It says the same with no GPU."""
_REQUEST = re.compile(r"(?:to allocate|allocating) ([\d,]{1,20}(?:\.\d+)?) ?([KMG]iB|bytes)")
_UNITS = {"bytes": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
_LONGEST_TEXT = 10_000


@dataclass(frozen=True)
class GpuOutOfMemory(KernelEvent):
    """A cell ended with a library's error that a GPU's memory was full."""

    type: Literal["gpu_out_of_memory"] = field(default="gpu_out_of_memory", init=False)
    kernel_id: Annotated[str, About("Jupyter's kernel ID.")]
    requested: Annotated[int | None, About("What the error says was asked for.", "bytes")]
    gpu: Annotated[str | None, About("The label of the fullest GPU that holds memory of ours.")]
    gpu_available: Annotated[int | None, About("What was free on it just afterwards.", "bytes")]


def watch_for_gpu_errors(
    messages: KernelMessages, runs: RunService, sampler: Sampler, events: EventLog
) -> None:
    async def announce(kernel_id: str, text: str, request_id: str) -> None:
        place = runs.place_of_error(kernel_id, request_id)
        event = gpu_error(kernel_id, text, await sampler.snapshot_with_gpus_after(time.time()))
        if event and place:  # A widget's callback has no cell to put a note at.
            events.announce(replace(event, **place))

    def on_message(kernel_id: str, message: Message) -> None:
        if message.type == "error":
            text = str(json.loads(message.content.decode(errors="replace")).get("evalue"))
            text = text[:_LONGEST_TEXT]
            if GPU_ERROR.search(text) or _JAX_ERROR.search(text):
                request_id = json.loads(message.parent).get("msg_id")
                IOLoop.current().add_callback(announce, kernel_id, text, request_id)

    messages.passing.add(on_message)


def gpu_error(kernel_id: str, text: str, now: Snapshot) -> GpuOutOfMemory | None:
    kernel = next((each for each in now.kernels if each.id == kernel_id), None)
    remote = next((each for each in now.remote_kernels if each.id == kernel_id), None)
    if kernel is None:
        return None
    gpus = remote.gpus if remote else () if kernel.remote else now.gpus
    held = [gpu for gpu in gpus if gpu.memory_own != 0]
    if not GPU_ERROR.search(text) and (not held or kernel.gpu_memory == 0):
        return None
    free = {
        gpu.label: max(gpu.memory_total - gpu.memory_used, 0)
        for gpu in held or gpus
        if gpu.memory_total is not None and gpu.memory_used is not None
    }
    label, request = min(free, key=free.__getitem__, default=None), _REQUEST.search(text)
    amount = request and request[1].replace(",", "")
    return GpuOutOfMemory(
        memory=MemoryAtTheTime.of((remote or now).memory),
        kernel_id=kernel_id,
        paths=kernel.paths,
        limit=None,
        limit_source=None,
        last_memory=None,
        last_memory_time=None,
        requested=int(float(amount) * _UNITS[request[2]]) if request and amount else None,
        gpu=label,
        gpu_available=free.get(label or ""),
    )
