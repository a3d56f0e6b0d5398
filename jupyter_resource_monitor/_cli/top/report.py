"""What `top` knows at one moment. `--json` prints it, and the view draws it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

Json = dict[str, Any]
"""Part of a reply."""

Status = Literal[
    "ok",
    "connecting",
    "not_listening",
    "not_answering",
    "no_extension",
    "refused",
    "failed",
    "stopped",
]


@dataclass(frozen=True, kw_only=True)
class Figures:
    """Each is None if it could not be read."""

    usage: Json | None = None
    """The reply of `GET usage`."""
    consumers: list[Json] | None = None
    """Those of `GET processes`, without their command lines, which may hold a token."""
    events: list[Json] | None = None
    """Those of `GET events`, without changes of level."""
    message: str | None = None
    """Why something is missing or old."""


@dataclass(frozen=True, kw_only=True)
class Server(Figures):
    """Unless `status` is `ok`, its figures are the last that it gave, if any."""

    url: str
    pid: int
    root_dir: str
    status: Status


@dataclass(frozen=True)
class Report:
    time: float
    servers: list[Server]
    local: Figures | None
    """Kernels that no server reports. None if a server answers and there are no such kernels."""
    runtime_dir: str
    stale_files: list[str]
    """Runtime files whose server does not run on this machine."""
    unreadable_files: list[str]
