"""Starts a remote kernel's reports, and asks for one. `_remote/reporter.py` is the other end."""

from __future__ import annotations

import base64
import json
import sys
import zlib
from typing import Any

_REPORTER = "resource_monitor_reporter"
_EXTENSION = "jupyter_resource_monitor"
_OLDEST_PYTHON = (3, 10)


def start_measuring(shell: Any, bundle: str) -> dict[str, Any]:
    if not hasattr(getattr(shell, "kernel", None), "iopub_socket"):
        return {"failure": "unsupported"}
    # The extension of an earlier release reports too, but does not leave its reporter here.
    if not (hasattr(shell, _REPORTER) or _EXTENSION in shell.extension_manager.loaded):
        if sys.version_info < _OLDEST_PYTHON:
            return {"failure": "old_python"}
        sources = json.loads(zlib.decompress(base64.b64decode(bundle)))
        importer = {"__name__": "importer", "__builtins__": vars(sys.modules["builtins"])}
        exec(compile(sources["_remote/importer"], "<resource monitor>", "exec"), importer)
        importer["start"](sources, shell)  # type: ignore[operator]
    return {}


def with_report(shell: Any, answer: dict[str, Any]) -> dict[str, Any]:
    reporter = getattr(shell, _REPORTER, None)
    return {**answer, "report": reporter.report_now()} if reporter else answer
