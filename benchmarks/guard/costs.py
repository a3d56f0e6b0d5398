"""What the allocation check costs a kernel, and what the guard costs the server."""

from __future__ import annotations

import json
import signal
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import psutil

from tests.guest.boot import run_in_guest
from tests.support.kernel import Kernel
from tests.support.server import NO_GUARD, LiveServer
from tests.support.waiting import eventually
from tests.support.workloads import GIB

from . import kernels

_SETUP = """import os, random, timeit, numpy as np, pandas as pd
os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # Both sides share one core's luck.
large = np.ones(10_000_000)
df = pd.DataFrame({"key": np.arange(200_000) % 1000, "value": 1.0})"""
# An array's alignment sways NumPy's speed by more than the check does, so each timing shifts it.
_SHIFT = (
    "pad = bytes(random.randrange(8000, 9000)); small, medium = np.ones(1000), np.ones(125_000)"
)
_WORK = {
    "Small Python objects": "[(n, str(n)) for n in range(50_000)]",
    "`bytes` of 1 kB": "[bytes(1000) for _ in range(20_000)]",
    "NumPy temporaries of 8 kB": "for _ in range(10_000): small + small",
    "NumPy temporaries of 1 MB": "for _ in range(100): medium + medium",
    "NumPy temporaries of 80 MB": "large + large",
    "pandas `groupby` and `merge`": "df.merge(df.groupby('key').sum(), on='key')",
}
# A static program can take the library out of the environment without having loaded it.
_SIDES = {"without": ["busybox", "env", "-u", "LD_PRELOAD"], "with": ["busybox", "env"]}
_STARTS_PER_RUN, _TIMINGS_PER_RUN = 2, 10
# Only the server knows its threads' names.
_LIST_THREADS = """
import json, pathlib, signal, threading
def list_threads(*_):
    ids = {thread.name: thread.native_id for thread in threading.enumerate()}
    pathlib.Path("threads.new").write_text(json.dumps(ids))
    pathlib.Path("threads.new").rename("threads.json")
signal.signal(signal.SIGUSR2, list_threads)
"""


def check_table(folder: Path, runs: int) -> Iterator[list[str]]:
    """The sides take turns, so a shared machine's slow spells cancel out within each pair."""
    yield ["Work", "Limit", "Fastest without the check", "With it", "Median difference in a pair"]
    for limit, flags in (("the machine's", []), ("declared", kernels.DECLARED)):
        server = LiveServer(folder / str(len(flags)), *flags)
        for side, wrapper in _SIDES.items():
            server.add_kernelspec(side, *wrapper, *kernels.PYTHON_KERNEL, language="python")
        times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        with server:
            for run in range(runs):
                # Each run has new kernels, since where its memory lies can sway a process's speed.
                for name, side, seconds in _time_both(server, sorted(_SIDES, reverse=run % 2 == 1)):
                    times[name][side].append(seconds)
        for name, sides in times.items():
            pairs = list(zip(sides["without"], sides["with"], strict=True))
            ratio = statistics.median(checked / bare for bare, checked in pairs)
            added = statistics.median(checked - bare for bare, checked in pairs)
            fastest = (f"{min(sides[side]) * 1000:.1f} ms" for side in _SIDES)
            difference = f"{ratio - 1:+.1%}" if name in _WORK else f"{added * 1000:+.0f} ms"
            yield [name, limit, *fastest, difference]


def _time_both(server: LiveServer, order: Sequence[str]) -> Iterator[tuple[str, str, float]]:
    pair: dict[str, Kernel] = {}
    for _ in range(_STARTS_PER_RUN):
        server.shut_down_kernels()
        for side in order:
            began = time.perf_counter()
            pair[side] = server.start_kernel(f"{side}.ipynb", side)
            cpu_seconds = pair[side].run("import time; time.process_time()")
            yield "A kernel's start, until it answers", side, time.perf_counter() - began
            # Jupyter retries its connection at intervals, which blurs the figure above.
            yield "The kernel's CPU time until then", side, cpu_seconds
    for kernel in pair.values():
        kernel.run(_SETUP)
    eventually(lambda: kernels.is_checked(server, pair["with"]))
    assert not kernels.is_checked(server, pair["without"])
    for name, code in _WORK.items():
        timing = f"timeit.timeit({code!r}, {_SHIFT!r}, number=1, globals=vars())"
        for side in order * _TIMINGS_PER_RUN:
            yield name, side, pair[side].run(timing)


def guard_table(folder: Path, seconds: int) -> Iterator[list[str]]:
    """The same spinning cell runs on two servers side by side, one of them with no guard."""
    yield ["While a cell runs", "No guard", "Guard", "The guard's part", "Its thread alone"]
    yield ["under the machine's limit", *_shares(folder / "machine", seconds, 0)]
    for fullness in (0.2, 0.95):
        shares = _shares(folder / str(fullness), seconds, fullness, *kernels.DECLARED)
        yield [f"at {fullness:.0%} of a declared 1 GiB", *shares]
    for fullness in (0.2, 0.95):
        command = [sys.executable, "-m", __name__, str(seconds), str(fullness)]
        status, output = run_in_guest(command, "v2")
        if status:
            raise RuntimeError(output)
        yield [f"at {fullness:.0%} of a real 1 GiB, in the guest", *output.splitlines()[-1].split()]


def _shares(
    folder: Path, seconds: int, fullness: float, *flags: str, prefix: Sequence[str] = ()
) -> list[str]:
    with ExitStack() as stack:
        bare, guarded = (
            stack.enter_context(
                LiveServer(folder / name, *flags, *extra, prefix=prefix, config=_LIST_THREADS)
            )
            for name, extra in (("bare", [NO_GUARD]), ("guarded", []))
        )
        for server in (bare, guarded):
            kernel = server.start_kernel()
            kernel.run("1")
            used = kernels.usage_from_now(server)["memory"]["used"]
            kernels.set_ballast(kernel, "plain", int(GIB * fullness) - used)
            kernel.send("while True: pass")
            kernel.disconnect()
        time.sleep(5)
        guarded.process.send_signal(signal.SIGUSR2)
        eventually((guarded.root / "threads.json").exists)
        thread = json.loads((guarded.root / "threads.json").read_text())["resource-monitor-guard"]
        clocks = [(bare, None), (guarded, None), (guarded, thread)]
        before = [_cpu_seconds(*clock) for clock in clocks]
        time.sleep(seconds)
        without, total, alone = (
            (_cpu_seconds(*clock) - then) / seconds
            for clock, then in zip(clocks, before, strict=True)
        )
        # A cell that had been stopped would make the guard look cheap.
        assert not guarded.events("kernel_interrupted", "kernel_paused", "kernel_died")
    return [f"{share:.2%}" for share in (without, total, total - without, alone)]


def _cpu_seconds(server: LiveServer, thread: int | None) -> float:
    process = psutil.Process(server.process.pid)
    if thread is None:
        return sum(process.cpu_times()[:2])
    return next(
        each.user_time + each.system_time for each in process.threads() if each.id == thread
    )


if __name__ == "__main__":
    confine = ["confine", "--memory", "1G", "--"]
    print(*_shares(Path(tempfile.mkdtemp()), int(sys.argv[1]), float(sys.argv[2]), prefix=confine))
