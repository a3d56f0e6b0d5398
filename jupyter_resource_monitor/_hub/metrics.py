"""Prometheus metrics for the whole hub. A server's figures have the names that it gives them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import get_args

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from .reports import DeathCause
from .rows import machines, row
from .server import Server

_PREFIX, _LABELS = "jupyter_resource_", ["user", "server"]
_GAUGES = {
    "memory_used": ("memory_used_bytes", "Memory in use."),
    "memory_limit": ("memory_limit_bytes", "The tightest limit on memory."),
    "memory_available": ("memory_available_bytes", "The least headroom under any limit."),
    "cpu_used": ("cpu_used_cores", "CPU in use."),
    "cpu_limit": ("cpu_limit_cores", "The tightest limit on CPU."),
    "waiting": ("slowdown_waiting_ratio", "The share of time that work spends waiting."),
    "gpu_memory": ("gpu_memory_own_bytes", "GPU memory that the server's processes hold."),
    "idle_memory": ("idle_kernels_memory_bytes", "Memory that idle kernels hold."),
    "remote_memory": ("remote_kernels_memory_bytes", "Memory that remote kernels hold."),
    "time": ("report_timestamp_seconds", "When the server's last report arrived."),
}


def as_metrics(servers: Sequence[Server], is_storing: bool, now: float) -> bytes:
    class Hub(Collector):
        def collect(self) -> Iterator[Metric]:
            yield from _of_running_servers(servers, now)
            yield from _of_events(servers)
            yield from _of_machines(servers)
            words = "1 while the service can store history."
            yield GaugeMetricFamily(f"{_PREFIX}hub_storing", words, is_storing)

    return generate_latest(Hub())


def _of_running_servers(servers: Sequence[Server], now: float) -> Iterator[Metric]:
    rows = [row(server, now) for server in servers if server.status == "running"]
    for field, (name, words) in _GAUGES.items():
        gauge = GaugeMetricFamily(_PREFIX + name, words, labels=_LABELS)
        for each in rows:
            if (value := getattr(each, field)) is not None:
                gauge.add_metric([each.user, each.server], value)
        yield gauge
    causes = GaugeMetricFamily(
        f"{_PREFIX}slowdown_cause", "1 for what holds work up.", labels=[*_LABELS, "cause"]
    )
    for each in rows:
        if each.slowdown_cause:
            causes.add_metric([each.user, each.server, each.slowdown_cause], 1)
    yield causes


def _of_events(servers: Sequence[Server]) -> Iterator[Metric]:
    """Each count is there from 0, or Prometheus would miss its first rise."""
    deaths = CounterMetricFamily(
        f"{_PREFIX}kernel_deaths", "Kernels that ended unasked.", labels=[*_LABELS, "cause"]
    )
    for server in servers:
        for cause in get_args(DeathCause):
            count = server.counts.get(f"kernel_died:{cause}", 0)
            deaths.add_metric([server.user, server.server, cause], count)
    yield deaths
    for name, event, words in (
        ("process_kills", "process_killed:", "Other processes that were ended for memory."),
        ("server_deaths", "server_died:", "Servers that probably ran out of memory."),
        ("guard_saves", "kernel_saved:", "Kernels that the guard saved."),
    ):
        counter = CounterMetricFamily(_PREFIX + name, words, labels=_LABELS)
        for server in servers:
            count = sum(n for key, n in server.counts.items() if key.startswith(event))
            counter.add_metric([server.user, server.server], count)
        yield counter


def _of_machines(servers: Sequence[Server]) -> Iterator[Metric]:
    found = machines(servers)
    for field, name, words in (
        ("memory_total", "memory_total_bytes", "The machine's memory."),
        ("memory_available", "memory_available_bytes", "What is available of it."),
        ("servers", "servers", "The servers that run on it."),
        ("servers_waiting_for_a_core", "servers_waiting", "Those that wait for its cores."),
    ):
        gauge = GaugeMetricFamily(f"{_PREFIX}machine_{name}", words, labels=["machine"])
        for machine in found:
            if (value := getattr(machine, field)) is not None:
                gauge.add_metric([machine.id], value)
        yield gauge
