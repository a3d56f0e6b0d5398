"""Rates of network traffic, and whether anything of ours could explain them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from .._common.figures import About, Level
from .._common.problems import Problem
from .._os.network import NetworkReading
from .._processes.kernels import ACTIVE_CORES
from .._processes.work import Work
from .resource import Reader, Sample

_NOTICEABLE_RATE, _HEAVY_RATE = 100_000, 1_000_000
_SUSTAINED_SECONDS = 30


@dataclass(frozen=True)
class Network:
    """Traffic of a whole network namespace, without loopback."""

    send_rate: Annotated[
        int | None,
        About(
            "Sent by the network namespace.",
            "bytes_per_second",
            history="network_send_rate",
            metric="network_send_bytes_per_second",
        ),
    ]
    receive_rate: Annotated[
        int | None,
        About(
            "Received by the network namespace.",
            "bytes_per_second",
            history="network_receive_rate",
            metric="network_receive_bytes_per_second",
        ),
    ]
    scope: Annotated[
        Literal["host", "namespace"] | None,
        About("The whole machine, or a namespace such as a container's."),
    ]
    unexplained: Annotated[
        bool, About("100 kB/s or more has flowed for 30 s while nothing of ours worked.")
    ]
    level: Level


class NetworkReader(Reader[NetworkReading | None]):
    source = "network"

    @staticmethod
    def nothing() -> NetworkReading | None:
        return None

    def read(
        self, sample: Sample, problems: list[Problem], patience: float
    ) -> NetworkReading | None:
        return self.sources.system.network()


class NetworkModel:
    def __init__(self) -> None:
        self._before: tuple[float, NetworkReading] | None = None
        self._explained_at: float | None = None

    def derive(self, sample: Sample, work: Work, previous: Network | None) -> Network:
        reading, before = sample.reading(NetworkReader), self._before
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
        working = (work.totals.cpu or 0) >= ACTIVE_CORES or any(k.active for k in work.kernels)
        if working or rate < _NOTICEABLE_RATE or self._explained_at is None:
            self._explained_at = sample.clock
        unexplained = sample.clock - self._explained_at >= _SUSTAINED_SECONDS
        heavy = rate >= _HEAVY_RATE or (previous is not None and previous.level != "ok")
        return Network(
            send_rate=round(sent / seconds),
            receive_rate=round(received / seconds),
            scope=scope,
            unexplained=unexplained,
            # On a host, other programs' traffic is to be expected.
            level="warning" if unexplained and heavy and scope == "namespace" else "ok",
        )
