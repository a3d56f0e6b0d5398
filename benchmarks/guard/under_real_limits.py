"""What becomes of each cell under a real 600 MiB limit, by default and with `refuse_allocations`.

`table` boots a guest kernel for each kind of cgroup, in which this module runs as a program.
"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from tests.guest.boot import run_in_guest
from tests.support.kernel import CellError, Kernel, KernelDiedError
from tests.support.server import API, LiveServer
from tests.support.workloads import R_KERNEL

from .cells import FITTING, MISTAKES, Cell

_GUESTS = {"v1": ("v1",), "v2": ("v2",), "v2, `oom.group`": ("v2", "--oom-group")}
_ROW = "row:"
_RELEASE = {
    # The second error replaces the first, whose traceback holds memory.
    "python": "parts = a = m = n = d = None; 1 / 0",
    "R": "parts <- m <- NULL; invisible(gc())",
}


def table() -> Iterator[list[str]]:
    yield ["Cell", *(f"{name}{mode}" for mode in ("", ", refusing") for name in _GUESTS)]
    with ThreadPoolExecutor(len(_GUESTS)) as pool:
        columns = list(pool.map(lambda guest: _outcomes_in_guest(*guest), _GUESTS.values()))
    for cell, outcomes in zip(MISTAKES + FITTING, zip(*columns, strict=True), strict=True):
        yield [cell.name, *(each[mode] for mode in (0, 1) for each in outcomes)]


def _outcomes_in_guest(cgroup: str, *flags: str) -> list[list[str]]:
    status, output = run_in_guest([sys.executable, "-m", __name__, *flags], cgroup, timeout=5400)
    if status:
        raise RuntimeError(output)
    rows = (line.removeprefix(_ROW) for line in output.splitlines() if line.startswith(_ROW))
    return [row.split("|")[:2] for row in rows]


def _start(server: LiveServer, cell: Cell) -> Kernel:
    kernel = server.start_kernel(name="python3" if cell.language == "python" else "r")
    kernel.run(f"{cell.setup}\nanswer = 42")
    return kernel


def _outcome(server: LiveServer, kernel: Kernel, cell: Cell) -> str:
    usage = server.fresh_usage()
    room = int(usage["memory"]["limit"] * 0.96) - usage["memory"]["used"]
    error = None
    try:
        kernel.wait(kernel.send(cell.code.replace("ROOM", str(room))), timeout=300)
    except (CellError, KernelDiedError) as raised:
        error = raised
    server.fresh_usage()
    events = server.events(after=usage["last_event_id"] or 0)
    told = {event["type"]: event for event in events if event["type"] != "level_changed"}
    if death := told.get("kernel_died"):
        how = "ended" if death["ended_by_guard"] else "aborted"
        return how if death["ended_by_guard"] or death["allocation_refused"] else "**killed**"
    kernel.run("answer = answer")  # It raises if the variables are gone.
    if child := told.get("process_killed"):
        return "child ended" if child["ended_by_guard"] else "**child killed**"
    return "interrupted" if told else "refused" if error else "finished"


def _measure(server: LiveServer, cell: Cell) -> list[str]:
    """One kernel serves both runs where it lives, since imports are slow in the guest.

    A loop's default run comes first, because a kernel's first traceback is its costliest.
    """
    outcomes, kernel = {}, _start(server, cell)
    for refusing in (False, True) if cell.is_loop else (True, False):
        server.call(API + "guard", "PUT", {"refuse_allocations": refusing})
        outcomes[refusing] = _outcome(server, kernel, cell)
        if len(outcomes) == 1:
            with suppress(CellError):
                lives = outcomes[refusing] in ("interrupted", "refused", "finished", "child ended")
                kernel.run(_RELEASE[cell.language] if lives else f"{cell.setup}\nanswer = 42")
    server.call(f"api/kernels/{kernel.id}", "DELETE")
    return [outcomes[False], outcomes[True]]


def _run_all(server: LiveServer, cells: list[Cell]) -> None:
    bystander = None
    for cell in cells:
        try:
            if bystander is None:
                bystander = server.start_kernel("bystander.ipynb")
                bystander.run("answer = 42")
            bystander.disconnect()  # The server would close a socket that answers no pings.
            outcomes = _measure(server, cell)
            if bystander.run("answer") != 42 or bystander.events():
                raise RuntimeError("the other notebook was disturbed")
        except Exception as error:
            lost = server.process.poll() is not None
            outcomes = ["**server killed**" if lost else f"**{type(error).__name__}**"] * 2
            server.stop()
            server.start()
            bystander = None
        print(_ROW + "|".join([*outcomes, cell.name]), flush=True)


if __name__ == "__main__":
    flags = [each for each in sys.argv[1:] if each.startswith("--")]
    names = [each for each in sys.argv[1:] if each not in flags]
    confined = LiveServer(
        Path(tempfile.mkdtemp()),
        "--ResourceMonitor.guard_wait=1",
        prefix=["confine", "--memory", "600M", *flags, "--"],
    )
    confined.add_kernelspec("r", *R_KERNEL, language="R")
    with confined:
        wanted = [c for c in MISTAKES + FITTING if not names or any(n in c.name for n in names)]
        _run_all(confined, wanted)
