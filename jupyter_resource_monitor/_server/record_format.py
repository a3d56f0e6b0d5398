"""The file in which a server in trouble leaves its last state. docs/warnings.md describes it."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import Any, get_args

from .._model.builder import Observation
from .._model.events import MemoryAtTheTime, RecordedKernel
from .._model.snapshot import Level, Source
from .._sources.identity import Identity

_VERSION = 1
_MOST_KERNELS = 10


class NewerFormatError(Exception):
    """Written by a later release, whose business it remains."""


@dataclass(frozen=True)
class Record:
    owner: Identity
    time: float
    memory: MemoryAtTheTime
    kernels: tuple[RecordedKernel, ...]
    server_memory: int | None = None
    stopped_after_oom_kill: bool = False

    @classmethod
    def of(cls, owner: Identity, now: Observation) -> Record:
        snapshot, server = now.snapshot, now.trees.get(now.sample.scan.root_pid)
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
        try:
            fields = json.loads(text)
            if _typed(fields["version"], int) > _VERSION:
                raise NewerFormatError
            owner, memory = fields["owner"], fields["memory"]
            return cls(
                Identity(
                    _typed(owner["host"], str),
                    _typed(owner["boot_id"], str, type(None)),
                    _typed(owner["pid"], int),
                    _typed(owner["start_time"], int, float, type(None)),
                ),
                _typed(fields["time"], int, float),
                MemoryAtTheTime(
                    _size(memory["used"]),
                    _size(memory["own"]),
                    _size(memory["limit"]),
                    _one_of(memory["source"], Source),
                    _size(memory["available"]),
                    _one_of(memory["level"], Level),
                ),
                tuple(
                    RecordedKernel(
                        _typed(kernel["id"], str),
                        tuple(_typed(path, str) for path in _typed(kernel["paths"], list)),
                        _size(kernel["memory"]),
                    )
                    for kernel in fields["kernels"][:_MOST_KERNELS]
                ),
                _size(fields.get("server_memory")),
                fields.get("stopped_after_oom_kill") is True,
            )
        except (KeyError, TypeError, RecursionError) as error:
            raise ValueError(f"a field is missing or malformed: {error}") from error


def _typed(value: Any, *types: type) -> Any:
    if type(value) not in types or (type(value) in (int, float) and not 0 <= value < 2**63):
        raise TypeError(type(value).__name__)
    return value


def _size(value: Any) -> Any:
    return _typed(value, int, type(None))


def _one_of(value: Any, literal: object) -> Any:
    if value not in get_args(literal):
        raise TypeError("unknown word")
    return value
