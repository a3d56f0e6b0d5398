"""What the guard decides, as tables. Sizes are in MiB."""

import pytest

from jupyter_resource_monitor._guard import rules
from jupyter_resource_monitor._guard.rules import Action, Answer, Facts, Request, State
from tests.support.workloads import GIB, MIB

RUNNING, INTERRUPTED, PAUSED, TERMINATED = State
INTERRUPT, PAUSE, RESUME, END = Action
GROWS = {"is_growing": True}
JOB = {"is_kernel": False, "can_interrupt": False}
ROOM = {"room_can_be_made": True}

DECISIONS = {
    "20 MiB are left, under any limit": (RUNNING, 20, GROWS, None),
    "a host of 256 GiB has 1,960 MiB left": (RUNNING, 1960, GROWS, None),
    "a job peaks at 97% of 1 GiB": (RUNNING, 30, GROWS | JOB, None),
    "it does not grow": (RUNNING, 1, {}, None),
    "it grows into the margin": (RUNNING, 13, GROWS, (INTERRUPT, "memory_low")),
    "Linux would end another program": (RUNNING, 0, GROWS | {"others_go_first": True}, None),
    "it has no check": (RUNNING, 29, GROWS | {"tolerated": 32 * MIB}, (INTERRUPT, "memory_low")),
    "the check granted its traceback": (INTERRUPTED, 6, GROWS | {"tolerated": 7 * MIB}, None),
    "nothing is tolerated at the end": (
        *(INTERRUPTED, 1, GROWS | {"tolerated": 0}),
        (END, "no_room_to_make"),
    ),
    "it finishes its step": (INTERRUPTED, 9, GROWS | ROOM, None),
    "it goes on, and room can be made": (INTERRUPTED, 7, GROWS | ROOM, (PAUSE, "room_can_be_made")),
    "it may yet finish its step": (INTERRUPTED, 5, GROWS, None),
    "it goes on, and no room can be made": (INTERRUPTED, 3, GROWS, (END, "no_room_to_make")),
    "the wait is 0": (INTERRUPTED, 7, GROWS | ROOM | {"wait": 0}, (END, "wait_over")),
    "a xeus kernel may yet finish": (RUNNING, 9, GROWS | {"can_interrupt": False}, None),
    "a xeus kernel goes on": (
        *(RUNNING, 3, GROWS | {"can_interrupt": False}),
        (END, "no_room_to_make"),
    ),
    "a job is ended while there is time": (RUNNING, 13, GROWS | JOB, (END, "no_room_to_make")),
    "a job waits for room": (RUNNING, 13, GROWS | JOB | ROOM, (PAUSE, "room_can_be_made")),
    "a job cleans up": (TERMINATED, 10, GROWS | JOB | {"seconds": 4}, None),
    "a job ignores SIGTERM": (TERMINATED, 7, GROWS | JOB | ROOM, (END, "no_room_to_make")),
    "a job hangs after SIGTERM": (TERMINATED, 12, JOB | {"seconds": 5}, (END, "wait_over")),
    "a pause outlasts a reload": (PAUSED, 3, {"seconds": 60}, None),
    "too little was freed": (PAUSED, 40, {}, None),
    "room was made": (PAUSED, 64, {"seconds": 500}, (RESUME, "room")),
    "its user interrupts it": (PAUSED, 7, {"is_signalled": True}, (RESUME, "interrupted")),
    "the wait is over": (PAUSED, 7, {"seconds": 120}, (END, "wait_over")),
    "a hidden tab may yet connect": (PAUSED, 7, {"page_is_open": False, "seconds": 4}, None),
    "no page has come": (PAUSED, 7, {"page_is_open": False, "seconds": 5}, (END, "no_page")),
    "the rest is taken": (PAUSED, 1, {}, (END, "memory_gone")),
    "a declared limit is just passed": (PAUSED, -20, {"limit_kills": False}, None),
    "a declared limit is far passed": (PAUSED, -65, {"limit_kills": False}, (END, "memory_gone")),
    "another worker begins to grow": (PAUSED, 6, GROWS, (PAUSE, "room_can_be_made")),
}


@pytest.mark.parametrize(("state", "left", "facts", "expected"), DECISIONS.values(), ids=DECISIONS)
def test_growth(state, left, facts, expected):
    assert rules.decide(Facts(state, left * MIB, **facts)) == expected


