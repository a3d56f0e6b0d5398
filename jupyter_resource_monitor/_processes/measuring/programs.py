"""Learns which program each of our processes runs, while it is still there to be asked."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from ..._common.slow_calls import SlowCall
from ..._os.system import Process, System
from ..command_lines import DASK_WORKER, Program, identify
from ..scan import ProcessUse

_MOST_READ_AT_ONCE = 500
_STARTS_WITHIN_SECONDS = 30
_DASK_LOCK = re.compile(r"/worker-[^/]*\.dirlock$")

_Key = tuple[int, float, str, int]


class Programs:
    def __init__(self, system: System) -> None:
        self._system = system
        # Reading a command line waits for that process's memory, which can hang on a mount.
        self._known = SlowCall[dict[_Key, Program]]("programs", {})
        self._unsettled: list[_Key] = []
        """The young workers that may yet turn out to be Dask's."""

    def of(self, processes: Sequence[ProcessUse], patience: float) -> Mapping[int, Program]:
        """Return them by PID. Those whose command line has yet to be read are left out."""
        by_key = {_key(use.process): use.process for use in processes}
        if by_key.keys() != self._known.value.keys() or self._unsettled:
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
                if "multiprocessing.spawn" in " ".join(arguments) and os.name == "posix":
                    self._unsettled.append(key)
        for key in self._unsettled:
            if key in known and _is_dask_worker(key[0]):
                known[key] = DASK_WORKER
        young = (key for key in self._unsettled if time.time() - key[1] < _STARTS_WITHIN_SECONDS)
        self._unsettled = [key for key in young if known.get(key) not in (None, DASK_WORKER)]
        return known


def _is_dask_worker(pid: int) -> bool:
    """Its command line is that of any pool's worker, but it keeps a lock on its folder."""
    import psutil  # Scripts that only ask for their limits should not wait for it.

    with suppress(psutil.Error):
        return any(_DASK_LOCK.search(each.path) for each in psutil.Process(pid).open_files())
    return False


def _key(process: Process) -> _Key:
    # exec changes the last two.
    return process.pid, process.start_time, process.name, process.address_space
