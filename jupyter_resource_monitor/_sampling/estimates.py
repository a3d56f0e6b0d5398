"""What stands in for PSS between two readings of it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from .._sources.system import Process, Share


def estimate_family(
    family: Sequence[Process], known: Mapping[int, tuple[Process, Share | None]]
) -> dict[int, Share]:
    """For forks of one process. `known` has each as it was when its PSS was last read."""
    residents = {process.pid: process.anonymous or 0 for process in family}
    eldest = min(family, key=lambda process: (process.start_time, process.parent in residents))
    shares = {}
    total = 0
    for process in family:
        resident = residents[process.pid]
        then, share = known.get(process.pid, (process, None))
        if share is not None and then.start_time == process.start_time:
            anonymous = min(max(share.anonymous + resident - (then.anonymous or 0), 0), resident)
            shmem = min(share.shmem, process.shmem)
        else:
            # A fresh fork has cost only what it holds beyond the process that it copied.
            inherited = (
                0 if process is eldest else residents.get(process.parent, residents[eldest.pid])
            )
            anonymous, shmem = max(resident - inherited, 0), 0
        shares[process.pid] = Share(anonymous, shmem)
        total += anonymous
    # Members that left took their share of the common pages along, but the pages remain.
    largest = max(residents, key=residents.__getitem__)
    if total < residents[largest]:
        anonymous, shmem = shares[largest]
        shares[largest] = Share(anonymous + residents[largest] - total, shmem)
    return shares


class Settled:
    """An estimate that holds for as long as no process that shares pages has changed."""

    def __init__(
        self,
        processes: Collection[Process],
        groups: Mapping[int, list[Process]],
        shares: dict[int, Share],
        until: float,
    ) -> None:
        self.shares, self.until = shares, until
        self._processes = {process.pid: process for process in processes}
        self._sharers = {process.pid for members in groups.values() for process in members}

    def follow(self, processes: Collection[Process]) -> bool:
        """Takes in the growth of those that share nothing. False if anything more has changed."""
        if len(processes) != len(self._processes):
            return False
        for process in processes:
            then = self._processes.get(process.pid)
            if process is then or (then and process.stamp and process.stamp == then.stamp):
                continue
            if (
                then is None
                or process.pid in self._sharers
                or process.anonymous is None
                or (process.address_space, process.shmem) != (then.address_space, then.shmem)
            ):
                return False
            self._processes[process.pid] = process
            self.shares[process.pid] = Share(process.anonymous, 0)
        return True
