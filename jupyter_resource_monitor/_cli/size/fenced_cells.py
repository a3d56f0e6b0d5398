"""Reads the pages that jupytext cannot: MyST, whose cells can be nested, and Quarto.

jupytext finds a MyST cell only at the top level of a page, and needs the quarto program for
Quarto. An R Markdown file with no jupytext header is Quarto by another name.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from .notebooks import RAISES_TAG, SKIP_TAG, Cell, Notebook, from_metadata, lookup, tags_in

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*\n", re.DOTALL)
# The margin is an indent, the marks of a quotation, or the mark of a list item.
_FENCE = re.compile(r"((?:[ \t>]|[-*+] |\d+[.)] )*)(`{3,}(?=[^`]*$)|~{3,}|:{3,})\s*(.*?)\s*")
_NAME = re.compile(r"\{([a-z][\w:-]*)[\s,}]", re.IGNORECASE)
_QUOTING = ("code", "code-block", "sourcecode", "raw", "eval-rst", "myst-example")
_MYST_OPTIONS = re.compile(r"--- *\n(.*?\n)--- *\n|((?: *:[^\n]*\n)*)", re.DOTALL)
_QUARTO_OPTIONS = re.compile(r"(?:# ?\|.*\n)*")
_KNITR_OPTION = re.compile(r"\b(eval|error) *= *(?:(T)|F)(?:RUE|ALSE)?\b")
# These draw, quote, or run in the reader's browser, so they cost a hub nothing.
_NOT_CODE = {"mermaid", "dot", "tikz", "ojs", "js", "css", "asis", "verbatim", "comment", "embed"}


def read_myst(path: Path, text: str) -> Notebook:
    header, text = _split(text)
    cells, dropped = list[Cell](), []
    for number, _, _, body in _cells(text, is_myst=True):
        match: Any = _MYST_OPTIONS.match(body)
        options = yaml.safe_load(match[1] or re.sub("(?m)^ *:", "", match[2] or ""))
        tags = tags_in(options)
        cells.append(Cell(number, len(cells) + 1, body[match.end() :].strip("\n"), tags))
        if lookup(options, "load") and SKIP_TAG not in tags:
            dropped.append("the :load: option is not read. Put that code in the page")
    return replace(from_metadata(path, cells, _load(header, cells)), dropped=tuple(dropped))


def read_quarto(path: Path, text: str) -> Notebook:
    header, text = _split(text)
    found = [each for each in _cells(text, is_myst=False) if each[1] not in _NOT_CODE]
    settings, by_language, to_run = _load(header, found), dict[str, list[Cell]](), []
    for number, language, info, body in found:
        match: Any = _QUARTO_OPTIONS.match(body)
        options = dict(lookup(settings, "execute") or {})
        options |= {name: bool(true) for name, true in _KNITR_OPTION.findall(info)}
        options |= yaml.safe_load(re.sub(r"(?m)^# ?\| ?", "", match[0])) or {}
        marks = {SKIP_TAG: options.get("eval") is False, RAISES_TAG: options.get("error") is True}
        tags = tags_in(options) | {tag for tag in marks if marks[tag]}
        cells = by_language.setdefault(language, [])
        cells.append(Cell(number, len(cells) + 1, body[match.end() :].rstrip("\n"), tags))
        to_run += [language] * (SKIP_TAG not in tags)
    names = to_run or list(by_language) or ["python"]
    language = next((name for name in names if name in ("python", "r", "julia")), names[0])
    dropped = tuple(
        f"a {language} kernel cannot run {name}. Move that code to a notebook of its own, or mark "
        "it `#| eval: false`"
        for name in to_run
        if name != language
    )
    jupyter = lookup(settings, "jupyter")
    metadata = jupyter if isinstance(jupyter, dict) else {"kernelspec": jupyter}
    notebook = from_metadata(path, by_language.get(language, []), metadata)
    return replace(notebook, language=language, dropped=dropped)


def _split(text: str) -> tuple[str, str]:
    match = _FRONT_MATTER.match(text)
    return (match[1] or "", text[match.end() :]) if match else ("", text)


def _load(header: str, cells: list[Any]) -> Any:
    """The front matter of a page that has no cells is none of our business."""
    return yaml.safe_load(header) if cells else None


def _cells(text: str, is_myst: bool) -> Iterator[tuple[int, str, str, str]]:
    """Yield each cell's number, its name in braces, its fence's text and its body."""
    lines, open_fences, number, has_prose = iter(text.split("\n")), list[str](), 0, False
    for line in lines:
        if match := _FENCE.fullmatch(line):
            margin, fence, info = match.groups()
            name = named[1].lower() if (named := _NAME.match(info)) else ""
            if open_fences and not info and fence.startswith(open_fences[-1]):
                open_fences.pop()
            elif name in ("code-cell", "raw-cell") if is_myst else name and fence.startswith("`"):
                number, has_prose, body = number + has_prose + 1, False, _body(lines, margin, fence)
                if name != "raw-cell":
                    yield number, name, info, body
                continue
            elif name in _QUOTING or not (name or fence.startswith(":")):
                _body(lines, margin, fence)  # A cell in here is only an example.
            else:
                open_fences.append(fence)
        elif is_myst and line.lstrip().startswith("<!--"):  # Quarto runs such cells.
            while "-->" not in line:
                line = next(lines, "-->")
        elif line.startswith("+++"):  # It divides one Markdown cell from the next.
            number, has_prose = number + has_prose, False
            continue
        has_prose = has_prose or bool(line.strip())


def _body(lines: Iterator[str], margin: str, fence: str) -> str:
    """Take the lines up to the closing fence, and return them without their margin."""
    marks = re.compile(rf"^[ \t{'>' * ('>' in margin)}]{{0,{len(margin)}}}")
    body = ""
    for line in (marks.sub("", line) for line in lines):
        if re.fullmatch(rf" {{0,3}}{fence}+\s*", line):
            break
        body += line + "\n"
    return body
