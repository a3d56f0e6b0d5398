"""`jupyter resources limits`: every candidate, the one that wins, and any problems."""

from __future__ import annotations

import argparse
import json
import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from .._common import text, wording
from .._common.problems import printable
from .._resources.cpu import cpu_candidates, tightest_cpu
from .._resources.memory.limits import memory_candidates, tightest_memory
from .._sampling.single_sample import observe_once
from .._sampling.snapshot import Observation
from .configuration import configured_plan

_END_OF = {"slurm": "until the Slurm job ends", "pbs": "until the PBS job ends"}
_END_OF_SERVER = "until the server is stopped"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--json", action="store_true", help="print JSON, with the names of GET usage"
    )
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    now = observe_once(configured_plan(), rate_over=0.2)
    report = asdict(now.snapshot) | {
        "candidates": _candidates(now),
        "version": version("jupyter-resource-monitor"),
        "platform": f"{platform.platform()}, Python {platform.python_version()}",
    }
    del report["kernels"]  # Only a server knows them.
    print(json.dumps(report, indent=2) if arguments.json else _as_text(report))
    return 0


def _candidates(now: Observation) -> dict[str, list[dict[str, Any]]]:
    sizes, counts = (
        memory_candidates(now.sample, now.work.totals.memory),
        cpu_candidates(now.sample),
    )
    return {
        "memory": [
            {
                "limit": each.limit,
                "source": each.source,
                "enforced": each.enforced,
                "kills": each.kills,
                "available": each.headroom,
                "where": each.where,
                "wins": each is tightest_memory(sizes),
            }
            for each in sizes
        ],
        "cpu": [
            {
                "limit": each.limit,
                "source": each.source,
                "enforced": each.enforced,
                "where": each.quota.cgroup if each.quota else None,
                "wins": each is tightest_cpu(counts),
            }
            for each in counts
        ],
    }


def _nearer_ulimit(report: dict[str, Any]) -> dict[str, Any] | None:
    """Return the ulimit on memory that a process would reach before memory is full, if any."""

    def room(each: dict[str, Any]) -> int:
        return int(each["limit"] - (each["used"] or 0))

    on_memory = [p for p in report["process_limits"] if p["resource"] in ("address_space", "data")]
    nearest = min(on_memory, key=room, default=None)
    return nearest if nearest and room(nearest) < (report["memory"]["available"] or 0) else None


def _as_text(report: dict[str, Any]) -> str:
    rows = []
    ulimit = _nearer_ulimit(report)
    for resource, title, amount in (("memory", "Memory", text.size), ("cpu", "CPU", text.cores)):
        for number, each in enumerate(
            sorted(report["candidates"][resource], key=lambda c: (not c["wins"], c["limit"]))
        ):
            remarks = [
                wording.ORIGINS[each["source"]].full,
                each["where"],
                "going over only slows work"
                if each["source"] == "cgroup" and each.get("kills") is False
                else None,
                f"{text.size(each['available'])} left" if "available" in each else None,
            ]
            mark = "applies" if each["wins"] and not (resource == "memory" and ulimit) else ""
            rows.append(
                [
                    "" if number else title,
                    amount(each["limit"]),
                    mark,
                    ", ".join(filter(None, remarks)),
                ]
            )
        if guarantee := report[resource]["guarantee"]:
            rows.append(
                [
                    "",
                    amount(guarantee),
                    "",
                    "guaranteed by your hub; you get more only while it is spare",
                ]
            )
    if swap := report["memory"]["swap_available"]:
        rows.append(
            [
                "Swap",
                text.size(swap),
                "",
                "free on disk, so full memory slows work before it stops any",
            ]
        )
    for gpu in report["gpus"]:
        remarks = [gpu["name"], wording.SHARED_GPU_MEMORY if gpu["shares_system_memory"] else None]
        size = text.size(gpu["memory_total"])
        rows.append([f"GPU {gpu['label']}", size, "", ", ".join(filter(None, remarks))])
    rows += [
        ["Disk", text.size(d["limit"]), "", f"{d['path']}, {text.size(d['available'])} left"]
        for d in report["disks"]
    ]
    if limit := report["pids"]["limit"]:
        rows.append(["Threads", str(limit), "", f"{report['pids']['used']} in use"])
    for each in report["process_limits"]:
        title, scope = wording.PROCESS_LIMITS[each["resource"]]
        limit, used = (text.process_amount(each["resource"], each[n]) for n in ("limit", "used"))
        rows.append([title, limit, "applies" if each is ulimit else "", f"{scope}, {used} in use"])
    if deadline := report["deadline"]:
        left = text.duration(max(deadline["time"] - report["time"], 0))
        rows.append(["Time left", left, "", _END_OF.get(deadline["source"], _END_OF_SERVER)])
    problems = [f"Problem: {p['source']}: {p['message']}" for p in report["problems"]]
    return "\n".join(
        [
            text.table([list(map(printable, row)) for row in rows]),
            "",
            *map(printable, problems or ["No problems."]),
            f"jupyter-resource-monitor {report['version']} on {report['platform']}",
        ]
    )
