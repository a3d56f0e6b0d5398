"""`%resources save` and `%resources restore`."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from IPython.core.error import UsageError
from jupyter_core.paths import jupyter_data_dir

from .._common import text
from .._common.problems import describe, printable
from .._common.untrusted import check
from .._saving.folder import SETTING, SavingError, folder_for
from .._saving.python.transfers import answer
from .._saving.replies import LeftOut, Restored
from .._saving.store import Store

_QUIET_SECONDS = 1


class SavingMagic:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._follows: tuple[str, ...] = ()

    def save(self, notebook: str, room: int) -> None:
        with _store() as store:
            began, folder = time.time(), store.begin()
            try:
                written = self._ask(action="save", folder=str(folder), room=room)
                if written.get("failure"):
                    raise SavingError(f"Nothing was saved in {store.folder}: {written['reason']}.")
                result = store.finish(
                    folder,
                    written,
                    notebook=notebook,
                    language="python",
                    began=began,
                    follows=self._follows,
                )
            finally:
                store.abandon(folder)
        self._follows = (result.id,)
        print(f"Saved {_count(result.saved)} ({text.size(result.size)}) in {store.folder}.")
        _list("Not saved", result.skipped)

    def restore(self, notebook: str, room: int, words: Sequence[str]) -> None:
        options = {word for word in words if word.startswith("-")}
        if options - {"--overwrite", "--anyway"}:
            raise UsageError("%resources restore takes names, --overwrite and --anyway.")
        with _store() as store:
            ours = (e.id for e in store.all() if (e.notebook, e.language) == (notebook, "python"))
            if not (newest := next(ours, None)):
                raise SavingError(f"No variables are saved for {notebook}.")
            save = store.open(newest)
            names = [word for word in words if word not in options] or save.names
            if unknown := set(names) - set(save.names):
                raise SavingError(f"The save has no {', '.join(sorted(unknown))}.")
            present = self._ask(action="compare", variables=[], libraries=[*save.versions][1:])
            doubts = [
                f"It was saved with {each.name} {each.saved}, not {each.present or 'without it'}."
                for each in save.changed_versions(present["versions"])
            ]
            if (size := sum(each.size for each in save.variables if each.name in names)) > room:
                doubts.append(f"It needs {text.size(size)}, and {text.size(room)} is free.")
            if doubts and "--anyway" not in options:
                raise SavingError(f"{' '.join(doubts)} Add --anyway to restore what can be.")
            request = {"folder": str(store.folder / save.id), "overwrite": "--overwrite" in options}
            result = check(
                Restored, self._ask(action="restore", variables=names, room=room, **request)
            )
        self._follows = (save.id,) if set(result.restored) == set(save.names) else self._follows
        print(f"Restored {_count(result.restored)}.")
        _list("Not restored", result.failed)

    def _ask(self, **request: Any) -> dict[str, Any]:
        began = time.monotonic()

        def report(done: int, total: int) -> None:
            if time.monotonic() - began > _QUIET_SECONDS:
                print(f"{min(done / max(total, 1), 1):4.0%}", end="\r", flush=True)

        return answer(self._shell, request, report)


@contextmanager
def _store() -> Iterator[Store]:
    folder = os.environ.get(SETTING, folder_for(jupyter_data_dir(), None))
    try:
        if not folder:
            raise SavingError("An administrator has turned off saving variables.")
        yield Store(Path(folder))
    except SavingError as error:
        raise UsageError(printable(str(error))) from None
    except OSError as error:
        raise UsageError(printable(f"The disk failed: {describe(error)}.")) from None


def _count(names: Sequence[str]) -> str:
    return f"{len(names):,} variable{'' if len(names) == 1 else 's'}"


def _list(heading: str, left_out: Iterable[LeftOut]) -> None:
    if rows := [[printable(f"  {each.name}"), printable(each.reason)] for each in left_out]:
        print(f"{heading}:\n{text.table(rows)}")
