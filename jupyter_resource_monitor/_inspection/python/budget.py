"""Bounds the work of measuring, in steps of about a microsecond each."""

from __future__ import annotations

from .room import Room

_STEPS = 800_000
_RENEWED_STEPS = 150_000
_LEAST_PART = 2000
"""Enough to measure a DataFrame."""
LEAST_SAMPLE, _MOST_SAMPLE = 32, 20_000


class Budget:
    def __init__(self, room: Room) -> None:
        self.left = self._steps = room.scaled(_STEPS)
        self._renewed_steps = room.scaled(_RENEWED_STEPS)
        self._most_sample = room.scaled(_MOST_SAMPLE)
        self.stop_at = 0
        """Once `left` is down to this, nothing more of the present object is opened."""
        self._kept_for_others = 0

    @property
    def is_spent(self) -> bool:
        return self.left < self.stop_at

    def begin_holder(self) -> None:
        """One variable or leftover may take half of what is left."""
        self.stop_at = self._kept_for_others = max(self.left, 0) // 2

    def begin_part(self, whole_stops_at: int) -> None:
        """One of its parts may take half of that, so that it cannot hide the parts after it."""
        allowed = max((self.left - whole_stops_at) // 2, _LEAST_PART)
        self.stop_at = max(self.left - allowed, self._kept_for_others // 2)

    def renew(self) -> None:
        """Allow some more work, however much has been done."""
        self.left = max(self.left, self._renewed_steps)

    def sample_size(self) -> int:
        """Return how many items of a large container to look at. It falls as the steps go."""
        return max(min((self.left - self._steps // 2) // 8, self._most_sample), LEAST_SAMPLE)
