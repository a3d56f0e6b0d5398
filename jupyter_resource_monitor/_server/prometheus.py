"""`jupyter_resource_*` on the server's own /metrics. A scrape reads only what is already there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

from prometheus_client import REGISTRY
from prometheus_client.core import CounterMetricFamily, Metric

from .._common.figures import described, subject_of
from .._deaths.events import Cause
from .._sampling.sampler import Sampler
from .._sampling.snapshot import Snapshot

_PREFIX = "jupyter_resource_"


class Metrics:
    def __init__(self, sampler: Sampler, counts: Mapping[tuple[str, str | None], int]) -> None:
        """`counts` are of events, by type and cause."""
        self._sampler, self._counts = sampler, counts
        REGISTRY.register(self)

    def close(self) -> None:
        REGISTRY.unregister(self)

    def describe(self) -> list[Metric]:
        """Declare no metrics in advance, since they depend on the machine."""
        return []

    def collect(self) -> Iterator[Metric]:
        yield from _gauges(self._sampler.latest.snapshot)
        deaths = CounterMetricFamily(
            _PREFIX + "kernel_deaths", "Kernels that ended unasked.", labels=["cause"]
        )
        for cause in get_args(Cause):
            deaths.add_metric([cause], self._counts.get(("kernel_died", cause), 0))
        yield deaths
        for name, event, words in (
            ("guard_refusals", "allocation_refused", "Cells that the guard refused memory."),
            ("guard_interrupts", "kernel_interrupted", "Cells that the guard interrupted."),
            ("guard_pauses", "kernel_paused", "Times that the guard paused a kernel."),
            ("process_kills", "process_killed", "Other processes that were ended for memory."),
            (
                "kernel_deaths_probably_out_of_memory",
                "probably_out_of_memory",
                "Kernels with the cause killed or unknown that probably ran out of memory.",
            ),
            ("kernels_culled", "kernel_culled", "Kernels that were shut down for inactivity."),
            ("server_deaths", "server_died", "Earlier servers that were found to have died."),
        ):
            yield CounterMetricFamily(_PREFIX + name, words, self._counts.get((event, None), 0))


def _all_figures(snapshot: Snapshot) -> Iterator[tuple[str, dict[str, str], object]]:
    for figures in (snapshot, *(figures for _, figures in snapshot.all_figures())):
        yield "", {}, figures
    for kernel in snapshot.remote_kernels:
        for figures in (kernel, kernel.memory, kernel.cpu, *kernel.gpus):
            yield "remote_", subject_of(kernel), figures


def _gauges(snapshot: Snapshot) -> Iterable[Metric]:
    """Return a gauge for each field that names a metric. An unknown figure is left out."""
    gauges: dict[str, Metric] = {}
    for prefix, whose, figures in _all_figures(snapshot):
        # A path that is no text would fail the whole scrape.
        subject = whose | subject_of(figures)
        labels = {k: v.encode(errors="replace").decode() for k, v in subject.items()}
        for about, value in described(figures, "metric"):
            if value is not None:
                name = f"{_PREFIX}{prefix}{about.metric}"
                gauge = gauges.setdefault(name, Metric(name, about.description, "gauge"))
                # A word becomes a label, as in `slowdown_cause{cause="disk"} 1`.
                if isinstance(value, str):
                    gauge.add_sample(name, {**labels, name.rpartition("_")[2]: value}, 1)
                else:
                    gauge.add_sample(name, labels, value)
    return gauges.values()
