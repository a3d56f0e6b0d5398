"""The command's arguments and exit status."""

from __future__ import annotations

import argparse
import json
import signal
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..._common.sizing import DEFAULT_MARGIN
from ..._config.quantities import parse_amount, parse_bytes, parse_cores, parse_fraction
from ..._config.times import parse_duration
from .. import terminal
from .advice import Node, capacity, misfits, recommend
from .result import Result

_T = TypeVar("_T")
_TOO_BIG, _NOT_MEASURED = 1, 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def option(flag: str, parse: Callable[[str], object], default: str | None, words: str) -> None:
        words += f" (default {default})" if default else ""
        parser.add_argument(
            flag, type=_explaining(parse), default=default, help=words.replace("%", "%%")
        )

    parser.add_argument("paths", nargs="+", type=Path, metavar="NOTEBOOK_OR_FOLDER")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--list", action="store_true", help="say what would run, and run nothing")
    parser.add_argument(
        "--from",
        dest="earlier",
        type=Path,
        metavar="FILE",
        help="earlier --json output, which is reused for the notebooks that have not changed",
    )
    parser.add_argument("--kernel", help="use this kernel, whatever the notebooks name")
    parser.add_argument(
        "--allow-errors", action="store_true", help="go on past every error, and list them"
    )
    parser.add_argument(
        "--input",
        action="append",
        default=[],
        metavar="ANSWER",
        help="an answer to input(); give it again for the next prompt, or the last is repeated",
    )
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        type=_explaining(_parse_glob),
        metavar="GLOB",
        help="leave out the files and folders whose path ends like this; it can be repeated",
    )
    option("--open", _parse_count, "1", "notebooks that each user has open at once")
    option("--jobs", _parse_count, "1", "notebooks to run side by side, while memory allows")
    option("--timeout", partial(parse_duration, least=0.1), "1h", "for each notebook; 0 for none")
    option("--limit", parse_bytes, None, "fail if a notebook would not fit in this, such as 2G")
    option("--node", _parse_node, None, "the memory and cores that a node has for users: 64G,16")
    option("--users", _parse_count, None, "the size of the class, with --node")
    option("--server", parse_bytes, "150M", "the Jupyter server's own share of memory")
    option("--margin", parse_fraction, f"{DEFAULT_MARGIN:.0%}", "added to the memory limit")
    busy = "the share of users who run a cell at any one moment; by default from the cells' times"
    option("--busy", parse_fraction, None, busy)
    parser.set_defaults(run=partial(_run, parser))


def _run(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> int:
    if arguments.users and not arguments.node:
        parser.error("--users needs --node, such as --node 64G,16")
    try:
        from .earlier import read_results, reusable
        from .listing import list_course
        from .options import Options
        from .progress import show_progress
        from .report import Report
        from .schedule import run_all
        from .search import find_course
    except ModuleNotFoundError as error:
        raise terminal.MissingExtraError(str(error.name).partition(".")[0], "size") from error

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A cancelled CI job cleans up too.
    try:
        earlier = read_results(arguments.earlier) if arguments.earlier else []
    except ValueError as error:
        parser.error(f"argument --from: {str(arguments.earlier)!r}: {error}")
    course = find_course(arguments.paths, arguments.exclude)
    notebooks = [item for item in course.items if not isinstance(item, Result)]
    options = Options(arguments.kernel, arguments.timeout, arguments.allow_errors, arguments.input)
    ran = {each.path: result for each in notebooks if (result := reusable(each, earlier, options))}
    if arguments.list:
        listing = list_course(course, options, ran)
        print(json.dumps(asdict(listing), indent=2) if arguments.json else listing.as_text())
        return _NOT_MEASURED if any(each.error for each in listing.notebooks) else 0
    to_run = [notebook for notebook in notebooks if notebook.path not in ran]
    paths = [notebook.path for notebook in to_run]
    with show_progress(terminal.console("size", stderr=True), paths) as progress:
        ran |= run_all(to_run, arguments.jobs, options, progress)
    results = [item if isinstance(item, Result) else ran[item.path] for item in course.items]
    server, limit, node = arguments.server, arguments.limit, arguments.node
    advice = recommend(results, server, arguments.margin, arguments.busy, arguments.open)
    report = Report(
        notebooks=results,
        recommendation=advice,
        capacity=capacity(advice, node, arguments.users) if advice and node else None,
        limit=limit or None,
        over_limit=misfits(results, limit, server, arguments.open) if limit else [],
        left_out=course.left_out,
    )
    if arguments.json:
        print(json.dumps(asdict(report), indent=2))
    else:
        print(report.as_text(terminal.console("size")))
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


def _parse_glob(value: str) -> str:
    if not Path(value).parts:
        raise ValueError("expected a name or a pattern, such as 'solutions' or '*.sh'")
    return value


def _parse_node(value: str) -> Node:
    memory, _, cores = value.rpartition(",")
    node = Node(parse_bytes(memory), parse_cores(cores)) if memory else None
    if not node or not all(node):
        raise ValueError("expected memory and cores, such as 64G,16")
    return node
