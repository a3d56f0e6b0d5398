"""Measures the kernels that no server reports, with the collector that a server uses."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Collection, Sequence
from typing import Any, cast

from ..._common.json_encoding import to_json
from ..._config.plan import Plan
from ..._os.native import native_system
from ..._os.system import Process, System
from ..._processes.workload import KernelInfo, Workload
from ..._sampling.collector import Collector
from ..._sampling.snapshot import SnapshotBuilder
from ..._server.breakdown import break_down
from .kernel_search import KernelSearch
from .report import Figures

_PATIENCE_SECONDS = 1
_FIRST_RATE_SECONDS = 0.5
_SLOWDOWN_KNOWN_AFTER_SECONDS = 12


class LocalKernels:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._search = KernelSearch(native_system())
        self._kernels: list[KernelInfo] = []
        self._collector: Collector | None = None
        self._builder, self._since = SnapshotBuilder(), 0.0

    def measure(self, answering_servers: Collection[int]) -> Figures | None:
        kernels = self._search.find(answering_servers)
        # A collector decides once whether a process is ours, so other kernels need a new one.
        if kernels != self._kernels:
            self._kernels = kernels
            if self._collector:
                self._collector.close()
                self._collector = None
        if answering_servers and not kernels:
            return None
        collector = self._collector = self._collector or self._start(kernels)
        now = self._builder.observe(collector.collect(_PATIENCE_SECONDS))
        usage = json.loads(to_json(now.snapshot))
        is_early = time.monotonic() - self._since < _SLOWDOWN_KNOWN_AFTER_SECONDS
        if is_early and not usage["slowdown"]["cause"]:
            usage["slowdown"]["waiting"] = None
        for kernel in usage["kernels"]:  # Both would cover only the time since we began to look.
            kernel["peak_memory"] = kernel["idle_since"] = None
        usage["memory"]["peak"] = None
        consumers = [
            vars(row.consumer) | {"process_count": len(row.processes)} for row in break_down(now)
        ]
        return Figures(usage=usage, consumers=consumers)

    def _start(self, kernels: Sequence[KernelInfo]) -> Collector:
        collector = Collector(
            marker="",
            read_workload=lambda: Workload(kernels),
            plan=self._plan,
            system=cast(System, _KernelsAsChildren(kernels)),
        )
        self._builder, self._since = SnapshotBuilder(), time.monotonic()
        self._builder.observe(collector.collect(_PATIENCE_SECONDS))
        time.sleep(_FIRST_RATE_SECONDS)
        return collector


class _KernelsAsChildren:
    """The native back end, except that the kernels appear to be children of this process.

    A collector measures one process and its descendants.
    """

    def __init__(self, kernels: Sequence[KernelInfo]) -> None:
        self._system, self._pids = native_system(), {kernel.pid for kernel in kernels}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._system, name)

    def process(self, pid: int, previous: Process | None = None) -> Process | None:
        process = self._system.process(pid, previous)
        return process._replace(parent=os.getpid()) if process and pid in self._pids else process
