"""Measures objects and all that they hold, counting shared memory once.

The work is bounded in steps, of about a microsecond each. Where they would not last, a container's
size is worked out from a sample of its items.
"""

from __future__ import annotations

import bisect
import random
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from .libraries import Contents
from .object_types import ObjectType, sampling_step
from .pages import Pages

_STEPS = 400_000
"""After these, samples are as small as they can be. After as many again, nothing is opened."""
_STEPS_FOR_OBJECT, _STEPS_FOR_LIBRARY = 4, 12
_RENEWED_STEPS = 150_000
_PART_FOR_A_CONTAINER, _PART_FOR_A_HOLDER = 8, 3
"""One large container, and one holder, may take this part of the steps that are left."""
_LEAST_SAMPLE, _MOST_SAMPLE, _MOST_NEVER_SAMPLED = 32, 20_000, 1000
_DEEPEST = 100
_MOST_REMEMBERED = 50_000
_LEAST_REMEMBERED_SCALAR = 1024
_LEAST_NOTED_AS_SHARED = 2**16
_LEAST_CHECKED_FOR_USE = 2**20
_OWN_REFERENCES = next(map(sys.getrefcount, [object()]))


class Holder:
    """A variable or a leftover, and what was found under it."""

    __slots__ = ("estimated", "gpu_size", "shares", "size", "value")

    def __init__(self, value: object) -> None:
        self.value = value
        self.size = self.gpu_size = 0
        self.estimated = False
        self.shares: dict[Holder, int] = {}
        """The bytes that it holds too, but that count under an earlier holder."""


