"""How much CPU each process used between two readings, its finished children included."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ..._os.system import Process
from ..walks import ancestry

# The counters move in ticks, and are read a little after the clock.
_CLOCK_ERROR_SECONDS = 0.1


class CpuTimes:
    """A child's whole time is added to its parent's counter when the parent waits for it.

    That catches children too brief to be seen. For those that were seen, the part that has been
    counted already is taken off again.
    """

    def __init__(self) -> None:
        self._already_counted: dict[int, float] = {}

    def used(
        self,
        before: Mapping[int, Process],
        after: Mapping[int, Process],
        most_seconds: float,
        reaped_strangers: Collection[int],
    ) -> dict[int, float]:
        """Return seconds by PID, for those that ran.

        A child that was never ours brings its whole life's time along, which must not count. That
        has happened to the parents in `reaped_strangers`, and to any whose children would have
        used more than `most_seconds`, all that the machine had to give.
        """
        departed: dict[int, float] = {}
        for pid in before.keys() - after.keys():
            gone, heir = before[pid], before[ancestry(pid, before, below=after)[0]].parent
            departed[heir] = departed.get(heir, 0) + gone.cpu_seconds + gone.reaped_cpu_seconds
        # The parent may have been read just before it waited, so subtract the rest next time.
        carried, self._already_counted = self._already_counted, {}
        seconds = {}
        for pid, process in after.items():
            then = before.get(pid)
            if then == process and pid not in departed:
                continue
            own, reaped = process.cpu_seconds, process.reaped_cpu_seconds
            if then is not None and then.start_time == process.start_time:
                own -= then.cpu_seconds
                reaped -= then.reaped_cpu_seconds
            reaped = max(reaped - carried.get(pid, 0), 0) - departed.get(pid, 0)
            if reaped < 0:
                self._already_counted[pid] = -reaped
            elif pid in reaped_strangers or reaped > most_seconds + _CLOCK_ERROR_SECONDS:
                reaped = 0
            seconds[pid] = max(own, 0) + max(reaped, 0)
        return seconds
