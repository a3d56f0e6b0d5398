"""What becomes of each cell under a limit of 1 GiB, with default settings.

No cgroup may be made on this machine, so at its full speed the limit is a declared one. For each
real limit, `table` boots a guest kernel, in which this module runs as a program.
"""

from __future__ import annotations

import json
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from websocket import WebSocketTimeoutException

from tests.guest.boot import run_in_guest, user_mode_linux_command
from tests.support.kernel import CellError, Kernel, KernelDiedError
from tests.support.server import API, LiveServer
from tests.support.workloads import GIB, MIB

from . import kernels
from .cells import FITTING, MISTAKES, Cell
from .kernels import FILES

GUESTS = {"v1": ["v1"], "v2": ["v2"], "oom.group": ["v2", "--oom-group"]}
COLUMNS = ["full-speed", *GUESTS]
_CSV, _LARGE_FILE = FILES / "orders.csv", FILES / "zeros.bin"
# user-mode-linux is slow to supply pages, and kills a process that has 256 MiB of scattered ones.
_FREE_IN_GUEST = 160 * MIB
_FREE_AT_FULL_SPEED = 800 * MIB
_CELL_SECONDS = 90


class Result(NamedTuple):
    cell: str
    outcome: str
    survived: bool = False
    past_limit: int | None = None
    error: str = ""
    seconds: int = 0


def table(columns: Sequence[str], names: Sequence[str]) -> Iterator[list[str]]:
    _make_files()
    print(f"Each result is added to {FILES}/COLUMN.jsonl as it comes.", file=sys.stderr)
    for column in columns:
        _progress(column).write_text("")
    if "full-speed" in columns:  # It runs alone, since the guests would slow it down.
        _run_column("full-speed", names)
    with ThreadPoolExecutor(len(GUESTS)) as pool:
        list(pool.map(lambda c: _run_guest(c, names), [c for c in columns if c in GUESTS]))

    found = {column: _read_results(column) for column in columns}
    peaks = found.get("full-speed")
    yield ["Cell", *columns, *(["Passed the limit at full speed"] if peaks else [])]
    for group, title, counts in (
        (MISTAKES, "Variables survived", lambda result: result.survived),
        (FITTING, "Finished", lambda result: result.outcome.startswith("finished")),
    ):
        marks: dict[str, list[bool]] = defaultdict(list)
        for cell in _select(group, names):
            row = [cell.name]
            for column in columns:
                if not _applies(cell, column):
                    row.append("not applicable")
                    continue
                result = found[column].get(cell.name, Result(cell.name, "not run"))
                marks[column].append(counts(result))
                row.append(result.outcome if counts(result) else f"**{result.outcome}**")
            excess = peaks[cell.name].past_limit if cell.name in (peaks or ()) else None
            if excess is not None:
                marks["peak"].append(excess > 0)
            yield [*row, *([_describe_excess(excess)] if peaks else [])]
        if marks:
            totalled = [marks[key] for key in [*columns, *(["peak"] if peaks else [])]]
            yield [f"**{title}**", *(f"{sum(each)} of {len(each)}" for each in totalled)]


def _applies(cell: Cell, column: str) -> bool:
    return column in GUESTS or not cell.needs_real_limit


def _describe_excess(excess: int | None) -> str:
    return "unknown" if excess is None else f"by {excess / MIB:.1f} MiB" if excess > 0 else "no"


def _select(cells: list[Cell], names: Sequence[str]) -> list[Cell]:
    return [cell for cell in cells if not names or any(name in cell.name for name in names)]


def _progress(column: str) -> Path:
    return FILES / f"{column}.jsonl"


def _read_results(column: str) -> dict[str, Result]:
    lines = _progress(column).read_text().splitlines()
    return {result.cell: result for result in (Result(**json.loads(line)) for line in lines)}


def _make_files() -> None:
    FILES.mkdir(exist_ok=True)
    with _LARGE_FILE.open("ab") as file:
        file.truncate(GIB + 128 * MIB)
    if _CSV.exists() and _CSV.stat().st_size >= 700e6:
        return
    with _CSV.open("w") as file:
        file.write("order,customer,city,comment,quantity,price\n")
        for n in range(sys.maxsize):
            file.write(
                f"{n},user{n * 7919 % 10**7},City {n % 900},parcel {n:x},{n % 9},{n % 97}.5\n"
            )
            if n % 10_000 == 0 and file.tell() >= 700e6:
                return


