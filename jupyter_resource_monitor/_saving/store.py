"""The saves on disk. Each is a folder, which gets its name only once it is whole."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from .._common.json_encoding import to_json
from .._common.untrusted import AtMost, check, parse
from .folder import SavingError, require_disk, require_private
from .replies import MOST_VARIABLES, ChangedVersion, LeftOuts, SaveResult

FORMAT = 1
_ID = re.compile(r"[0-9a-f]{16}")
_MANIFEST, _PARTIAL = "manifest.json", ".partial"
_ABANDONED_SECONDS = 3600


@dataclass(frozen=True)
class SavedVariable:
    name: str
    size: int


_Variables = Annotated[tuple[SavedVariable, ...], AtMost(MOST_VARIABLES + 1)]


@dataclass(frozen=True)
class _Written:
    """What a kernel says that it has written."""

    variables: _Variables
    skipped: LeftOuts
    versions: dict[str, str]


@dataclass(frozen=True)
class Manifest:
    format: int
    id: str
    notebook: str
    """Its absolute path, since servers with different root folders share the saves."""
    time: float
    language: str
    variables: _Variables
    versions: dict[str, str]
    files: dict[str, int]
    """The size of each."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.variables)

    @property
    def size(self) -> int:
        return sum(self.files.values())

    def changed_versions(self, present: Mapping[str, str]) -> tuple[ChangedVersion, ...]:
        pairs = [(name, then, present.get(name)) for name, then in self.versions.items()]
        return tuple(ChangedVersion(*each) for each in pairs if each[1] != each[2])


class Store:
    """Its methods wait for the disk, and raise SavingError or OSError."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def all(self) -> list[Manifest]:
        """Newest first. It also clears away what a killed server left of a save."""
        for partial in self.folder.glob(f"*{_PARTIAL}"):
            with suppress(OSError):
                touched = max(each.stat().st_mtime for each in [partial, *partial.iterdir()])
                if _ID.fullmatch(partial.stem) and time.time() - touched > _ABANDONED_SECONDS:
                    shutil.rmtree(partial)
        return sorted(self._readable(), key=lambda each: -each.time)

    def _readable(self) -> Iterator[Manifest]:
        for path in self.folder.glob("*"):
            with suppress(OSError, SavingError):
                yield self._read(path.name)

    def _read(self, save_id: str) -> Manifest:
        if not _ID.fullmatch(save_id):
            raise FileNotFoundError(save_id)
        require_private(self.folder)
        require_private(self.folder / save_id)
        try:
            manifest = parse(Manifest, (self.folder / save_id / _MANIFEST).read_bytes())
        except ValueError as error:
            raise SavingError(f"The save is damaged: {error}.") from None
        return replace(manifest, id=save_id)

    def open(self, save_id: str) -> Manifest:
        """Return it if it can be restored. Raises FileNotFoundError if there is no such save."""
        manifest = self._read(save_id)
        if manifest.format > FORMAT:
            raise SavingError("A later version of jupyter-resource-monitor made this save.")
        if _sizes(self.folder / save_id) != manifest.files:
            raise SavingError("The save is damaged: one of its files is missing or has changed.")
        return manifest

    def begin(self) -> Path:
        """Return the folder for a kernel to write in. Then `finish` or `abandon` it."""
        require_disk(self.folder)
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        require_private(self.folder)
        partial = self.folder / f"{secrets.token_hex(8)}{_PARTIAL}"
        partial.mkdir(0o700)
        return partial

    def abandon(self, partial: Path) -> None:
        shutil.rmtree(partial, ignore_errors=True)

    def finish(
        self,
        partial: Path,
        answer: object,
        *,
        notebook: str,
        language: str,
        began: float,
        follows: Collection[str],
        keep_earlier: bool = False,
    ) -> SaveResult:
        """`follows` has the saves that this kernel last made, or restored in full."""
        written = check(_Written, answer)
        if len(written.variables) > MOST_VARIABLES:
            raise SavingError(f"A save can have at most {MOST_VARIABLES:,} variables.")
        variables = tuple(sorted(written.variables, key=lambda each: -each.size))
        facts = (notebook, round(began, 3), language, variables, written.versions, _sizes(partial))
        new = Manifest(FORMAT, partial.stem, *facts)
        for path in partial.iterdir():
            path.chmod(0o600)
            _sync(path)
        _write_manifest(partial, new)
        partial.rename(self.folder / new.id)
        _sync(self.folder)
        # Any other save, or a variable that could not be saved this time, may be the only copy.
        skipped = {each.name for each in written.skipped}
        earlier = (old for old in self.all() if old.id in follows and old.notebook == notebook)
        replaces = tuple(old.id for old in earlier if skipped.isdisjoint(old.names))
        for save_id in () if keep_earlier else replaces:
            self.discard(save_id)
        return SaveResult(new.id, new.size, new.names, written.skipped, replaces)

    def discard(self, save_id: str) -> None:
        path = self.folder / self._read(save_id).id
        shutil.rmtree(path.rename(path.with_suffix(_PARTIAL)))

    def move(self, old: str, new: str) -> bool:
        """Follow a notebook or a folder that was renamed. Return whether any save did."""
        moved = [each for each in self.all() if Path(each.notebook).is_relative_to(old)]
        for each in moved:
            notebook = str(Path(new, Path(each.notebook).relative_to(old)))
            _write_manifest(self.folder / each.id, replace(each, notebook=notebook))
        return bool(moved)


def _sizes(folder: Path) -> dict[str, int]:
    files = (each for each in folder.iterdir() if not each.name.startswith((_MANIFEST, ".")))
    return {each.name: each.stat().st_size for each in files}


def _write_manifest(folder: Path, manifest: Manifest) -> None:
    draft = folder / f"{_MANIFEST}.new"
    draft.touch(0o600)
    draft.write_bytes(to_json(manifest))
    _sync(draft)
    draft.replace(folder / _MANIFEST)
    _sync(folder)


def _sync(path: Path) -> None:
    if os.name == "nt" and path.is_dir():  # Windows cannot open a folder.
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
