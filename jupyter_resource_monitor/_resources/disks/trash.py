"""How much of a disk the trash takes. The file browser's Delete moves files there."""

from __future__ import annotations

import math
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from ..._common.figures import About
from ..._common.slow_calls import SlowCall
from ..._os.disks import scan_folder

_LOOK_EVERY_SECONDS, _SCAN_EVERY_SECONDS = 3, 600


@dataclass(frozen=True)
class Trash:
    """Deleted files that still take room on a disk."""

    path: Annotated[str, About("The folder that holds them.")]
    size: Annotated[int, About("What emptying it would free.", "bytes")]


class TrashReader:
    def __init__(self, environment: Mapping[str, str], clock: Callable[[], float]) -> None:
        self._environment, self._clock, self._stop = environment, clock, threading.Event()
        self._found = SlowCall[Trash | None](
            "trash", None, every=_LOOK_EVERY_SECONDS, hung_after=math.inf, clock=clock
        )
        self._scanned: tuple[object, float] = (None, -math.inf)

    def read(self, path: str, *, only_inside: bool) -> Trash | None:
        """Return the trash on this path's disk. For a quota, only one inside the path counts."""
        self._found.start(partial(self._find, path, only_inside))
        return self._found.value

    def close(self) -> None:
        self._stop.set()
        self._found.close()

    def _find(self, path: str, only_inside: bool) -> Trash | None:
        device, changed_at = os.stat(path).st_dev, {}
        for folder in self._places(Path(path).resolve()):
            with suppress(OSError):
                stats = os.stat(folder if sys.platform == "darwin" else folder / "files")
                is_inside = folder.resolve().is_relative_to(Path(path).resolve())
                if stats.st_dev == device and (is_inside or not only_inside):
                    changed_at[str(folder)] = stats.st_mtime_ns
        stamp, scanned_at = self._scanned
        if changed_at == stamp and self._clock() - scanned_at < _SCAN_EVERY_SECONDS:
            return self._found.value
        self._scanned = changed_at, self._clock()
        self._found.value = None  # A scan is slow, and the old size is no longer true.
        found = [Trash(folder, scan_folder(folder, self._stop).used) for folder in changed_at]
        return max(found, key=lambda trash: trash.size, default=None)

    def _places(self, path: Path) -> Iterator[Path]:
        """Yield the folders to which Send2Trash, which Jupyter uses, can have moved a file."""
        if sys.platform == "darwin":
            yield Path("~/.Trash").expanduser()
        elif sys.platform != "win32":
            data = self._environment.get("XDG_DATA_HOME") or "~/.local/share"
            yield Path(data, "Trash").expanduser()
            top = next(folder for folder in (path, *path.parents) if os.path.ismount(folder))
            yield top / ".Trash" / str(os.getuid())
            yield top / f".Trash-{os.getuid()}"
