"""The guard on this machine, where memory fills ten times as fast as in the guest.

No cgroup may be made here, so the limit is a declared one that the guard enforces.
"""

from __future__ import annotations

import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.support.kernel import CellError, KernelDiedError
from tests.support.server import NO_GUARD, LiveServer
from tests.support.workloads import GIB, MIB

from ..measuring import measure
from .cells import APPEND, ONES, RANGE

_ENFORCED = ["--ResourceMonitor.mem_limit=1G", "--ResourceMonitor.enforce_declared_limit=True"]
_RUNAWAYS = {
    "NumPy append loop": APPEND,
    "`np.ones((16000, 16000))`": ONES,
    "`list(range(250_000_000))`": RANGE,
    "One jump to 96%": "np.ones(ROOM // 8);",
}
# A virtual machine can be slow to supply a page that it has not used lately.
_AFTER_FREEING = {
    "NumPy append loop, in memory just freed": APPEND,
    "`np.ones((16000, 16000))`, in memory just freed": ONES,
}


def overshoot_table(folder: Path, runs: int) -> Iterator[list[str]]:
    yield ["Cell", "Rate", "Interrupted", "Variables survived", "Least left", "Passed the limit"]
    with LiveServer(folder, *_ENFORCED, "--ResourceMonitor.guard_wait=1") as server:
        for name, code in (_RUNAWAYS | _AFTER_FREEING).items():
            rates, interrupts, survivals, lefts = zip(
                *(_run(server, code, name in _AFTER_FREEING) for _ in range(runs)), strict=True
            )
            yield [
                name,
                f"{statistics.median(rates) / GIB:.1f} GiB/s",
                f"{sum(interrupts)} of {runs}",
                f"{sum(survivals)} of {runs}",
                f"{min(lefts) / MIB:.1f} MiB",
                f"{sum(left < 0 for left in lefts)} of {runs}",
            ]


def _run(server: LiveServer, code: str, frees_first: bool) -> tuple[float, bool, bool, int]:
    kernel = server.start_kernel()
    kernel.run("import numpy as np; answer = 42")
    used = server.fresh_usage()["memory"]["used"]
    room = int(GIB * 0.96) - used
    if frees_first:
        kernel.run(f"np.ones({room // 8});")
    began = time.time()
    with suppress(CellError, KernelDiedError):
        kernel.run(code.replace("ROOM", str(room)))
    ended = time.time()
    # The peak is the operating system's own high-water mark, not what the guard saw.
    peak = _peak_of(server, kernel.id)
    events = kernel.events()
    survived = kernel.run("'answer' in globals()")
    server.shut_down_kernels()
    seconds = (events[0]["last_memory_time"] if events else ended) - began
    return room / seconds, bool(events), survived, GIB - peak


def _peak_of(server: LiveServer, kernel_id: str) -> int:
    """Return the kernel's peak, plus the server's own memory."""
    usage = server.fresh_usage()
    (kernel,) = usage["kernels"]
    deaths = [event for event in server.events("kernel_died") if event["kernel_id"] == kernel_id]
    return (deaths or [kernel])[0]["peak_memory"] + usage["memory"]["own"] - kernel["memory"]


def cost_table(folder: Path, seconds: int) -> Iterator[list[str]]:
    """The same spinning cell runs on two servers side by side, one of them with no guard."""
    yield ["While a cell runs", "No guard", "Guard", "The guard's part"]
    for name, flags, fullness in (
        ("under the machine's limit", [], 0),
        ("at 15% of a declared 1 GiB", _ENFORCED, 0.15),
        ("at 95% of it", _ENFORCED, 0.95),
    ):
        with ExitStack() as stack:
            servers = [
                stack.enter_context(LiveServer(folder / f"{fullness}-{len(extra)}", *flags, *extra))
                for extra in ([NO_GUARD], [])
            ]
            for server in servers:
                kernel = server.start_kernel()
                kernel.run("1")
                room = max(int(GIB * fullness) - server.fresh_usage()["memory"]["used"], 0)
                kernel.send(f"held = b'x' * {room}\nwhile True: pass")
            time.sleep(5)
            (without, guarded), _ = measure(servers, [], seconds)
        shares = (without.total, guarded.total, guarded.total - without.total)
        yield [name, *(f"{share:.2%}" for share in shares)]
