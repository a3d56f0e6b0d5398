"""What `size` needs to know of a notebook, and how to read one as people really save it."""

from __future__ import annotations

import json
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
        usual: dict[str, Any] = {"nbformat": 4 if "cells" in fields else 3, "metadata": {}}
        fields = {"nbformat_minor": 0, **usual, **fields}
        for key in ("nbformat", "nbformat_minor"):  # Some tools write these as text.
            fields[key] = int(float(fields[key]))
        for cell in fields.get("cells", ()):  # Tools that strip outputs leave these out.
            cell.update({"metadata": {}, "source": ""} | cell)
        node = convert(reader.reads(json.dumps(fields)), 4)  # type: ignore[no-untyped-call]
        return from_nbformat(path, node)
    except Exception as error:
        raise NotANotebookError(f"its format is damaged or unknown ({describe(error)})") from None


def from_nbformat(path: Path, node: Any, language: str = "python") -> Notebook:
    code = [(n, cell) for n, cell in enumerate(node.cells, 1) if cell.cell_type == "code"]
    cells = tuple(
        Cell(number, code_cell, cell.source.replace("\r\n", "\n"), _tags(cell), _saved_error(cell))
        for code_cell, (number, cell) in enumerate(code, 1)
    )
    spec = lookup(node, "metadata", "kernelspec")
    name = spec.get("name") if isinstance(spec, dict) else spec
    kernel = name if name and isinstance(name, str) else None
    return Notebook(path, cells, kernel, language, lookup(node, "metadata", "jupytext", "formats"))


def lookup(fields: Any, *keys: str) -> Any:
    """Return a nested value, or None. People edit metadata by hand, so it can have any shape."""
    for key in keys:
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields


def _tags(cell: Any) -> frozenset[str]:
    tags = lookup(cell, "metadata", "tags")
    return frozenset(map(str, tags) if isinstance(tags, list) else [tags] * isinstance(tags, str))


def _saved_error(cell: Any) -> str | None:
    errors = (each for each in cell.get("outputs") or () if lookup(each, "output_type") == "error")
    return next((str(error.get("ename") or "") for error in errors), None)
