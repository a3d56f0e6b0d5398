"""Rewrites a MyST page so that jupytext finds all of its cells.

jupytext reads a cell only if it is fenced with backticks or tildes, at the top level of the page.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

_FRONT_MATTER = re.compile(r"(?:---[ \t]*\n(?:.*?\n)??---[ \t]*\n)?", re.DOTALL)
# The margin is an indent, the marks of a quotation, or the mark of a list item.
_FENCE = re.compile(r"((?:[ \t>]|[-*+] |\d+[.)] )*)(`{3,}(?=[^`]*$)|~{3,}|:{3,})\s*(.*?)\s*")
_DIRECTIVE = re.compile(r"\{([\w:-]+)\}")
_CELLS = ("code-cell", "raw-cell")
_QUOTING_DIRECTIVES = ("code", "code-block", "sourcecode", "raw", "eval-rst", "myst-example")
_PROSE = "Text."


def with_cells_at_top_level(text: str) -> str | None:
    """Return None if the page has no code cells."""
    front_matter = _FRONT_MATTER.match(text)[0]  # type: ignore[index]
    parts = list(_parts(iter(text[len(front_matter) :].split("\n"))))
    if not any(part.startswith("`") and part.lstrip("`").startswith("{code-") for part in parts):
        return None
    return front_matter + "\n\n".join(parts)


def _parts(lines: Iterator[str]) -> Iterator[str]:
    """Prose is replaced, so that no HTML or list in it can hide the cell that follows."""
    open_fences: list[str] = []
    for line in lines:
        if match := _FENCE.fullmatch(line):
            margin, fence, info = match.groups()
            name = directive[1] if (directive := _DIRECTIVE.match(info)) else None
            if open_fences and not info and fence.startswith(open_fences[-1]):
                open_fences.pop()
            elif name in _CELLS:
                body = _body(lines, margin, fence)
                fence = max(re.findall("`+", body + " ``"), key=len) + "`"
                yield f"{fence}{info}\n{body}{fence}"
                continue
            elif name in _QUOTING_DIRECTIVES or not (name or fence.startswith(":")):
                _body(lines, margin, fence)  # A cell in here is only an example.
            else:
                open_fences.append(fence)
        elif line.lstrip().startswith("<!--"):
            while "-->" not in line:
                line = next(lines, "-->")
        if line.strip():
            yield line if line.startswith("+++") else _PROSE


def _body(lines: Iterator[str], margin: str, fence: str) -> str:
    """Take the lines up to the closing fence, and return them without their margin."""
    marks = re.compile(rf"[ \t{'>' * ('>' in margin)}]{{0,{len(margin)}}}")
    closing = re.compile(rf" {{0,3}}{fence}+\s*")
    body = ""
    for line in lines:
        line = line[marks.match(line).end() :]  # type: ignore[union-attr]
        if closing.fullmatch(line):
            break
        body += line + "\n"
    return body
