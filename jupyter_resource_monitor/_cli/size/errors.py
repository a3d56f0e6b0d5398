"""Reads a cell's error, and tells whether a notebook that reached its end did all of its work."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .notebooks import RAISES_TAG, Cell
from .result import CellError

_COLOR = re.compile(r"\x1b\[[0-9;]*m")
# Python's errors, and those of NumPy, Arrow, PyTorch, TensorFlow, C++, R and Julia.
_NO_MEMORY = re.compile(
    r"^\w*(MemoryError|ResourceExhaustedError):|bad_alloc|can(not|'t) allocate (memory|vector)"
    r"|memory (exhausted|limit of .* reached)|OutOfMemoryError",
    re.IGNORECASE,
)
_NO_PACKAGE = re.compile(r"^(ImportError|ModuleNotFoundError):|there is no package called")


def read_error(cell: Cell, reply: Mapping[str, Any]) -> CellError:
    name = str(reply.get("ename") or "Error")
    message = " ".join(str(reply.get("evalue") or "").split())[:200]
    # A notebook that was saved out of memory is as likely an accident as a lesson.
    as_saved = cell.saved_error == name and not _NO_MEMORY.search(f"{name}: {message}")
    line, text = _failed_line(cell, reply)
    expected = as_saved or RAISES_TAG in cell.tags
    return CellError(*cell.place, name, message, expected, line=line, line_text=text)


def _failed_line(cell: Cell, reply: Mapping[str, Any]) -> tuple[int | None, str | None]:
    """Return the last of the cell's lines that IPython's traceback names."""
    traceback = _COLOR.sub("", "\n".join(map(str, reply.get("traceback") or ())))
    frames = re.findall(rf"Cell In ?\[{reply.get('execution_count')}\], line (\d+)", traceback)
    lines = cell.source.split("\n")
    blank = next(n for n, line in enumerate(lines) if line.strip())  # IPython drops these.
    # It also rewrites a cell magic, and joins a magic's continued lines.
    if not frames or re.search(r"\A\s*%%|^\s*[%!].*\\$", cell.source, re.MULTILINE):
        return None, None
    number = min(int(frames[-1]) + blank, len(lines))
    return number, lines[number - 1].strip()[:80]


def remedy(error: CellError) -> str | None:
    """Return what to do about an error that even --allow-errors does not excuse."""
    if _NO_MEMORY.search(words := f"{error.name}: {error.message}"):
        return "It needs more memory than it could get here. Measure it on a larger machine"
    return "Install it in the kernel's environment" if _NO_PACKAGE.search(words) else None


def gaps(
    errors: Sequence[CellError], cells_run: int, dropped: Sequence[str], allow_errors: bool
) -> Iterator[str]:
    """Yield each reason why the notebook may need more than was measured, and its remedy."""
    unexpected = [error for error in errors if not error.expected]
    if error := next(filter(remedy, unexpected), None):
        yield (
            f"The {error.name} in {error} left work undone. {remedy(error)}, or tag the cell "
            f"{RAISES_TAG}."
        )
    elif len(unexpected) > cells_run / 2:
        yield (
            f"{len(unexpected)} of its {cells_run} cells failed, so little of its work was "
            f"measured. Mend {unexpected[0]} first, or tag those meant to fail {RAISES_TAG}."
        )
    elif unexpected and not allow_errors:
        error = unexpected[0]
        yield (
            f"The {error.name} in {error} is not the error that was saved, so the cell may have "
            f"stopped early. To accept it, pass --allow-errors, or tag the cell {RAISES_TAG}."
        )
    for reason, count in Counter(dropped).items():
        cells = "1 code cell was" if count == 1 else f"{count} code cells were"
        yield f"{cells} not run, because {reason}."