PYTHON, R = "/usr/lib/libpython3.12.so.1.0", "/usr/lib/R/lib/libR.so"
NUMPY, ARROW = "/lib/python3.12/numpy/_core/_multiarray_umath.so", "/lib/libarrow.so.1700"
OTHER = "/lib/python3.12/site-packages/polars/polars.abi3.so"
MAPPING = {"is_mapping": True}
GRANT, _, REFUSE, NEXT_TOO, FOR_A_WHILE = Answer

ANSWERS = {
    "a large block, from anyone": (500, -1, OTHER, {}, REFUSE),
    "one that only just fits": (500, 15, NUMPY, {}, REFUSE),
    "a block for a traceback": (2, 12, PYTHON, {"floor": 8 * MIB}, REFUSE),
    "a block while another program grows": (5, 3, NUMPY, {"others_go_first": True}, GRANT),
    "a small block for a cell that frees": (1.1, 15, PYTHON, {"floor": 14 * MIB}, GRANT),
    "the hundredth block": (4, 12, NUMPY, {"refusals": 100}, FOR_A_WHILE),
    "Python's step": (0.001, 15, PYTHON, {}, REFUSE),
    "NumPy's step": (0.1, 15, NUMPY, {}, REFUSE),
    "R's step, which it tries twice": (0.001, 15, R, {}, NEXT_TOO),
    "Python's arena, in place of which it calls malloc": (1, 15, PYTHON, MAPPING, NEXT_TOO),
    "a step of a library that might abort": (0.001, 5, OTHER, {}, GRANT),
    "a small block of such a library": (0.6, 5, OTHER, {}, GRANT),
    "the same after an interrupt": (0.6, 13, OTHER, {"outlasts_interrupt": True}, REFUSE),
    "its step after an interrupt": (0.001, 13, OTHER, {"outlasts_interrupt": True}, GRANT),
    "a step for a traceback": (0.001, 9, PYTHON, {"floor": 8 * MIB}, GRANT),
    "the step that raises the error": (0.001, 4, PYTHON, {"follows_refusal": True}, GRANT),
    "that step with nothing left": (0.001, 2, PYTHON, {"follows_refusal": True}, REFUSE),
    "a step for a stopped cell's reply": (0.001, 2, PYTHON, {"refusals": 1}, GRANT),
    "a step of an idle kernel": (0.001, 2, PYTHON, {"is_between_cells": True}, GRANT),
    "an idle kernel's task": (0.001, 15, PYTHON, {"is_between_cells": True}, REFUSE),
    "a step after a child took the memory": (0.001, 5, PYTHON, {"is_bystander": True}, GRANT),
    "a step for a message": (0.001, 1, PYTHON, {"carries_messages": True}, GRANT),
    "a message that fits": (5, 4, PYTHON, {"carries_messages": True}, GRANT),
    "a message that does not": (500, -1, PYTHON, {"carries_messages": True}, REFUSE),
    "a large mapping": (64, 10, OTHER, MAPPING, FOR_A_WHILE),
    "an allocator's reserve": (32, -5, OTHER, MAPPING, GRANT),
    "Arrow's mapping": (4, 15, ARROW, MAPPING, REFUSE),
    "OpenBLAS's buffer": (128, -50, "/lib/libopenblasp-r0.3.so", MAPPING, GRANT),
    "a JVM's heap": (4096, -3000, "/jvm/lib/server/libjvm.so", MAPPING, GRANT),
}


@pytest.mark.parametrize(
    ("size", "left_after", "library", "facts", "expected"), ANSWERS.values(), ids=ANSWERS
)
def test_a_request_in_the_margin(size, left_after, library, facts, expected):
    assert rules.answer(Request(int(size * MIB), left_after * MIB, library, **facts)) is expected


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        (Request(4 * MIB, 14 * MIB, NUMPY, refusals=101), False),
        (Request(4 * MIB, 14 * MIB, NUMPY, refusals=120), True),
        (Request(1024 * GIB, -1023 * GIB, NUMPY, refusals=120), False),
        (Request(GIB, -MIB, ARROW, is_mapping=True, refusals=120), False),
        (Request(1000, 7 * MIB, PYTHON, floor=8 * MIB, refusals=9), False),
        (Request(1000, 5 * MIB, PYTHON, floor=8 * MIB), True),
    ],
)
def test_a_loop_that_catches_everything_is_told_from_code_that_tries_again(request_, expected):
    assert rules.ignores_refusals(request_) is expected


@pytest.mark.parametrize("processes", [2, 65])
@pytest.mark.parametrize("left", [200 * MIB, 256 * GIB])
def test_all_processes_together_cannot_reach_the_margin_without_asking(left, processes):
    assert left - processes * rules.allowance(left, processes) > rules.MARGIN
