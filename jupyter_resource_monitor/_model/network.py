"""Rates of network traffic, and whether anything of ours could explain them."""

from __future__ import annotations

from collections.abc import Sequence

from .._sources.network import NetworkReading
from .kernels import ACTIVE_CORES
from .sample import Sample
from .snapshot import Kernel, Network
from .totals import Totals

_NOTICEABLE_RATE, _HEAVY_RATE = 100_000, 1_000_000
_SUSTAINED_SECONDS = 30


class NetworkModel:
    def __init__(self) -> None:
        self._before: tuple[float, NetworkReading] | None = None
        self._explained_at: float | None = None
        self._heavy = False

    def update(self, sample: Sample, ours: Totals, kernels: Sequence[Kernel]) -> Network:
        reading, before = sample.network, self._before
        self._before = (sample.clock, reading) if reading else None
        scope = reading.scope if reading else None
        if reading is None or before is None or sample.clock <= before[0]:
            return Network(None, None, scope, unexplained=False, level="ok")
        sent = received = 0
        for name, now in reading.interfaces.items():
            # One that is new, or whose counters were reset, gives a rate from the next sample on.
            then = before[1].interfaces.get(name, now)
            if now.sent >= then.sent and now.received >= then.received:
                sent += now.sent - then.sent
                received += now.received - then.received
        seconds = sample.clock - before[0]
        rate = (sent + received) / seconds
        working = (ours.cpu or 0) >= ACTIVE_CORES or any(kernel.active for kernel in kernels)
        if working or rate < _NOTICEABLE_RATE or self._explained_at is None:
            self._explained_at = sample.clock
        unexplained = sample.clock - self._explained_at >= _SUSTAINED_SECONDS
        self._heavy = unexplained and (self._heavy or rate >= _HEAVY_RATE)
        return Network(
            send_rate=round(sent / seconds),
            receive_rate=round(received / seconds),
            scope=scope,
            unexplained=unexplained,
            # On a host, other programs' traffic is to be expected.
            level="warning" if self._heavy and scope == "namespace" else "ok",
        )
