"""When the server will shut down an idle kernel that a tab still has open."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from .._common.figures import About, Level
from .._processes.consumers import Consumer, consumer_of
from .._processes.work import Work
from .resource import Sample

_MOST_NOTICE_SECONDS, _NOTICE_FRACTION = 300, 0.25


@dataclass(frozen=True)
class Culling:
    """The next kernel with an open tab that the server will shut down for inactivity."""

    time: Annotated[
        float,
        About(
            "From when it may be shut down. The server looks only every `cull_interval`.",
            "unix_seconds",
            history="cull_time",
            metric="cull_timestamp_seconds",
        ),
    ]
    timeout: Annotated[float, About("How long it is allowed to be inactive.", "seconds")]
    level: Level
    consumer: Annotated[Consumer, About("The kernel.", role="consumer")]


class CullingModel:
    def derive(self, sample: Sample, work: Work, previous: Culling | None) -> Culling | None:
        due = [
            (kernel.cull_time, kernel.cull_after, tree)
            for kernel in sample.workload.kernels
            if kernel.cull_time and kernel.cull_after and kernel.connections != 0
            if (tree := work.trees.get(kernel.pid or 0))
        ]
        if not due:
            return None
        time, timeout, tree = min(due, key=lambda each: each[0])
        is_near = time - sample.time <= min(_MOST_NOTICE_SECONDS, timeout * _NOTICE_FRACTION)
        return Culling(time, timeout, "warning" if is_near else "ok", consumer_of(tree))
