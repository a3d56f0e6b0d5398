"""The one list of resources. Snapshots, history, metrics, events and OpenAPI follow from it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from .._common.figures import annotations_of
from .cpu import Cpu, CpuModel, CpuReader
from .culling import Culling, CullingModel
from .deadline import Deadline, DeadlineModel, DeadlineReader
from .disks.figures import Disk, DisksModel
from .disks.reader import DisksReader
from .gpus import Gpu, GpusModel, GpusReader
from .memory.figures import Memory, MemoryModel
from .memory.reader import MemoryReader
from .network import Network, NetworkModel, NetworkReader
from .process_limits import ProcessLimit, ProcessLimitsModel, ProcessLimitsReader
from .resource import Resource
from .slowdown import Slowdown, SlowdownModel, SlowdownReader
from .threads import Pids, ThreadsModel, ThreadsReader


@dataclass(frozen=True)
class Resources:
    memory: Annotated[Memory, Resource("memory", MemoryReader, MemoryModel)]
    cpu: Annotated[Cpu, Resource("cpu", CpuReader, CpuModel)]
    pids: Annotated[Pids, Resource("pids", ThreadsReader, ThreadsModel)]
    network: Annotated[Network, Resource("network", NetworkReader, NetworkModel)]
    deadline: Annotated[Deadline | None, Resource("deadline", DeadlineReader, DeadlineModel)]
    disks: Annotated[tuple[Disk, ...], Resource("disk", DisksReader, DisksModel)]
    gpus: Annotated[tuple[Gpu, ...], Resource("gpu", GpusReader, GpusModel)]
    slowdown: Annotated[Slowdown, Resource("slowdown", SlowdownReader, SlowdownModel)]
    process_limits: Annotated[
        tuple[ProcessLimit, ...], Resource("process_limit", ProcessLimitsReader, ProcessLimitsModel)
    ]
    culling: Annotated[Culling | None, Resource("culling", None, CullingModel)]

    def all_figures(self) -> Iterator[tuple[Resource, Any]]:
        """Yield each dataclass of figures, which is one for every GPU or disk, and its resource."""
        for name, resource in RESOURCES.items():
            value = getattr(self, name)
            for figures in value if isinstance(value, tuple) else filter(None, [value]):
                yield resource, figures


RESOURCES = annotations_of(Resources, Resource)
"""By the name of the field in `GET usage`."""
