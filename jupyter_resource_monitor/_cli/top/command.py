"""The flags of `jupyter resources top`, and the choice between one report and the live view."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from jupyter_core.paths import jupyter_runtime_dir

from .. import terminal
from ..configuration import configured_plan
from .client import TIMEOUT_SECONDS
from .watcher import Watcher

_PATIENCE_SECONDS = TIMEOUT_SECONDS + 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--once", action="store_true", help="print one report and exit, as through a pipe"
    )
    parser.add_argument("--json", action="store_true", help="print one report as JSON, and exit")
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    console = None if arguments.json else terminal.console("top")
    watcher = Watcher(Path(jupyter_runtime_dir()), configured_plan())
    if console is None:
        print(json.dumps(asdict(watcher.poll(_PATIENCE_SECONDS)), indent=2))
        return 0

    from rich.segment import SegmentLines

    from . import live, view

    # FORCE_COLOR makes rich take a pipe for a terminal.
    if arguments.once or not console.file.isatty() or console.is_dumb_terminal:
        report = watcher.poll(_PATIENCE_SECONDS)
        console.print(SegmentLines(view.draw(report, console), new_lines=True), end="")
    else:
        live.show(watcher, console)
    return 0
