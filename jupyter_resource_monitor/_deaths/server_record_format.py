"""The file in which a server in trouble leaves its last state. See docs/developer/formats.md."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, get_args

from jsonschema import Draft7Validator, ValidationError

from .._common.figures import Level, Source
from .._os.process_identity import Identity
from .._sampling.events import MemoryAtTheTime
from .._sampling.snapshot import Observation
from .events import RecordedKernel

_VERSION = 1
_MOST_KERNELS = 10


def _object(optional: Mapping[str, object] = {}, **required: object) -> dict[str, object]:
    return {"type": "object", "required": list(required), "properties": {**required, **optional}}


def _number(*types: str) -> dict[str, object]:
    return {"type": list(types), "minimum": 0, "maximum": 2**63}


_TEXT, _SIZE = {"type": "string"}, _number("integer", "null")
_OWNER: dict[str, Any] = {
    "host": _TEXT,
    "boot_id": {"type": ["string", "null"]},
    "pid": _number("integer"),
    "start_time": _number("number", "null"),
}
_MEMORY: dict[str, Any] = {
    **dict.fromkeys(["used", "own", "limit", "available"], _SIZE),
    "source": {"enum": list(get_args(Source))},
    "level": {"enum": list(get_args(Level))},
}
_KERNEL = _object(id=_TEXT, paths={"type": "array", "items": _TEXT}, memory=_SIZE)
_VERSIONED = Draft7Validator(_object(version=_number("integer")))
_RECORD = Draft7Validator(
    _object(
        owner=_object(**_OWNER),
        time=_number("number"),
        memory=_object(**_MEMORY),
        kernels={"type": "array", "items": _KERNEL},
        optional={"server_memory": _SIZE},
    )
)


class NewerFormatError(Exception):
    """A later release wrote the record, so this one leaves it alone."""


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
        try:
            fields = json.loads(text, parse_constant=str)  # NaN then fails as any other text would.
            _VERSIONED.validate(fields)
            if fields["version"] > _VERSION:
                raise NewerFormatError
            _RECORD.validate(fields)
        except (ValidationError, RecursionError) as error:
            where = getattr(error, "json_path", "$")
            raise ValueError(f"a field is missing or malformed at {where}") from error
        return cls(
            Identity(**{name: fields["owner"][name] for name in _OWNER}),
            fields["time"],
            MemoryAtTheTime(**{name: fields["memory"][name] for name in _MEMORY}),
            tuple(
                RecordedKernel(kernel["id"], tuple(kernel["paths"]), kernel["memory"])
                for kernel in fields["kernels"][:_MOST_KERNELS]
            ),
            fields.get("server_memory"),
            fields.get("stopped_after_oom_kill") is True,
        )
