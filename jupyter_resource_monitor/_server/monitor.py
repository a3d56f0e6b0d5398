"""The running monitor of one server: what the handlers talk to."""

from __future__ import annotations

import asyncio
import json
import logging

from jupyter_server.serverapp import ServerApp

from .._model.snapshot import Snapshot
from .._sampling.collector import Collector
from .._sampling.sampler import Sampler
from .._sources.declared import Settings
from .kernels import KernelTracker
from .marker import mark_children

_WAIT_FOR_FRESH_SECONDS = 0.25
_WAIT_FOR_FIRST_SECONDS = 5


def to_json(value: object) -> bytes:
    return json.dumps(value, default=vars, separators=(",", ":"), allow_nan=False).encode()


class Monitor:
    def __init__(
        self,
        serverapp: ServerApp,
        log: logging.Logger,
        memory_settings: Settings,
        cpu_settings: Settings,
    ) -> None:
        self._kernels = KernelTracker(serverapp, on_change=lambda: self.sampler.wake())
        collector = Collector(
            marker=mark_children(serverapp),
            list_kernels=self._kernels.list_kernels,
            memory_settings=memory_settings,
            cpu_settings=cpu_settings,
        )
        self.sampler: Sampler = Sampler(collector, log)
        self._serialised: tuple[Snapshot | None, bytes] = (None, b"")

    def start(self) -> None:
        self.sampler.start()

    def stop(self) -> None:
        self.sampler.stop()
        self._kernels.close()

    async def usage_json(self) -> bytes:
        next_sample = self.sampler.watch()
        self._kernels.refresh_paths()
        if next_sample is not None:
            timeout = (
                _WAIT_FOR_FRESH_SECONDS if self.sampler.has_sampled else _WAIT_FOR_FIRST_SECONDS
            )
            await asyncio.wait([asyncio.wrap_future(next_sample)], timeout=timeout)
        snapshot = self.sampler.snapshot
        if self._serialised[0] is not snapshot:
            self._serialised = (snapshot, to_json(snapshot))
        return self._serialised[1]
