"""One level of a cgroup hierarchy, with its files kept open."""

from __future__ import annotations

import os

from ..._common.problems import Problem
from ..files import KeptFile, find_count, parse_count

UNLIMITED = 2**62
"""v1 has no word for "no limit": it shows the largest multiple of the page size."""
_UNREAD = "Could not read a figure from"


class UnreadableError(Exception):
    """A file that should hold a figure does not."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.problem = Problem("cgroup", f"{_UNREAD} {path}.")


def is_unread_file(problem: Problem, controller: str) -> bool:
    """Return whether the problem is that one of this controller's files could not be read."""
    return problem.message.startswith(_UNREAD) and f"/{controller}." in problem.message


class Folder:
    def __init__(self, name: str, path: str) -> None:
        self.name = name
        self.path = path
        self._files: dict[str, KeptFile] = {}

    def read(self, name: str) -> bytes | None:
        """Return the file, or None if this level lacks it, as when its controller is off."""
        file = self._files.get(name)
        if file is None:
            file = self._files[name] = KeptFile(f"{self.path}/{name}")
        text = file.read()
        if text is None and not file.is_missing and os.path.exists(file.path):
            raise self.unreadable(name)
        return text

    def count(self, name: str, key: bytes | None = None) -> int:
        """A figure that must be there: the whole file, or the line that starts with `key`."""
        text = self.read(name)
        count = parse_count(text) if key is None else find_count(text, key)
        if count is None:
            raise self.unreadable(name)
        return count

    def limit(self, name: str) -> int | None:
        """Return the limit in the file, or None if it sets none."""
        return self.parse_limit(name, self.read(name))

    def parse_limit(self, name: str, text: bytes | None) -> int | None:
        if text is None or text.strip() in (b"max", b"-1"):
            return None
        limit = parse_count(text)
        if limit is None:
            raise self.unreadable(name)
        return limit if limit < UNLIMITED else None

    def unreadable(self, name: str) -> UnreadableError:
        return UnreadableError(f"{self.path}/{name}")

    def close(self) -> None:
        for file in self._files.values():
            file.close()
