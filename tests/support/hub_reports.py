"""Reports made by hand, as a server sends them to the hub's service."""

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
