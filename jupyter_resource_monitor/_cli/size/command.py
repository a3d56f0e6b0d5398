"""The command's arguments and exit status."""

from __future__ import annotations

import argparse
import json
import signal
import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..._config.quantities import parse_amount, parse_bytes, parse_cores, parse_fraction
from ..._config.times import parse_duration
from .advice import Node, capacity, misfits, recommend
from .notebooks import find_notebooks
from .report import Report

_T = TypeVar("_T")
_TOO_BIG, _USAGE_ERROR, _NOT_MEASURED = 1, 2, 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def option(flag: str, parse: Callable[[str], object], default: str | None, words: str) -> None:
        words += f" (default {default})" if default else ""
        parser.add_argument(
            flag, type=_explaining(parse), default=default, help=words.replace("%", "%%")
        )

    parser.add_argument("paths", nargs="+", type=Path, metavar="NOTEBOOK_OR_FOLDER")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--kernel", help="use this kernel, whatever the notebooks name")
    option("--jobs", _parse_count, "1", "notebooks to run side by side, while memory allows")
    option("--timeout", partial(parse_duration, least=0.1), "1h", "for each notebook; 0 for none")
    option("--limit", parse_bytes, None, "fail if a notebook would not fit in this, such as 2G")
    option("--node", _parse_node, None, "the memory and cores that a node has for users: 64G,16")
    option("--users", _parse_count, None, "the size of the class, with --node")
    option("--server", parse_bytes, "150M", "the Jupyter server's own share of memory")
    option("--margin", parse_fraction, "20%", "added to the memory limit")
    option("--busy", parse_fraction, "25%", "the share of users who run a cell at any one moment")
    parser.set_defaults(run=partial(_run, parser))


def _run(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> int:
    if arguments.users and not arguments.node:
        parser.error("--users needs --node, such as --node 64G,16")
    try:
        from .run import Run
        from .schedule import run_all
    except ModuleNotFoundError as error:
        print(
            f"{error.name} is missing. Install jupyter-resource-monitor with its size extra.",
            file=sys.stderr,
        )
        return _USAGE_ERROR

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A cancelled CI job cleans up too.
    results = run_all(
        find_notebooks(arguments.paths),
        arguments.jobs,
        lambda path, on_progress: Run(path, arguments.kernel, arguments.timeout, on_progress),
    )
    advice = recommend(results, arguments.server, arguments.margin, arguments.busy)
    report = Report(
        notebooks=results,
        recommendation=advice,
        capacity=capacity(advice, arguments.node, arguments.users)
        if advice and arguments.node
        else None,
        limit=arguments.limit or None,
        over_limit=misfits(results, arguments.limit, arguments.server) if arguments.limit else [],
    )
    print(json.dumps(asdict(report), indent=2) if arguments.json else report.as_text())
    if report.over_limit:
        return _TOO_BIG
    return 0 if all(result.status == "ok" for result in results) else _NOT_MEASURED


def _explaining(parse: Callable[[str], _T]) -> Callable[[str], _T]:
    def parse_or_explain(value: str) -> _T:
        try:
            return parse(value)
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"{value!r}: {error}") from None

    return parse_or_explain


def _parse_count(value: str) -> int:
    count = parse_amount(value, {"": 1}, "a whole number")
    if count < 1 or count % 1:
        raise ValueError("expected a whole number, 1 or more")
    return int(count)


def _parse_node(value: str) -> Node:
    memory, _, cores = value.rpartition(",")
    node = Node(parse_bytes(memory), parse_cores(cores)) if memory else None
    if not node or not all(node):
        raise ValueError("expected memory and cores, such as 64G,16")
    return node
