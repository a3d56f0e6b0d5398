"""Learns which program each of our processes runs, while it is still there to be asked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from functools import partial

from .._model.sample import ProcessUse
from .._sources.command_lines import Program, identify
from .._sources.system import Process, System
from .background import Worker, wait_briefly

_MOST_READ_AT_ONCE = 500

_Key = tuple[int, float, str, int]


class Programs:
    def __init__(self, system: System) -> None:
        self._system = system
        # Reading a command line waits for that process's memory, which can hang on a mount.
        self._worker = Worker("programs", may_run_inline=False)
        self._reading: Future[dict[_Key, Program]] | None = None
        self._known: dict[_Key, Program] = {}

    def of(self, processes: Sequence[ProcessUse], patience: float) -> Mapping[int, Program]:
        """Return them by PID. Those whose command line has yet to be read are left out."""
        by_key = {_key(use.process): use.process for use in processes}
        self._collect()
        if self._reading is None and (new := by_key.keys() - self._known.keys()):
            biggest = sorted((by_key[key] for key in new), key=lambda process: -process.resident)
            self._reading = self._worker.submit(partial(self._read, biggest[:_MOST_READ_AT_ONCE]))
            wait_briefly(self._reading, patience)
            self._collect()
        self._known = {key: program for key, program in self._known.items() if key in by_key}
        return {key[0]: program for key, program in self._known.items()}

    def close(self) -> None:
        self._worker.close()

    def _collect(self) -> None:
        if self._reading is not None and self._reading.done():
            reading, self._reading = self._reading, None
            if reading.exception() is None:  # Otherwise they are asked for again.
                self._known |= reading.result()

    def _read(self, processes: Sequence[Process]) -> dict[_Key, Program]:
        return {
            _key(process): identify(arguments, process.name)
            for process in processes
            if (arguments := self._system.arguments(process.pid))
        }


def _key(process: Process) -> _Key:
    # exec changes the last two.
    return process.pid, process.start_time, process.name, process.address_space
