"""Finds the user's line, and the library that it called, in a Python stack."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._processes.cell_runs import Cell, CellLine
from .source import TIMED, Source

_CELL_FILE = re.compile(r"ipykernel_\d+[/\\](\d+)\.py$")
_LIBRARY = re.compile(r".*(?:^|[/\\])(?:(?:site|dist)-packages|python3\.\d+t?|Lib)[/\\](.+)")
_WRAPPERS = re.compile(r"[_<].*|.*wrap.*|inner.*|decorate.*|new_\w+|error_handler|f|fun|func")
_KERNELS_OWN = {"IPython", "ipykernel", "decorator"}
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_TRACEBACK_ENTRY = re.compile(
    r"\s*(?:Cell In ?\[(\d+)\], line |File (.+?):)(\d+)(?:, in (?:\w+\.)*([\w<>]+))?"
)
_PLAIN_ENTRY = re.compile(r'^  File "(.*)", line (\d+),? in (.*)', re.MULTILINE)
_LONGEST_NAME = 60


class Frame(NamedTuple):
    path: str
    line: int
    function: str

    @property
    def cell_file(self) -> str | None:
        """Its key in `Source.files`, if it is a cell's."""
        if self.path in ("<timed exec>", "<timed eval>"):
            # A function with this path may be from any cell that was timed.
            return TIMED if self.function == "<module>" else None
        match = _CELL_FILE.search(self.path)
        return match[1] if match else None

    @property
    def module(self) -> str | None:
        """Such as `multiprocessing.pool`. It is None for a cell, and for code that has no file."""
        if self.cell_file or self.path.startswith("<"):
            return None
        match = _LIBRARY.match(self.path)
        parts = re.split(r"[/\\]", match[1] if match else self.path)
        return ".".join(parts if match else parts[-1:]).rpartition(".")[0] or None

    @property
    def package(self) -> str | None:
        return self.module and self.module.partition(".")[0][:_LONGEST_NAME]


Stack = Sequence[Frame]
"""The outermost frame first."""
Defined = Mapping[str, tuple[Cell, Source]]
"""The cells that a kernel's process has run, by the names of their files."""


class Place(NamedTuple):
    line: int | None = None
    call: str | None = None
    inside: CellLine | None = None


def find_place(stack: Stack, source: Source, defined: Defined) -> Place:
    """The line is the innermost that is in the cell itself."""
    lines = [source.line_of(frame.cell_file or "", frame.line) for frame in stack]
    depth = max((depth for depth, line in enumerate(lines) if line), default=-1)
    below, inside = stack[depth + 1 :], None
    for frame in below:
        if (file := frame.cell_file or "") in defined and file != TIMED:
            cell, its_source = defined[file]
            if line := its_source.line_of(file, frame.line):
                inside = CellLine(cell.execution_count, cell.cell_id, cell.source_shape, line)
    return Place(lines[depth], _call(below), inside) if depth >= 0 else Place(inside=inside)


def _call(below: Stack) -> str | None:
    """Name the first library, by its first function that is neither private nor a decorator's."""
    frames = [frame for frame in below if frame.package]
    if not frames or frames[0].package in _KERNELS_OWN:
        return None
    package = frames[0].package
    for frame in frames[:3]:
        if frame.package != package or frame.function == "<module>":
            break
        if frame.function.isidentifier() and not _WRAPPERS.fullmatch(frame.function):
            return f"{package}.{frame.function[:_LONGEST_NAME]}"
    return package


def from_plain_text(text: str) -> Stack:
    """Read the frames of a traceback or a crash report, in the order in which they are written."""
    return [Frame(path, int(line), name) for path, line, name in _PLAIN_ENTRY.findall(text)]


def from_traceback(entries: Sequence[str], execution_count: int | None, source: Source) -> Stack:
    """Read the text that IPython shows for an error. Of chained errors, the last one counts."""
    own_path, stack = f"ipykernel_0/{next(iter(source.files), '')}.py", list[Frame]()
    for entry in entries:
        text = _COLOUR.sub("", entry[:500])
        if match := _TRACEBACK_ENTRY.match(text):
            count, path, line, function = match.groups()
            path = path or (own_path if int(count) == execution_count else "<another cell>")
            stack.append(Frame(path, int(line), function or "<module>"))
        elif "Traceback (most recent call last)" in text:
            stack = []
    return stack
