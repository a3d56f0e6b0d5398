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
    ancestors = [psutil.Process(), *psutil.Process().parents()]
    for process in ancestors:
        server = RuntimeFile.read(Path(connection_file).with_name(f"jpserver-{process.pid}.json"))
        with suppress(client.RequestError, psutil.Error):
            if server and (address := server.address(process)):
                consumers = client.get(server, address, "processes")["consumers"]
                events = client.get(server, address, "events")["events"]
                ours = {each.pid for each in ancestors} - {process.pid}
                others = [each for each in consumers if each["pid"] not in ours]
                return _holders(others) + _last_incident(events)
    return ""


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
