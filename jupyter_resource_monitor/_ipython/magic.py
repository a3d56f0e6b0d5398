"""`%resources`, for where our page is absent, as in VS Code or a console."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from .._common import text, wording
from .._common.problems import printable
from .._common.units import MIB
from .._sampling.single_sample import observe_once
from .._sampling.snapshot import Snapshot

if TYPE_CHECKING:
    from .._inspection.python.room import Room
    from .._inspection.replies import Inspection, Leftover, Variable
    from .saving import SavingMagic

_KEPT_CLEAR = 32 * MIB
"""The guard may stop a cell that grows into this much, unless the magic is all that it holds."""
_MOST_VARIABLES = 15
_LEAST_SHOWN = 2**19
_LEFTOVERS = {
    "outputs": "Results shown earlier",
    "traceback": "Data kept from the last error, for %debug",
    "figures": "Open figures",
    "widgets": "Widgets, which %resources free leaves open",
    "printed": "Copies of what cells printed, for %notebook",
    "garbage": "Objects that nothing uses",
    "idle_workers": "Idle joblib workers",
    "allocator": "Memory kept for reuse",
    "gpu_cache": "GPU memory kept for reuse",
}


class ResourcesMagic:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._saving: SavingMagic | None = None

    def resources(self, line: str) -> None:
        """Show use against the limits, what holds the memory, and the last death or stop.

        %resources free        Free what is left over. It deletes no variable.
        %resources save        Save the variables to disk.
        %resources restore     Restore them. It takes names, --overwrite and --anyway.
        %resources watch       Print a line after each cell that leaves memory short.
        %resources watch off   Stop that.
        """
        if (words := line.split()) == ["save"] or words[:1] == ["restore"]:
            return self._transfer(*words)
        actions = {"": self._show, "free": self._free, "watch": self._watch}
        if action := (actions | {"watch off": self.stop_watching}).get(" ".join(line.split())):
            return action()
        from IPython.core.error import UsageError

        raise UsageError(
            "%resources takes nothing, or one of: free, save, restore, watch, watch off."
        )

    def stop_watching(self) -> None:
        with suppress(ValueError):
            self._shell.events.unregister("post_run_cell", self._warn_if_short)

    def _show(self) -> None:
        snapshot = observe_once(rate_over=0.2).snapshot
        print(text.table(_use(snapshot)))
        inspection = self._inspect(_room(snapshot))
        if rows := _holders(inspection):
            print(f"\nIn this kernel:\n{text.table(rows)}")
        if connection_file := self._connection_file():
            from .from_server import describe_others

            print(describe_others(connection_file), end="")
        if inspection.leftovers:
            print("\nTo free what is left over, run %resources free. Your variables are kept.")

    def _connection_file(self) -> str | None:
        app = getattr(self._shell.parent, "parent", None)  # The shell's parent is the kernel.
        return getattr(app, "abs_connection_file", None)

    def _transfer(self, action: str, *words: str) -> None:
        from .._inspection.room_left import room_left
        from .from_server import own_notebook
        from .saving import SavingMagic

        file = self._connection_file()
        # With no notebook, as in a terminal, the save is for the working folder.
        named = (file and own_notebook(file)) or self._shell.user_ns.get("__vsc_ipynb_file__")
        notebook = os.path.abspath(named or os.environ.get("JPY_SESSION_NAME") or "console")
        room = room_left(observe_once(with_gpus=False).snapshot.memory)
        self._saving = self._saving or SavingMagic(self._shell)
        if action == "save":
            return self._saving.save(notebook, room)
        return self._saving.restore(notebook, room, words)

    def _free(self) -> None:
        from .._inspection.python.freeing import free

        room = _room(observe_once(with_gpus=False).snapshot)
        leftovers = [each for each in self._inspect(room).leftovers if each.kind != "widgets"]
        # What is too small to be listed is not worth the loss of `Out` or `%debug`.
        kinds = [each.kind for each in leftovers]
        freed = free(self._shell, room, kinds, [])["freed"]
        print("Freed what was left over." if freed is None else f"Freed {text.size(freed)}.")
        for each in leftovers:
            print(f"  {_label(each)}")

    def _inspect(self, room: Room) -> Inspection:
        """Its code is imported only now, since most who load the extension never ask for it."""
        from .._inspection.answers import read_inspection
        from .._inspection.python.report import inspect

        return read_inspection(inspect(self._shell, room))

    def _watch(self) -> None:
        self.stop_watching()
        self._shell.events.register("post_run_cell", self._warn_if_short)

    def _warn_if_short(self, _result: object) -> None:
        memory = observe_once(with_gpus=False).snapshot.memory
        if memory.level != "ok" and memory.used is not None:
            print(
                f"Memory is short: {text.size(memory.used)} of {text.size(memory.limit)} is in "
                "use. Run %resources to see what holds it."
            )


def _room(snapshot: Snapshot) -> Room:
    from IPython.core.error import UsageError

    from .._inspection.python.room import Room
    from .._inspection.room_left import TOO_FULL, is_too_full, room_left

    if is_too_full(snapshot.memory):
        raise UsageError(TOO_FULL)
    return Room(room_left(snapshot.memory) - _KEPT_CLEAR)


def _use(snapshot: Snapshot) -> list[list[str]]:
    memory, cpu = snapshot.memory, snapshot.cpu
    rows = [
        ["Memory", f"{text.size(memory.used)} of {text.size(memory.limit)}"],
        ["CPU", f"{text.cores(cpu.used)} of {text.cores(cpu.limit)}"],
    ]
    for row, source in zip(rows, (memory.source, cpu.source), strict=True):
        row[1] += f", {wording.ORIGINS[source].full}"
    return rows + [
        [f"GPU {gpu.label}", f"{text.size(gpu.memory_used)} of {text.size(gpu.memory_total)}"]
        for gpu in snapshot.gpus
    ]


def _holders(inspection: Inspection) -> list[list[str]]:
    large = [each for each in inspection.variables if each.size >= _LEAST_SHOWN or each.gpu_size]
    shown = large[:_MOST_VARIABLES]
    rows = [[_size(each), printable(", ".join(each.names)), _what(each)] for each in shown]
    others = [each for each in inspection.variables if each not in shown]
    if count := len(others) + inspection.omitted:
        size = inspection.omitted_size + sum(each.size for each in others)
        rows.append([text.size(size), f"{count:,} smaller variable{'s' if count > 1 else ''}"])
    rows += [[_size(each), "Left over", _label(each)] for each in inspection.leftovers]
    if inspection.unexplained:
        rows.append([text.size(inspection.unexplained), "The rest", "Python, libraries and others"])
    return [[f"  {size}", *rest] for size, *rest in rows]


def _what(variable: Variable) -> str:
    parts = [variable.type, variable.description]
    if variable.shared_with:
        parts.append(f"shares memory with {', '.join(variable.shared_with)}")
    return printable(", ".join(filter(None, parts)))


def _label(leftover: Leftover) -> str:
    names = ", ".join(leftover.names[:5] + ("...",) * (len(leftover.names) > 5))
    detail = names or leftover.count
    return _LEFTOVERS[leftover.kind] + (f" ({detail})" if detail else "")


def _size(row: Variable | Leftover) -> str:
    size = ("about " if row.estimated else "") + text.size(row.size)
    return f"{size}, GPU {text.size(row.gpu_size)}" if row.gpu_size else size