class Sizer:
    def __init__(self, pages: Pages, outside: Iterable[object]) -> None:
        """It never looks into the `outside` objects."""
        self._pages = pages
        self._outside = set(map(id, outside))
        self._steps_left = _STEPS
        self._last_step = 0
        """Once `_steps_left` is down to this, nothing more of the present holder is opened."""
        self._most_remembered = _MOST_REMEMBERED
        self._types: dict[int, ObjectType] = {}
        self._seen: dict[int, tuple[Holder, float, object]] = {}
        """By ID: who holds it, its size, and itself, so that no other object takes that ID."""
        self._buffers: list[tuple[int, int, int]] = []
        """Sorted. Each is a start, an end and an index into `_buffer_holders`."""
        self._buffer_holders: list[Holder] = []
        self._gpu_addresses: dict[int, Holder] = {}
        self._reserved: dict[int, Holder] = {}
        self._holder = Holder(None)
        self._random = random.Random(0)

    def reserve(self, holder: Holder) -> None:
        """Have its value count under it, even if an earlier holder refers to that value."""
        self._reserved.setdefault(id(holder.value), holder)

    def holder_of(self, value: object) -> Holder | None:
        return self._seen[id(value)][0] if id(value) in self._seen else None

    def _type_of(self, value: object) -> ObjectType:
        kind = type(value)
        if id(kind) not in self._types:
            self._types[id(kind)] = ObjectType(kind)
        return self._types[id(kind)]

    def measure(self, holder: Holder, *, is_shared: bool = True) -> None:
        """Fill in its sizes. `is_shared` is false if nothing else can refer to its value."""
        if self.holder_of(holder.value) is holder:  # It was reserved, and has been come across.
            return
        if self._reserved.get(id(holder.value)) is holder:
            del self._reserved[id(holder.value)]
        self._begin(holder)
        holder.size = int(self._object(holder.value, is_shared, 0)[0])

    def measure_all(self, holder: Holder, objects: Sequence[object]) -> None:
        """For objects that are nothing alike, so that a sample would say little about the rest."""
        self._begin(holder)
        holder.size = int(sum(self._object(each, True, 0)[0] for each in objects[:_MOST_SAMPLE]))
        holder.estimated = True

    def renew_steps(self) -> None:
        """Allow some more work, however much has been done."""
        self._steps_left = max(self._steps_left, _RENEWED_STEPS - _STEPS)
        self._most_remembered += _MOST_REMEMBERED // 10

    def _begin(self, holder: Holder) -> None:
        self._holder = holder
        self._last_step = self._steps_left - max(self._steps_left + _STEPS, 0) // _PART_FOR_A_HOLDER

    def _object(self, value: Any, is_shared: bool, depth: int) -> tuple[float, float]:
        """Return its size, and the part that another object like it would be expected to add."""
        self._steps_left -= _STEPS_FOR_OBJECT
        kind, key = self._types.get(id(type(value))) or self._type_of(value), id(value)
        if kind.is_program or key in self._outside:
            return 0, 0
        if is_shared:
            if key in self._reserved:
                self._measure_reserved(self._reserved[key], depth)
            if key in self._seen:
                self._note_shared(*self._seen[key][:2])
                return 0, 0
            if is_shared := len(self._seen) < self._most_remembered:
                self._seen[key] = (self._holder, 0, value)
        size = repeatable = float((kind.size_of(value) + kind.overhead + 15) & ~15)
        if kind.is_scalar:
            if size >= _LEAST_CHECKED_FOR_USE and type(value) is bytes:  # `bytes(n)` is untouched.
                size = repeatable = self._pages.held(key, int(size))
        else:
            inner, inner_repeatable = self._inside(value, kind, depth)
            size, repeatable = size + inner, repeatable + inner_repeatable
        if is_shared:
            self._seen[key] = (self._holder, size, value)
        return size, repeatable

    def _measure_reserved(self, holder: Holder, depth: int) -> None:
        del self._reserved[id(holder.value)]
        outer, self._holder = self._holder, holder
        holder.size = int(self._object(holder.value, True, depth)[0])
        self._holder = outer

    def _inside(self, value: Any, kind: ObjectType, depth: int) -> tuple[float, float]:
        is_late = self._steps_left < self._last_step
        if depth > _DEEPEST or (is_late and not (kind.library and depth < 3)):
            self._holder.estimated = True
            return 0, 0
        most = max(min(self._steps_left // _PART_FOR_A_CONTAINER, _MOST_SAMPLE), _LEAST_SAMPLE)
        children, count = kind.children(value, most)
        own = 16 + 8 * (count + 2) if kind.has_hidden_values else 0
        if kind.library:
            self._steps_left -= _STEPS_FOR_LIBRARY
            contents = self._contents(value, *kind.library)
            own += contents.size + sum(self._buffer(*each) for each in contents.buffers)
            for buffer in contents.gpu_buffers:
                self._gpu_buffer(*buffer)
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
        references = list(map(sys.getrefcount, children))
        order: Iterable[int] = range(len(children))
        stop_at = self._last_step
        if count > _LEAST_SAMPLE:
            order = self._in_any_order(len(children))
            if count > _MOST_NEVER_SAMPLED:
                stop_at = self._steps_left - max(self._steps_left, 0) // _PART_FOR_A_CONTAINER
        size = repeatable = largest = divided = 0.0
        visited = 0
        for index in order:
            if visited >= _LEAST_SAMPLE and self._steps_left < stop_at:
                break
            visited += 1
            child, holders = children[index], references[index] - _OWN_REFERENCES or 1
            kind = self._types.get(id(type(child)))
            if (
                kind
                and kind.is_scalar
                and (small := kind.size_of(child)) < _LEAST_REMEMBERED_SCALAR
            ):
                # There can be too many of these to remember, so each reference counts for a part.
                self._steps_left -= 1
                added = again = ((small + 15) & ~15) / holders
                divided += added if holders > 1 else 0
            else:
                added, again = self._object(child, holders > 1, depth)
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
        end, added = start + size, 0
        index = max(bisect.bisect_left(self._buffers, (start,)) - 1, 0)
        while start < end:
            known = self._buffers[index] if index < len(self._buffers) else (end, end, 0)
            if start < known[0]:
                known = (start, min(known[0], end), len(self._buffer_holders))
                self._buffers.insert(index, known)
                self._buffer_holders.append(self._holder)
                added += self._pages.held(start, known[1] - start)
            elif start < known[1]:
                self._note_shared(self._buffer_holders[known[2]], known[1] - known[0])
            start, index = max(start, known[1]), index + 1
        return added

    def _gpu_buffer(self, address: int, size: int) -> None:
        if address in self._gpu_addresses:
            self._note_shared(self._gpu_addresses[address], size)
        else:
            self._gpu_addresses[address] = self._holder
            self._holder.gpu_size += size

    def _note_shared(self, owner: Holder, size: float) -> None:
        if owner is not self._holder and size >= _LEAST_NOTED_AS_SHARED:
            shares = self._holder.shares
            shares[owner] = min(shares.get(owner, 0) + int(size), max(owner.size, owner.gpu_size))
