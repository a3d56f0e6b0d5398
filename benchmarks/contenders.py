"""The servers that are compared, each a real process with one monitor or none."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from tests.support import peers
from tests.support.server import API, LiveServer


@dataclass(frozen=True)
class Contender:
    title: str
    route: str
    module: str | None = None
    requirement: str | None = None

    def server(self, folder: Path) -> LiveServer:
        extensions = {"jupyter_resource_monitor": False} | (
            {self.module: True} if self.module else {}
        )
        config = f"c.ServerApp.jpserver_extensions.update({extensions})"
        env = {"PYTHONPATH": str(peers.install(self.requirement))} if self.requirement else {}
        return LiveServer(folder, config=config, env=env)


BARE = Contender("Bare server", "api/status")
OURS = Contender("Ours", API + "usage", "jupyter_resource_monitor")
ALL = [
    BARE,
    Contender(
        "jupyter-resource-usage",
        "api/metrics/v1",
        "jupyter_resource_usage",
        peers.INCUMBENT,
    ),
    Contender(
        "jupyterlab-resource-monitor-extension",
        "jupyterlab-resource-monitor-extension/metrics",
        "jupyterlab_resource_monitor_extension",
        "jupyterlab-resource-monitor-extension==1.0.30",
    ),
    OURS,
]
