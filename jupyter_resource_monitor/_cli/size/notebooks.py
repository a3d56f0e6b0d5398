"""What `size` needs to know of a notebook, and how to read one as people really save it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbformat import convert, reader

from ..._common.problems import describe

RAISES_TAG, SKIP_TAG = "raises-exception", "skip-execution"


class NotANotebookError(Exception):
    pass


@dataclass(frozen=True)
class Cell:
    number: int
    """Counting every cell from 1, Markdown included."""
    code_cell: int
    """Counting only the code cells from 1."""
    source: str
    tags: frozenset[str] = frozenset()
    saved_error: str | None = None
    """The name of the error among its saved outputs."""

    @property
    def first_line(self) -> str:
        return self.source.strip().partition("\n")[0][:80]

    @property
    def place(self) -> tuple[int, int, str]:
        return self.number, self.code_cell, self.first_line


@dataclass(frozen=True)
class Notebook:
    path: Path
    cells: tuple[Cell, ...]
    """Only its code cells."""
    kernel: str | None = None
    language: str = "python"
    """This chooses the kernel if the notebook names none."""
    paired_formats: Any = None
    """What its own metadata says that jupytext pairs it with."""
    dropped: tuple[str, ...] = ()
    """For each code cell that cannot be run, the reason."""

    @property
    def cells_to_run(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.source.strip() and SKIP_TAG not in cell.tags]


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise NotANotebookError(error.strerror or describe(error)) from None


def read_ipynb(path: Path) -> Notebook:
    try:
        # Given bytes, json sees to a byte-order mark and to UTF-16.
        fields = json.loads(read_bytes(path))
    except UnicodeDecodeError:
        raise NotANotebookError("it is not UTF-8 text") from None
    except (ValueError, RecursionError) as error:
        raise NotANotebookError(f"it is not JSON ({error})") from None
    if not isinstance(fields, dict) or not {"cells", "worksheets"} & fields.keys():
        raise NotANotebookError("it has no cells")
    try:
        if "cells" not in fields:
            old = json.dumps({"metadata": {}} | fields | {"nbformat": 3, "nbformat_minor": 0})
            fields = convert(reader.reads(old), 4)  # type: ignore[no-untyped-call]
        return from_nbformat(path, fields)
    except Exception as error:
        raise NotANotebookError(f"its format is damaged or unknown ({describe(error)})") from None


def from_nbformat(path: Path, fields: Any) -> Notebook:
    """Tools that strip a notebook leave out its other fields, or set them to null."""
    cells: list[Cell] = []
    for number, cell in enumerate(fields["cells"], 1):
        if cell["cell_type"] == "code":
            source = "".join(cell.get("source") or "").replace("\r\n", "\n")
            tags = tags_in(cell.get("metadata"))
            cells.append(Cell(number, len(cells) + 1, source, tags, _saved_error(cell)))
        elif cell["cell_type"] not in ("markdown", "raw", "heading"):
            raise ValueError(f"cell {number} is of the type {cell['cell_type']!r}")
    return from_metadata(path, cells, fields.get("metadata"))


def from_metadata(path: Path, cells: Sequence[Cell], metadata: Any) -> Notebook:
    def text(*places: str) -> str | None:
        values = (lookup(metadata, *place.split(".")) for place in places)
        return next((value for value in values if value and isinstance(value, str)), None)

    kernel, formats = text("kernelspec.name", "kernelspec"), lookup(metadata, "jupytext", "formats")
    language = text("kernelspec.language", "language_info.name", "jupytext.main_language")
    return Notebook(path, tuple(cells), kernel, language or "python", formats)


def lookup(fields: Any, *keys: str) -> Any:
    """Return a nested value, or None. People edit metadata by hand, so it can have any shape."""
    for key in keys:
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields


def tags_in(metadata: Any) -> frozenset[str]:
    tags = lookup(metadata, "tags")
    return frozenset(map(str, tags) if isinstance(tags, list) else [tags] * isinstance(tags, str))


def _saved_error(cell: Any) -> str | None:
    errors = (each for each in cell.get("outputs") or () if lookup(each, "output_type") == "error")
    return next((str(error.get("ename") or "") for error in errors), None)
