"""The command's entry point."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence

from . import limits
from .configuration import settings_help
from .size import command as size
from .terminal import MissingExtraError
from .top import command as top

_CANNOT_RUN = 2
_INTERRUPTED = 130
_READER_GONE = 141  # What a shell reports for any program that SIGPIPE ends.


class _HelpAll(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(parser.format_help(), settings_help(), sep="\n")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    try:
        try:
            return _run(argv)
        finally:
            if sys.stdout:  # Left until Python exits, a flush that fails would print an error.
                sys.stdout.flush()
    except BrokenPipeError:
        for stream in filter(None, (sys.stdout, sys.stderr)):  # Python flushes them once more.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return _READER_GONE


def _run(argv: Sequence[str] | None) -> int:
    parser = argparse.ArgumentParser(
        prog="jupyter resources", description="Resource limits, and what fits them."
    )
    parser.add_argument(
        "--help-all", action=_HelpAll, nargs=0, help="also list the server's settings, and exit"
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
