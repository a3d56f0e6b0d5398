"""Prints the benchmarks as Markdown tables."""

import argparse
import contextlib
import io
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from . import cost


def print_table(rows: Iterable[list[str]]) -> None:
    terminal = sys.stdout
    with contextlib.redirect_stdout(io.StringIO()):  # The servers' logs.
        for number, row in enumerate(rows):
            print("|", " | ".join(row), "|", file=terminal, flush=True)
            if number == 0:
                print("|---" * len(row) + "|", file=terminal)
    print()


parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--seconds", type=int, default=60, help="how long each case is measured")
arguments = parser.parse_args()
with tempfile.TemporaryDirectory() as folder:
    print_table(cost.table(Path(folder), arguments.seconds))
