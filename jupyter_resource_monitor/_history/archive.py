"""The file in which history, events and runs outlive their server. formats.md describes it."""

from __future__ import annotations

import io
import json
import os
import secrets
import sys
import time
import zipfile
import zlib
from array import array
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from .._common.json_encoding import to_json
from .._common.units import MIB
from .._processes.cell_runs import LineCost, Run
from .history import Column
from .timeline import StoredTier

SUFFIX = ".v1.zip"
_LARGEST_FOLDER = 10 * MIB
_LARGEST_FILE = _LARGEST_FOLDER // 2
"""A draft stands beside the file that it will replace."""
_LARGEST_UNPACKED = 40 * MIB
_ABANDONED_SECONDS = 3600


class Archive(NamedTuple):
    tiers: list[StoredTier[Column]]
    history_paths: dict[str, tuple[str, ...]]
    events: list[dict[str, Any]]
    runs: list[Run]
    run_paths: dict[str, tuple[str, ...]]

    def since(self, oldest: float) -> Archive:
        """Return it without what is older."""
        runs = [run for run in self.runs if run.end >= oldest]
        tiers = [tier.since(oldest) for tier in self.tiers]
        charted = {column.kernel_id for tier in tiers for column in tier.columns}
        return Archive(
            tiers,
            {name: paths for name, paths in self.history_paths.items() if name in charted},
            [event for event in self.events if event["time"] >= oldest],
            runs,
            {run.kernel_id: self.run_paths.get(run.kernel_id, ()) for run in runs},
        )


def read_archive(path: Path) -> Archive | None:
    """Return None if there is none. Raises OSError, or ValueError if it is damaged."""
    try:
        with path.open("rb") as raw, zipfile.ZipFile(io.BytesIO(raw.read(_LARGEST_FOLDER))) as file:
            if sum(each.file_size for each in file.infolist()) > _LARGEST_UNPACKED:
                raise ValueError("it is too large")
            index, values = json.loads(file.read("index.json")), array("d", file.read("values"))
        if index["byte_order"] != sys.byteorder:
            values.byteswap()
        return _unpack(index, values)
    except FileNotFoundError:
        return None
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        TypeError,
        RuntimeError,
        ValueError,
    ) as error:
        raise ValueError("it is damaged") from error


def _unpack(index: Any, values: array[float]) -> Archive:
    at = 0

    def take(count: int) -> array[float]:
        nonlocal at
        at += count
        return values[at - count : at]

    tiers = [
        StoredTier(
            tier["step"],
            take(tier["rows"]),
            {Column(name, owner): (first, take(n)) for name, owner, first, n in tier["columns"]},
        )
        for tier in index["tiers"]
    ]
    runs = [
        Run(**run | {"lines": tuple(LineCost(**each) for each in run["lines"])})
        for run in index["runs"]
    ]
    history_paths, run_paths = (
        {kernel_id: tuple(paths) for kernel_id, paths in index[name].items()}
        for name in ("history_paths", "run_paths")
    )
    return Archive(tiers, history_paths, index["events"], runs, run_paths)


def write_archive(path: Path, archive: Archive, expires: float) -> None:
    """Replace the file in one step, which needs no lock and so is safe on NFS."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f"{secrets.token_hex(8)}.draft")
    try:
        _write(draft, archive, expires)
        if draft.stat().st_size > _LARGEST_FILE:
            tiers = [
                replace(tier, columns={k: v for k, v in tier.columns.items() if not k.kernel_id})
                for tier in archive.tiers
            ]
            _write(draft, archive._replace(tiers=tiers, history_paths={}), expires)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write(path: Path, archive: Archive, expires: float) -> None:
    tiers = [
        {
            "step": tier.step,
            "rows": len(tier.times),
            "columns": [
                (*key, first, len(values)) for key, (first, values) in tier.columns.items()
            ],
        }
        for tier in archive.tiers
    ]
    index = archive._asdict() | {"version": 1, "byte_order": sys.byteorder, "tiers": tiers}
    with (
        open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as raw,
        zipfile.ZipFile(raw, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file,
    ):
        file.comment = b"%d" % expires
        file.writestr("index.json", to_json(index))
        with file.open("values", "w") as member:
            for tier in archive.tiers:
                for values in (tier.times, *(values for _, values in tier.columns.values())):
                    member.write(values.tobytes())


def tidy(folder: Path) -> None:
    """Delete the files that have expired, and then the oldest until the rest fit."""
    found = []
    for path in [*folder.glob(f"*{SUFFIX}"), *folder.glob("*.draft")]:
        with suppress(FileNotFoundError):  # Another server may be tidying too.
            found.append((path.stat(), path))
    total = 0
    for status, path in sorted(found, key=lambda each: -each[0].st_mtime):
        if path.suffix == ".draft":
            is_over = time.time() - status.st_mtime > _ABANDONED_SECONDS
        else:
            is_over = total + status.st_size > _LARGEST_FILE or _expires(path) < time.time()
        if is_over:
            path.unlink(missing_ok=True)
        else:
            total += status.st_size


def _expires(path: Path) -> float:
    """Each server has its own `keep_history`, so each file says how long it is to be kept."""
    try:
        with zipfile.ZipFile(path) as file:
            return int(file.comment)
    except (zipfile.BadZipFile, ValueError, FileNotFoundError):
        return 0
