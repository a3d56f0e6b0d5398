"""Measures the variables and then the leftovers, so that what both hold counts as a variable's."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from . import leftovers
from .in_use import objects_in_use
from .leftovers import Piece
from .pages import Pages
from .references import is_held_elsewhere
from .room import Room
from .sizes import Holder, Sizer
from .variables import has_identity, kernel_machinery, names_of_variables

_LEAST_KEPT, _MOST_KEPT = 400, 2000
"""Of more variables than this, only the biggest are kept after they have been measured."""
_LEAST_PART_SHARED = 0.1


class Variable(Holder):
    __slots__ = ("names",)

    def __init__(self, value: object, names: list[str]) -> None:
        super().__init__(value)
        self.names = names


class Survey:
    def __init__(self, shell: Any, room: Room, wanted: Iterable[str] = ()) -> None:
        """The `wanted` variables are kept, however many there are."""
        self.pages, self._most_kept = Pages(), max(room.scaled(_MOST_KEPT), _LEAST_KEPT)
        self.pool = leftovers.idle_joblib_pool()
        self._sizer = Sizer(self.pages, kernel_machinery(shell), room)
        self.variables: list[Variable] = []
        self.count = self.size = 0
        """Of all the variables, kept or not."""
        names = names_of_variables(shell, room)
        self._measure_variables(shell.user_ns, names, wanted)
        self.pieces = {
            kind: self._measure_pieces(find(shell)) for kind, find in leftovers.FINDERS.items()
        }
        # A figure or widget that a variable holds is in use. A result or error is only held twice.
        if closable := [pieces for kind in ("figures", "widgets") if (pieces := self.pieces[kind])]:
            in_use = objects_in_use(map(shell.user_ns.get, names), kernel_machinery(shell), room)
            for pieces in closable:
                pieces[:] = [p for p in pieces if in_use and id(p[0].value) not in in_use]

    def measure_garbage(self, garbage: list[object]) -> Holder:
        holder = Holder(None)
        self._sizer.renew_steps()
        self._sizer.measure_all(holder, garbage)
        return holder

    def sharers_of(self, variable: Variable) -> list[Variable]:
        return [other for other in self.variables if other.shares and holds(other, variable)]

    def _measure_variables(self, namespace: Any, names: list[str], wanted: Iterable[str]) -> None:
        # The oldest is the likeliest to be the source of what several share. But a loop that has
        # made thousands of variables must not leave the newest with no time.
        early = dict.fromkeys([*names[: self._most_kept // 2], *wanted])
        in_order = chain(early, (name for name in reversed(names) if name not in early))
        first: dict[object, Variable] = {}
        for name in islice(in_order, max(self._most_kept, len(early))):
            value = namespace.get(name)
            key = id(value) if has_identity(value) else name
            first.setdefault(key, Variable(value, [])).names.append(name)
        for variable in first.values():
            self._sizer.reserve(variable)  # A list of frames that each have a name holds little.
        for variable in first.values():
            self._sizer.measure(variable)
        self.variables, self.count = list(first.values()), len(first)
        self.size = sum(each.size for each in self.variables)
        self._measure_the_rest(namespace, in_order, first)

    def _measure_the_rest(
        self, namespace: Any, names: Iterator[str], known: dict[object, Variable]
    ) -> None:
        biggest: list[tuple[int, str, Variable]] = []
        for name in names:
            is_shared = is_held_elsewhere(namespace, name)
            variable = Variable(namespace.get(name), [name])
            if is_shared and has_identity(variable.value):
                if alias := known.get(id(variable.value)):
                    alias.names.append(name)
                    continue
                if len(known) < 2 * self._most_kept:
                    known[id(variable.value)] = variable
            self._sizer.measure(variable, is_shared=is_shared)
            self.count, self.size = self.count + 1, self.size + variable.size
            keep = heapq.heappush if len(biggest) < self._most_kept else heapq.heappushpop
            keep(biggest, (variable.size + variable.gpu_size, name, variable))
        self.variables += [variable for _, _, variable in biggest]

    def _measure_pieces(self, pieces: Iterable[Piece]) -> list[tuple[Piece, Holder]]:
        self._sizer.renew_steps()
        measured = [(piece, Holder(piece.value)) for piece in pieces]
        for _, holder in reversed(measured):
            self._sizer.measure(holder)
        return measured


def holds(holder: Holder, variable: Variable) -> bool:
    """Return whether it would keep a good part of the variable in memory."""
    if holder.value is variable.value:
        return holder is not variable and has_identity(variable.value)
    shared = holder.shares.get(variable, 0)
    return shared > _LEAST_PART_SHARED * (variable.size + variable.gpu_size)