def _run_guest(column: str, names: Sequence[str]) -> None:
    def machine(scratch: Path) -> tuple[list[str], str]:
        boot, mount = user_mode_linux_command(scratch)
        return boot, f"{mount}; busybox mount -t hostfs -o {FILES} none {FILES}"

    command = [sys.executable, "-m", __name__, column, *names]
    status, output = run_in_guest(command, GUESTS[column][0], timeout=5400, machine=machine)
    if status:  # The other columns, and this one's rows so far, are still worth having.
        print(f"The guest for {column} failed:\n{output[-3000:]}", file=sys.stderr)


def _run_column(column: str, names: Sequence[str]) -> None:
    in_guest = column in GUESTS
    with tempfile.TemporaryDirectory() as folder:
        if in_guest:
            confine = ["confine", "--memory", "1G", *GUESTS[column][1:], "--"]
            server = LiveServer(Path(folder), prefix=confine)
        else:
            server = LiveServer(Path(folder), *kernels.DECLARED)
        kernels.add_kernelspecs(server)
        with server:
            runner = _Runner(server, in_guest)
            for cell in _select(MISTAKES + FITTING, names):
                if not _applies(cell, column):
                    continue
                began = time.monotonic()
                result = runner.run(cell)._replace(seconds=round(time.monotonic() - began))
                with _progress(column).open("a") as file:
                    print(json.dumps(result._asdict()), file=file)
        (FILES / f"{column}.log").write_text(server.log)


