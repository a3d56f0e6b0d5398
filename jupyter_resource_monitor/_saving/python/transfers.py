"""Saves and restores a kernel's variables."""

from __future__ import annotations

import importlib
import importlib.metadata
import json
import platform
import shutil
import sys
import types
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, Any

from ..._inspection.python.room import Room
from ..._inspection.python.survey import Survey
from ..._inspection.python.variables import users_own
from .folders import chosen_folders, return_to_folders
from .pickling import HoldsOthersError, Pickles, Unpickler
from .streams import DiskFailed, Reader, UnsaveableError, Work, Writer

if TYPE_CHECKING:
    Report = Callable[[int, int], None]
    """It is given the bytes done and expected, and raises KeyboardInterrupt to cancel."""
    _Variable = tuple[list[str], int, object]
    """Its names, its size and its value."""
_MOST_MEMORY_FOR_PICKLED_BYTE = 20
_SPARE_DISK = 32 * 2**20
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "PIL": "pillow"}
_WITHOUT_IT = "The attribute cannot be pickled, so its table is saved without it."


def answer(shell: Any, request: dict[str, Any], report: Report | None = None) -> dict[str, Any]:
    report = report or _through_file(request["progress"])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They would be printed under some other cell.
        try:
            return _ACTIONS[request["action"]](shell, request, report)
        except DiskFailed as error:
            return {"failure": "disk", "reason": str(error)}


def _through_file(path: str) -> Report:
    """The server cancels by deleting the file. An interrupt would reach the kernel's programs."""

    def report(done: int, total: int) -> None:
        try:
            with open(path, "r+") as file:
                file.write(f"{done:20} {total:20}")
        except FileNotFoundError:
            raise KeyboardInterrupt from None
        except OSError:
            pass

    return report


def _save(shell: Any, request: dict[str, Any], report: Report) -> dict[str, Any]:
    folder, variables = request["folder"], _smallest_first(shell, Room(request["room"]))
    total = sum(size for _, size, _ in variables)
    if shutil.disk_usage(folder).free < total // 2 + _SPARE_DISK:  # Most pickles are smaller.
        raise DiskFailed("No space left on device")
    work = Work(request["room"], lambda done: report(done, total))
    with ExitStack() as stack:
        objects, data, listing = (
            stack.enter_context(closing(Writer(f"{folder}/{name}", work)))
            for name in ("objects", "data", "index.json")
        )
        pickles = Pickles(objects, data, work, {id(each[2]) for each in variables})
        index, skipped = _write(pickles, variables)
        about = {"code": sys.implementation.cache_tag, **chosen_folders(shell)}
        listing.write(json.dumps({**about, "pickles": index}).encode())
        for file in (objects, data, listing):
            file.flush()
    report(total, total)
    saved = [
        {"name": name, "size": 0 if place else entry["size"]}
        for entry in index
        for place, name in enumerate(entry["names"])
    ]
    return {"variables": saved, "skipped": skipped, "versions": _versions(pickles.libraries)}


def _write(pickles: Pickles, variables: list[_Variable]) -> tuple[list[Any], list[Any]]:
    """Return the index's entries, and the variables that were skipped."""
    index: list[Any] = []
    skipped: list[Any] = []
    objects, data = pickles.objects, pickles.data
    untried = {id(each[2]): each for each in reversed(variables)}
    put_off: list[tuple[_Variable, list[int]]] = []
    while untried or put_off:
        if not put_off:
            variable = untried.popitem()[1]
        elif first := next((key for key in put_off[-1][1] if key in untried), None):
            variable = untried.pop(first)
        else:
            variable = put_off.pop()[0]
        names, size, value = variable
        starts, raw = (objects.size, data.size), pickles.arrays.raw_bytes
        try:
            entry, lost = pickles.dump(len(index), value, untried, is_last=not (untried or put_off))
        except Exception as error:
            objects.cut_to(starts[0])
            data.cut_to(starts[1])
            if isinstance(error, HoldsOthersError):
                put_off.append((variable, list(error.args)))
            else:
                skipped += [{"name": name, "reason": _why(error, "saved")} for name in names]
            continue
        skipped += [{"name": names[0] + place, "reason": _WITHOUT_IT} for place in lost]
        raw = pickles.arrays.raw_bytes - raw
        pickled = objects.size + data.size - sum(starts) - raw
        size = raw + min(max(size - raw, pickled), pickled * _MOST_MEMORY_FOR_PICKLED_BYTE)
        entry.update(names=names, start=starts[0], size=size, bytes=raw + pickled)
        index.append({**entry, "imports": _submodules(names, value)})
    return index, skipped


def _smallest_first(shell: Any, room: Room) -> list[_Variable]:
    """What a variable holds then mostly comes before it, so that little is written twice."""
    survey = Survey(shell, room)
    sizes = {id(each.value): (each.size, sum(each.shares.values())) for each in survey.variables}
    objects: dict[int, _Variable] = {}
    for name, value in users_own(shell):
        objects.setdefault(id(value), ([], sizes.get(id(value), (0,))[0], value))[0].append(name)

    def rank(value: object) -> tuple[bool, int]:
        # Code comes first, since loading another object may run it.
        is_code = isinstance(value, (types.ModuleType, type, types.FunctionType))
        return not is_code, sum(sizes.get(id(value), ()))

    return sorted(objects.values(), key=lambda each: rank(each[2]))


