"""Reports made by hand, as a server sends them to the hub's service."""

import time

from jupyter_resource_monitor._hub.storage import DAY, Changes, Interval, Storage

from .workloads import GIB, MIB


def report(used=500 * MIB, level="ok", events=(), cpu=0.5, ago=0, **fields):
    limit = 2 * GIB
    declared = {"source": "environment", "enforced": False, "guarantee": None}
    memory = {"used": used, "limit": limit, "available": max(limit - used, 0), "peak": used}
    return {
        "version": 1,
        "run": "a1",
        "memory": memory | declared | {"swap": 0, "level": level},
        "cpu": declared | {"used": cpu, "limit": 2, "throttled": None, "level": "ok"},
        "slowdown": {"cause": None, "waiting": 0, "level": "ok", "own_threads": None},
        "gpus": [],
        "kernels": 1,
        "idle_memory": used // 4,
        "machine": {"id": "beef", "memory_total": 64 * GIB, "memory_available": 30 * GIB},
        "recent": {"memory_peak": used, "cpu": cpu},
        "events": [
            {"number": number, "type": kind, "cause": cause, "seconds_ago": ago}
            for number, kind, cause in events
        ],
        "ending": None,
        **fields,
    }


def store_earlier_use(folder, user, size, hours=8):
    """Gives the hub in this folder enough history to recommend limits."""
    seconds = hours * 3600
    use = Interval(user, "", time.time() - 2 * DAY, seconds, size * seconds, seconds / 5, 0, size)
    Storage(folder / "jupyterhub-resources.sqlite").write(Changes(intervals=[use]))
