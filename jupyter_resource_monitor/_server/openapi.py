"""Reads the OpenAPI document, which `make openapi` writes from the dataclasses."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any


def read_document() -> dict[str, Any]:
    return dict(json.loads(Path(__file__).with_name("openapi.json").read_bytes()))
