"""What `limit_threads` gains for real NumPy under a real quota.

It takes a guest with several CPUs, so this one is emulated by QEMU.
"""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterator

from jupyter_resource_monitor._server.thread_pools import thread_variables
from tests.guest.boot import run_in_guest
from tests.guest.emulator import CPUS, qemu_command

_WORK = """
import numpy, statistics, time
def run():
    started = time.perf_counter()
    for _ in range(4):
        numpy.linalg.solve(matrix, matrix)
    return time.perf_counter() - started
matrix = numpy.random.default_rng(0).random((200, 200))
print(statistics.median(run() for _ in range(3)))
"""


def table() -> Iterator[list[str]]:
    yield [f"Quota of 1 core in {CPUS}", "Time to solve"]
    settings = {"Off": {}, "On": thread_variables(1, {})}
    commands = [
        # The emulator is very slow at the newer vector instructions.
        ["confine", "--cpus", "1", "--", "env", "OPENBLAS_CORETYPE=Nehalem"]
        + [f"{name}={value}" for name, value in variables.items()]
        + [sys.executable, "-c", _WORK]
        for variables in settings.values()
    ]
    status, output = run_in_guest(
        ["sh", "-ec", "; ".join(map(shlex.join, commands))], "v2", machine=qemu_command
    )
    if status:
        raise RuntimeError(output)
    for setting, seconds in zip(settings, output.split(), strict=True):
        yield [f"`limit_threads` {setting.lower()}", f"{float(seconds):.2f} s"]
