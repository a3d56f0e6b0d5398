"""Keeps the user's choice of `refuse_allocations`, so that it outlives the server."""

from __future__ import annotations

import json
from pathlib import Path

_VERSION = 1


def read_choice(path: Path) -> bool | None:
    """Return None if no choice was stored. Raises OSError or ValueError if it cannot be read."""
    try:
        stored = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    choice = stored.get("refuse_allocations") if isinstance(stored, dict) else None
    if not isinstance(choice, bool):
        raise ValueError("expected a JSON object in which refuse_allocations is true or false")
    return choice


def write_choice(path: Path, refuse_allocations: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".tmp")
    draft.write_text(json.dumps({"version": _VERSION, "refuse_allocations": refuse_allocations}))
    draft.replace(path)
