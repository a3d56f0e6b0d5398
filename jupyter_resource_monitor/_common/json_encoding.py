"""JSON for replies."""

from __future__ import annotations

import json

_ENCODER = json.JSONEncoder(default=vars, separators=(",", ":"), allow_nan=False)


def to_json(value: object) -> bytes:
    """Return compact JSON, in which a dataclass or a model becomes an object."""
    return _ENCODER.encode(value).encode()
