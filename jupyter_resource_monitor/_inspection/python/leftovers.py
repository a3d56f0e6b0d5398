"""Finds and clears what IPython and libraries keep, though no variable refers to it.

Each finder gives the pieces of one kind of leftover, so that one piece can be cleared alone.
"""

from __future__ import annotations

import builtins
import gc
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from .references import is_held_elsewhere

_LAST_ERROR_NAMES = ("last_type", "last_value", "last_traceback", "last_exc")
RECENT_RESULT_NAMES = ("_", "__", "___")
_RESULT_NAME = re.compile(r"_{1,3}|_[0-9]+")


class Piece(NamedTuple):
    value: object
    clear: Callable[[], object]
    name: str | None = None


def outputs(shell: Any) -> Iterator[Piece]:
    numbered = shell.history_manager.output_hist
    for number, value in list(numbered.items()):
        name = f"Out[{number}]" if type(number) is int else None
        yield Piece(value, partial(_forget_result, shell, id(value)), name)
    # These stay when the user clears `Out`.
    known = {id(""), *map(id, numbered.values())}  # IPython fills the unused ones with "".
    for name, value in list(shell.user_ns_hidden.items()):
        if _RESULT_NAME.fullmatch(name) and id(value) not in known:
            known.add(id(value))
            yield Piece(value, partial(_forget_result, shell, id(value)), name)


def _forget_result(shell: Any, key: int) -> None:
    """A name such as `_` that the user has since given another value stays."""
    numbered, hidden = shell.history_manager.output_hist, shell.user_ns_hidden
    for number in [number for number, value in numbered.items() if id(value) == key]:
        del numbered[number]
    for name in [name for name, value in hidden.items() if id(value) == key]:
        if _RESULT_NAME.fullmatch(name):
            del hidden[name]
            if id(shell.user_ns.get(name)) == key:
                del shell.user_ns[name]
    for holder in (shell.displayhook, builtins):
        for name in RECENT_RESULT_NAMES:
            if id(vars(holder).get(name)) == key:
                setattr(holder, name, "")
    if (previous_cell := shell.last_execution_result) and id(previous_cell.result) == key:
        previous_cell.result = None


def traceback(shell: Any) -> Iterator[Piece]:
    """It drops references and leaves the frames as they are, since a variable may hold them too."""
    formatter = vars(shell.InteractiveTB)
    places = [(vars(sys), name) for name in _LAST_ERROR_NAMES] + [(formatter, "tb")]
    places.append((formatter, "pdb"))  # `%debug` leaves its frames in the debugger.
    held = [place[name] for place, name in places if place.get(name) is not None]

    def clear() -> None:
        for name in _LAST_ERROR_NAMES:
            vars(sys).pop(name, None)
        formatter["tb"] = formatter["pdb"] = None
        if previous_cell := shell.last_execution_result:
            previous_cell.error_in_exec = None

    if held:
        yield Piece(held, clear)


def figures(shell: Any) -> Iterator[Piece]:
    if helpers := sys.modules.get("matplotlib._pylab_helpers"):
        for number, manager in list(helpers.Gcf.figs.items()):
            yield Piece(manager.canvas.figure, partial(helpers.Gcf.destroy, number))


def printed(shell: Any) -> Iterator[Piece]:
    """IPython 9.1 and later keep all that cells have printed or displayed, for `%notebook`."""
    if kept := getattr(shell.history_manager, "outputs", None):
        yield Piece(kept, kept.clear)


def widgets(shell: Any) -> Iterator[Piece]:
    """ipywidgets keeps every widget until it is closed, and so all that its callbacks hold."""
    if module := sys.modules.get("ipywidgets.widgets.widget"):
        shown = sys.modules["ipywidgets"].DOMWidget  # The others are their layouts and styles.
        registry = getattr(module, "_instances", None)  # Before version 8, the class has it.
        for widget in list((module.Widget.widgets if registry is None else registry).values()):
            if issubclass(type(widget), shown):
                yield Piece(widget, partial(module.Widget.close, widget))


FINDERS = {each.__name__: each for each in (outputs, traceback, figures, widgets, printed)}


def idle_joblib_pool() -> Any:
    """joblib keeps one pool between calls, and starts another when that one has been shut down."""
    module = sys.modules.get("joblib.externals.loky.reusable_executor")
    if module is None or is_held_elsewhere(vars(module), "_executor"):  # As by an open `Parallel`.
        return None
    pool: Any = vars(module).get("_executor")
    if type(pool).__name__ != "MemmappingExecutor":  # Any other kind is the user's own.
        return None
    return pool if pool._processes and not pool._pending_work_items else None


def garbage() -> list[object]:
    """Return the objects that only cycles keep. They stay in memory until the next collection."""
    flags, known = gc.get_debug(), len(gc.garbage)
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        gc.collect()
        return gc.garbage[known:]
    finally:
        gc.set_debug(flags)
        del gc.garbage[known:]
