"""Tells text notebooks from ordinary scripts and pages, and reads them through jupytext."""

from __future__ import annotations

import json
import re
import warnings
from pathlib import Path
from typing import Any

import jupytext
from jupytext.formats import NOTEBOOK_EXTENSIONS, guess_format, read_metadata

from ..._common.problems import describe
from .notebooks import NotANotebookError, Notebook, from_nbformat, lookup, read_bytes
from .quarto import read_quarto

SUFFIXES = frozenset(NOTEBOOK_EXTENSIONS) - {".ipynb"}
_HEADER = re.compile(r"^\W*(jupytext|kernelspec):", re.MULTILINE)
_KERNELSPEC = re.compile(r"^[^\w\n]*kernelspec: *\n([^\w\n]+)(?=\w)", re.MULTILINE)
_PERCENT_CELL = re.compile(r"^\S{1,2} ?%%(\s|$)", re.MULTILINE)
_MYST_CELL = re.compile(r"^[`~]{3,}\{code-cell\}", re.MULTILINE)
_MYST_CELL_IN_COLONS = re.compile(r"^:{3,} *\{code-cell\}", re.MULTILINE)


def suffix_of(path: Path) -> str:
    """Return it as jupytext spells it, which is in lower case but for a few such as .Rmd."""
    return path.suffix if path.suffix in SUFFIXES else path.suffix.lower()


def read_text_notebook(path: Path) -> Notebook | None:
    """Return None for an ordinary script or page. Raise NotANotebookError if it cannot be read."""
    saved, suffix = read_bytes(path), suffix_of(path)
    encoding = json.detect_encoding(saved)  # The same encodings as for an .ipynb.
    text = re.sub("\r\n?", "\n", saved.decode(encoding, "replace"))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about writing the file back.
            node = read_quarto(text) if suffix == ".qmd" else _read(text, suffix)
        if node is None:
            return None
        saved.decode(encoding)  # Only now, since an ordinary script may have any encoding.
        language = lookup(node, "metadata", "jupytext", "main_language")
        notebook = from_nbformat(path, node, str(language or "python"))
    except NotANotebookError:
        raise
    except UnicodeDecodeError:
        raise NotANotebookError("it is not UTF-8 text") from None
    except Exception as error:
        raise NotANotebookError(f"jupytext cannot read it ({describe(error)})") from None
    return notebook if notebook.cells else None


def _read(text: str, suffix: str) -> Any:
    is_page = suffix in (".md", ".markdown", ".myst", ".mystnb", ".mnb", ".Rmd")
    has_cells = bool((_MYST_CELL if is_page else _PERCENT_CELL).search(text))
    if not has_cells and not _HEADER.search(text):  # Most files end here, without being parsed.
        return None
    if is_page:
        text = text.lstrip()  # A header counts only on the first line.
        if text.startswith("---") and _MYST_CELL_IN_COLONS.search(text):
            raise NotANotebookError("jupytext reads no :::{code-cell}; fence it with ``` instead")
    # The patterns also match examples in a docstring or a README, which jupytext sees through.
    is_marked = has_cells and guess_format(text, suffix)[0] in ("percent", "hydrogen", "myst")
    if is_marked or {"jupytext", "kernelspec"} & read_metadata(text, suffix).keys():
        # nbformat insists on a display name, which a header written by hand often lacks.
        text = _KERNELSPEC.sub(r"\g<0>display_name: any\n\1", text, count=1)
        return jupytext.reads(text, {"extension": suffix})
    return None
