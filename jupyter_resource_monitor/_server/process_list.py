"""The reply of `GET processes`."""

from __future__ import annotations

import heapq
import time
from collections.abc import Iterable
from functools import partial

from .._model.breakdown import Row, break_down
from .._model.builder import Observation
from .._model.roles import program_name
from .._model.sample import ProcessUse
from .._sampling.background import SlowCall
from .._sources.system import Process, System

_MOST_PROCESSES = 500
_LONGEST_COMMAND = 500
_COMMANDS_KEPT_SECONDS = 10
_WAIT_FOR_COMMANDS_SECONDS = 0.25

_Key = tuple[int, float, str]


class ProcessList:
    """For the event loop's thread."""

    def __init__(self, system: System) -> None:
        self._system = system
        # Reading a command line waits for that process's memory, which can hang on a mount.
        self._commands = SlowCall[dict[_Key, tuple[float, str]]]("commands", {})

    async def describe(self, observation: Observation) -> dict[str, object]:
        rows = break_down(observation)
        processes, faces = observation.sample.scan.processes, [row.main for row in rows]
        biggest = heapq.nlargest(_MOST_PROCESSES, processes, key=lambda use: use.memory or 0)
        keys = [_key(use.process) for use in (*biggest, *faces) if use]
        if self._commands.start(partial(self._read_commands, keys)):
            await self._commands.wait_async(_WAIT_FOR_COMMANDS_SECONDS)
        row_of = {use.process.pid: row for row in rows for use in row.processes}
        listed = [
            self._process(observation, row_of[use.process.pid], use)
            for use in biggest
            if use.process.pid in row_of
        ]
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
        self._commands.close()

    def _process(self, observation: Observation, row: Row, use: ProcessUse) -> dict[str, object]:
        process, consumer = use.process, row.consumer
        return {
            "pid": process.pid,
            "start_time": process.start_time,
            "parent": process.parent,
            "name": process.name,
            "program": program_name(use, observation.sample.scan.programs),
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
        return self._commands.value.get(_key(process), (0, ""))[1] or process.name

    def _read_commands(self, keys: Iterable[_Key]) -> dict[_Key, tuple[float, str]]:
        now, commands = time.monotonic(), {}
        for key in keys:
            known = self._commands.value.get(key)
            if known is None or now - known[0] > _COMMANDS_KEPT_SECONDS:
                known = (now, " ".join(self._system.arguments(key[0]))[:_LONGEST_COMMAND])
            commands[key] = known
        return commands


def _key(process: Process) -> _Key:
    return process.pid, process.start_time, process.name  # exec changes the name.


def _id(row: Row) -> str:
    consumer = row.consumer
    if consumer.kind == "kernel":
        return f"kernel:{consumer.kernel_id}"
    return consumer.kind if consumer.pid is None else f"{consumer.kind}:{consumer.pid}"
