"""The SQLite file: each server's last state, and its history at three levels of detail.

Each call opens the file afresh and is one transaction, so a kill loses only that call's changes.
"""

from __future__ import annotations

import logging
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from .._common.units import MIB
from .._common.untrusted import parse
from .server import Server

_log = logging.getLogger("resources")

VERSION = 2
DAY = 86_400
KEPT_SECONDS = 30 * DAY
STEPS = {300: DAY, 3600: 7 * DAY, DAY: KEPT_SECONDS}
"""The seconds that a row of history covers, and for how long such rows are kept."""
_LARGEST_BYTES, _PAGE_BYTES = 512 * MIB, 4096

_TO_VERSION_1 = """
CREATE TABLE servers (user TEXT, server TEXT, state TEXT NOT NULL, PRIMARY KEY (user, server));
CREATE TABLE history (
    step INTEGER, user TEXT, server TEXT, time INTEGER,
    seconds REAL, memory_seconds REAL, cpu_seconds REAL, waiting_seconds REAL,
    memory_peak INTEGER, memory_limit INTEGER, short_at INTEGER,
    PRIMARY KEY (step, user, server, time)
) WITHOUT ROWID;
"""
_TO_VERSION_2 = """
ALTER TABLE history ADD cpu_unknown_seconds REAL NOT NULL DEFAULT 0;
ALTER TABLE history ADD waiting_unknown_seconds REAL NOT NULL DEFAULT 0;
"""
_ADD_INTERVAL = """
INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (step, user, server, time) DO UPDATE SET
    seconds = seconds + excluded.seconds,
    memory_seconds = memory_seconds + excluded.memory_seconds,
    cpu_seconds = cpu_seconds + excluded.cpu_seconds,
    waiting_seconds = waiting_seconds + excluded.waiting_seconds,
    memory_peak = max(memory_peak, excluded.memory_peak),
    memory_limit = coalesce(excluded.memory_limit, memory_limit),
    short_at = nullif(max(coalesce(short_at, 0), coalesce(excluded.short_at, 0)), 0),
    cpu_unknown_seconds = cpu_unknown_seconds + excluded.cpu_unknown_seconds,
    waiting_unknown_seconds = waiting_unknown_seconds + excluded.waiting_unknown_seconds
"""
_SELECT_TOTALS = """
SELECT user, server, min(time), sum(seconds), sum(memory_seconds), sum(cpu_seconds),
    sum(waiting_seconds), max(memory_peak), max(memory_limit), max(short_at),
    sum(cpu_unknown_seconds), sum(waiting_unknown_seconds)
FROM history WHERE step = ? AND time > ? GROUP BY user, server
"""


class StorageError(Exception):
    pass


class Interval(NamedTuple):
    """A server's use over some time. A figure times the seconds can be summed, unlike a mean."""

    user: str
    server: str
    time: float
    seconds: float = 0
    memory_seconds: float = 0
    cpu_seconds: float = 0
    waiting_seconds: float = 0
    memory_peak: int = 0
    memory_limit: int | None = None
    short_at: int | None = None
    """The highest limit under which it ran out of memory, or had to be saved from that."""
    cpu_unknown_seconds: float = 0
    waiting_unknown_seconds: float = 0

    @property
    def memory_mean(self) -> float | None:
        return _mean(self.memory_seconds, self.seconds)

    @property
    def cpu_mean(self) -> float | None:
        return _mean(self.cpu_seconds, self.seconds - self.cpu_unknown_seconds)

    @property
    def waiting_mean(self) -> float | None:
        return _mean(self.waiting_seconds, self.seconds - self.waiting_unknown_seconds)


def _mean(total: float, seconds: float) -> float | None:
    return total / seconds if seconds > 0 else None


class Move(NamedTuple):
    """A server's state and history go under another user's name. With none they are deleted."""

    user: str
    server: str
    new_user: str | None = None


class Changes(NamedTuple):
    moves: Sequence[Move] = ()
    states: Sequence[tuple[str, str, str]] = ()
    intervals: Sequence[Interval] = ()


class Storage:
    def __init__(self, path: Path) -> None:
        self._path = path

    def load(self) -> list[Server]:
        """A damaged row loses only its own server's state."""
        with self._open() as database:
            rows = database.execute("SELECT user, state FROM servers").fetchall()
        servers = []
        for user, state in rows:
            try:
                servers.append(parse(Server, state))
            except ValueError:
                _log.error("The stored state of a server of %r cannot be read.", user)
        return servers

    def write(self, changes: Changes) -> None:
        with self._open() as database:
            for move in changes.moves:
                for table, rows in (("servers", "TRUE"), ("history", f"step IN {tuple(STEPS)}")):
                    rename = f"UPDATE OR REPLACE {table} SET user = :new_user"
                    change = rename if move.new_user else f"DELETE FROM {table}"
                    where = f"WHERE {rows} AND user = :user AND server = :server"
                    database.execute(f"{change} {where}", move._asdict())
            database.executemany("REPLACE INTO servers VALUES (?, ?, ?)", changes.states)
            database.executemany(
                _ADD_INTERVAL,
                (
                    (step, user, server, int(time // step * step), *figures)
                    for step in STEPS
                    for user, server, time, *figures in changes.intervals
                ),
            )

    def delete_old(self, now: float) -> None:
        with self._open() as database:
            for step, kept in STEPS.items():
                database.execute(
                    "DELETE FROM history WHERE step = ? AND time <= ?", (step, now - kept - step)
                )

    def history(self, user: str, server: str, step: int, now: float) -> list[Interval]:
        with self._open() as database:
            rows = database.execute(
                "SELECT * FROM history WHERE step=? AND user=? AND server=? AND time > ? "
                "ORDER BY time",
                (step, user, server, now - STEPS[step] - step),
            )
            return [Interval(*row[1:]) for row in rows]

    def totals(self, now: float) -> list[Interval]:
        """Return one interval for each server, which covers all of the last 30 days."""
        with self._open() as database:
            rows = database.execute(_SELECT_TOTALS, (DAY, now - KEPT_SECONDS - DAY))
            return [Interval(*row) for row in rows]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            # SQLite would let the machine's other users read a file that it creates itself.
            os.close(os.open(self._path, os.O_CREAT | os.O_RDWR, 0o600))
            with closing(sqlite3.connect(self._path)) as database, database:
                _bring_up_to_date(database)
                database.execute(f"PRAGMA max_page_count = {_LARGEST_BYTES // _PAGE_BYTES}")
                yield database
        except (sqlite3.Error, OSError, ValueError) as error:
            raise StorageError(f"{self._path} cannot be used: {error}") from error


def _bring_up_to_date(database: sqlite3.Connection) -> None:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version == VERSION:
        return
    is_foreign = version == 0 and database.execute("SELECT * FROM sqlite_master").fetchone()
    if is_foreign or not 0 <= version < VERSION:
        raise ValueError(f"its format is {version}, and this release reads 1 to {VERSION}")
    steps = "".join([_TO_VERSION_1, _TO_VERSION_2][version:])
    database.executescript(f"BEGIN; {steps} PRAGMA user_version = {VERSION}; COMMIT;")
