"""Answers the server's request."""

from __future__ import annotations

import sys
import time
from typing import Any

from .freeing import free
from .report import inspect


def answer(request: dict[str, Any]) -> dict[str, Any]:
    if time.time() > request["not_after"]:  # It waited behind a cell, which may have changed all.
        return {"failure": "late"}
    ipython = sys.modules.get("IPython")
    if (shell := ipython and ipython.get_ipython()) is None:
        return {"failure": "unsupported"}
    if request["action"] == "inspect":
        return inspect(shell)
    return free(shell, request["leftovers"], request["variables"])
