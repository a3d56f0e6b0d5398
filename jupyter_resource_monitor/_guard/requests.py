"""Answers the allocation check's questions."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress

from .._sampling.events import Rule
from . import rules
from .check.channel import Question
from .events import AllocationRefused
from .growth import Growth
from .headroom import Headroom
from .rules import LAST, MARGIN, ROOM, Answer
from .suspect import Suspect
from .trees import Trees

_FILL_SECONDS = 0.25
"""For this long, what a thread was granted may still be missing from the headroom."""
_SPIN_SECONDS = 0.002
_PAGE_TABLE_SHARE = 512
_TRACEBACK_SECONDS = 5


class Requests:
    """For the guard's thread."""

    def __init__(self, trees: Trees, growth: Growth, interrupt: Callable[[Suspect], None]) -> None:
        self._trees, self._growth, self._interrupt = trees, growth, interrupt
        self._granted: dict[int, tuple[int, float]] = {}
        """By thread, the size and the time of its last large request."""
        self._refused_mapping: tuple[int, AllocationRefused | None] = (0, None)
        self._spinning: Suspect | None = None

    def answer(self, asked: Question, headroom: Headroom, clock: float) -> Answer | None:
        """Return None to be asked again, when other threads have filled what they were granted."""
        self._granted = {
            thread: grant
            for thread, grant in self._granted.items()
            if thread != asked.thread and clock - grant[1] < _FILL_SECONDS
        }
        after = headroom.left - asked.size - asked.size // _PAGE_TABLE_SHARE * headroom.is_real
        is_block = not (asked.is_small or asked.is_mapping)
        unfilled = sum(size for size, _ in self._granted.values()) if is_block else 0
        if after >= MARGIN > after - unfilled:
            return None
        answer = Answer.GRANT if after >= ROOM else self._judge(asked, headroom, after, clock)
        if answer is not Answer.GRANT:
            return answer
        self._withdraw_if_handled(asked)
        if is_block:
            self._granted[asked.thread] = (asked.size, clock)
        return Answer.GRANT_AND_FILL if unfilled and asked.size < ROOM else answer

    def send(self, asked: Question, answer: Answer) -> None:
        with asked.line, suppress(OSError):
            asked.line.send(bytes([answer.value]))
        if answer is Answer.REFUSE_FOR_A_WHILE and self._spinning:
            time.sleep(_SPIN_SECONDS)
            self._interrupt(self._spinning)

    def _judge(self, asked: Question, headroom: Headroom, after: int, clock: float) -> Answer:
        trees, left = self._trees, headroom.left
        kernel = next((k for k in trees.server.workload().kernels if k.id == asked.kernel_id), None)
        if not (kernel and kernel.pid and trees.is_refusing(kernel)):
            return Answer.GRANT
        tree = trees.get(kernel.pid, kernel, left)
        started = trees.started(kernel)
        # An error in the kernel's handling of messages would end it, so that takes what there is.
        is_between_cells = started and asked.thread == started.pid and kernel.state != "busy"
        is_own = started and asked.thread in started.own_threads
        if (is_own or is_between_cells) if asked.is_small else (is_own and after > 0):
            return Answer.GRANT
        if after >= (tree.floor if asked.is_small else MARGIN):
            tree.tolerated = min(tree.tolerated, after)
            return Answer.GRANT
        answer = rules.refusal_for(asked.size, asked.is_mapping, asked.library())
        if answer is Answer.GRANT or self._others_go_first(asked.size, left, clock):
            return Answer.GRANT
        if not (asked.has_trimmed and asked.pid in (processes := trees.read_processes())):
            return answer
        suspect = trees.describe(asked.pid, processes, headroom)
        self._note_refusal(asked, suspect)
        # An allocator or a pool's threads can be refused many times for one error.
        counts = asked.thread == asked.pid and (asked.is_small or not asked.is_mapping)
        tree.floor = min(tree.floor, rules.floor_after_stop(left if counts else MARGIN))
        tree.tolerated = min(tree.tolerated, left)
        tree.refusals[asked.is_small] += counts
        if counts and rules.is_ignoring_refusals(tree.refusals[asked.is_small], asked.is_small):
            if not asked.is_small:
                self._spinning = suspect
                return Answer.REFUSE_FOR_A_WHILE
            self._interrupt(suspect)
        return answer

    def _others_go_first(self, size: int, left: int, clock: float) -> bool:
        """Where another program is using up the memory, stopping our work would not help."""
        return self._growth.others_outgrow(size, clock) or (
            left < LAST and size < ROOM and self._growth.other_is_biggest(clock)
        )

    def _note_refusal(self, asked: Question, suspect: Suspect) -> None:
        refusals, left = self._trees.server.refusals, suspect.headroom.left
        earlier = refusals.get(asked.kernel_id)
        if left < MARGIN and earlier and earlier.age < _TRACEBACK_SECONDS:
            return  # It is for the earlier one's traceback.
        rule: Rule = "small_requests" if asked.is_small else "request_too_large"
        refusal = refusals[asked.kernel_id] = AllocationRefused(
            **suspect.event_fields(rule, kernel_id=asked.kernel_id),
            requested=asked.size,
            available=max(left, 0),
        )
        is_reserve = asked.is_mapping and not asked.is_small
        self._refused_mapping = (asked.thread if is_reserve else 0, refusal)

    def _withdraw_if_handled(self, asked: Question) -> None:
        """An allocator that cannot have a large reserve asks next for a smaller one."""
        (thread, refusal), refusals = self._refused_mapping, self._trees.server.refusals
        if thread == asked.thread:
            self._refused_mapping = (0, None)
            if asked.is_mapping and not asked.is_small and refusals.get(asked.kernel_id) is refusal:
                refusals.pop(asked.kernel_id, None)
