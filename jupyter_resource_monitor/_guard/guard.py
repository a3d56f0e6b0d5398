"""Gathers the facts about each tree, and carries out what the rules decide."""

from __future__ import annotations

import os
import signal
import time
from typing import cast

from .._processes.consumers import Consumer
from .._sampling.events import Rule
from . import rules
from .deaths import process_ended
from .events import (
    KernelInterrupted,
    KernelPaused,
    KernelResumed,
    Pause,
    ProcessPaused,
    ProcessResumed,
    ResumeReason,
)
from .growth import Culprit, Growth
from .headroom import Headroom
from .rules import KILL_BELOW, MARGIN, ROOM, UNCHECKED_MARGIN, Action, Facts, State
from .signals import CAN_PAUSE, KILL, Signals
from .suspect import Suspect, find_room
from .trees import Tree, Trees


class Guard:
    """For the guard's thread. Any thread may read `paused`."""

    def __init__(self, trees: Trees, growth: Growth, wait: float) -> None:
        self._trees, self._server, self._growth, self._wait = trees, trees.server, growth, wait
        self._signals = Signals(trees.system)

    @property
    def paused(self) -> tuple[Pause, ...]:
        return tuple(tree.pause for tree in list(self._trees.by_head.values()) if tree.pause)

    def look(self, headroom: Headroom, culprit: Culprit | None) -> None:
        if culprit and culprit.head == self._trees.root_pid:
            self._server.discard_output(headroom, culprit)  # It comes before any refusal.
        elif culprit:
            self._review_growing(culprit, headroom)
        for tree in list(self._trees.by_head.values()):
            if tree.suspect and self._review_held(tree, tree.suspect, headroom):
                break  # Ending one may make room for the others.
        self._trees.forget(headroom.left, self._growth.processes)

    def end_paused(self, pid: int | None, rule: Rule) -> None:
        """With no `pid`, end them all."""
        for tree in list(self._trees.by_head.values()):
            if tree.pause and tree.suspect and pid in (None, tree.pause.pid):
                self._end(tree, tree.suspect, rule, has_time=rule != "server_stopping")

    def release_all(self) -> None:
        try:
            for tree in list(self._trees.by_head.values()):
                self._release(tree, "guard_off")
        finally:
            self._trees.by_head.clear()
            self._signals.close()

    def interrupt(self, suspect: Suspect, rule: Rule, growing: list[int] | None = None) -> None:
        """Signal the kernel and what grows below it, but no launcher and no other program."""
        kernel, processes = suspect.kernel, self._trees.read_processes()
        started = self._trees.started(kernel)
        if not (kernel and kernel.pid and started and kernel.interrupt_mode):
            return
        tree = self._trees.get(kernel.pid, kernel, suspect.headroom.left)
        if not tree.was_interrupted:
            self._server.announce(KernelInterrupted(**suspect.event_fields(rule)))
        tree.was_interrupted = tree.refuses_threads = True
        tree.floor = min(tree.floor, rules.floor_for_traceback(suspect.headroom.left))
        if tree.suspect is None:
            tree.state, tree.since = State.INTERRUPTED, time.monotonic()
        self._trees.unchecked_cells.pop(kernel.id, None)  # The cell is lost, so save the kernel.
        if kernel.interrupt_mode == "message" or os.name == "nt":
            self._server.interrupt_through_jupyter(kernel.id)
            return
        launchers = self._with_ancestors([started.pid])[:-1]
        for pid in self._with_ancestors([started.pid, *(growing or [suspect.process.pid])]):
            if pid not in launchers and pid in processes:
                self._signals.send(processes[pid], signal.SIGINT)

    def _review_growing(self, culprit: Culprit, headroom: Headroom) -> None:
        trees, clock, left = self._trees, time.monotonic(), headroom.left
        growing = [each.pid for each in culprit.growing]
        suspect = trees.describe(growing[0], self._growth.processes, headroom)
        kernel, started = suspect.kernel, trees.started(suspect.kernel)
        tree = trees.get(culprit.head, kernel, left)
        is_unchecked = kernel and not (started and started.has_check and trees.is_refusing(kernel))
        room = self._room_for(culprit.head, suspect, tree.shortfall)
        decision = rules.decide(
            self._facts(tree, headroom)._replace(
                is_growing=True,
                tolerated=min(tree.tolerated, UNCHECKED_MARGIN if is_unchecked else MARGIN),
                is_kernel=suspect.is_kernel,
                # An idle kernel's child would die of it. The state can say idle in mid-cell.
                can_interrupt=bool(kernel and started and kernel.interrupt_mode)
                and (suspect.is_kernel or bool(kernel and kernel.state == "busy")),
                room_can_be_made=room is not None and CAN_PAUSE,
                others_go_first=self._growth.others_outgrow(0, clock)
                or self._growth.other_is_biggest(clock),
            )
        )
        match decision:
            case Action.INTERRUPT, rule:
                self.interrupt(suspect, cast(Rule, rule), growing)
            case Action.PAUSE, _:
                # A shell stops first, or it would take SIGSTOP for Ctrl-Z and run its next command.
                pids = growing if kernel else self._with_ancestors(growing)
                self._pause(tree, suspect, pids, room)
            case Action.END, rule if tree.state is not State.PAUSED:
                self._end(tree, suspect, cast(Rule, rule), has_time=_has_time(headroom))

    def _review_held(self, tree: Tree, suspect: Suspect, headroom: Headroom) -> bool:
        """Look at what is paused or terminated. Return whether it has been ended."""
        now = self._signals.present(suspect.process)
        if now is None:
            self._release(tree, "process_ended")
            return False
        is_signalled = now.asked_to_end and not suspect.process.asked_to_end
        match rules.decide(self._facts(tree, headroom)._replace(is_signalled=is_signalled)):
            case Action.RESUME, reason:
                self._release(tree, cast(ResumeReason, reason))
                tree.state, tree.tolerated = State.INTERRUPTED, headroom.left
                tree.floor = min(tree.floor, rules.floor_for_traceback(headroom.left))
            case Action.END, rule:
                self._end(tree, suspect, cast(Rule, rule), has_time=_has_time(headroom))
                return True
        return False

    def _facts(self, tree: Tree, headroom: Headroom) -> Facts:
        return Facts(
            tree.state,
            headroom.left,
            seconds=time.monotonic() - tree.since,
            page_is_open=self._server.page_is_open(),
            wait=self._wait,
            limit_kills=headroom.is_real,
        )

    def _room_for(self, head: int, suspect: Suspect, shortfall: int) -> Consumer | None:
        """What is tiny beside the work that ran out would only put off the next pause."""
        held = [each for each, tree in self._trees.by_head.items() if tree.suspect]
        least = max(ROOM - suspect.headroom.left + shortfall, suspect.tree_memory // 10)
        return find_room(self._server.latest(), [head, *held], least)

    def _with_ancestors(self, pids: list[int]) -> list[int]:
        """Return them with their ancestors within the tree, parents first."""
        processes = self._growth.processes
        chains = (self._trees.ancestry(pid, processes) for pid in pids if pid in processes)
        return list(dict.fromkeys(pid for chain in chains for pid in chain))

    def _pause(self, tree: Tree, suspect: Suspect, pids: list[int], room: Consumer | None) -> None:
        stopping = [self._growth.processes[pid] for pid in pids]
        self._signals.stop(stopping)
        tree.stopped += stopping
        if tree.state is State.PAUSED or room is None:
            return
        kernel, process = suspect.kernel, self._signals.present(suspect.process) or suspect.process
        tree.state, tree.since = State.PAUSED, time.monotonic()
        tree.suspect = suspect._replace(process=process)
        tree.pause = Pause(
            pid=process.pid,
            program=suspect.program,
            kernel_id=kernel.id if kernel else None,
            paths=kernel.paths if kernel else (),
            is_kernel=suspect.is_kernel,
            terminal=suspect.terminal,
            interrupted=tree.was_interrupted,
            room=room,
            limit=suspect.headroom.limit,
            since=suspect.time,
            ends_at=round(suspect.time + self._wait, 3),
        )
        fields = suspect.event_fields("room_can_be_made")
        self._server.announce(
            KernelPaused(**fields)
            if kernel
            else ProcessPaused(**fields, pid=process.pid, program=suspect.program)
        )

    def _end(self, tree: Tree, suspect: Suspect, rule: Rule, *, has_time: bool) -> None:
        """End the growing process, and let the rest of its tree go on."""
        terminated = tree.suspect if tree.state is State.TERMINATED else None
        is_news = not terminated or terminated.process.pid != suspect.process.pid
        if is_news and suspect.is_kernel:
            self._server.expect_death(suspect, rule)
        elif is_news:
            self._server.announce(process_ended(suspect, rule))
        # A kernel has no use for SIGTERM, and would only grow while it waited for its turn.
        is_gentle = has_time and not (terminated or suspect.is_kernel)
        for each in filter(None, [suspect, terminated]):
            self._signals.send(each.process, signal.SIGTERM if is_gentle else KILL)
        self._release(tree, "process_ended")
        # Even SIGKILL takes a moment, in which nothing else of the tree is to be blamed.
        tree.state, tree.since, tree.suspect = State.TERMINATED, time.monotonic(), suspect
        tree.tolerated = suspect.headroom.left

    def _release(self, tree: Tree, reason: ResumeReason) -> None:
        suspect, pause = tree.suspect, tree.pause
        self._signals.resume(tree.stopped)
        tree.state = State.INTERRUPTED if tree.was_interrupted else State.RUNNING
        tree.suspect, tree.pause, tree.stopped = None, None, []
        if not (suspect and pause):
            return
        fields = suspect.event_fields("room_can_be_made", reason=reason)
        if suspect.kernel is None:
            self._server.announce(ProcessResumed(**fields, pid=pause.pid, program=pause.program))
        elif not (suspect.is_kernel and reason == "process_ended"):
            self._server.announce(KernelResumed(**fields))


def _has_time(headroom: Headroom) -> bool:
    return headroom.left >= KILL_BELOW or not headroom.is_real
