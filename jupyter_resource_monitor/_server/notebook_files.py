"""Follows a running notebook's file when it is renamed, and notices when it has gone."""

import math
import os
import posixpath
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from jupyter_events import EventLogger
from jupyter_server.serverapp import ServerApp
from tornado.web import HTTPError

from .._common.listeners import Listeners
from .._common.slow_calls import SlowCall
from .jupyter_internals import SessionPaths

_FILE_ACTIONS = "https://events.jupyter.org/jupyter_server/contents_service/v1"
_LOOK_EVERY_SECONDS = 5


class NotebookFiles:
    def __init__(
        self, serverapp: ServerApp, sessions: SessionPaths, on_change: Callable[[], object]
    ) -> None:
        self._serverapp, self._sessions, self._on_change = serverapp, sessions, on_change
        self._exists = SlowCall[Mapping[str, bool]]("notebooks", {}, every=_LOOK_EVERY_SECONDS)
        self._paths: set[str] = set()
        self.renamed = Listeners[[str, str]]()
        assert serverapp.event_logger is not None
        self._events = serverapp.event_logger
        self._events.add_listener(schema_id=_FILE_ACTIONS, listener=self._on_action)

    def is_missing(self, path: str) -> bool:
        """Only a file that we have seen can be. A console has none, and VS Code invents paths."""
        return not self._exists.value.get(path, True)

    def look(self) -> None:
        """For the sampler's thread. It does not wait for the disk."""
        paths = {path for each in self._sessions.by_kernel.values() for path in each}
        if paths != self._paths and not self._exists.is_running:
            self._exists.started_at = -math.inf
        if (paths or self._paths) and self._exists.start(partial(self._read, paths)):
            self._paths = paths

    def close(self) -> None:
        self._events.remove_listener(schema_id=_FILE_ACTIONS, listener=self._on_action)
        self._exists.close()

    def _read(self, paths: set[str]) -> dict[str, bool]:
        exists = {}
        for path in paths:
            # Any other error tells nothing about the file.
            with suppress(OSError, ValueError):
                try:
                    os.stat(os.path.join(self._serverapp.root_dir, path.strip("/")))
                    exists[path] = True
                except (FileNotFoundError, NotADirectoryError):
                    if path in self._exists.value:
                        exists[path] = False
        return exists

    # Old jupyter_events insists on exactly these annotations, and not as strings.
    async def _on_action(self, logger: EventLogger, schema_id: str, data: dict) -> None:  # type: ignore[type-arg]
        if data["action"] == "rename":
            old, new = data["source_path"].strip("/"), data["path"].strip("/")
            await self._move_sessions(old, new)
            self.renamed.tell(old, new)

    async def _move_sessions(self, old: str, new: str) -> None:
        """JupyterLab does this only for an open tab. Otherwise the file gets a second kernel."""
        for session_id, path in self._sessions.documents():
            if f"{path}/".startswith(f"{old}/"):
                moved = new + path.removeprefix(old)
                with suppress(KeyError, HTTPError):  # The session has ended.
                    await self._serverapp.session_manager.update_session(
                        session_id, path=moved, name=posixpath.basename(moved)
                    )
        if self._sessions.refresh():
            self._on_change()
