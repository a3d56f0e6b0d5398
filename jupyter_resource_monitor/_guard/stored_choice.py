"""Keeps the user's choice of `refuse_allocations`, so that it outlives the server."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

from .._common.untrusted import parse

_VERSION = 1


@dataclass(frozen=True)
class _Choice:
    refuse_allocations: bool


def read_choice(path: Path) -> bool | None:
    """Return None if no choice was stored. Raises OSError or ValueError if it cannot be read."""
    return parse(_Choice, path.read_bytes()).refuse_allocations if path.exists() else None


def write_choice(path: Path, refuse_allocations: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".tmp")
    draft.write_text(json.dumps({"version": _VERSION, "refuse_allocations": refuse_allocations}))
    draft.replace(path)
