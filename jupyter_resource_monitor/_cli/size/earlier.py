"""Finds the results in an earlier `--json` report that still hold."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..._common.untrusted import parse
from .notebooks import Notebook
from .options import Options
from .result import Result


@dataclass(frozen=True)
class _Report:
    notebooks: list[Result]


def read_results(path: Path) -> list[Result]:
    """Raise ValueError with words fit for the user."""
    try:
        saved = path.read_bytes()
    except OSError as error:
        raise ValueError(error.strerror) from None
    if not saved.strip():
        raise ValueError("it is empty, as it is when the output goes to the same file")
    try:
        return parse(_Report, saved).notebooks
    except ValueError as error:
        message = f"expected what `jupyter resources size --json` printed, but {error}"
        raise ValueError(message) from None


def reusable(notebook: Notebook, earlier: Sequence[Result], options: Options) -> Result | None:
    """One that did not run in full is not reused, since its cure may lie outside the notebook."""
    same_code = {options.fingerprint(notebook, asks=asks) for asks in (False, True)}
    here = Path(os.path.abspath(notebook.path)).parts
    # The command may have been run in another folder, so it is enough that the paths end alike.
    for result in sorted(earlier, key=lambda each: -len(each.path)):
        parts = tuple(part for part in Path(result.path).parts if part != "..")
        if here[-len(parts) :] == parts and result.fingerprint in same_code:
            holds = result.status == "ok" and (options.allow_errors or not result.failed_cells)
            return replace(result, path=str(notebook.path), reused=True) if holds else None
    return None
