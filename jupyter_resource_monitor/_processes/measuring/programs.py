"""Learns which program each of our processes runs, while it is still there to be asked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from ..._common.slow_calls import SlowCall
from ..._os.system import Process, System
from ..command_lines import Program, identify
from ..scan import ProcessUse

_MOST_READ_AT_ONCE = 500

_Key = tuple[int, float, str, int]


class Programs:
    def __init__(self, system: System) -> None:
        self._system = system
        # Reading a command line waits for that process's memory, which can hang on a mount.
        self._known = SlowCall[dict[_Key, Program]]("programs", {})

    def of(self, processes: Sequence[ProcessUse], patience: float) -> Mapping[int, Program]:
        """Return them by PID. Those whose command line has yet to be read are left out."""
        by_key = {_key(use.process): use.process for use in processes}
        if by_key.keys() != self._known.value.keys():
            self._known.start(partial(self._read, by_key), patience)
        return {key[0]: program for key, program in self._known.value.items() if key in by_key}

    def close(self) -> None:
        self._known.close()

    def _read(self, processes: Mapping[_Key, Process]) -> dict[_Key, Program]:
        known = {key: program for key, program in self._known.value.items() if key in processes}
        new = sorted(processes.keys() - known.keys(), key=lambda key: -processes[key].resident)
        for key in new[:_MOST_READ_AT_ONCE]:
            if arguments := self._system.arguments(key[0]):
                known[key] = identify(arguments, processes[key].name)
        return known


def _key(process: Process) -> _Key:
    # exec changes the last two.
    return process.pid, process.start_time, process.name, process.address_space
