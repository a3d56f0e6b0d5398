"""What `--list` prints: what would be run, and what would not."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..terminal import safe
from .notebooks import Notebook
from .options import NoKernelError, Options
from .result import LeftOut, Result
from .search import Course

_TITLES = {
    "run": "Would run, each in its own folder, where its code can change files",
    "reuse": "Would reuse the earlier result",
    "fail": "Cannot be run",
}


@dataclass(frozen=True)
class Entry:
    path: str
    action: Literal["run", "reuse", "fail"]
    kernel: str | None = None
    code_cells: int | None = None
    """How many would be run."""
    error: str | None = None


@dataclass(frozen=True)
class Listing:
    """Field for field, this is the JSON."""

    notebooks: list[Entry]
    left_out: list[LeftOut]

    def as_text(self) -> str:
        groups = {
            title: [_words(each) for each in self.notebooks if each.action == action]
            for action, title in _TITLES.items()
        }
        groups["Left out"] = [f"{each.path}: {each.reason}" for each in self.left_out]
        parts = [
            "\n  ".join([title, *map(safe, items)]) for title, items in groups.items() if items
        ]
        return "\n\n".join([*parts, "Nothing was run. Leave files out with --exclude."])


def list_course(course: Course, options: Options, reused: Mapping[Path, Result]) -> Listing:
    def entry(item: Notebook | Result) -> Entry:
        if isinstance(item, Result):
            return Entry(item.path, "fail", error=item.error)
        path, cells = str(item.path), len(item.cells_to_run)
        if item.path in reused:
            return Entry(path, "reuse", code_cells=cells)
        try:
            return Entry(path, "run", options.kernel_for(item) if cells else None, cells)
        except NoKernelError as error:
            return Entry(path, "fail", error=str(error))

    return Listing(list(map(entry, course.items)), course.left_out)


def _words(entry: Entry) -> str:
    cells = f"{entry.code_cells} code cell{'s' * (entry.code_cells != 1)}"
    return f"{entry.path}: {entry.error or cells}" + f" in {entry.kernel}" * bool(entry.kernel)
