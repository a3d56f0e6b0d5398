"""One observation, for a process that has no sampler: a kernel, a script or the command line."""

from __future__ import annotations

import os
import time
from dataclasses import replace

from .._config.child_environment import inherited_plan, inherited_server
from .._config.plan import Plan
from .collector import Collector
from .snapshot import Observation, SnapshotBuilder

_PATIENCE_SECONDS = 10


def observe_once(
    plan: Plan | None = None, *, rate_over: float = 0, with_gpus: bool = True
) -> Observation:
    """Return one observation. Under a server it covers all of that server's processes."""
    root_pid, marker = inherited_server(os.environ) or (os.getpid(), "")
    plan = plan or inherited_plan(os.environ)
    plan = replace(plan, with_gpus=with_gpus and plan.with_gpus)
    collector = Collector(marker=marker, root_pid=root_pid, plan=plan)
    builder = SnapshotBuilder()
    try:
        observation = builder.observe(collector.collect(_PATIENCE_SECONDS))
        if rate_over:
            time.sleep(rate_over)
            observation = builder.observe(collector.collect(_PATIENCE_SECONDS))
        return observation
    finally:
        collector.close()
