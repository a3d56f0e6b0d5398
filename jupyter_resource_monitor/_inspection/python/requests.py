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
    room = Room(request["room"])
    if request["action"] == "inspect":
        return inspect(shell, room)
    return free(shell, room, request["leftovers"], request["variables"])
