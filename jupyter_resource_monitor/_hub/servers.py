"""The present state of every server, which is kept in memory so that it outlives a full disk."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import fields

from .._common import hub
from .._common.json_encoding import to_json
from .access import Viewer
from .accounts import Account
from .reports import Figures, Report
from .server import MEMORY_CAUSES, Incident, Server
from .storage import KEPT_SECONDS, Changes, Interval, Move

MOST_SERVERS, MOST_SERVERS_OF_A_USER = 10_000, 20
_SILENT_AFTER_SECONDS = 2.5 * hub.UNCHANGED_SECONDS
_SILENT_AFTER_SECONDS_IF_CRITICAL = 4 * hub.CRITICAL_SECONDS


class TooManyServersError(Exception):
    pass


class Servers:
    def __init__(self, now: float) -> None:
        self._by_user: dict[str, dict[str, Server]] = {}
        self._started = now
        self._changed: dict[tuple[str, str], Server] = {}
        self._intervals: list[Interval] = []
        self.moves: list[Move] = []
        """Those that have yet to be stored."""

    def __iter__(self) -> Iterator[Server]:
        return (server for servers in self._by_user.values() for server in servers.values())

    def add_stored(self, stored: Iterable[Server]) -> None:
        for server in stored:
            known = self.find(server.user, server.server)
            if known is None:
                self._add(server)
            elif not server.belongs_to(known.user_created or 0):
                self._set_aside(server)

    def find(self, user: str, name: str) -> Server | None:
        return self._by_user.get(user, {}).get(name)

    def visible_to(self, viewer: Viewer) -> list[Server]:
        return [server for server in self if viewer.may_see(server.user, server.groups)]

    def agree_with_hub(self, user: str, account: Account | None) -> None:
        for server in list(self._by_user.get(user, {}).values()):
            is_running = account is not None and server.server in account.running
            if account and not server.belongs_to(account.created):
                self._remove(server)
                self._set_aside(server)
            elif server.status == "running" and server.time < self._started and not is_running:
                server.status = "stopped"  # Its last report came while the service was down.
                self._changed[user, server.server] = server

    def receive(self, user: str, name: str, account: Account, report: Report, now: float) -> None:
        figures = Figures(**{each.name: getattr(report, each.name) for each in fields(Figures)})
        server = self.find(user, name)
        if server is None:
            self._make_room(user)
            server = Server(
                user=user,
                server=name,
                groups=[],
                time=now,
                status="running",
                figures=figures,
                run=report.run,
            )
            self._add(server)
        elif server.run != report.run:
            self._end_unannounced(server)
            if server.status == "probably_out_of_memory":  # It can no longer be taken back.
                self._store_shortage(server)
            server.run, server.last_event_number, server.time = report.run, 0, now
        elif server.status == "probably_out_of_memory":
            server.take_back_death()
        seconds = min(max(now - server.time, 0), _SILENT_AFTER_SECONDS)
        server.user_created, server.groups = account.created, list(account.groups)
        server.time, server.figures = now, figures
        server.status = "stopped" if report.ending else "running"
        self._add_interval(server, report, seconds)
        self._count_events(server, report)
        if report.ending == "after_oom_kill":
            self._presume_death(server)

    def find_silent(self, now: float) -> None:
        for server in list(self):
            is_critical = server.figures.memory.level == "critical"
            patience = _SILENT_AFTER_SECONDS_IF_CRITICAL if is_critical else _SILENT_AFTER_SECONDS
            if server.status == "running" and now - max(server.time, self._started) > patience:
                self._end_unannounced(server)
            elif now - server.time > KEPT_SECONDS:
                self._forget(server)

    def take_changes(self) -> Changes:
        """Return what has changed since the last call."""
        states = [(*key, to_json(server).decode()) for key, server in self._changed.items()]
        changes = Changes(self.moves, states, self._intervals)
        self.moves, self._changed, self._intervals = [], {}, []
        return changes

    def store_again(self, unwritten: Changes) -> None:
        """Call this after a failed write. Its history is lost, but the rest is tried again."""
        self.moves = [*unwritten.moves, *self.moves]
        self._changed = {(server.user, server.server): server for server in self}

    def _end_unannounced(self, server: Server) -> None:
        if server.status != "running":
            return
        # If the service was down when the reports ceased, it may have missed a clean stop.
        if server.figures.memory.level == "critical" and server.time >= self._started:
            self._presume_death(server)
        else:
            server.status = "silent"
        self._changed[server.user, server.server] = server

    def _presume_death(self, server: Server) -> None:
        server.status = "probably_out_of_memory"
        server.count(Incident(time=server.time, type="server_died", cause="probably_out_of_memory"))

    def _count_events(self, server: Server, report: Report) -> None:
        for event in report.events:
            time = server.time - event.seconds_ago
            # A new run tells of the last one's death, which the service may have presumed already.
            is_repeat = event.number <= server.last_event_number or (
                event.type == "server_died" and server.has_died_near(time)
            )
            server.last_event_number = max(event.number, server.last_event_number)
            if not is_repeat:
                server.count(Incident(time, event.type, event.cause or event.remote_cause))
                if event.cause in MEMORY_CAUSES or event.type == "kernel_saved":
                    self._store_shortage(server)

    def _store_shortage(self, server: Server) -> None:
        memory = server.figures.memory
        # When the whole machine runs out, its size says nothing of what this user needed.
        short_at = memory.used if memory.source in ("host", "commit") else memory.limit
        self._intervals.append(Interval(server.user, server.server, server.time, short_at=short_at))

    def _add_interval(self, server: Server, report: Report, seconds: float) -> None:
        self._changed[server.user, server.server] = server
        memory, cpu, waiting = report.memory, report.recent.cpu, report.slowdown.waiting
        if memory.used is None:
            return
        peak, day = max(memory.used, report.recent.memory_peak or 0), server.today(server.time)
        day.memory_peak = max(peak, day.memory_peak or 0)
        self._intervals.append(
            Interval(
                *(server.user, server.server, server.time, seconds),
                memory_seconds=memory.used * seconds,
                cpu_seconds=(cpu or 0) * seconds,
                waiting_seconds=(waiting or 0) * seconds,
                memory_peak=peak,
                memory_limit=memory.limit,
                cpu_unknown_seconds=seconds if cpu is None else 0,
                waiting_unknown_seconds=seconds if waiting is None else 0,
            )
        )

    def _make_room(self, user: str) -> None:
        """A server that is no longer running gives way to a new one, the longest gone first."""
        own = list(self._by_user.get(user, {}).values())
        if len(own) >= MOST_SERVERS_OF_A_USER:
            candidates, limit = own, f"{MOST_SERVERS_OF_A_USER} running servers of one user"
        elif sum(map(len, self._by_user.values())) >= MOST_SERVERS:
            candidates, limit = list(self), f"{MOST_SERVERS} running servers"
        else:
            return
        gone = [server for server in candidates if server.status != "running"]
        if not gone:
            raise TooManyServersError(f"The service follows at most {limit}.")
        self._forget(min(gone, key=lambda server: server.time))

    def _add(self, server: Server) -> None:
        self._by_user.setdefault(server.user, {})[server.server] = server

    def _set_aside(self, server: Server) -> None:
        """An earlier user's history is kept under a name that no user can have."""
        name = f"{server.user}/earlier-{server.user_created or 0:.0f}"
        self.moves.append(Move(server.user, server.server, name))
        server.user = name
        server.status = "stopped" if server.status == "running" else server.status
        self._add(server)
        self._changed[name, server.server] = server

    def _forget(self, server: Server) -> None:
        self._remove(server)
        self.moves.append(Move(server.user, server.server))

    def _remove(self, server: Server) -> None:
        key = server.user, server.server
        del self._by_user[server.user][server.server]
        if not self._by_user[server.user]:
            del self._by_user[server.user]
        self._changed.pop(key, None)
        self._intervals = [each for each in self._intervals if each[:2] != key]
