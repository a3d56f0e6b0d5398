"""Packs the reporter and all that it imports, to be sent to a kernel."""

from __future__ import annotations

import base64
import json
import zlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_FOLDERS = (
    "_remote",
    "_runs",
    "_sampling",
    "_resources",
    "_processes",
    "_config",
    "_os",
    "_common",
)


@cache
def bundle() -> str:
    package = Path(__file__).parents[1]
    files = {
        path.relative_to(package).with_suffix("").as_posix(): path
        for folder in _FOLDERS
        for path in (package / folder).rglob("*.py")
    }
    if (nvml := find_spec("pynvml")) and nvml.origin:
        files["pynvml"] = Path(nvml.origin)
    sources = {name: path.read_text("utf-8") for name, path in files.items()} | {"__init__": ""}
    return base64.b64encode(zlib.compress(json.dumps(sources).encode())).decode()
