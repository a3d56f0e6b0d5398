"""The reply of `GET processes`."""

from __future__ import annotations

import heapq
import time
from collections.abc import Iterable
from functools import partial

from .._common.slow_calls import SlowCall
from .._os.system import Process, System
from .._processes.roles import program_name
from .._processes.scan import ProcessUse
from .._sampling.snapshot import Observation
from .breakdown import Row, break_down
from .replies import ConsumerRow, Processes, ProcessRow

_MOST_PROCESSES = 500
_LONGEST_COMMAND = 500
_COMMANDS_KEPT_SECONDS = 10
_WAIT_FOR_COMMANDS_SECONDS = 0.25

_Key = tuple[int, float, str]


class ProcessList:
    """Only the event loop's thread may use this."""

    def __init__(self, system: System) -> None:
        self._system = system
        # Reading a command line waits for that process's memory, which can hang on a mount.
        self._commands = SlowCall[dict[_Key, tuple[float, str]]]("commands", {})

    async def describe(self, observation: Observation) -> Processes:
        rows = break_down(observation)
        processes, mains = observation.sample.scan.processes, [row.main for row in rows]
        biggest = heapq.nlargest(_MOST_PROCESSES, processes, key=lambda use: use.memory or 0)
        keys = [_key(use.process) for use in (*biggest, *mains) if use]
        if self._commands.start(partial(self._read_commands, keys)):
            await self._commands.wait_async(_WAIT_FOR_COMMANDS_SECONDS)
        row_of = {use.process.pid: row for row in rows for use in row.processes}
        listed = [
            self._process(observation, row_of[use.process.pid], use)
            for use in biggest
            if use.process.pid in row_of
        ]
        consumers = [
            ConsumerRow(
                **vars(row.consumer),
                id=_id(row),
                command=self._command(row.main.process) if row.main else None,
                process_count=len(row.processes),
            )
            for row in rows
        ]
        snapshot, omitted = observation.snapshot, len(processes) - len(listed)
        return Processes(
            snapshot.time, snapshot.processes_time, snapshot.memory.used, consumers, listed, omitted
        )

    def close(self) -> None:
        self._commands.close()

    def _process(self, observation: Observation, row: Row, use: ProcessUse) -> ProcessRow:
        process, consumer = use.process, row.consumer
        return ProcessRow(
            pid=process.pid,
            start_time=process.start_time,
            parent=process.parent,
            name=process.name,
            program=program_name(use, observation.sample.scan.programs),
            command=self._command(process),
            memory=use.memory,
            cpu=None if use.cpu is None else round(use.cpu, 3),
            gpu_memory=observation.work.gpu_holdings.of([use]),
            threads=process.threads,
            consumer_id=_id(row),
            kind=consumer.kind,
            kernel_id=consumer.kernel_id,
            paths=consumer.paths,
            terminal=consumer.terminal,
        )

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
