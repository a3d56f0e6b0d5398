"""The line that a cell's output gets when the guard acts on it."""

from __future__ import annotations

from ..._common.problems import printable
from ..._common.text import size
from ..._deaths.events import ProcessKilled
from ..._guard.events import AllocationRefused, KernelInterrupted, KernelPaused, KernelResumed
from ..._guard.suspect import Suspect
from ..._sampling.events import Event, KernelEvent, Rule

_SAFE = "Your variables are safe."
_WHY_ENDED = {
    "no_page": "No JupyterLab or Notebook page was open to make room.",
    "wait_over": "No room was made in time.",
    "memory_gone": "Something else took the rest of the memory.",
    "no_room_to_make": "It went on growing, and no idle notebook or job held enough to make room.",
}


def line_for(event: Event) -> str | None:
    match event:
        case AllocationRefused(rule="small_requests"):
            return f"The memory guard refused more memory, {_free(event)}. {_SAFE}"
        case AllocationRefused(rule="output_too_large"):
            return f"The memory guard refused {size(event.requested)} of output, {_free(event)}."
        case AllocationRefused(rule="refusals_ignored"):
            return (
                f"The memory guard keeps refusing memory, {_free(event)}. "
                "This cell catches the errors, so its results may be incomplete."
            )
        case AllocationRefused():
            why = _free(event)
            if event.requested <= event.available or size(event.requested) == size(event.available):
                why = f"which is about all of the {size(event.available)} that was free"
            return f"The memory guard refused {size(event.requested)}, {why}. {_SAFE}"
        case KernelInterrupted(rule="refusals_ignored"):
            return (
                "The memory guard interrupted this cell, because it kept asking for more memory "
                f"than the {size(event.memory.available)} that was free."
            )
        case KernelInterrupted():
            return f"The memory guard interrupted the kernel, {_free(event)}."
        case KernelPaused():
            return f"The memory guard paused the work, {_free(event)}. Make room to end the pause."
        case KernelResumed(reason="room"):
            return "Memory is free again, so the memory guard has ended the pause."
        case ProcessKilled(ended_by_guard=True):
            program = printable(event.program or "")
            return f"The memory guard ended {program}, {_free(event)}. {_SAFE}"
    return None


def line_for_caught(refusal: AllocationRefused) -> str:
    """The cell may have skipped a step, but a library may also have made do with less."""
    return (
        f"While this cell ran, the memory guard refused a request for {size(refusal.requested)}. "
        "If your code skips steps that fail, check its results."
    )


def line_for_ending(suspect: Suspect, rule: Rule) -> str:
    free = f"{size(suspect.memory_then.available)} of {size(suspect.headroom.limit)}"
    ended = f"The memory guard ended this kernel with {free} free, and its variables were lost."
    return f"{ended} {_WHY_ENDED.get(rule, '')}".strip()


def _free(event: KernelEvent) -> str:
    return f"because only {size(event.memory.available)} was free"
