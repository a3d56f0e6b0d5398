"""The guard's thresholds and decisions. These functions read nothing and change nothing."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import NamedTuple

from .._common.units import KIB, MIB
from .._sampling.events import Rule
from .events import ResumeReason

# Each threshold is an amount of headroom.
ROOM = 64 * MIB
"""With this much, what was paused goes on, and the guard forgets what it did."""
UNCHECKED_MARGIN = 32 * MIB
"""A kernel without the check is interrupted below this, since it must stop by itself."""
MARGIN = 16 * MIB
"""A request that would leave less is refused. Other growth is stopped just below it."""
PAUSE_BELOW = 8 * MIB
"""Work that goes on after an interrupt or a SIGTERM is paused below this, or ended."""
LOWEST_FLOOR = 3 * MIB
"""Small requests are granted down to here at most, for a traceback or a cell that frees."""
KILL_BELOW = 2 * MIB
"""Below this Linux could kill the server, so nothing is waited for."""
INSPECTION_FLOOR = KILL_BELOW + MIB // 4
"""A kernel that is about to free memory may go down to here."""
LEAST_GROWTH = 2 * MIB
"""Less growth than this is not worth acting on."""

GRACE_SECONDS = 5
"""How long a hidden tab gets to hear of a pause, and a job gets to act on SIGTERM."""


class State(Enum):
    RUNNING = auto()
    INTERRUPTED = auto()
    PAUSED = auto()
    TERMINATED = auto()


class Action(Enum):
    INTERRUPT = auto()
    PAUSE = auto()
    RESUME = auto()
    END = auto()


class Facts(NamedTuple):
    """What is known about one process tree at one look."""

    state: State
    left: int
    is_growing: bool = False
    """Whether it is what is taking the memory now."""
    seconds: float = 0
    """How long it has been in its state."""
    tolerated: int = MARGIN
    """The headroom down to which its growth has been allowed."""
    is_kernel: bool = True
    """Whether the growing process is the one that holds a notebook's variables."""
    can_interrupt: bool = True
    room_can_be_made: bool = False
    page_is_open: bool = True
    wait: float = 120
    is_signalled: bool = False
    """Whether a signal such as Ctrl-C is waiting for the paused process."""
    limit_kills: bool = True
    """False for a declared limit."""
    others_go_first: bool = False
    """Whether Linux would make room by ending a program that is not ours."""


def decide(facts: Facts) -> tuple[Action, Rule | ResumeReason] | None:
    """Return what to do about growth that the check cannot refuse, and why."""
    state, left = facts.state, facts.left
    if state is State.PAUSED:
        return _decide_for_paused(facts)
    if state is State.TERMINATED and facts.seconds >= GRACE_SECONDS:
        return Action.END, "wait_over"
    # The more an action costs, the longer it is put off.
    if state is State.RUNNING and (facts.can_interrupt or not facts.is_kernel):
        threshold = UNCHECKED_MARGIN
    elif facts.room_can_be_made or not facts.is_kernel:
        threshold = PAUSE_BELOW
    else:
        threshold = KILL_BELOW + LEAST_GROWTH
    threshold = max(min(threshold, facts.tolerated - LEAST_GROWTH), KILL_BELOW)
    if not facts.is_growing or facts.others_go_first or left >= threshold:
        return None
    if state is State.RUNNING and facts.can_interrupt:
        return Action.INTERRUPT, "memory_low"
    if state is State.TERMINATED or not facts.room_can_be_made:
        return Action.END, "no_room_to_make"
    return (Action.PAUSE, "room_can_be_made") if facts.wait else (Action.END, "wait_over")


def _decide_for_paused(facts: Facts) -> tuple[Action, Rule | ResumeReason] | None:
    if facts.left >= ROOM:
        return Action.RESUME, "room"
    if facts.left < (KILL_BELOW if facts.limit_kills else -ROOM):
        return Action.END, "memory_gone"
    if facts.is_signalled:
        return Action.RESUME, "interrupted"
    if facts.seconds >= facts.wait:
        return Action.END, "wait_over"
    if facts.seconds >= GRACE_SECONDS and not facts.page_is_open:
        return Action.END, "no_page"
    # Another of its processes has begun to grow.
    return (Action.PAUSE, "room_can_be_made") if facts.is_growing else None


LARGE_REQUEST = MIB
_SMALL_BLOCK = 256 * KIB
_LARGE_MAPPING = 64 * MIB
"""Allocators map less than this ahead of their need, and some abort if that fails."""
_PYTHON_ARENAS = (256 * KIB, MIB)
MANY_REFUSALS = 100
"""A cell that has had this many is catching every error."""
_ENDLESS_REFUSALS = MANY_REFUSALS + 20
"""Each of those last ones stands for 50 ms, in which a loop of any usual length would end."""
_PYTHON, _R = r"/(lib)?python[^/]*$", r"/libR\.so$"
_HANDLES_ANY_FAILURE = f"{_PYTHON}|{_R}|/numpy/"
_HANDLES_FAILED_MAPPINGS = "/libarrow|duckdb"
_EXITS_ON_FAILURE = "openblas|libjvm"
"""They map much more than they use."""


