"""Gathers one report from all the user's servers and kernels."""

from __future__ import annotations

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..._common.slow_calls import SlowCall
from ..._config.plan import Plan
from .local_kernels import LocalKernels
from .report import Figures, Report
from .runtime_files import RuntimeFile
from .servers import ServerWatch

_STOPPED_SHOWN_SECONDS = 600


class Watcher:
    def __init__(self, runtime_dir: Path, plan: Plan) -> None:
        self._runtime_dir = runtime_dir
        self._servers: dict[tuple[Path, int, str], ServerWatch] = {}
        self._stale: set[RuntimeFile] = set()
        self._kernels = LocalKernels(plan)
        self._local = SlowCall[Figures | None]("kernels", None)

    def poll(self, patience: float) -> Report:
        """Wait `patience` seconds for the servers, and as long again for the other kernels."""
        stale, unreadable = self._find_servers()
        watches = list(self._servers.values())
        for watch in watches:
            watch.ask()
        deadline = time.monotonic() + patience
        for watch in watches:
            watch.call.wait(deadline - time.monotonic())
        servers = [watch.state() for watch in watches]
        answering = {each.pid for each in servers if each.status in ("ok", "connecting")}
        self._local.start(partial(self._kernels.measure, answering), patience)
        local = self._local.value
        if problem := self._local.problem:
            local = replace(local or Figures(), message=f"Measuring failed. {problem.message}")
        return Report(
            round(time.time(), 3), servers, local, str(self._runtime_dir), stale, unreadable
        )

    def _find_servers(self) -> tuple[list[str], list[str]]:
        """Return the names of the stale files, and of those that cannot be read."""
        for key, watch in list(self._servers.items()):
            if watch.stopped_at and time.time() - watch.stopped_at > _STOPPED_SHOWN_SECONDS:
                self._servers.pop(key).call.close()
        stale, unreadable = [], []
        for path in sorted(self._runtime_dir.glob("jpserver-*.json")):
            file = RuntimeFile.read(path)
            if file is None:
                unreadable.append(path.name)
            elif (key := (path, file.port, file.token)) not in self._servers:
                if file not in self._stale and (process := file.process()):
                    self._servers[key] = ServerWatch(file, process)
                else:
                    self._stale.add(file)
                    stale.append(path.name)
        return stale, unreadable
