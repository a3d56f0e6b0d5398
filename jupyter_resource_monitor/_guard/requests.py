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
from .rules import KILL_BELOW, LARGE_REQUEST, LEAST_GROWTH, MARGIN, ROOM, Answer, Request
from .suspect import Suspect
from .trees import Trees

_FILL_SECONDS = 0.25
"""For this long, what a thread was granted may still be missing from the headroom."""
_SPIN_SECONDS, _INTERRUPT_SECONDS = 0.002, 1
_PAGE_TABLE_SHARE = 512
_RESERVE_SHRINKS = 10
_TRACEBACK_SECONDS = 5


class Requests:
    """For the guard's thread."""

    def __init__(self, trees: Trees, growth: Growth, interrupt: Callable[[Suspect], None]) -> None:
        self._trees, self._growth, self._interrupt = trees, growth, interrupt
        self._granted: dict[int, tuple[int, float]] = {}
        """By thread, the size and the time of its last large request."""
        self._refused: dict[int, int] = {}
        """By thread, the size that it was refused, until its next request."""
        self._reserve: AllocationRefused | None = None
        """The last refusal of a large mapping."""
        self._spinning: Suspect | None = None

    def answer(self, asked: Question, headroom: Headroom, clock: float) -> Answer | None:
        """Return None to be asked again, when others have filled or given back their memory."""
        self._granted = {
            thread: grant
            for thread, grant in self._granted.items()
            if thread != asked.thread and clock - grant[1] < _FILL_SECONDS
        }
        after = headroom.left - asked.size - asked.size // _PAGE_TABLE_SHARE * headroom.is_real
        is_block = asked.size >= LARGE_REQUEST and not asked.is_mapping
        if is_block and MARGIN <= after < MARGIN + self._unfilled(after - MARGIN):
            return None
        if after < MARGIN and asked.size < headroom.limit and self._may_get_room(asked):
            return None
        answer = Answer.GRANT if after >= MARGIN else self._judge(asked, headroom, after, clock)
        if answer is not Answer.GRANT:
            return answer
        refused = self._refused.pop(asked.thread, None)
        refusals = self._trees.server.refusals
        # An allocator that cannot have a large reserve makes do with a smaller one.
        is_instead = refused and asked.is_mapping and asked.size * _RESERVE_SHRINKS >= refused
        if is_instead and refusals.get(asked.kernel_id) is self._reserve:
            refusals.pop(asked.kernel_id, None)
        if is_block:
            self._granted[asked.thread] = (asked.size, clock)
        is_in_pool = is_block and len(self._granted) > 1 and asked.thread != asked.pid
        return Answer.GRANT_AND_FILL if is_in_pool and asked.size < ROOM else answer

    def send(self, asked: Question, answer: Answer) -> None:
        with asked.connection, suppress(OSError):
            asked.connection.send(bytes([answer.value]))
        spinning, self._spinning = self._spinning, None
        if spinning:  # While it waits for an answer, an interrupt would only land inside its `try`.
            time.sleep(_SPIN_SECONDS)
            self._interrupt(spinning)

    def _may_get_room(self, asked: Question) -> bool:
        # Allocators try for large mappings that they never fill.
        is_reserve = asked.is_mapping and asked.size >= ROOM
        return not is_reserve and self._trees.server.idle_kernels_are_giving_back()

    def _unfilled(self, spare: int) -> int:
        """Return what other threads may still be filling. They are read only if that matters."""
        sizes = {thread: size for thread, (size, _) in self._granted.items()}
        threads = map(self._trees.system.process, sizes if sum(sizes.values()) > spare else ())
        return sum(sizes[each.pid] for each in threads if each and each.awake)

    def _judge(self, asked: Question, headroom: Headroom, after: int, clock: float) -> Answer:
        trees, left = self._trees, headroom.left
        kernel = next((k for k in trees.server.workload().kernels if k.id == asked.kernel_id), None)
        if not (kernel and kernel.pid):
            return Answer.GRANT
        tree, started = trees.get(kernel.pid, kernel, left), trees.started(kernel)
        # A kernel that cannot reserve what it wants as it starts has no cell in which to say so.
        if not trees.is_refusing(kernel) or (asked.is_mapping and kernel.id not in trees.kernels):
            tree.shortfall = max(tree.shortfall, -after)
            return Answer.GRANT
        is_main_thread = asked.thread == asked.pid
        is_kernel = started is not None and asked.thread == started.pid
        request = Request(
            asked.size,
            after,
            asked.library(),
            asked.is_mapping,
            tree.floor,
            carries_messages=started is not None and asked.thread in started.own_threads,
            follows_refusal=is_main_thread and asked.thread in self._refused,
            is_bystander=is_kernel and tree.left_at_question - left > LEAST_GROWTH,
            refusals=tree.refusals if is_main_thread else 0,
            is_between_cells=is_kernel and (kernel.state != "busy" or tree.was_interrupted),
            outlasts_interrupt=tree.refuses_threads and not is_main_thread,
            # Where another program is using up the memory, stopping our work would not help.
            others_go_first=self._growth.others_outgrow(asked.size, clock)
            or (left < KILL_BELOW and asked.size < ROOM and self._growth.other_is_biggest(clock)),
        )
        answer = rules.answer(request)
        tree.left_at_question = left if is_kernel else tree.left_at_question
        is_under_control = answer is not Answer.GRANT or after >= tree.floor or request.is_bystander
        if request.is_step and is_under_control:
            tree.tolerated = min(tree.tolerated, after)
        if answer is Answer.GRANT or not asked.has_trimmed:
            return answer
        if asked.pid in (processes := trees.read_processes()):
            suspect = trees.describe(asked.pid, processes, headroom)
            self._note_refusal(asked, suspect, is_output=request.carries_messages)
            if request.may_raise_error:
                trees.server.tell_if_caught(_refusal(asked, suspect, "refusals_ignored"))
            if request.refusals == rules.MANY_REFUSALS and not asked.is_mapping:
                trees.server.announce(_refusal(asked, suspect, "refusals_ignored"))
            if is_main_thread and rules.ignores_refusals(request):
                if not request.is_step:
                    self._spinning = suspect
                elif not tree.was_interrupted or clock - tree.since > _INTERRUPT_SECONDS:
                    self._interrupt(suspect)
        if tree.floor > rules.PAUSE_BELOW or not tree.refusals:
            tree.floor = min(tree.floor, rules.floor_for_traceback(left))
        tree.refusals += is_main_thread and (request.is_step or not asked.is_mapping)
        return answer

    def _note_refusal(self, asked: Question, suspect: Suspect, *, is_output: bool) -> None:
        """Keep the refusal that is likeliest to be the cause of the cell's error."""
        refusals, left = self._trees.server.refusals, suspect.headroom.left
        self._refused[asked.thread] = asked.size
        earlier, is_reserve = refusals.get(asked.kernel_id), asked.is_mapping and asked.size >= ROOM
        stands = earlier and earlier is not self._reserve and earlier.age < _TRACEBACK_SECONDS
        if stands and (is_reserve or left < MARGIN):
            return
        rule: Rule = "small_requests" if asked.size < ROOM else "request_too_large"
        rule = "output_too_large" if is_output else rule
        refusal = refusals[asked.kernel_id] = _refusal(asked, suspect, rule)
        self._reserve = refusal if is_reserve else self._reserve


def _refusal(asked: Question, suspect: Suspect, rule: Rule) -> AllocationRefused:
    return AllocationRefused(
        **suspect.event_fields(rule, kernel_id=asked.kernel_id),
        requested=asked.size,
        available=max(suspect.headroom.left, 0),
    )
