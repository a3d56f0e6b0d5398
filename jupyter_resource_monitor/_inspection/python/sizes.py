"""Measures objects and all that they hold, counting shared memory once.

Where the `Budget` would not last, a container's size is worked out from a sample of its items.
"""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from .budget import LEAST_SAMPLE, Budget
from .buffers import Buffers
from .libraries import Contents
from .object_types import ObjectType, sampling_step
from .pages import Pages
from .references import holders_of
from .room import Room

_STEPS_FOR_OBJECT, _STEPS_FOR_LIBRARY = 4, 12
_MOST_NEVER_SAMPLED, _MOST_UNLIKE = 1000, 20_000
_LEVELS_THAT_SHARE_STEPS = 3
_DEEPEST = 100
_MOST_REMEMBERED = 50_000
_LEAST_REMEMBERED_SCALAR = 1024
_LEAST_NOTED_AS_SHARED = 2**16
_LEAST_CHECKED_FOR_USE = 2**20


class Holder:
    """A variable or a leftover, and what was found under it."""

    __slots__ = ("estimated", "gpu_size", "shares", "size", "value")

    def __init__(self, value: object) -> None:
        self.value = value
        self.size = self.gpu_size = 0
        self.estimated = False
        self.shares: dict[Holder, int] = {}
        """The bytes that it holds too, but that count under an earlier holder."""


class _Seen(NamedTuple):
    holder: Holder
    size: float
    value: object
    """It is kept so that no other object takes its ID."""


