"""What the commands share to draw in a terminal. It can be imported without rich."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from .._common.problems import printable

if TYPE_CHECKING:
    from rich.console import Console


class MissingExtraError(Exception):
    """A command needs a package that is not installed. `main` prints this and exits with 2."""

    def __init__(self, package: str, extra: str) -> None:
        super().__init__(
            f"This needs {package}, which is not installed. "
            f"Run: pip install 'jupyter-resource-monitor[{extra}]'"
        )


def console(extra: str, *, stderr: bool = False) -> Console:
    """Return a console that prints strings as they are. `extra` is named if rich is missing.

    It reads no markup or emoji codes, so style text with `rich.text.Text`. It follows NO_COLOR and
    COLUMNS, and writes no escapes to a pipe.
    """
    try:
        from rich.console import Console
    except ImportError as error:
        raise MissingExtraError("rich", extra) from error

    class RaisingConsole(Console):
        def on_broken_pipe(self) -> None:
            """rich would exit with 1, which for `size` means that a notebook does not fit."""
            raise BrokenPipeError

    return RaisingConsole(stderr=stderr, markup=False, emoji=False, highlight=False)


def safe(name: str) -> str:
    """Return a name from outside on one line, with nothing that a terminal would obey.

    What the output cannot encode is escaped here, so that columns are measured as they are printed.
    """
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return printable(name).encode(encoding, "backslashreplace").decode(encoding)
