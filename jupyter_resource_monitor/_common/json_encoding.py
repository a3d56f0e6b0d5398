"""JSON for replies."""

from __future__ import annotations

import json
from collections.abc import Iterable

_ENCODER = json.JSONEncoder(default=vars, separators=(",", ":"), allow_nan=False)


def to_json(value: object) -> bytes:
    """Return compact JSON, in which a dataclass becomes an object."""
    return _ENCODER.encode(value).encode()


def json_object(members: Iterable[tuple[str, bytes]]) -> bytes:
    """Return an object with these names and values. Each value is JSON already."""
    return b"{%b}" % b",".join(to_json(name) + b":" + value for name, value in members)
