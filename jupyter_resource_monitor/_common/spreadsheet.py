"""Keeps a user's text from being run by the spreadsheet that opens our CSV."""

from __future__ import annotations

import re

from .problems import printable

# A spreadsheet runs a cell that starts like a formula. Some also start a cell at a semicolon.
_FORMULA_START = re.compile(r"""(^|;)(?=[\s"]*[=+\-@])""")


def as_text(text: str) -> str:
    # A file's name can hold bytes that are no text.
    return _FORMULA_START.sub(r"\1'", printable(text.encode(errors="replace").decode()))
