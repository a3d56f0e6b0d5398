"""What is kept of a cell's code: enough to number its lines, and none of its text."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

TIMED = "<timed>"
"""Stands for the names that `%%time` gives to a cell's body."""
_LONGEST_CODE = 200_000
"""A longer cell is mostly data, and would hold up the server. Its lines stay unknown."""
_ESCAPED = re.compile(r"\s*([\w.,() ]+=\s*)?[!%]")
_AWAITS = re.compile(r"\bawait\b|^\s*async (for|with)\b")
_SLEEPS = re.compile(r"\bsleep\(")
_EXITS = re.compile(r"(^|[;:])\s*((os\.)?_exit\(|(exit|quit)\s*(\(|$))")


class Source(NamedTuple):
    digest: int = 0
    """It is equal for equal code, and never leaves this process."""
    shape: int = 0
    files: Mapping[str, Sequence[int]] = {}
    """By each name under which IPython compiles it, the user's number for each compiled line."""
    await_lines: tuple[int, ...] = ()
    """Those outside any function. While the cell waits in one, it has no frame on the stack."""
    sleep_lines: tuple[int, ...] = ()
    exit_lines: tuple[int, ...] = ()
    looped_lines: frozenset[int] = frozenset()
    """Between two readings of such a line, the loop's other lines may have run."""

    def line_of(self, file: str, line: int) -> int | None:
        numbers = self.files.get(file, ())
        return numbers[line - 1] if 0 < line <= len(numbers) else None


def read_source(code: str) -> Source:
    if len(code) > _LONGEST_CODE:
        return Source(hash(code))
    lines = code.split("\n")
    shape = 0
    for line in lines:  # cells/source.ts does the same.
        shape = (shape * 31 + len(line) + 1) % 2**31
    statements = [(n, text.partition("#")[0]) for n, text in enumerate(lines, 1)]
    return Source(
        hash(code),
        shape,
        dict(_files(_file_name(code), lines, 1)),
        tuple(n for n, text in _outside_functions(statements) if _AWAITS.search(text)),
        tuple(n for n, text in statements if _SLEEPS.search(text)),
        tuple(n for n, text in statements if _EXITS.search(text)),
        frozenset(_inside_loops(statements)),
    )


def _files(name: str, lines: list[str], first: int) -> Iterator[tuple[str, Sequence[int]]]:
    """IPython drops leading blank lines, and compiles a cell magic's body by itself."""
    blank = next((index for index, text in enumerate(lines) if text.strip()), 0)
    lines, first = lines[blank:], first + blank
    if not lines[0].lstrip().startswith("%%"):
        yield name, _without_continuations(lines, first)
        return
    yield name, (first,)
    body = lines[1:]
    if body and name != TIMED:
        text = "\n".join(body).removesuffix("\n") + "\n"
        is_timed = lines[0].split()[0] == "%%time"
        inner = TIMED if is_timed else _file_name(text)
        if is_timed or not body[0].startswith("%%") or body[0].startswith("%%time"):
            yield from _files(inner, body, first + 1)


def _without_continuations(lines: list[str], first: int) -> Sequence[int]:
    """A magic or shell command that goes on after a backslash is compiled as one line."""
    numbers, is_continued = [], False
    for number, text in enumerate(lines, first):
        if not is_continued:
            numbers.append(number)
        is_continued = text.endswith("\\") and (is_continued or bool(_ESCAPED.match(text)))
    return numbers if len(numbers) < len(lines) else range(first, first + len(lines))


def _outside_functions(statements: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    function_indent = None
    for number, text in statements:
        indent = len(text) - len(text.lstrip())
        if not text.strip() or (function_indent is not None and indent > function_indent):
            continue
        if text.lstrip().startswith(("async def ", ")")):  # Its parameters may take several lines.
            function_indent = indent if "async def " in text else function_indent
        else:
            function_indent = None
            yield number, text


def _inside_loops(statements: list[tuple[int, str]]) -> Iterator[int]:
    loop_indent = None
    for number, text in statements:
        indent = len(text) - len(text.lstrip())
        if loop_indent is not None and (indent > loop_indent or text.strip()[:1] in ")]}"):
            yield number
        else:
            loop_indent = (
                indent if text.lstrip().startswith(("for ", "while ", "async for ")) else None
            )


def _file_name(code: str) -> str:
    """ipykernel names a cell's file after the 32-bit MurmurHash2 of its code, with this seed."""
    data, factor, mask = code.encode(errors="replace"), 0x5BD1E995, 2**32 - 1
    whole = len(data) // 4 * 4
    state = 0xC70F6907 ^ len(data)
    for (word,) in struct.iter_unpack("<I", data[:whole]):
        mixed = word * factor & mask
        state = (state * factor ^ (mixed ^ mixed >> 24) * factor) & mask
    if rest := data[whole:]:
        state = (state ^ int.from_bytes(rest, "little")) * factor & mask
    state = (state ^ state >> 13) * factor & mask
    return str(state ^ state >> 15)
