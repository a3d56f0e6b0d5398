"""The file in which a server in trouble leaves its last state. See docs/developer/formats.md."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import Annotated

from .._common.untrusted import AtMost, parse
from .._os.process_identity import Identity
from .._sampling.events import MemoryAtTheTime
from .._sampling.snapshot import Observation
from .events import RecordedKernel

_VERSION = 1
_MOST_KERNELS = 10


@dataclass(frozen=True)
class _Versioned:
    version: int


class NewerFormatError(Exception):
    """A later release wrote the record, so this one leaves it alone."""


@dataclass(frozen=True)
class Record:
    owner: Identity
    time: float
    memory: MemoryAtTheTime
    kernels: Annotated[tuple[RecordedKernel, ...], AtMost(_MOST_KERNELS)]
    server_memory: int | None = None
    stopped_after_oom_kill: bool = False

    @classmethod
    def of(cls, owner: Identity, now: Observation) -> Record:
        snapshot, server = now.snapshot, now.work.trees.get(now.sample.scan.root_pid)
        biggest = sorted(snapshot.kernels, key=lambda kernel: -(kernel.memory or 0))[:_MOST_KERNELS]
        kernels = tuple(
            RecordedKernel(kernel.id, kernel.paths, kernel.memory) for kernel in biggest
        )
        memory = MemoryAtTheTime.of(snapshot.memory)
        return cls(owner, snapshot.time, memory, kernels, server.totals.memory if server else None)

    def encode(self) -> bytes:
        return json.dumps({"version": _VERSION, **asdict(self)}).encode()

    @classmethod
    def decode(cls, text: bytes) -> Record:
        """Raises ValueError for a file that is corrupt."""
        if parse(_Versioned, text).version > _VERSION:
            raise NewerFormatError
        return parse(cls, text)
