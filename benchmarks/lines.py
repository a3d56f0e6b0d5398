"""What it costs the server to read a busy kernel's running line."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from tests.support.server import API, LiveServer

from .measuring import Client, measure

_CELL = "import pandas, time\nwhile True: time.sleep(0.05); sum(range(200_000))"
_UNTIL_UNWATCHED_SECONDS = 70


def table(folder: Path, seconds: int) -> Iterator[list[str]]:
    yield ["While a cell runs", "Without the line", "With it", "Of which py-spy", "The line's part"]
    with ExitStack() as stack:
        servers = [
            stack.enter_context(
                LiveServer(folder / on, f"--ResourceMonitor.show_running_line={on}")
            )
            for on in ("False", "True")
        ]
        for server in servers:
            server.start_kernel().send(_CELL)
        time.sleep(_UNTIL_UNWATCHED_SECONDS)
        polls = [Client(server, API + "usage") for server in servers]
        for case, clients in {"Nobody is watching": [], "A client is watching": polls}.items():
            (without, with_line), _ = measure(servers, clients, seconds)
            spy = with_line.helpers
            shares = (
                without.total,
                with_line.total + spy,
                spy,
                with_line.total + spy - without.total,
            )
            yield [case, *(f"{share:.2%}" for share in shares)]
