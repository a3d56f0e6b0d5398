"""Stops one of our processes or a whole job, and never another that has taken its PID."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import psutil
from tornado.web import HTTPError

from .._common.slow_calls import Worker
from .._os.system import Process, System
from .._processes import stopping
from .._processes.roles import is_fork
from .._processes.stopping import Remainder
from .._sampling.snapshot import Observation

_T = TypeVar("_T")
# Start times move in clock ticks, and clients may round them.
_SAME_START_SECONDS = 0.015
_FOLLOW_CLOSELY_SECONDS, _FOLLOW_SECONDS = 2, 600
_CLOSE_SECONDS = 10
_GONE = "No process has this pid and start_time."


class JobStopper:
    """For the event loop's thread."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._worker = Worker("stop")
        self._following: set[asyncio.Task[None]] = set()

    async def stop(
        self, now: Observation, pid: int, start_time: float, *, force: bool, tree: bool
    ) -> None:
        remainders = await self._run(partial(self._signal, now, pid, start_time, force, tree))
        if remainders:
            task = asyncio.create_task(self._follow(remainders))
            self._following.add(task)
            task.add_done_callback(self._following.discard)

    async def close(self) -> None:
        """Wait for a job that is being held still, which would otherwise stay so for good."""
        for task in self._following:
            task.cancel()
        await asyncio.wait([asyncio.create_task(self._run(lambda: None))], timeout=_CLOSE_SECONDS)
        self._worker.close()

    async def _run(self, call: Callable[[], _T]) -> _T:
        return await asyncio.wrap_future(self._worker.submit(call))

    def _signal(
        self, now: Observation, pid: int, start_time: float, force: bool, tree: bool
    ) -> list[Remainder]:
        try:
            # psutil signals a PID only while it is still the process that was looked up here.
            target = psutil.Process(pid)
            _check(now, self._system, pid, start_time)
            if tree:
                with stopping.held_alone(_terminal_shell_above(now, pid)):
                    if not force:
                        return stopping.terminate_trees([target])
                    stopping.kill_trees([target])
            elif force:
                target.kill()
            else:
                target.terminate()
        except psutil.NoSuchProcess:
            raise HTTPError(404, _GONE) from None
        except psutil.AccessDenied as error:
            message = f"The operating system does not let us signal process {error.pid}."
            raise HTTPError(403, message) from None
        return []

    async def _follow(self, remainders: list[Remainder]) -> None:
        """Signal what each process leaves behind, as soon as it has ended."""
        started = time.monotonic()
        while remainders and (waited := time.monotonic() - started) < _FOLLOW_SECONDS:
            await asyncio.sleep(0.05 if waited < _FOLLOW_CLOSELY_SECONDS else 1)
            before, remainders = remainders, await self._run(partial(_advance, remainders))
            if {each.process for each in remainders} - {each.process for each in before}:
                started = time.monotonic()


def _advance(remainders: list[Remainder]) -> list[Remainder]:
    left, parents = [], stopping.read_parents()
    for process, below in remainders:
        with suppress(psutil.AccessDenied):  # A member now belongs to another user.
            if stopping.is_alive(process):
                below = [
                    *stopping.descendants([process], parents),
                    *filter(stopping.is_alive, below),
                ]
                left.append(Remainder(process, list(dict.fromkeys(below))))
            else:
                left += stopping.terminate_trees(below)
    return left


def _terminal_shell_above(now: Observation, pid: int) -> list[psutil.Process]:
    """A terminal's shell would take its job's SIGSTOP for Ctrl-Z, and run its next command."""
    return stopping.find(
        head
        for head, tree in now.work.trees.items()
        if tree.kind == "terminal" and any(use.process.pid == pid for use in tree.processes[1:])
    )


def _check(now: Observation, system: System, pid: int, start_time: float) -> None:
    process = system.process(pid)
    if not (
        process and process.alive and abs(process.start_time - start_time) < _SAME_START_SECONDS
    ):
        raise HTTPError(404, _GONE)
    if pid == now.sample.scan.root_pid:
        raise HTTPError(403, "This is the server itself.")
    ours = {(use.process.pid, use.process.start_time) for use in now.sample.scan.processes}
    if (pid, process.start_time) not in ours:
        raise HTTPError(403, "This process does not belong to this server.")
    if _holds_kernel(now, system, process):
        raise HTTPError(403, "This is a kernel. Shut it down through api/kernels.")


def _holds_kernel(now: Observation, system: System, process: Process) -> bool:
    for tree in now.work.trees.values():
        members = {use.process.pid: use.process for use in tree.processes}
        if tree.kind == "kernel" and tree.kernel and process.pid in members:
            parent = members.get(process.parent)
            # Behind a wrapper script, it is each program that was given the connection file.
            return parent is None or (
                not is_fork(process, parent)
                and f"kernel-{tree.kernel.id}.json" in " ".join(system.arguments(process.pid))
            )
    return False
