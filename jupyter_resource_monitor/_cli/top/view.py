"""Lays a report out as lines of text."""

from __future__ import annotations

import os
import sys
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from rich.console import Console, Group, RenderableType
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from ..._common import text
from ..terminal import safe
from . import amounts, gauges, names, sentences, table
from .report import Figures, Json, Report, Server

_OLD_SECONDS = 6
_WARNING = gauges.LEVEL_STYLES["warning"]
_FEWEST_ROWS = 4
_ROWS_FOR_EACH_DEATH = 3


class _Layout(NamedTuple):
    now: float
    width: int
    order: table.Order
    most_rows: int
    """Of each table."""


def draw(
    report: Report, console: Console, order: table.Order = "memory", height: int | None = None
) -> list[list[Segment]]:
    """Return the lines. The lists are shortened towards `height`, though that may not be enough."""

    def lines(most_rows: int) -> list[list[Segment]]:
        layout = _Layout(report.time, console.width, order, most_rows)
        return console.render_lines(Group(*_parts(report, layout)), pad=False)

    drawn = lines(sys.maxsize if height is None else max(height, _FEWEST_ROWS))
    if height is not None and len(drawn) > height:
        choices = range(_FEWEST_ROWS, max(height, _FEWEST_ROWS + 1))
        fitting = bisect_right(choices, height, key=lambda most: len(lines(most)))
        drawn = lines(choices[max(fitting - 1, 0)])
    return [_trimmed(line) for line in drawn]


def _trimmed(line: list[Segment]) -> list[Segment]:
    """Return it without the spaces that fill a table's last cells."""
    while line and not line[-1].text.strip():
        line = line[:-1]
    return [*line[:-1], line[-1]._replace(text=line[-1].text.rstrip())] if line else []


def _parts(report: Report, layout: _Layout) -> Iterator[RenderableType]:
    # Those with figures come first, so that a short screen starts with them.
    servers = sorted(report.servers, key=lambda server: server.status != "ok")
    sections = [_section(_server(each, layout)) for each in servers]
    if not servers:
        sections.append(
            [Text(f"No running Jupyter server is listed in {_folder(report.runtime_dir)}")]
        )
    if report.local:
        with_limits = not any(each.usage and each.status != "stopped" for each in servers)
        sections.append(_section(_local(report.local, layout, with_limits)))
    sections.append(list(_ignored_files(report)))
    for index, section in enumerate(filter(None, sections)):
        yield from [Text(), *section] if index else section


def _section(section: Iterator[RenderableType]) -> list[RenderableType]:
    """A reply that cannot be drawn loses only the rest of its own section."""
    parts: list[RenderableType] = []
    try:
        parts.extend(section)
    except (LookupError, TypeError, ValueError, AttributeError):
        parts.append(Text("Its figures are not in a form that this release can show.", _WARNING))
    return parts


def _server(server: Server, layout: _Layout) -> Iterator[RenderableType]:
    yield Text.assemble((f"Server {safe(server.url)}", "bold"), "  ", _folder(server.root_dir))
    if server.message:
        yield Text(safe(server.message), _WARNING)
    usage = server.usage
    if usage and server.status == "stopped":
        used, limit = (text.size(usage["memory"][name]) for name in ("used", "limit"))
        yield Text(f"It was using {used} of {limit} {amounts.age(layout.now - usage['time'])} ago.")
    elif usage:
        yield from _figures(usage, table.rows_of(server), layout, is_old=server.status != "ok")
    yield from _deaths(server.events or [], layout)


def _local(local: Figures, layout: _Layout, with_limits: bool) -> Iterator[RenderableType]:
    rows = table.rows_of(local)
    kernels = [row for row in rows if row["kind"] == "kernel"]
    if kernels or local.message:
        yield Text("Kernels that no server reports", "bold")
    else:
        yield Text("You have no kernels running on this machine.")
    if local.message:
        yield Text(safe(local.message), _WARNING)
    if local.usage:
        rows = [row | {"title": "This command"} if row["kind"] == "server" else row for row in rows]
        rows = rows if with_limits and kernels else kernels
        yield from _figures(local.usage, rows, layout, with_limits=with_limits)


def _figures(
    usage: Json,
    rows: list[Json],
    layout: _Layout,
    *,
    is_old: bool = False,
    with_limits: bool = True,
) -> Iterator[RenderableType]:
    now = layout.now
    if is_old or now - usage["time"] > _OLD_SECONDS:
        yield Text(f"These figures are {amounts.age(now - usage['time'])} old.", _WARNING)
    if with_limits:
        yield gauges.draw(usage, now, layout.width)
    notes = [("Paused", each) for each in sentences.pauses(usage, now)]
    if slowness := sentences.slowness(usage):
        notes.append(("Slow", slowness))
    if with_limits:
        notes += [("Problem", f"{p['source']}: {p['message']}") for p in usage["problems"]]
    if notes:
        yield _labelled(notes, _WARNING)
    if rows:
        if with_limits or notes:
            yield Text()
        if usage["time"] - usage["processes_time"] > _OLD_SECONDS:
            yield Text(
                f"These rows are {amounts.age(now - usage['processes_time'])} old.", _WARNING
            )
        yield table.draw(rows, usage["time"], layout.width, layout.order, layout.most_rows)
    kernels = {each["id"]: each for each in usage["kernels"]}
    for remote in usage.get("remote_kernels", ()):  # A server of an earlier release has none.
        age = "" if remote["state"] == "live" else f", {amounts.age(now - remote['time'])} ago"
        name = names.of_kernel(kernels[remote["id"]]) if remote["id"] in kernels else "A kernel"
        yield Text()
        yield Text(safe(f"{name}, on its own machine{age}"), "bold")
        yield gauges.draw(remote, now, layout.width)


def _deaths(events: list[Json], layout: _Layout) -> Iterator[RenderableType]:
    if deaths := sentences.deaths(events, layout.now):
        shown = deaths[: max(layout.most_rows // _ROWS_FOR_EACH_DEATH, 1)]
        count = f" (the last {len(shown)} of {len(deaths)})" if shown != deaths else ""
        yield Text()
        yield Text(f"Recent deaths and interruptions{count}", "bold")
        yield _labelled(shown, "")


def _ignored_files(report: Report) -> Iterator[Text]:
    for files, reason in (
        (report.stale_files, "whose server is not running on this machine"),
        (report.unreadable_files, "that could not be read"),
    ):
        if files:
            which = "1 runtime file" if len(files) == 1 else f"{len(files)} runtime files"
            yield Text(f"Ignored {which} {reason}.")


def _folder(path: str) -> str:
    home = os.path.expanduser("~")
    is_at_home = (path + os.sep).startswith(home + os.sep)
    return safe("~" + path.removeprefix(home) if is_at_home else path)


def _labelled(lines: list[tuple[str, str]], style: str) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True, style=style, min_width=len("Memory"))
    grid.add_column(overflow="fold")
    for label, sentence in lines:
        grid.add_row(label, safe(sentence))
    return grid
