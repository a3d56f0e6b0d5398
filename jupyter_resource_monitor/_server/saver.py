"""Saves and restores a kernel's variables, when its user asks."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from jupyter_server.serverapp import ServerApp
from tornado.web import HTTPError

from .. import _saving
from .._common.listeners import Listeners
from .._common.problems import describe, printable
from .._common.units import MIB
from .._common.untrusted import check
from .._saving.folder import SETTING, SavingError
from .._saving.replies import Comparison, Restored, Save, SaveResult, Saves, Transfer
from .._saving.store import Manifest, Store
from .guard.service import GuardService
from .kernel_requests import KernelRequests, errors_as_statuses, find_kernel
from .patches import Patches

_T = TypeVar("_T")
_CODE = Path(_saving.__file__).parent
_WATCH_SECONDS = 0.5


@dataclass
class _Process:
    """What is known of a local kernel's present process."""

    started: float
    follows: tuple[str, ...] = ()
    """The saves that its next one replaces: what it last made, or restored in full."""
    restored: set[str] = field(default_factory=set)


class Saver:
    def __init__(
        self,
        serverapp: ServerApp,
        folder: Path | None,
        kernels: KernelRequests,
        guard: GuardService,
        patches: Patches,
    ) -> None:
        """With no `folder`, saving is not allowed."""
        self._serverapp, self._kernels, self._guard = serverapp, kernels, guard
        self._store = Store(folder) if folder else None
        self._processes: dict[str, _Process] = {}
        self._under_way: dict[str, tuple[Any, Path]] = {}
        self.changed_at = time.time() if folder else None
        self.changed = Listeners[[]]()
        patches.before_launch(self._on_launch, "A new kernel is not offered its saved variables")

    async def list(self) -> Saves:
        store = self._allowed_store()
        under_way = [
            Transfer(kernel_id, action, _progress(path))
            for kernel_id, (action, path) in self._under_way.items()
        ]
        saves = [self._describe(each) for each in await _on_disk(store.all)]
        return Saves(saves, under_way, str(store.folder))

    async def save(self, kernel_id: str, *, keep_earlier: bool) -> SaveResult:
        store, began = self._allowed_store(), time.time()
        async with self._transfer(kernel_id, "save") as (ask, paths, process):
            folder = await _on_disk(store.begin)
            try:
                answer = await ask({"folder": str(folder)})
                if answer.get("failure"):
                    raise HTTPError(507, _not_written(store, str(answer["reason"])[:200]))
                finish = partial(
                    store.finish,
                    folder,
                    answer,
                    notebook=self._absolute(paths[0] if paths else f"kernel-{kernel_id}"),
                    language=self._language(kernel_id),
                    began=began,
                    follows=process.follows,
                    keep_earlier=keep_earlier,
                )
                result = await _on_disk(finish)
            finally:
                await asyncio.to_thread(store.abandon, folder)
            process.follows = (result.id, *result.replaces)
            return result

    async def compare(self, kernel_id: str, save_id: str) -> Comparison:
        save = await self._open(kernel_id, save_id)
        async with self._transfer(kernel_id, "compare") as (ask, *_):
            answer = await ask({"variables": save.names, "libraries": [*save.versions][1:]})
            changed = save.changed_versions(check(dict[str, str], answer["versions"]))
            existing = set(answer["existing"])
            return Comparison(
                tuple(filter(existing.__contains__, save.names)), changed, answer["room"]
            )

    async def restore(
        self, kernel_id: str, save_id: str, variables: Sequence[str] | None, *, overwrite: bool
    ) -> Restored:
        save, store = await self._open(kernel_id, save_id), self._allowed_store()
        names = save.names if variables is None else tuple(dict.fromkeys(variables))
        if not set(names) <= set(save.names):
            raise HTTPError(404, "variables names one that the save lacks, so none was restored.")
        request = {
            "folder": str(store.folder / save.id),
            "variables": names,
            "overwrite": overwrite,
        }
        async with self._transfer(kernel_id, "restore") as (ask, _, process):
            result = check(Restored, await ask(request))
            if result.restored:
                process.restored.add(save.id)
            if set(result.restored) == set(save.names):
                process.follows = (save.id,)
            return result

    def cancel(self, kernel_id: str) -> None:
        if kernel_id not in self._under_way:
            raise HTTPError(404, "That kernel is not saving or restoring.")
        self._under_way[kernel_id][1].unlink(missing_ok=True)

    async def discard(self, save_id: str) -> None:
        await _on_disk(partial(self._allowed_store().discard, save_id))
        self._note_change()

    async def follow_rename(self, old: str, new: str) -> None:
        if self._store is None:
            return
        with suppress(OSError):
            if await asyncio.to_thread(self._store.move, self._absolute(old), self._absolute(new)):
                self._note_change()

    @asynccontextmanager
    async def _transfer(
        self, kernel_id: str, action: str
    ) -> AsyncIterator[tuple[Any, Sequence[str], _Process]]:
        """Give a function that asks the kernel, the kernel's notebooks, and its process."""
        snapshot, room = await self._kernels.prepare(kernel_id)
        kernel, process = find_kernel(snapshot, kernel_id), self._processes.get(kernel_id)
        if kernel is None or kernel.remote or process is None:
            raise HTTPError(422, "Only a kernel on the server's own machine can do this.")
        if kernel_id in self._under_way:
            raise HTTPError(409, "The kernel is already saving or restoring.")
        room = room if (free := self._guard.free()) is None else max(free, min(room, 8 * MIB))
        progress = Path(self._serverapp.runtime_dir, f"resource-monitor-{kernel_id}.progress")
        self._under_way[kernel_id] = (action, progress)
        common = {"action": action, "room": room, "progress": str(progress)}
        try:
            await _on_disk(partial(progress.touch, 0o600))
            with errors_as_statuses():
                yield (
                    (lambda request: self._ask(kernel_id, common | request, progress)),
                    kernel.paths,
                    process,
                )
        finally:
            del self._under_way[kernel_id]
            progress.unlink(missing_ok=True)
            self._note_change()

    async def _ask(self, kernel_id: str, request: dict[str, Any], progress: Path) -> Any:
        process = self._processes.get(kernel_id)
        asking = asyncio.ensure_future(self._kernels.ask(kernel_id, request, _CODE))
        while not (await asyncio.wait([asking], timeout=_WATCH_SECONDS))[0]:
            if (
                kernel_id not in self._serverapp.kernel_manager
                or self._processes.get(kernel_id) is not process
            ):
                asking.cancel()
                raise HTTPError(502, "The kernel ended before it had finished.")
        if asking.exception() and not progress.exists():
            raise HTTPError(409, "It was cancelled.")
        return asking.result() | {"room": request["room"]}

    async def _open(self, kernel_id: str, save_id: str) -> Manifest:
        save = await _on_disk(partial(self._allowed_store().open, save_id))
        if save.language != self._language(kernel_id):
            raise HTTPError(422, "The save was made by a kernel of another language.")
        return save

    def _describe(self, save: Manifest) -> Save:
        notebook, root = Path(save.notebook), Path(self._absolute(""))
        return Save(
            save.id,
            notebook.relative_to(root).as_posix()
            if notebook.is_relative_to(root)
            else str(notebook),
            save.time,
            save.size,
            save.names,
            {each.name: each.size for each in save.variables if each.size >= MIB},
            save.language,
            {
                kernel_id: round(process.started, 3)
                for kernel_id, process in self._processes.items()
                if process.started > save.time
                and kernel_id in self._serverapp.kernel_manager
                and save.id not in process.restored
                and save.language == self._language(kernel_id)
            },
        )

    def _on_launch(self, manager: Any, environment: dict[str, str]) -> dict[str, str]:
        kernels = self._serverapp.kernel_manager
        self._processes = {name: each for name, each in self._processes.items() if name in kernels}
        self._processes[manager.kernel_id] = _Process(time.time())
        self._note_change()
        return environment | {SETTING: str(self._store.folder) if self._store else ""}

    def _note_change(self) -> None:
        self.changed_at = self.changed_at and time.time()
        self.changed.tell()

    def _language(self, kernel_id: str) -> str:
        return str(self._kernels.manager(kernel_id).kernel_spec.language).lower()

    def _absolute(self, path: str) -> str:
        return os.path.abspath(os.path.join(self._serverapp.root_dir, path.strip("/")))

    def _allowed_store(self) -> Store:
        if self._store is None:
            off = "An administrator has turned this off (ResourceMonitor.allow_saving_variables)."
            raise HTTPError(403, off)
        return self._store


async def _on_disk(work: Callable[[], _T]) -> _T:
    try:
        return await asyncio.to_thread(work)
    except FileNotFoundError:
        raise HTTPError(404, "There is no such save.") from None
    except SavingError as error:
        raise HTTPError(409, printable(str(error))) from None
    except OSError as error:
        raise HTTPError(507, printable(f"The disk failed: {describe(error)}.")) from None


def _not_written(store: Store, reason: str) -> str:
    return printable(f"The variables could not be written to {store.folder}: {reason}.")


def _progress(path: Path) -> float | None:
    with suppress(OSError, ValueError, ZeroDivisionError):
        done, total = map(int, path.read_text().split())
        return round(min(done / total, 1), 3)
    return None
