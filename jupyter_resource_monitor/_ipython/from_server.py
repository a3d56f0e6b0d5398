"""What only the kernel's server knows: who holds the rest of the memory, and what has died."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

import psutil

from .._cli.top import client, names, sentences
from .._cli.top.report import Json
from .._cli.top.runtime_files import RuntimeFile
from .._common import text
from .._common.problems import printable
from .._common.units import MIB

_MOST_HOLDERS = 5
_LEAST_SHOWN = 10 * MIB


def describe_others(connection_file: str) -> str:
    """Return nothing if no server of ours started this kernel, or if it will not answer."""
    if not (found := _ask_server(connection_file, "processes", "events")):
        return ""
    server, (processes, events) = found
    ours = {each.pid for each in _ancestors()} - {server.pid}
    others = [each for each in processes["consumers"] if each["pid"] not in ours]
    return _holders(others) + _last_incident(events["events"])


def own_notebook(connection_file: str) -> str | None:
    """The server knows its present path, and the kernel only the one that it started with."""
    if found := _ask_server(connection_file, "usage"):
        for kernel in found[1][0]["kernels"]:
            if kernel["id"] in connection_file and kernel["paths"]:
                return str(Path(found[0].root_dir, kernel["paths"][0]))
    return None


def _ancestors() -> list[psutil.Process]:
    return [psutil.Process(), *psutil.Process().parents()]


def _ask_server(connection_file: str, *routes: str) -> tuple[RuntimeFile, list[Json]] | None:
    for process in _ancestors():
        server = RuntimeFile.read(Path(connection_file).with_name(f"jpserver-{process.pid}.json"))
        with suppress(client.RequestError, psutil.Error):
            if server and (address := server.address(process)):
                return server, [client.get(server, address, route) for route in routes]
    return None


def _holders(consumers: list[Json]) -> str:
    rows = [
        [f"  {text.size(each['memory'])}", printable(names.of_consumer(each))]
        for each in consumers
        if (each["memory"] or 0) >= _LEAST_SHOWN
    ]
    return f"\nOutside this kernel:\n{text.table(rows[:_MOST_HOLDERS])}\n" if rows else ""


def _last_incident(events: list[Json]) -> str:
    told = sentences.deaths(events, time.time())
    return f"\n{printable(': '.join(told[0]))}\n" if told else ""
