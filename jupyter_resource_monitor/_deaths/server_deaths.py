"""Reports the servers that died, from the records that they left behind."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from .._common.problems import describe
from .._os.process_identity import Identity
from .._resources.levels import is_short
from .events import ServerDied
from .server_record_format import NewerFormatError, Record

_ABANDONED_SECONDS = 60
_LARGEST_RECORD = 2**20


class ServerDeaths:
    def __init__(
        self,
        own_record: Path,
        examiner: Identity,
        report: Callable[[ServerDied], None],
        complain: Callable[[str], None],
        wall_clock: Callable[[], float],
    ) -> None:
        self._own_record, self._examiner = own_record, examiner
        self._report, self._complain, self._wall_clock = report, complain, wall_clock
        self._has_looked = False
        self._undecided: dict[Path, float | None] = {}
        """Other hosts' records that were too fresh to judge, with the time that each held."""

    @property
    def are_all_judged(self) -> bool:
        return self._has_looked and not self._undecided

    def examine(self) -> None:
        """Report each record whose server has died. This reads files, so it can hang."""
        pending, self._undecided = self._undecided, {}
        if not self._has_looked:
            self._has_looked = True
            found = self._own_record.parent.glob("server-*.json")
            pending = dict.fromkeys(set(found) - {self._own_record})
        for path, seen_at in pending.items():
            try:
                if record := self._judge(path, seen_at):
                    self._undecided[path] = record.time
            except (FileNotFoundError, NewerFormatError):
                continue
            except (OSError, ValueError) as error:
                self._complain(f"Ignored the record {path}: {describe(error)}.")
                if isinstance(error, ValueError):
                    with suppress(OSError):
                        path.unlink()

    def _judge(self, path: Path, seen_at: float | None) -> Record | None:
        """Reports the record if its owner is dead, and returns it if it is too soon to say."""
        with path.open("rb") as file:
            record = Record.decode(file.read(_LARGEST_RECORD))
        gone = record.owner.is_gone(self._examiner)
        if gone is False or seen_at not in (None, record.time):  # Running, or refreshed since.
            return None
        if gone is None and self._wall_clock() - record.time <= _ABANDONED_SECONDS:
            return record
        path.unlink()  # First, so that of two servers that start together only one reports it.
        was_short = is_short(record.memory.used, record.memory.available, record.memory.level)
        if gone or record.stopped_after_oom_kill or was_short:
            self._report(
                ServerDied(
                    memory=record.memory,
                    kernels=record.kernels,
                    recorded_at=record.time,
                    certain=bool(gone) or record.stopped_after_oom_kill,
                    server_memory=record.server_memory,
                    stopped_after_oom_kill=record.stopped_after_oom_kill,
                )
            )
        return None
