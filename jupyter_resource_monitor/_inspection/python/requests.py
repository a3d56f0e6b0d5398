"""Answers the server's request."""

from __future__ import annotations

import time
from typing import Any

from .freeing import free
from .report import inspect
from .room import Room


def answer(shell: Any, request: dict[str, Any]) -> dict[str, Any]:
    if time.time() > request["not_after"]:  # It waited behind a cell, which may have changed all.
        return {"failure": "late"}
    if shell is None:
        return {"failure": "unsupported"}
    if request["action"] not in ("inspect", "free"):
        # Only such a request brings this code, which is `_saving/python/transfers.py`.
        transfers = __import__("transfers", None, None, (), 1)
        return dict(transfers.answer(shell, request))
    room = Room(request["room"])
    if request["action"] == "inspect":
        return inspect(shell, room)
    return free(shell, room, request["leftovers"], request["variables"])
