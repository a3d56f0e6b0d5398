"""Prints the benchmarks as Markdown tables."""

import argparse
import contextlib
import io
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from . import cost, guard, sizing, threads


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
parser.add_argument("--runs", type=int, default=20, help="runaway cells at each rate")
parser.add_argument("--only", choices=["cost", "guard", "threads", "sizing"])
arguments = parser.parse_args()
with tempfile.TemporaryDirectory() as folder:
    tables = {
        "cost": cost.table(Path(folder), arguments.seconds),
        "guard": guard.table(arguments.runs),
        "threads": threads.table(),
        "sizing": sizing.table(Path(folder, "notebooks")),
    }
    for name, table in tables.items():
        if arguments.only in (None, name):
            print_table(table)
