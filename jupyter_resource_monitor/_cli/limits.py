"""`jupyter resources limits`: every candidate, the one that wins, and any problems."""

from __future__ import annotations

import argparse
import json
import os
import platform
import sys
from contextlib import redirect_stdout
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

from .._api import text
from .._model import cpu, memory
from .._model.builder import Observation
from .._sampling import resource_usage_settings
from .._sampling.inheritance import inherited_plan, inherited_server
from .._sampling.once import observe_once
from .._sampling.options import read_options
from .._sampling.plan import Plan
from .._sources.problem import unreadable

_CONFIG_FILES = (
    "jupyter_config",
    "jupyter_server_config",
    "jupyter_lab_config",
    "jupyter_notebook_config",
    "jupyter_resource_monitor_config",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--json", action="store_true", help="print JSON, with the names of GET usage"
    )
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    now = observe_once(_plan(), rate_over=0.2)
    report = asdict(now.snapshot) | {
        "candidates": _candidates(now),
        "version": version("jupyter-resource-monitor"),
        "platform": f"{platform.platform()}, Python {platform.python_version()}",
    }
    del report["kernels"]  # Only a server knows them.
    print(json.dumps(report, indent=2) if arguments.json else _as_text(report))
    return 0


def _plan() -> Plan:
    """What a server here would run on, with the declared limits of ours if we are under one."""
    from jupyter_core.paths import jupyter_config_path
    from traitlets.config import Config
    from traitlets.config.loader import JSONFileConfigLoader, LazyConfigValue, PyFileConfigLoader

    config, problems = Config(), []
    for name in _CONFIG_FILES:
        for folder in reversed(jupyter_config_path()):
            for suffix, loader in ((".py", PyFileConfigLoader), (".json", JSONFileConfigLoader)):
                path = os.path.join(folder, name + suffix)
                try:
                    if os.path.exists(path):
                        with redirect_stdout(sys.stderr):  # What it prints would spoil the JSON.
                            config.merge(loader(name + suffix, path=folder).load_config())
                except Exception as error:
                    problems.append(unreadable(path, error))
    # max_age counts from a server's start.
    ours = dict(config.get("ResourceMonitor", {})) | {"max_age": None}
    for name, empty in (("disk_paths", list), ("disk_quotas", dict)):
        if isinstance(value := ours.get(name), LazyConfigValue):  # Appended to, or updated.
            ours[name] = value.get_value(empty())
    root_dir = str(config.get("ServerApp", {}).get("root_dir") or os.getcwd())
    plan = read_options(ours, config.get(resource_usage_settings.SECTION, {}), root_dir).plan
    declared = inherited_plan(os.environ) if inherited_server(os.environ) else plan
    return replace(
        plan,
        memory_settings=declared.memory_settings,
        cpu_settings=declared.cpu_settings,
        problems=[*plan.problems, *problems],
    )


def _candidates(now: Observation) -> dict[str, list[dict[str, Any]]]:
    sizes, counts = (
        memory.list_candidates(now.sample, now.ours.memory),
        cpu.list_candidates(now.sample),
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
                "wins": each is memory.tightest(sizes),
            }
            for each in sizes
        ],
        "cpu": [
            {
                "limit": each.limit,
                "source": each.source,
                "enforced": each.enforced,
                "where": each.quota.cgroup if each.quota else None,
                "wins": each is cpu.tightest(counts),
            }
            for each in counts
        ],
    }


def _as_text(report: dict[str, Any]) -> str:
    rows = []
    for resource, title, amount in (("memory", "Memory", text.size), ("cpu", "CPU", text.cores)):
        for number, each in enumerate(
            sorted(report["candidates"][resource], key=lambda c: (not c["wins"], c["limit"]))
        ):
            remarks = [
                text.origin(each["source"]),
                each["where"],
                "only slows" if each["enforced"] and each.get("kills") is False else None,
                f"{text.size(each['available'])} left" if "available" in each else None,
            ]
            mark = "applies" if each["wins"] else ""
            rows.append(
                [
                    "" if number else title,
                    amount(each["limit"]),
                    mark,
                    ", ".join(filter(None, remarks)),
                ]
            )
    rows += [
        [f"GPU {g['label']}", text.size(g["memory_total"]), "", g["name"] or ""]
        for g in report["gpus"]
    ]
    rows += [
        ["Disk", text.size(d["limit"]), "", f"{d['path']}, {text.size(d['available'])} left"]
        for d in report["disks"]
    ]
    if limit := report["pids"]["limit"]:
        rows.append(["Threads", str(limit), "", f"{report['pids']['used']} in use"])
    if deadline := report["deadline"]:
        rows.append(
            [
                "Time left",
                text.duration(max(deadline["time"] - report["time"], 0)),
                "",
                text.origin(deadline["source"]),
            ]
        )
    problems = [f"Problem: {p['source']}: {p['message']}" for p in report["problems"]]
    return "\n".join(
        [
            text.table([list(map(text.printable, row)) for row in rows]),
            "",
            *map(text.printable, problems or ["No problems."]),
            f"jupyter-resource-monitor {report['version']} on {report['platform']}",
        ]
    )
