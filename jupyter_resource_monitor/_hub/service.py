"""The running service: it joins the servers' states to their storage, for the handlers."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from .._common.http_client import NoReplyError
from .._common.problem_log import ProblemLog
from .._common.problems import Problem
from .._common.slow_calls import Worker
from .accounts import Account, read_account
from .server import Server
from .servers import Servers
from .storage import Changes, Interval, Storage, StorageError

_T = TypeVar("_T")
_TICK_SECONDS = 5
_PATIENCE_SECONDS = 3
_DELETE_OLD_EVERY_SECONDS = 3600


class Service:
    def __init__(self, storage: Storage, log: logging.Logger) -> None:
        self._storage, self._log, self._worker = storage, log, Worker("hub-storage")
        self._problem_log = ProblemLog(log)
        self._deleted_old_at = 0.0
        self._write: asyncio.Future[None] | None = None
        self._accounts: dict[str, tuple[Account | None, float]] = {}
        self._checking_stored: asyncio.Future[None] | None = None
        self.problem: str | None = None
        """Why history is not being stored."""
        self.servers, self._has_loaded = Servers(time.time()), False
        try:
            self._add_stored(storage.load())
        except StorageError as error:
            self._note(str(error))

    async def run(self, stop: asyncio.Event) -> None:
        self._checking_stored = asyncio.ensure_future(self._check_stored())
        stopping = asyncio.ensure_future(stop.wait())
        while not stop.is_set():
            await asyncio.wait([stopping], timeout=_TICK_SECONDS)
            self.servers.find_silent(time.time())
            await self.store()

    async def store(self) -> None:
        changes = self.servers.take_changes()
        if self._write and not self._write.done():
            self.servers.store_again(changes)
            self._note("The disk is not answering.")
        elif any(changes):
            self._write = asyncio.ensure_future(self._store(changes))
            await asyncio.wait([self._write], timeout=_PATIENCE_SECONDS)

    async def ask_hub(self, user: str, most_age: float = 0) -> Account | None:
        """Make this user's servers agree with the hub, and return the user. Raises NoReplyError."""
        account, read_at = self._accounts.get(user, (None, 0))
        if account is None or time.monotonic() - read_at >= most_age:
            account = await asyncio.to_thread(read_account, user)
            self._accounts[user] = account, time.monotonic()
        self.servers.agree_with_hub(user, account)
        return account

    async def wait_for_stored(self) -> None:
        if self._checking_stored:
            await asyncio.wait([self._checking_stored], timeout=_PATIENCE_SECONDS)

    async def history(self, server: Server, step: int) -> list[Interval] | None:
        """None if it cannot be read."""
        read = partial(self._storage.history, server.user, server.server, step, time.time())
        return await self._read(read, [server])

    async def totals(self, servers: Sequence[Server]) -> list[Interval] | None:
        """Return these servers' use over 30 days, or None if it cannot be read."""
        return await self._read(partial(self._storage.totals, time.time()), servers)

    async def _check_stored(self) -> None:
        """A hub that stops takes the service down before its servers can say that they stop."""
        with suppress(NoReplyError):
            for user in {server.user for server in self.servers if server.status == "running"}:
                await self.ask_hub(user)

    async def _store(self, changes: Changes) -> None:
        try:
            if not self._has_loaded:
                self._add_stored(await self._in_worker(self._storage.load))
            # Deleting comes first, since that may be what makes room.
            if (now := time.time()) - self._deleted_old_at > _DELETE_OLD_EVERY_SECONDS:
                await self._in_worker(partial(self._storage.delete_old, now))
                self._deleted_old_at = now
            await self._in_worker(partial(self._storage.write, changes))
        except StorageError as error:
            self.servers.store_again(changes)
            self._note(str(error))
        else:
            self.problem = None

    async def _read(
        self, read: Callable[[], list[Interval]], servers: Sequence[Server]
    ) -> list[Interval] | None:
        # What is about to be moved may be that of an earlier user of the same name.
        keys = {(server.user, server.server) for server in servers} - self._moving()
        try:
            intervals = await asyncio.wait_for(self._in_worker(read), _PATIENCE_SECONDS)
        except (StorageError, asyncio.TimeoutError) as error:
            reason = str(error) or "The disk is not answering."
            self._problem_log.note([Problem("History cannot be read", reason)])
            return None
        keys -= self._moving()  # A write that was under way has failed.
        return [each for each in intervals if (each.user, each.server) in keys]

    def _moving(self) -> set[tuple[str, str]]:
        return {(move.user, move.server) for move in self.servers.moves}

    def _add_stored(self, stored: list[Server]) -> None:
        self.servers.add_stored(stored)
        self._has_loaded = True

    def _in_worker(self, call: Callable[[], _T]) -> asyncio.Future[_T]:
        return asyncio.wrap_future(self._worker.submit(call))

    def _note(self, problem: str) -> None:
        if problem != self.problem:
            self._log.error("History is not being stored. %s", problem)
        self.problem = problem
