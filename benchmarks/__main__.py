"""Prints the benchmarks as Markdown tables."""

import argparse
import contextlib
import io
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from . import cluster, cost, delays, holders, hub, lines, saving, sizing, tab, threads
from .guard import costs, outcomes


def print_table(rows: Iterable[list[str]]) -> None:
    terminal = sys.stdout
    with contextlib.redirect_stdout(io.StringIO()):  # The servers' logs.
        for number, row in enumerate(rows):
            print("|", " | ".join(row), "|", file=terminal, flush=True)
            if number == 0:
                print("|---" * len(row) + "|", file=terminal)
    print()


parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument(
    "what",
    nargs="*",
    default=["tab", "delays", "cost"],
    help=f"tab; delays; cost, or any of its cases ({', '.join(cost.CASES)}); "
    "guard, or any of guard_cells, guard_check and guard_cost; "
    "or cluster, holders, hub, lines, saving, threads, sizing",
)
parser.add_argument("--seconds", type=int, default=60, help="how long each case is measured")
parser.add_argument("--settle", type=int, default=120, help="seconds before a case at rest")
parser.add_argument("--runs", type=int, default=6, help="pairs of kernels in guard_check")
parser.add_argument(
    "--cell", action="append", default=[], help="in guard_cells, only cells with this in their name"
)
parser.add_argument(
    "--column", action="append", choices=outcomes.COLUMNS, help="in guard_cells, only this column"
)
arguments = parser.parse_args()
cases = [case for case in cost.CASES if case in arguments.what or "cost" in arguments.what]
with tempfile.TemporaryDirectory() as folder:
    tables = {
        "tab": tab.table(Path(folder, "tab"), arguments.seconds * 2, arguments.settle),
        "delays": delays.table(Path(folder, "delays")),
        "cost": cost.table(Path(folder), arguments.seconds, arguments.settle, cases),
        "cluster": cluster.table(Path(folder, "cluster"), arguments.seconds // 2),
        "guard_cells": outcomes.table(arguments.column or outcomes.COLUMNS, arguments.cell),
        "guard_check": costs.check_table(Path(folder, "check"), arguments.runs),
        "guard_cost": costs.guard_table(Path(folder, "guard"), arguments.seconds),
        "holders_explained": holders.explained_table(Path(folder, "explained")),
        "holders_giving_back": holders.giving_back_table(Path(folder, "back"), arguments.runs),
        "hub": hub.table(Path(folder, "hub"), arguments.seconds),
        "lines": lines.table(Path(folder, "lines"), arguments.seconds * 2),
        "saving_kinds": saving.kinds_table(Path(folder, "kinds")),
        "saving_speed": saving.speed_table(Path(folder, "speed"), arguments.runs),
        "threads": threads.table(),
        "sizing": sizing.table(Path(folder, "notebooks")),
    }
    called = {name: {name, name.partition("_")[0]} for name in tables}
    called["cost"] |= set(cost.CASES)
    if unknown := set(arguments.what).difference(*called.values()):
        parser.error(f"there is no benchmark called {', '.join(sorted(unknown))}")
    for name, table in tables.items():
        if called[name] & set(arguments.what):
            print_table(table)
