"""Finds the user's kernels among the machine's processes, whatever started them."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from contextlib import suppress

import psutil

from ..._os.system import Process, System
from ..._processes.command_lines import identify
from ..._processes.walks import ancestry
from ..._processes.workload import KernelInfo
from .processes import sockets_of

_IPYKERNEL = ("ipykernel", "ipykernel_launcher", "ipykernel_launcher.py")
_VS_CODES_CONNECTION_FILE = re.compile(r"kernel-v[23][-\w]+\.json")
_KERNEL_SOCKETS = 5


class KernelSearch:
    def __init__(self, system: System) -> None:
        self._system = system
        self._processes: dict[int, Process] = {}
        # The name is part of the key, because exec changes it along with the command line.
        self._candidates: dict[tuple[int, float, str], bool] = {}
        self._kernels: dict[tuple[int, float], KernelInfo] = {}

    def find(self, servers: Collection[int]) -> list[KernelInfo]:
        """Return those that are under neither one of these PIDs nor another kernel."""
        system, known = self._system, self._candidates
        found = (system.process(pid, self._processes.get(pid)) for pid in system.list_processes())
        self._processes = {each.pid: each for each in found if each and each.alive}
        self._candidates = {
            key: known[key] if key in known else self._may_be_kernel(each)
            for each in self._processes.values()
            if each.same_user
            for key in [(each.pid, each.start_time, each.name)]
        }
        described = {
            (pid, started): self._kernels.get((pid, started)) or self._describe(pid)
            for (pid, started, _), is_candidate in self._candidates.items()
            if is_candidate and not self._is_under(pid, servers)
        }
        self._kernels = {key: kernel for key, kernel in described.items() if kernel}
        pids = {pid for pid, _ in self._kernels}
        return [each for (pid, _), each in self._kernels.items() if not self._is_under(pid, pids)]

    def _may_be_kernel(self, process: Process) -> bool:
        arguments = self._system.arguments(process.pid)
        program = identify(arguments, process.name)
        is_client = any(word.startswith("--existing") for word in arguments)
        return (program.kind == "kernel" or program.name in _IPYKERNEL) and not is_client

    def _describe(self, pid: int) -> KernelInfo | None:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            # An editor or a wrapper can have a connection file on its command line too.
            if len(sockets_of(process)) < _KERNEL_SOCKETS:
                return None
            notebook = (self._system.environment(pid) or {}).get("JPY_SESSION_NAME", "")
            if not (name := os.path.basename(notebook)):
                is_vs_codes = _VS_CODES_CONNECTION_FILE.search(" ".join(process.cmdline()))
                folder = os.path.basename(process.cwd()) or process.cwd()
                name = f"{'VS Code kernel' if is_vs_codes else 'Kernel'} in {folder}"
            return KernelInfo(str(pid), name, state="unknown", pid=pid)
        return None

    def _is_under(self, pid: int, ancestors: Collection[int]) -> bool:
        highest = ancestry(pid, self._processes, below=ancestors)[0]
        return self._processes[highest].parent in ancestors
