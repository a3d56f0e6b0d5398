"""Which notebooks and consoles use each kernel."""

from __future__ import annotations

import sqlite3
from typing import Any


class SessionPaths:
    """Reads the session table itself.

    `list_sessions` would delete the rows of dead kernels, and ask a gateway about every other.
    """

    def __init__(self, session_manager: Any) -> None:
        self._manager = session_manager
        self._changes = 0
        self.by_kernel: dict[str, tuple[str, ...]] = {}
        """Replaced whole, so any thread may read it."""

    def refresh(self) -> bool:
        """Returns whether anything changed. SQLite ties this to the event loop's thread."""
        try:
            connection = self._manager.connection
            if connection.total_changes == self._changes:
                return False
            self._changes = connection.total_changes
            rows = connection.execute("SELECT kernel_id, path FROM session").fetchall()
        except (AttributeError, sqlite3.Error):  # Another kind of manager, or one that has closed.
            return False
        by_kernel: dict[str, tuple[str, ...]] = {}
        for kernel_id, path in rows:
            if path:
                by_kernel[kernel_id] = (*by_kernel.get(kernel_id, ()), path)
        changed, self.by_kernel = by_kernel != self.by_kernel, by_kernel
        return changed
