"""The command's entry point."""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Sequence

from . import limits
from .size import command as size
from .terminal import MissingExtraError
from .top import command as top

_CANNOT_RUN = 2
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="jupyter resources", description="Resource limits, and what fits them."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    limits.add_arguments(commands.add_parser("limits", help="what applies here, and why"))
    top.add_arguments(commands.add_parser("top", help="watch what your notebooks and jobs use"))
    size.add_arguments(
        commands.add_parser("size", help="run notebooks, and recommend limits for them")
    )
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may not know a notebook's accents.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(arguments.run(arguments))
    except MissingExtraError as error:
        print(error, file=sys.stderr)
        return _CANNOT_RUN
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return _INTERRUPTED
