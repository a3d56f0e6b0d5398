"""Puts our figures in jupyter-resource-usage's fields and units.

Its clients cannot take null, so an unknown figure is left out.
The exception is a new kernel's CPU, which its panel needs, and gets as 0.
"""

from __future__ import annotations

import socket
from typing import Any

import psutil

from .._common.figures import Level
from .._sampling.snapshot import Observation
from .settings import Display


def metrics(now: Observation, display: Display) -> dict[str, Any]:
    memory, cpu = now.snapshot.memory, now.snapshot.cpu

    def warn(
        name: str, left: float | None, limit: float, level: Level, usual: Level
    ) -> dict[str, bool]:
        threshold = display.thresholds[name]
        if threshold is None:
            return {"warn": level in (usual, "critical")}
        return {"warn": left is not None and left < limit * threshold} if threshold else {}

    # Clients divide either by the limit, so both carry the figure that predicts the kill.
    reply: dict[str, Any] = {} if memory.used is None else {"rss": memory.used, "pss": memory.used}
    limit = memory.limit or 0  # Its word for no limit.
    limits = reply["limits"] = {
        "memory": {
            "rss": limit,
            "pss": limit,
            **warn("mem", memory.available, limit, memory.level, "critical"),
        }
    }
    if display.track_cpu and cpu.used is not None and cpu.limit:
        reply |= {
            "cpu_percent": round(cpu.used * 100, 1),
            "cpu_count": now.sample.machine.cpu_count,
        }
        limits["cpu"] = {
            "cpu": cpu.limit,
            **warn("cpu", cpu.limit - cpu.used, cpu.limit, cpu.level, "warning"),
        }
    disk = next((disk for disk in now.snapshot.disks if display.disk_path in disk.paths), None)
    if disk and disk.used is not None and disk.limit:
        reply |= {"disk_used": disk.used, "disk_total": disk.limit}
        limits["disk"] = {
            "disk": disk.limit,
            **warn("disk", disk.available, disk.limit, disk.level, "critical"),
        }
    return reply


def kernel_usage(now: Observation, kernel_id: str, display: Display) -> dict[str, Any]:
    """The `content` of the reply."""
    info, kernel = next((pair for pair in now.kernels if pair[0].id == kernel_id), (None, None))
    if info is None or kernel is None or kernel.memory is None:
        return {"reason": "remote" if kernel and kernel.remote else "no_kernel"}
    content: dict[str, Any] = {
        "hostname": socket.gethostname(),
        "pid": info.pid,
        "kernel_memory": kernel.memory,
        "kernel_cpu": round((kernel.cpu or 0) * 100, 1),
        "cpu_count": now.sample.machine.cpu_count,
        "host_usage_flag": display.show_host,
    }
    # Its panel lists more of the machine than our snapshot holds. These two reads cannot hang.
    if display.show_host:
        content["host_virtual_memory"] = psutil.virtual_memory()._asdict()
        if percent := psutil.cpu_percent():
            content["host_cpu_percent"] = percent
    return content
