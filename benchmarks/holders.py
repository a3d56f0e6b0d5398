"""How much of a kernel's memory is explained, and what giving memory back costs Run All."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path

from tests.support.holders import NOTEBOOKS, add_holders_kernel
from tests.support.inspection import MIB, Inside
from tests.support.server import API, LiveServer

_SALES = """
import numpy as np, pandas as pd
rng, n = np.random.default_rng(0), 10_000_000
cities = pd.Series([f"city number {i}" for i in range(300)])
sales = pd.DataFrame({
    "city": cities.take(rng.integers(0, 300, n)).array, "price": rng.random(n),
    "units": rng.integers(0, 50, n), "store": rng.integers(0, 2000, n),
})
"""
_TIME_THE_HOOK = """
import time
spent, hooks = [], get_ipython().events.callbacks["post_run_cell"]
def timed(result, hook=hooks[0]):
    began = time.perf_counter(); hook(result); spent.append(time.perf_counter() - began)
hooks[0] = timed
"""
_RUN_ALL = {
    "200 cells that do nothing": ["pass"] * 200,
    "30 cells of pandas": [
        "sales.groupby('store').price.mean();",
        "(sales.price * sales.units).sum();",
        "sales.city.str.upper();",
    ]
    * 10,
}


def explained_table(folder: Path) -> Iterator[list[str]]:
    yield ["Notebook", "Above its imports", "Explained"]
    with LiveServer(folder) as server:
        add_holders_kernel(server)
        for name, (imports, work) in NOTEBOOKS.items():
            inside = Inside(server, server.start_kernel(name="holders"))
            inside.run(f"{imports}\npass")
            inside.inspect()
            before = inside.inspect()
            inside.run(f"{work}\npass")
            after = inside.inspect()
            grown = after["memory"] - before["memory"]
            share = 1 - max(after["unexplained"] - before["unexplained"], 0) / grown
            yield [name, f"{grown // MIB} MiB", f"{share:.0%}"]
            server.shut_down_kernels()


def giving_back_table(folder: Path, runs: int) -> Iterator[list[str]]:
    yield ["While memory is short", "With the guard off", "With it on", "Of which giving back"]
    with LiveServer(folder, "--ResourceMonitor.mem_limit=1500M") as server:
        inside = Inside(server, kernel := server.start_kernel())
        kernel.run(_SALES + _TIME_THE_HOOK)
        for name, cells in _RUN_ALL.items():
            seconds: dict[bool, list[float]] = {False: [], True: []}
            in_hook = 0.0
            for enabled in [False, True, True, False] * (runs // 2):
                server.call(API + "guard", "PUT", {"enabled": enabled})
                server.fresh_usage()
                began = time.monotonic()
                kernel.wait([kernel.send(cell) for cell in cells][-1])
                seconds[enabled].append(time.monotonic() - began)
                in_hook += kernel.run("total = sum(spent); spent.clear(); total") * enabled
            ranges = (f"{min(each):.2f} to {max(each):.2f} s" for each in seconds.values())
            yield [name, *ranges, f"{in_hook / sum(seconds[True]):.1%}"]
        began = time.monotonic()
        assert inside.variables()["sales"]["columns"]
        yield [
            "Listing the columns of 10 million rows",
            "",
            f"{time.monotonic() - began:.2f} s",
            "",
        ]
