"""Finds servers from the files that they write in Jupyter's runtime folder.

Jupyter's own `list_running_servers` deletes a file whose PID it cannot find. With a shared home
folder, that file may belong to a server on another machine.
"""

from __future__ import annotations

import json
import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from ..._common.http_client import Address
from .processes import is_alive, sockets_of

# A server writes its file just before it starts to listen.
_STARTING_SECONDS = 30
_LOOPBACK_FOR_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class RuntimeFile:
    path: Path
    written_at: float
    pid: int
    url: str
    port: int
    socket: str
    secure: bool
    base_url: str
    root_dir: str
    token: str = field(repr=False)

    @classmethod
    def read(cls, path: Path) -> RuntimeFile | None:
        """Return None if it cannot be read, or does not describe a server."""
        try:
            info = json.loads(path.read_bytes())
            return cls(
                path,
                path.stat().st_mtime,
                int(info["pid"]),
                urlsplit(str(info["url"]))._replace(query="", fragment="").geturl(),
                int(info["port"]),
                str(info.get("sock") or ""),
                bool(info.get("secure")),
                str(info.get("base_url") or "/"),
                str(info.get("root_dir") or ""),
                str(info.get("token") or ""),
            )
        except (OSError, ValueError, LookupError, TypeError, OverflowError):
            return None

    def process(self) -> psutil.Process | None:
        """Return the server's process, or None if the file is stale."""
        try:
            process = psutil.Process(self.pid)
            is_new = time.time() - self.written_at < _STARTING_SECONDS
            return process if is_alive(process) and (is_new or self.address(process)) else None
        except (psutil.Error, ValueError, OverflowError):
            return None

    def address(self, process: psutil.Process) -> Address | None:
        """Return where the process itself listens on the file's port or socket.

        The URL is not used, since another user's program may have taken the port of a server that
        is gone, and would be sent the token.
        """
        for each in sockets_of(process):
            if self.socket:
                if each.laddr == self.socket:
                    return os.path.join(process.cwd(), self.socket)
            elif each.status == psutil.CONN_LISTEN and each.laddr and each.laddr[1] == self.port:
                return _LOOPBACK_FOR_WILDCARD.get(each.laddr[0], each.laddr[0]), self.port
        return None
