"""Says which of our processes the OOM killer chose. It leaves only a counter, and no name.

It kills the biggest process. So a victim ended when the counter rose, is not known to have ended
otherwise, and can have been as big as every rival. Of several such, the biggest is taken.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .._processes.kernels import ACTIVE_CORES
from .._resources.memory.limits import headroom_before_kill
from .._sampling.snapshot import Observation
from .ended_processes import Ended

# The OOM killer also counts mapped files, swap and page tables, which we leave out.
_NEARLY = 0.8


class Victim(NamedTuple):
    process: Ended
    certain: bool
    """False where it is only the likeliest."""


def find_victims(run: Sequence[Observation], ended: Sequence[Ended], kills: int) -> list[Victim]:
    """Return up to `kills` victims. `run` must span the rise in the OOM killer's counter."""
    room = headroom_before_kill(run[0].sample)
    survivor = _biggest_survivor(run)
    stranger = _strangers_size(run, ended, room)
    counter = run[-1].oom_kills
    in_our_cgroup = counter is not None and counter.cgroup is not None

    def could_be_victim(each: Ended) -> bool:
        if each.had_sigkill is not None:
            # The whole machine's counter rises too often for SIGKILL at that moment to be proof.
            rival = survivor if in_our_cgroup else max(survivor, stranger)
            return each.had_sigkill and each.size >= rival * _NEARLY
        # Its page faults are unknown, so a busy process may have taken all the headroom.
        was_working = each.use is not None and (each.use.cpu or 0) >= ACTIVE_CORES
        size = each.size + (room if each.growth is None and was_working else 0)
        return size > 0 and size >= max(survivor, stranger) * _NEARLY

    suspects = sorted(filter(could_be_victim, ended), key=lambda each: -each.size)
    no_doubt = len(suspects) <= kills and in_our_cgroup
    return [
        Victim(each, bool(each.had_sigkill) or (no_doubt and each.growth is not None))
        for each in suspects[:kills]
    ]


def _biggest_survivor(run: Sequence[Observation]) -> int:
    before = {use.process.pid: use.process.resident for use in run[0].sample.scan.processes}
    after = (use.process for use in run[-1].sample.scan.processes)
    return max((min(before.get(each.pid, 0), each.resident) for each in after), default=0)


def _strangers_size(run: Sequence[Observation], ended: Sequence[Ended], room: int) -> int:
    """Return how big another program must have been, if it was the victim and not one of ours.

    That is the memory which came free and was not ours, plus the headroom we cannot have filled.
    """
    before, *after = (_left_for_strangers(now) for now in run)
    our_growth = max(now.work.totals.memory or 0 for now in run) - (run[0].work.totals.memory or 0)
    our_growth += max(now.work.totals.overshoot for now in run[1:])
    our_growth += sum(each.growth or 0 for each in ended)
    return max(max(after) - before, 0) + room - our_growth


def _left_for_strangers(now: Observation) -> int:
    """Return the headroom plus our own memory, which rises only when other programs free some."""
    return headroom_before_kill(now.sample) + (now.work.totals.memory or 0)
