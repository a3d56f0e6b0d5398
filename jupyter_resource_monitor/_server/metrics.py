"""`jupyter_resource_*` on the server's own /metrics. A scrape reads only what is already there."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import get_args

from prometheus_client import REGISTRY
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from .._model.events import Cause
from .._model.snapshot import Snapshot

_PREFIX = "jupyter_resource_"


class Metrics:
    def __init__(
        self, latest: Callable[[], Snapshot], counts: Mapping[tuple[str, str | None], int]
    ) -> None:
        """`counts` are of events, by type and cause."""
        self._latest, self._counts = latest, counts
        REGISTRY.register(self)

    def close(self) -> None:
        REGISTRY.unregister(self)

    def describe(self) -> list[Metric]:
        """None in advance, since which there are depends on the machine."""
        return []

    def collect(self) -> Iterator[Metric]:
        yield from (gauge for gauge in _gauges(self._latest()) if gauge.samples)
        deaths = CounterMetricFamily(
            _PREFIX + "kernel_deaths", "Kernels that ended unasked.", labels=["cause"]
        )
        for cause in get_args(Cause):
            deaths.add_metric([cause], self._counts.get(("kernel_died", cause), 0))
        yield deaths
        for name, event, words in (
            ("guard_interrupts", "kernel_interrupted", "Cells that the guard interrupted."),
            ("process_kills", "process_killed", "Other processes that the OOM killer ended."),
            (
                "kernel_deaths_probably_out_of_memory",
                "probably_out_of_memory",
                "Kernels with the cause killed that probably ran out of memory.",
            ),
            ("server_deaths", "server_died", "Earlier servers that were found to have died."),
        ):
            yield CounterMetricFamily(_PREFIX + name, words, self._counts.get((event, None), 0))


def _gauges(snapshot: Snapshot) -> Iterator[Metric]:
    memory, cpu, pids, network = snapshot.memory, snapshot.cpu, snapshot.pids, snapshot.network
    for name, words, value in (
        ("sample_timestamp_seconds", "When these figures were measured.", snapshot.time),
        ("memory_used_bytes", "Memory that cannot be reclaimed.", memory.used),
        ("memory_limit_bytes", "The tightest memory limit.", memory.limit),
        ("memory_available_bytes", "The least headroom under any limit.", memory.available),
        ("memory_peak_bytes", "The most memory used since the server started.", memory.peak),
        ("cpu_used_cores", "Mean cores since the previous sample.", cpu.used),
        ("cpu_limit_cores", "The tightest CPU limit.", cpu.limit),
        ("cpu_throttled_ratio", "The share of quota periods that were throttled.", cpu.throttled),
        ("threads_used", "Threads in use.", pids.used),
        ("threads_limit", "The limit on threads.", pids.limit),
        ("network_send_bytes_per_second", "Sent by the network namespace.", network.send_rate),
        ("network_receive_bytes_per_second", "Received by it.", network.receive_rate),
        (
            "deadline_timestamp_seconds",
            "When it will be stopped.",
            snapshot.deadline.time if snapshot.deadline else None,
        ),
    ):
        yield GaugeMetricFamily(_PREFIX + name, words, value)
    for name, words, field in (
        ("gpu_memory_used_bytes", "GPU memory used by all programs.", "memory_used"),
        ("gpu_memory_own_bytes", "GPU memory held by this server's processes.", "memory_own"),
        ("gpu_memory_total_bytes", "GPU memory installed.", "memory_total"),
        ("gpu_utilization_ratio", "The share of time in which the GPU computed.", "utilization"),
    ):
        yield _labelled(
            name, words, "gpu", ((gpu.label, getattr(gpu, field)) for gpu in snapshot.gpus)
        )
    for field in ("used", "limit", "available"):
        values = ((disk.path, getattr(disk, field)) for disk in snapshot.disks)
        yield _labelled(f"disk_{field}_bytes", f"Disk space: {field}.", "path", values)


def _labelled(
    name: str, words: str, label: str, values: Iterable[tuple[str, float | None]]
) -> Metric:
    gauge = GaugeMetricFamily(_PREFIX + name, words, labels=[label])
    for text, value in values:
        if value is not None:
            # A path that is no text would fail the whole scrape.
            gauge.add_metric([text.encode(errors="replace").decode()], value)
    return gauge
