"""How many runaway cells the guard saves, under a real 1 GiB limit with nobody watching.

`table` boots the guest kernel, in which this module runs as a program.
"""

from __future__ import annotations

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from tests.guest.boot import run_in_guest
from tests.support.kernel import CellError, KernelDiedError
from tests.support.server import LiveServer
from tests.support.workloads import HELPERS, MIB

_RATES = (100, 1000, 4000)
_ROW = "row:"


def table(runs: int) -> Iterator[list[str]]:
    yield ["Rate asked for", "Rate reached", "Cells saved", "Least memory left"]
    status, output = run_in_guest([sys.executable, "-m", __name__, str(runs)], "v2", timeout=3600)
    if status:
        raise RuntimeError(output)
    for line in output.splitlines():
        if line.startswith(_ROW):
            yield line.removeprefix(_ROW).split("|")


def _measure(server: LiveServer, rate: int, runs: int) -> list[str]:
    kernel = server.start_kernel()
    reached, left = [], []
    for _ in range(runs):
        kernel.run(HELPERS + "held = []")
        time.sleep(4)  # Long enough for the sampler to go quiet.
        try:
            kernel.run(
                f"began = time.time()\ntry: grow(held, {rate})\nfinally: ended = time.time()"
            )
        except CellError:
            size, seconds = kernel.run("sum(map(len, held)), ended - began")
            reached.append(size / MIB / seconds)
            left.append(server.fresh_usage()["memory"]["available"] / MIB)
            kernel.run("held.clear()")  # Rebinding would not do: the traceback refers to it.
        except KernelDiedError:
            continue
    server.shut_down_kernels()
    return [
        f"{rate} MiB/s",
        f"{statistics.median(reached):.0f} MiB/s" if reached else "unknown",
        f"{len(reached)} of {runs}",
        f"{min(left):.0f} MiB" if left else "none",
    ]


if __name__ == "__main__":
    confined = LiveServer(
        Path(tempfile.mkdtemp()),
        "--ResourceMonitor.guard=True",
        prefix=["confine", "--memory", "1G", "--"],
    )
    with confined:
        for each_rate in _RATES:
            print(_ROW + "|".join(_measure(confined, each_rate, int(sys.argv[1]))), flush=True)