def _submodules(names: list[str], value: Any) -> list[str]:
    """`import xml.dom` leaves only the name `xml`."""
    if type(value) is not types.ModuleType or value.__name__ not in names:
        return []
    return [n for n in list(sys.modules) if n.startswith(f"{value.__name__}.") and "._" not in n]


def _why(error: Exception, verb: str) -> str:
    if isinstance(error, UnsaveableError):
        return str(error)
    if isinstance(error, MemoryError):
        return f"Too little memory is free for it to be {verb}."
    if isinstance(error, RecursionError):
        return "It is nested too deeply."
    return f"{type(error).__name__}: {error}"[:200]


def _versions(libraries: Collection[str]) -> dict[str, str]:
    versions = {"Python": ".".join(platform.python_version_tuple()[:2])}
    for name in sorted(libraries):
        with suppress(Exception):  # The standard library and the user's own files have none.
            distribution = _DISTRIBUTIONS.get(name, name)
            versions[distribution] = importlib.metadata.version(distribution)
    return versions


def _compare(shell: Any, request: dict[str, Any], report: Report) -> dict[str, Any]:
    present = dict(users_own(shell))
    taken = [name for name in request["variables"] if _is_taken(present, name)]
    return {"existing": taken, "versions": _versions(request["libraries"])}


def _is_taken(present: dict[str, object], name: str) -> bool:
    return name in present and not isinstance(present[name], types.ModuleType)


def _restore(shell: Any, request: dict[str, Any], report: Report) -> dict[str, Any]:
    with open(f"{request['folder']}/index.json", "rb") as file:
        index = json.load(file)
    entries, namespace, present = index["pickles"], shell.user_ns, dict(users_own(shell))
    failed = {
        name: "The kernel already has a variable of this name."
        for name in request["variables"]
        if _is_taken(present, name) and not request["overwrite"]
    }
    wanted, new = set(request["variables"]) - set(failed), set(request["variables"]) - set(present)
    replaced = {name: present[name] for name in wanted - new}
    del present
    with ExitStack() as undo:
        failed.update(return_to_folders(shell, index, undo))
        undo.callback(namespace.update, replaced)
        for name in new:
            undo.callback(namespace.pop, name, None)
        for names, value, reason in _load(request, entries, index["code"], wanted, report):
            for name in wanted.intersection(names):
                held = namespace.get(name, value)
                if reason:
                    failed[name] = reason
                elif (
                    held is not value
                    and isinstance(held, types.ModuleType)
                    and not request["overwrite"]
                ):
                    failed[name] = "The kernel already has a module of this name."
                else:
                    namespace[name] = value
        report(1, 1)  # A cancel may have come while the last variable was loading.
        undo.pop_all()
    return {
        "restored": [name for name in request["variables"] if name not in failed],
        "failed": [{"name": name, "reason": reason} for name, reason in failed.items()],
    }


def _load(
    request: dict[str, Any], entries: list[Any], code: str, wanted: set[str], report: Report
) -> Iterator[tuple[list[str], object, str | None]]:
    """Give the names of each pickle that is wanted or needed, and its value or why it failed."""
    numbers = {n for n, entry in enumerate(entries) if wanted.intersection(entry["names"])}
    shared: dict[int, set[int]] = {}
    for number in reversed(range(len(entries))):
        for earlier, part in entries[number]["needs"] if number in numbers else ():
            numbers.add(earlier)
            shared.setdefault(earlier, set()).add(part)
    total = sum(entries[number]["bytes"] for number in numbers)
    work, folder = Work(request["room"], lambda done: report(done, total)), request["folder"]
    parts: dict[Any, object] = {}
    with open(f"{folder}/objects", "rb") as objects, open(f"{folder}/data", "rb") as data:
        for number in sorted(numbers):
            entry, value, reason = entries[number], None, None
            try:
                if lost := [n for n, part in entry["needs"] if (n, part) not in parts]:
                    other = entries[lost[0]]["names"][0]
                    raise UnsaveableError(f"It shares an object with {other}, which failed.")
                if entry["has_code"] and code != sys.implementation.cache_tag:
                    raise UnsaveableError("Its code is for another version of Python.")
                work.require(entry["size"])
                objects.seek(entry["start"])
                unpickler = Unpickler(Reader(objects, work), Reader(data, work), parts)
                value = unpickler.load()
                found = unpickler.load() if number in shared else []
                parts.update({(number, part): found[part] for part in shared.get(number, ())})
                for name in entry["imports"]:
                    with suppress(Exception):
                        importlib.import_module(name)
            except Exception as error:
                reason = _why(error, "restored")
            unpickler = found = None  # type: ignore[assignment]
            yield entry["names"], value, reason


_ACTIONS = {"save": _save, "compare": _compare, "restore": _restore}