class Sizer:
    def __init__(self, pages: Pages, outside: Iterable[object], room: Room) -> None:
        """It never looks into the `outside` objects."""
        self._pages, self._room = pages, room
        self._outside = set(map(id, outside))
        self._budget = Budget(room)
        self._most_remembered = room.scaled(_MOST_REMEMBERED)
        self._types: dict[int, ObjectType] = {}
        self._seen: dict[int, _Seen] = {}
        self._buffers = Buffers()
        self._keys: dict[object, Holder] = {}
        self._reserved: dict[int, Holder] = {}
        self._holder = Holder(None)
        self._random = random.Random(0)

    def reserve(self, holder: Holder) -> None:
        """Have its value count under it, even if an earlier holder refers to that value."""
        self._reserved.setdefault(id(holder.value), holder)

    def _type_of(self, value: object) -> ObjectType:
        kind = type(value)
        if id(kind) not in self._types:
            self._types[id(kind)] = ObjectType(kind)
        return self._types[id(kind)]

    def measure(self, holder: Holder, *, is_shared: bool = True) -> None:
        """Fill in its sizes. `is_shared` is false if nothing else can refer to its value."""
        seen = self._seen.get(id(holder.value))
        if seen and seen.holder is holder:  # It was reserved, and has been come across.
            return
        if self._reserved.get(id(holder.value)) is holder:
            del self._reserved[id(holder.value)]
        self._begin(holder)
        holder.size = int(self._object(holder.value, is_shared, 0)[0])

    def measure_all(self, holder: Holder, objects: Sequence[object]) -> None:
        """For objects that are nothing alike, and that may hold each other.

        What the first of them hold and what all take up themselves may overlap, and each is low.
        """
        self._begin(holder)
        most = self._room.scaled(_MOST_UNLIKE)
        held = sum(self._object(each, True, 0)[0] for each in objects[:most])
        step = sampling_step(len(objects) or 1, most)
        own = sorted(self._type_of(each).own_size(each) for each in objects[::step])
        holder.size = int(max(held, sum(own[:-1]) * step))  # One huge object stands for no others.
        holder.estimated = True

    def renew_steps(self) -> None:
        """Allow some more work, however much has been done."""
        self._budget.renew()

    def _begin(self, holder: Holder) -> None:
        self._holder = holder
        self._budget.begin_holder()

    def _object(self, value: Any, is_shared: bool, depth: int) -> tuple[float, float]:
        """Return its size, and the part that another object like it would be expected to add."""
        self._budget.left -= _STEPS_FOR_OBJECT
        kind, key = self._types.get(id(type(value))) or self._type_of(value), id(value)
        if kind.is_program or key in self._outside:
            return 0, 0
        if is_shared:
            if key in self._reserved:
                self._measure_reserved(self._reserved[key], depth)
            if seen := self._seen.get(key):
                self._note_shared(seen.holder, seen.size)
                return 0, 0
            self._seen[key] = _Seen(self._holder, 0, value)
        size = repeatable = float(kind.own_size(value))
        if kind.is_scalar:
            if size >= _LEAST_CHECKED_FOR_USE and type(value) is bytes:  # `bytes(n)` is untouched.
                size = repeatable = self._pages.held(key, int(size))
        elif not (kind.container or self._room.can_list(int(size) // 8)):
            self._holder.estimated = True  # Only a container's parts can be sampled.
        else:
            inner, inner_repeatable = self._inside(value, kind, depth)
            size, repeatable = size + inner, repeatable + inner_repeatable
        if is_shared:
            self._seen[key] = _Seen(self._holder, size, value)
            if len(self._seen) > self._most_remembered:
                self._forget_small_objects()
        return size, repeatable

    def _forget_small_objects(self) -> None:
        """They may be counted again. An object that is still being measured has no size yet."""
        self._holder.estimated = True
        self._seen = {
            key: seen
            for key, seen in self._seen.items()
            if not 0 < seen.size < _LEAST_NOTED_AS_SHARED
        }
        self._most_remembered = len(self._seen) + self._room.scaled(_MOST_REMEMBERED)

    def _measure_reserved(self, holder: Holder, depth: int) -> None:
        del self._reserved[id(holder.value)]
        outer, self._holder = self._holder, holder
        holder.size = int(self._object(holder.value, True, depth)[0])
        self._holder = outer

    def _inside(self, value: Any, kind: ObjectType, depth: int) -> tuple[float, float]:
        is_cheap = kind.library and depth < _LEVELS_THAT_SHARE_STEPS
        if depth > _DEEPEST or (self._budget.is_spent and not is_cheap):
            self._holder.estimated = True
            return 0, 0
        most = self._budget.sample_size()
        children, count = kind.children(value, most)
        own = 16 + 8 * (count + 2) if kind.has_hidden_values else 0
        if kind.library:
            self._budget.left -= _STEPS_FOR_LIBRARY
            contents = self._contents(value, *kind.library)
            own += contents.size + sum(self._buffer(*each) for each in contents.buffers)
            own += self._once(*contents.keyed) if contents.keyed else 0
            self._holder.gpu_size += sum(self._once(*each) for each in contents.gpu_buffers)
            self._holder.estimated |= contents.estimated
            children, count = [*children, *contents.objects], count + len(contents.objects)
            if contents.items:
                total, item = contents.items
                children += map(item, range(0, total, sampling_step(total or 1, most)))
                count += total
            del contents  # Its references would make each of its objects look shared.
        size, repeatable = self._children(children, count, depth + 1) if count else (0, 0)
        return size + own, repeatable + own

    def _children(self, children: Sequence[Any], count: int, depth: int) -> tuple[float, float]:
        """Measure these, and allow for the rest of the `count` children."""
        references = holders_of(children)
        order: Iterable[int] = range(len(children))
        budget = self._budget
        stop_at = enough_at = budget.stop_at
        if count > LEAST_SAMPLE:
            order = self._in_any_order(len(children))
            if count > _MOST_NEVER_SAMPLED:
                enough_at = max(stop_at, budget.left - 2 * budget.sample_size())
        size = repeatable = largest = divided = 0.0
        visited = 0
        for index in order:
            if visited >= LEAST_SAMPLE and budget.left < enough_at:
                break
            visited += 1
            # An item that a library made for us has no reference but ours.
            child, holders = children[index], references[index] or 1
            kind = self._types.get(id(type(child)))
            if (
                kind
                and kind.is_scalar
                and (small := kind.size_of(child)) < _LEAST_REMEMBERED_SCALAR
            ):
                # There can be too many of these to remember, so each reference counts for a part.
                self._budget.left -= 1
                added = again = ((small + 15) & ~15) / holders
                divided += added if holders > 1 else 0
            else:
                if depth <= _LEVELS_THAT_SHARE_STEPS:
                    budget.begin_part(stop_at)
                added, again = self._object(child, holders > 1, depth)
                budget.stop_at = stop_at
                again /= holders
            size, repeatable, largest = size + added, repeatable + again, max(largest, again)
        if visited < count or divided > _LEAST_NOTED_AS_SHARED:
            self._holder.estimated = True
        # The largest is left out, or one huge item in the sample would be taken for many.
        rest = (repeatable - largest) / max(visited - 1, 1) * (count - visited)
        return size + rest, repeatable + rest

    def _in_any_order(self, count: int) -> Iterable[int]:
        """Shuffle as it goes, since often only the first few are used."""
        indexes = list(range(count))
        while indexes:
            chosen = int(self._random.random() * len(indexes))
            indexes[chosen], indexes[-1] = indexes[-1], indexes[chosen]
            yield indexes.pop()

    def _contents(self, value: object, base: type, read: Any) -> Contents:
        try:
            contents: Contents = read(base, value)
        except Exception:  # A version of the library, or a kind of object, that we do not know.
            self._holder.estimated = True
            return Contents()
        return contents

    def _buffer(self, start: int, size: int) -> int:
        """Return the part of it that is in use and was not counted before."""
        added = 0
        for part, is_new in self._buffers.claim(start, size, self._holder):
            if is_new:
                added += self._pages.held(part.start, part.end - part.start)
            else:
                self._note_shared(part.holder, part.end - part.start)
        return added

    def _once(self, key: object, size: int) -> int:
        """Return the size, unless memory with this key has been counted."""
        if key in self._keys:
            self._note_shared(self._keys[key], size)
            return 0
        self._keys[key] = self._holder
        return size

    def _note_shared(self, owner: Holder, size: float) -> None:
        if owner is not self._holder and size >= _LEAST_NOTED_AS_SHARED:
            shares = self._holder.shares
            shares[owner] = min(shares.get(owner, 0) + int(size), max(owner.size, owner.gpu_size))