class _Runner:
    """Runs each cell beside a second notebook, which must not be disturbed.

    A cell gets a fresh kernel, except in the guest, where starting one takes longer than most
    cells do. There a kernel is cleared and used again for as long as it gives its memory back.
    """

    def __init__(self, server: LiveServer, in_guest: bool) -> None:
        self._server, self._in_guest = server, in_guest
        self._bystander: Kernel | None = None
        self._kernel: Kernel | None = None
        self._previous: Cell | None = None
        self._ballast = 0

    def run(self, cell: Cell) -> Result:
        stage = "setup"
        try:
            if self._bystander is None:
                self._bystander = self._server.start_kernel("bystander.ipynb", "plain")
                self._bystander.run("answer = 42")
            self._bystander.disconnect()  # The server would close a socket that answers no pings.
            kernel, usage = self._prepare(cell)
            stage = "cell"
            result = self._measure(kernel, cell, usage)
            if self._events(self._bystander, usage) or not _has_variables(self._bystander):
                result = Result(cell.name, f"{result.outcome}, other notebook disturbed")
                self._start_again()
            else:
                self._previous = cell
            if not result.survived:  # Jupyter has restarted the kernel.
                self._ballast = 0
            return result
        except Exception as error:
            time.sleep(1)  # A socket closes before its server is seen to have ended.
            if self._server.process.poll() is not None:
                outcome = "server killed"
            elif stage == "cell" and isinstance(error, WebSocketTimeoutException):
                outcome = "no reply"
            else:
                outcome = f"{type(error).__name__} in the {stage}"
            self._start_again()
            return Result(cell.name, outcome, error=repr(error))

    def _start_again(self) -> None:
        self._server.stop()
        self._server.start()
        self._bystander = self._kernel = self._previous = None

    def _prepare(self, cell: Cell) -> tuple[Kernel, dict[str, Any]]:
        if not self._clear_for(cell):
            if self._kernel:
                self._kernel.disconnect()
                self._server.call(f"api/kernels/{self._kernel.id}", "DELETE")
            self._kernel, self._ballast = self._server.start_kernel(name=cell.kernel.lower()), 0
        kernel = self._kernel
        kernel.wait(kernel.send(f"{cell.setup}\nanswer = 42"), timeout=600)
        usage = kernels.usage_from_now(self._server)
        if cell.has_ballast:
            free = _FREE_IN_GUEST if self._in_guest else _FREE_AT_FULL_SPEED
            wanted = self._ballast + GIB - usage["memory"]["used"] - free
            self._ballast = kernels.set_ballast(kernel, cell.kernel, wanted)
            if cell.fills:
                usage = kernels.usage_from_now(self._server)
        return kernel, usage

    def _clear_for(self, cell: Cell) -> bool:
        """Returns whether the previous cell's kernel can serve again."""
        previous = self._previous
        if not (self._in_guest and previous and previous.kernel == cell.kernel):
            return False
        if not cell.has_ballast or (previous in MISTAKES and cell in FITTING):
            return False
        if not self._ballast:
            return True
        with suppress(CellError, KernelDiedError):
            kernels.clear(self._kernel, cell.kernel)
            free = GIB - kernels.usage_from_now(self._server)["memory"]["used"]
            if free > _FREE_IN_GUEST / 2:
                if cell.setup != previous.setup:  # The ballast makes room for it.
                    smaller = self._ballast - _FREE_IN_GUEST
                    self._ballast = kernels.set_ballast(self._kernel, cell.kernel, smaller)
                return True
        return False

    def _measure(self, kernel: Kernel, cell: Cell, before: dict[str, Any]) -> Result:
        room = int(GIB * cell.fills) - before["memory"]["used"]
        code = cell.code.replace("ROOM", str(room))
        code = code.replace("CSV", repr(str(_CSV))).replace("LARGE_FILE", repr(str(_LARGE_FILE)))
        checked, error = kernels.is_checked(self._server, kernel), None
        with self._watching():
            try:
                kernel.wait(kernel.send(code), timeout=_CELL_SECONDS)
                if cell.then:
                    time.sleep(5)
                    kernel.run(cell.then)
            except (CellError, KernelDiedError) as raised:
                error = raised
            survived = _has_variables(kernel)
            after = kernels.usage_from_now(self._server)
        events = self._events(kernel, before)
        outcome = _name_outcome(events, error) + ("" if checked else " (unchecked)")
        result = Result(cell.name, outcome, survived, error=str(error or "")[:200])
        if self._in_guest:
            return result
        # A kernel's peak comes from the operating system's own high-water mark.
        peak = events.get("kernel_died", _entry(after, kernel))["peak_memory"]
        others = before["memory"]["used"] - _entry(before, kernel)["memory"]
        return result._replace(past_limit=others + peak - GIB)

    def _events(self, kernel: Kernel, since: dict[str, Any]) -> dict[str, dict[str, Any]]:
        events = self._server.call(f"{API}events?after={since['last_event_id'] or 0}")["events"]
        return {event["type"]: event for event in events if event.get("kernel_id") == kernel.id}

    @contextmanager
    def _watching(self) -> Iterator[None]:
        """Ends whatever the guard pauses, and bounds a cell that gets past a declared limit."""
        done = threading.Event()

        def end_paused() -> None:
            while not done.wait(0.5):
                with suppress(OSError, AssertionError):
                    for pause in self._server.call(API + "guard")["paused"]:
                        self._server.request(f"{API}guard/paused/{pause['pid']}", "DELETE")

        def kill_runaways() -> None:
            while not self._in_guest and not done.wait(0.2):
                with suppress(psutil.Error):
                    for child in psutil.Process(self._server.process.pid).children(recursive=True):
                        if child.memory_info().rss > 3 * GIB:
                            child.kill()

        for watch in (end_paused, kill_runaways):
            threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            done.set()


def _entry(usage: dict[str, Any], kernel: Kernel) -> dict[str, Any]:
    return next(each for each in usage["kernels"] if each["id"] == kernel.id)


def _has_variables(kernel: Kernel) -> bool:
    try:
        kernel.run("answer = answer + 0")
    except (CellError, KernelDiedError):
        return False
    return True


def _name_outcome(events: dict[str, dict[str, Any]], error: Exception | None) -> str:
    if death := events.get("kernel_died"):
        if death["ended_by_guard"]:
            return "ended"
        if death["allocation_refused"]:
            return "aborted"
        return "killed" if death["cause"] in ("out_of_memory", "killed") else death["cause"]
    if child := events.get("process_killed"):
        return "child ended" if child["ended_by_guard"] else "child killed"
    if "kernel_interrupted" in events:
        return "interrupted"
    if "allocation_refused" in events:
        return "refused"
    # An error that no event explains may be a fault in the cell, so it is named.
    return f"failed with {str(error).partition(':')[0] or repr(error)}" if error else "finished"


if __name__ == "__main__":
    _run_column(sys.argv[1], sys.argv[2:])
