"""Tells text notebooks from ordinary scripts and pages, and reads them through jupytext."""

from __future__ import annotations

import json
import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import jupytext
from jupytext.formats import NOTEBOOK_EXTENSIONS, read_metadata
from jupytext.stringparser import StringParser

from ..._common.problems import describe
from .myst import with_cells_at_top_level
from .notebooks import SKIP_TAG, NotANotebookError, Notebook, from_nbformat, lookup, read_bytes
from .quarto import read_quarto, with_chunks_unindented
from .result import LeftOut

SUFFIXES = frozenset(NOTEBOOK_EXTENSIONS) - {".ipynb"}
_HEADER = re.compile(r"^\W*(jupytext|kernelspec):", re.MULTILINE)
_KERNELSPEC = re.compile(r"^[^\w\n]*kernelspec: *\n([^\w\n]+)(?=\w)", re.MULTILINE)
_PAGES = (".md", ".markdown", ".myst", ".mystnb", ".mnb")
_PERCENT_LINE = re.compile(r"^(?:#|//|--|;;?|%|\(\*|/\*?) ?%%(?:[ \t]+(.*))?$", re.MULTILINE)
# What follows the %% on a line that no one would write as a comment.
_ONLY_IN_A_MARKER = re.compile(r"^(\*[)/])?\s*$|\[(markdown|md|raw)\]|\b\w+=[\[{\"]")
_MAY_BE_COMMENTS = "its %% lines may be comments. If they mark cells, name it on the command line"
_LOADS_A_FILE = "the :load: option is not read. Put that code in the page"


def suffix_of(path: Path) -> str:
    """Return it as jupytext spells it, which is in lower case but for a few such as .Rmd."""
    return path.suffix if path.suffix in SUFFIXES else path.suffix.lower()


def read_text_notebook(path: Path, is_named: bool) -> Notebook | LeftOut | None:
    """Return None for an ordinary script or page. Raise NotANotebookError if it cannot be read.

    A script that could be either is a notebook only if the user named it.
    """
    saved, suffix = read_bytes(path), suffix_of(path)
    encoding = json.detect_encoding(saved)  # The same encodings as for an .ipynb.
    text = re.sub("\r\n?", "\n", saved.decode(encoding, "replace"))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about writing the file back.
            if suffix == ".qmd" or (suffix == ".Rmd" and not _has_header(text.lstrip(), suffix)):
                node, dropped = read_quarto(text)
            elif suffix == ".Rmd":
                node, dropped = _read(with_chunks_unindented(text.lstrip()), suffix), []
            elif suffix in _PAGES:
                node, dropped = _read_page(text.lstrip(), suffix)  # A header has to come first.
            else:
                titles = _percent_titles(text, suffix)
                is_marked = any(is_named or _ONLY_IN_A_MARKER.search(title) for title in titles)
                if not is_marked and not _has_header(text, suffix):
                    return LeftOut(str(path), _MAY_BE_COMMENTS) if titles else None
                node, dropped = _read(text, suffix), []
        if node is None:
            return None
        saved.decode(encoding)  # Only now, since an ordinary script may have any encoding.
        language = lookup(node, "metadata", "jupytext", "main_language")
        notebook = from_nbformat(path, node, str(language or "python"))
    except UnicodeDecodeError:
        raise NotANotebookError("it is not UTF-8 text") from None
    except Exception as error:
        raise NotANotebookError(f"jupytext cannot read it ({describe(error)})") from None
    return replace(notebook, dropped=tuple(dropped)) if notebook.cells else None


def _read_page(text: str, suffix: str) -> tuple[Any, list[str]]:
    """Return the notebook in nbformat or None, and the reason for each cell that is dropped."""
    myst = with_cells_at_top_level(text) if "{code-cell}" in text else None
    if myst is None:
        return _read(text, suffix) if _has_header(text, suffix) else None, []
    node = _read(myst, ".md", format_name="myst")
    loading = [cell.metadata for cell in node.cells if "load" in cell.metadata]
    return node, [_LOADS_A_FILE for each in loading if SKIP_TAG not in each.get("tags", ())]


def _percent_titles(text: str, suffix: str) -> list[str]:
    """Return what follows the `# %%` on each such line, but for those inside a string."""
    if not _PERCENT_LINE.search(text):  # Most scripts end here, without being parsed.
        return []
    parser, titles = StringParser("R" if suffix.lower() == ".r" else "python"), []
    for line in text.split("\n"):
        if not parser.is_quoted() and (match := _PERCENT_LINE.match(line)):
            titles.append(match[1] or "")
        parser.read_line(line)
    return titles


def _has_header(text: str, suffix: str) -> bool:
    # The pattern also matches an example in a docstring or a README, which jupytext sees through.
    metadata = read_metadata(text, suffix) if _HEADER.search(text) else {}
    return "jupytext" in metadata or "kernelspec" in metadata


def _read(text: str, suffix: str, **options: str) -> Any:
    # nbformat insists on a display name, which a header written by hand often lacks.
    text = _KERNELSPEC.sub(r"\g<0>display_name: any\n\1", text, count=1)
    return jupytext.reads(text, {"extension": suffix, **options})
