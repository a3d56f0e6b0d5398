"""Tells text notebooks from ordinary scripts and pages, and reads them."""

from __future__ import annotations

import json
import re
import warnings
from pathlib import Path

from ..._common.problems import describe
from ..terminal import MissingExtraError
from .fenced_cells import read_myst, read_quarto
from .notebooks import NotANotebookError, Notebook, from_nbformat, read_bytes
from .result import LeftOut

try:
    import jupytext
    from jupytext.stringparser import StringParser
except ImportError:  # It is an extra of its own, since installing it changes JupyterLab.
    jupytext = None

_PAGES = {".md", ".markdown", ".myst", ".mystnb", ".mnb"}
# jupytext's list, with which we can name the files that need it where it is not installed.
_SCRIPTS = """.py .coco .R .r .jl .cpp .ss .clj .scm .sh .ps1 .q .m .wolfram .pro .js .ts .scala .rs
.robot .resource .cs .fsx .fs .sos .java .groovy .sage .ml .hs .tcl .mac .gp .do .sas .jenner .xsh
.lgt .logtalk .lua .go"""
SUFFIXES = {*_PAGES, ".qmd", ".Rmd", *_SCRIPTS.split()}
_HEADER = re.compile(
    r"(?:(?:[^\w\s\"'`].*|[ \t]*)\n)*?"  # Only comments, such as a shebang, can come before it.
    r"[^\w\n]*---.*\n(?:(?![^\w\n]*---).*\n)*?[^\w\n]*(?:jupytext|kernelspec):"
)
_KERNELSPEC = re.compile(r"^[^\w\n]*kernelspec: *\n([^\w\n]+)(?=\w)", re.MULTILINE)
_INDENTED_CHUNK = re.compile(r"^([ \t]+)```\{.*?^\1```", re.MULTILINE | re.DOTALL)
_PERCENT_LINE = re.compile(r"^(?:#|//|--|;;?|%|\(\*|/\*?) ?%%(?:[ \t]+(.*))?$", re.MULTILINE)
# What follows the %% on a line that no one would write as a comment.
_ONLY_IN_A_MARKER = re.compile(r"^(\*[)/])?\s*$|\[(markdown|md|raw)\]|\b\w+=[\[{\"]")
_MAY_BE_COMMENTS = "its %% lines may be comments. If they mark cells, name it on the command line"


def suffix_of(path: Path) -> str:
    """Return it as jupytext spells it, which is in lower case but for a few such as .Rmd."""
    return path.suffix if path.suffix in SUFFIXES else path.suffix.lower().replace(".rmd", ".Rmd")


def read_text_notebook(path: Path, is_named: bool) -> Notebook | LeftOut | None:
    """Return None for an ordinary script or page. Raise NotANotebookError if it cannot be read.

    A script that could be either is a notebook only if the user named it.
    """
    saved = read_bytes(path)
    encoding = json.detect_encoding(saved)  # The same encodings as for an .ipynb.
    try:
        found = _read(path, re.sub("\r\n?", "\n", saved.decode(encoding, "replace")), is_named)
        if isinstance(found, Notebook) and found.cells:
            saved.decode(encoding)  # Only now, since an ordinary script may have any encoding.
    except UnicodeDecodeError:
        raise NotANotebookError("it is not UTF-8 text") from None
    except MissingExtraError as error:
        raise NotANotebookError(str(error)) from None
    except Exception as error:
        raise NotANotebookError(f"it cannot be parsed ({describe(error)})") from None
    return None if isinstance(found, Notebook) and not found.cells else found


def _read(path: Path, text: str, is_named: bool) -> Notebook | LeftOut | None:
    suffix, has_header = suffix_of(path), _HEADER.match(text)
    if suffix == ".qmd" or (suffix == ".Rmd" and not has_header):
        return read_quarto(path, text)
    if suffix in _PAGES:
        page = read_myst(path, text)
        if page.cells or not has_header or "```" not in text:
            return page
    elif not has_header:
        titles = _percent_titles(text, suffix)
        if not any(is_named or _ONLY_IN_A_MARKER.search(title) for title in titles):
            return LeftOut(str(path), _MAY_BE_COMMENTS) if titles else None
    if jupytext is None:
        raise MissingExtraError("jupytext", "jupytext")
    # nbformat insists on a display name, which a header written by hand often lacks.
    text = _KERNELSPEC.sub(r"\g<0>display_name: any\n\1", text.lstrip("\n"), count=1)
    if suffix == ".Rmd":  # knitr runs a chunk that is indented, as in a list.
        text = _INDENTED_CHUNK.sub(lambda chunk: re.sub(f"(?m)^{chunk[1]}", "", chunk[0]), text)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about writing the file back.
        return from_nbformat(path, jupytext.reads(text, {"extension": suffix}))


def _percent_titles(text: str, suffix: str) -> list[str]:
    """Return what follows the `# %%` on each such line, but for those inside a string."""
    titles: list[str] = _PERCENT_LINE.findall(text)
    if not titles or jupytext is None:  # Most scripts end here, without being parsed.
        return titles
    parser, titles = StringParser("R" if suffix.lower() == ".r" else "python"), []
    for line in text.split("\n"):
        titles += [] if parser.is_quoted() else _PERCENT_LINE.findall(line)
        parser.read_line(line)
    return titles
