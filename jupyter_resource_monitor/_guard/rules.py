"""Everything that the guard decides. These functions read nothing and change nothing."""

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
STOP = 8 * MIB
"""Work that goes on after an interrupt or a SIGTERM is paused or ended below this."""
LOWEST_FLOOR = 3 * MIB
"""Small requests are granted down to here at most, for a traceback or a cell that frees."""
LAST = 2 * MIB
"""Below this Linux could kill the server, so nothing is waited for."""
STEP = 2 * MIB
"""Less growth than this is not worth acting on."""

PAGE_SECONDS = 5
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
    if state is State.TERMINATED and facts.seconds >= PAGE_SECONDS:
        return Action.END, "wait_over"
    is_mild = state is State.RUNNING and (facts.can_interrupt or not facts.is_kernel)
    threshold = facts.tolerated - STEP if is_mild else min(facts.tolerated - STEP, STOP)
    if not facts.is_growing or facts.others_go_first or left >= max(threshold, LAST):
        return None
    if state is State.RUNNING and facts.can_interrupt:
        return Action.INTERRUPT, "memory_low"
    if state is State.TERMINATED or not facts.room_can_be_made:
        return Action.END, "no_room_to_make"
    return (Action.PAUSE, "room_can_be_made") if facts.wait else (Action.END, "wait_over")


def _decide_for_paused(facts: Facts) -> tuple[Action, Rule | ResumeReason] | None:
    if facts.left >= ROOM:
        return Action.RESUME, "room"
    if facts.left < (LAST if facts.limit_kills else -ROOM):
        return Action.END, "memory_gone"
    if facts.is_signalled:
        return Action.RESUME, "interrupted"
    if facts.seconds >= facts.wait:
        return Action.END, "wait_over"
    if facts.seconds >= PAGE_SECONDS and not facts.page_is_open:
        return Action.END, "no_page"
    # Another of its processes has begun to grow.
    return (Action.PAUSE, "room_can_be_made") if facts.is_growing else None


LARGE_REQUEST = MIB
_LARGE_MAPPING = 64 * MIB
"""Allocators map less than this ahead of their need, and some abort if that fails."""
_PYTHON_ARENAS = (256 * KIB, MIB)
_PYTHON = re.compile(r"/(lib)?python[^/]*$")
_R = re.compile(r"/libR\.so$")
_HANDLES_SMALL_FAILURES = re.compile(rf"{_PYTHON.pattern}|{_R.pattern}|/numpy/")
_RESERVES_OR_EXITS = re.compile("openblas")
"""It maps up to 128 MiB of which it uses little, and ends the process if that fails."""


class Answer(Enum):
    """The values are those of check.c."""

    GRANT = 0
    GRANT_AND_FILL = 1
    """For threads that ask at the same time, so that each finds the others' memory in use."""
    REFUSE = 2
    REFUSE_NEXT_TOO = 3
    """For a caller that would try once more, and so never raise an error."""
    REFUSE_FOR_A_WHILE = 4
    """For a loop that catches everything. At full speed, an interrupt can miss its `try`."""


def is_small(size: int, is_mapping: bool) -> bool:
    return size in _PYTHON_ARENAS if is_mapping else size < LARGE_REQUEST


def refusal_for(size: int, is_mapping: bool, library: str) -> Answer:
    """Return how to refuse a request that does not fit: not at all, if that could crash."""
    if not is_small(size, is_mapping):
        is_reserve = (is_mapping and size < _LARGE_MAPPING) or _RESERVES_OR_EXITS.search(library)
        return Answer.GRANT if is_reserve else Answer.REFUSE
    if (_PYTHON if is_mapping else _R).search(library):
        return Answer.REFUSE_NEXT_TOO
    is_safe = not is_mapping and _HANDLES_SMALL_FAILURES.search(library)
    return Answer.REFUSE if is_safe else Answer.GRANT


def floor_after_stop(left: int) -> int:
    """Return the headroom down to which small requests pass, so that a traceback can be shown."""
    return max(min(left, STOP) - MIB, LOWEST_FLOOR)


def is_ignoring_refusals(count: int, are_small: bool) -> bool:
    """Small refusals are few, since each lets the cell take more. Two can be for one error."""
    return count == 3 if are_small else count >= 100


def allowance(left: int, process_count: int) -> int:
    """Return how much each process may take before it asks. All of them together then fit."""
    return max((left - MARGIN) // (process_count + 1), LARGE_REQUEST)