class Answer(Enum):
    """The values are those of check.c."""

    GRANT = 0
    GRANT_AND_FILL = 1
    """For a pool's thread, which could else lose its turn with its block not yet counted."""
    REFUSE = 2
    REFUSE_NEXT_TOO = 3
    """For a caller that would try once more, and so never raise an error."""
    REFUSE_FOR_A_WHILE = 4
    """For a caller that asks over and over, which then need not wait for each answer."""


class Request(NamedTuple):
    """A request that would leave less than the margin."""

    size: int
    left_after: int
    library: str
    """The path of the program or library that made it."""
    is_mapping: bool = False
    floor: int = MARGIN
    carries_messages: bool = False
    """Whether the kernel needs it to talk to Jupyter, and so would not outlive an error."""
    follows_refusal: bool = False
    is_bystander: bool = False
    """Whether something else has taken the memory since this kernel last asked."""
    refusals: int = 0
    """How many its cell has had."""
    is_between_cells: bool = False
    """Whether the kernel is idle, or its cell has been interrupted."""
    outlasts_interrupt: bool = False
    """Whether it comes from a thread that an interrupt has not reached, such as a pool's."""
    others_go_first: bool = False

    @property
    def is_step(self) -> bool:
        """Whether it is one of the small requests of which all work in a language is made."""
        if self.is_mapping:
            return self.size in _PYTHON_ARENAS and self.comes_from(_PYTHON)
        return self.size < LARGE_REQUEST and self.comes_from(_HANDLES_ANY_FAILURE)

    @property
    def may_raise_error(self) -> bool:
        """Whether its refusal is likely to raise an error. R and allocators usually try again."""
        is_block = self.size >= LARGE_REQUEST and not self.is_mapping
        return is_block and not (self.carries_messages or self.comes_from(_R))

    def comes_from(self, pattern: str) -> bool:
        return re.search(pattern, self.library) is not None


def answer(request: Request) -> Answer:
    """Refuse it, unless its caller could not turn that into an error."""
    size, left = request.size, request.left_after
    if request.others_go_first or request.comes_from(_EXITS_ON_FAILURE):
        return Answer.GRANT
    if request.is_step:
        # To raise an error takes memory too. A bystander's could come between cells, unseen.
        is_excused = request.follows_refusal or request.is_bystander
        floor = min(LOWEST_FLOOR, request.floor) if is_excused else request.floor
        # Once a cell has its error, a second one would strike the code that sends its reply.
        is_for_reply = left < LOWEST_FLOOR and (request.refusals or request.is_between_cells)
        if request.carries_messages or is_for_reply or left >= floor:
            return Answer.GRANT
        tries_again = request.is_mapping or request.comes_from(_R)
        return Answer.REFUSE_NEXT_TOO if tries_again else Answer.REFUSE
    if request.carries_messages and left > 0:
        return Answer.GRANT
    if request.outlasts_interrupt and size >= _SMALL_BLOCK and not request.is_mapping:
        return Answer.REFUSE  # Its library may abort, but otherwise the kernel would be ended.
    if size < LEAST_GROWTH and left >= request.floor and not request.refusals:
        return Answer.GRANT  # A cell that frees memory can need a little, as `del rows[1:]` does.
    least_mapping = _SMALL_BLOCK if request.comes_from(_HANDLES_FAILED_MAPPINGS) else _LARGE_MAPPING
    if size < (least_mapping if request.is_mapping else LARGE_REQUEST):
        return Answer.GRANT
    asks_again = size >= _LARGE_MAPPING if request.is_mapping else request.refusals >= MANY_REFUSALS
    return Answer.REFUSE_FOR_A_WHILE if asks_again else Answer.REFUSE


def ignores_refusals(request: Request) -> bool:
    """Return whether a refused request comes from an endless loop that catches every error."""
    if request.is_step:
        return request.left_after < request.floor - LEAST_GROWTH
    # Without us, only a loop that has used up the memory would surely have been killed.
    has_filled = request.size < ROOM and not request.is_mapping
    return has_filled and request.refusals >= _ENDLESS_REFUSALS


def floor_for_traceback(left: int) -> int:
    """Return the headroom down to which steps are granted, once a cell has been stopped."""
    return max(min(left - MIB, PAUSE_BELOW), LOWEST_FLOOR)


def allowance(left: int, process_count: int) -> int:
    """Return how much each process may take before it asks. All of them together then fit."""
    return max((left - MARGIN) // (process_count + 1), LARGE_REQUEST)
