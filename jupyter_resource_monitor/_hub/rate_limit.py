"""Bounds how often one sender may report."""

from __future__ import annotations

from collections.abc import Hashable

from .._common.hub import URGENT_SECONDS

_BURST = 10
_MOST_SENDERS = 20_000


class RateLimit:
    """It allows a burst, and after that one report in each `URGENT_SECONDS`."""

    def __init__(self) -> None:
        self._paid_off_at: dict[Hashable, float] = {}

    def allows(self, sender: Hashable, now: float) -> bool:
        if len(self._paid_off_at) > _MOST_SENDERS:
            self._paid_off_at = {key: at for key, at in self._paid_off_at.items() if at > now}
        paid_off_at = max(self._paid_off_at.get(sender, now), now) + URGENT_SECONDS
        if paid_off_at - now > _BURST * URGENT_SECONDS:
            return False
        self._paid_off_at[sender] = paid_off_at
        return True
