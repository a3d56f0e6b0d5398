"""The reply of `GET processes`."""

from __future__ import annotations

import asyncio
import heapq
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from .._model.breakdown import Row, break_down
from .._model.builder import Observation
from .._model.roles import program_name
from .._model.sample import ProcessUse
from .._sampling.background import Worker
from .._sources.system import Process, System

_MOST_PROCESSES = 500
_LONGEST_COMMAND = 500
_COMMANDS_KEPT_SECONDS = 10
_WAIT_FOR_COMMANDS_SECONDS = 0.25

_Key = tuple[int, float, str]


class _Listing(NamedTuple):
    processes: Sequence[ProcessUse]
    shape: object
    """All else that the entries depend on."""
    entries: list[dict[str, object]]


class ProcessList:
    """For the event loop's thread."""

    def __init__(self, system: System) -> None:
        self._system = system
        # Reading a command line waits for that process's memory, which can hang on a mount.
        self._worker = Worker("commands")
        self._reading: Future[None] | None = None
        self._commands: dict[_Key, tuple[float, str]] = {}
        self._listing = _Listing((), {}, [])

    async def describe(self, observation: Observation) -> dict[str, object]:
        rows = break_down(observation)
        processes, faces = observation.sample.processes, [row.main for row in rows]
        shape = {_id(row): (row.consumer.paths, row.consumer.gpu_memory) for row in rows}
        # With thousands of processes, several samples in a row have the very same ones.
        if self._listing.processes is not processes or self._listing.shape != shape:
            biggest = heapq.nlargest(_MOST_PROCESSES, processes, key=lambda use: use.memory or 0)
            await self._read_commands([use.process for use in (*biggest, *faces) if use])
            row_of = {use.process.pid: row for row in rows for use in row.processes}
            entries = [
                self._process(observation, row_of[use.process.pid], use)
                for use in biggest
                if use.process.pid in row_of
            ]
            self._listing = _Listing(processes, shape, entries)
        listed = self._listing.entries
        return {
            "time": observation.snapshot.time,
            "processes_time": observation.snapshot.processes_time,
            "memory_used": observation.snapshot.memory.used,
            "consumers": [
                {
                    "id": _id(row),
                    **vars(row.consumer),
                    "command": self._command(face.process) if face else None,
                    "process_count": len(row.processes),
                }
                for row, face in zip(rows, faces, strict=True)
            ],
            "processes": listed,
            "omitted": len(processes) - len(listed),
        }

    def close(self) -> None:
        self._worker.close()

    def _process(self, observation: Observation, row: Row, use: ProcessUse) -> dict[str, object]:
        process, consumer = use.process, row.consumer
        return {
            "pid": process.pid,
            "start_time": process.start_time,
            "parent": process.parent,
            "name": process.name,
            "program": program_name(use, observation.sample.programs),
            "command": self._command(process),
            "memory": use.memory,
            "cpu": None if use.cpu is None else round(use.cpu, 3),
            "gpu_memory": observation.gpu_holdings.of([use]),
            "threads": process.threads,
            "consumer_id": _id(row),
            "kind": consumer.kind,
            "kernel_id": consumer.kernel_id,
            "paths": consumer.paths,
            "terminal": consumer.terminal,
        }

    def _command(self, process: Process) -> str:
        return self._commands.get(_key(process), (0, ""))[1] or process.name

    async def _read_commands(self, processes: Sequence[Process]) -> None:
        if self._reading is None or self._reading.done():
            keys = [_key(process) for process in processes]
            self._reading = self._worker.submit(lambda: self._refresh(keys))
            await asyncio.wait(
                [asyncio.wrap_future(self._reading)], timeout=_WAIT_FOR_COMMANDS_SECONDS
            )

    def _refresh(self, keys: Iterable[_Key]) -> None:
        now, commands = time.monotonic(), {}
        for key in keys:
            known = self._commands.get(key)
            if known is None or now - known[0] > _COMMANDS_KEPT_SECONDS:
                known = (now, " ".join(self._system.arguments(key[0]))[:_LONGEST_COMMAND])
            commands[key] = known
        self._commands = commands


def _key(process: Process) -> _Key:
    return process.pid, process.start_time, process.name  # exec changes the name.


def _id(row: Row) -> str:
    consumer = row.consumer
    if consumer.kind == "kernel":
        return f"kernel:{consumer.kernel_id}"
    return consumer.kind if consumer.pid is None else f"{consumer.kind}:{consumer.pid}"
