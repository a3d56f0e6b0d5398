"""The servers that are compared, each a real process with one monitor or none."""

from __future__ import annotations

import json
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
    prefix: str = "no route"
    """What all of its own routes begin with."""

    def server(self, folder: Path, app: str = "jupyter_server") -> LiveServer:
        extensions = {"jupyter_resource_monitor": False} | (
            {self.module: True} if self.module else {}
        )
        config = f"c.ServerApp.jpserver_extensions.update({extensions})"
        env = {}
        if self.requirement:
            installed = peers.install(self.requirement)
            env = {"PYTHONPATH": str(installed), "JUPYTER_PATH": str(installed / "share/jupyter")}
        return LiveServer(folder, app=app, config=config, env=env)

    def lab(self, folder: Path) -> LiveServer:
        """JupyterLab with this monitor's frontend, and no other's."""
        disabled = {"disabledExtensions": {"jupyter-resource-monitor": self is not OURS}}
        (folder / "config/labconfig").mkdir(parents=True)
        (folder / "config/labconfig/page_config.json").write_text(json.dumps(disabled))
        return self.server(folder, "jupyterlab")


BARE = Contender("Bare server", "api/status")
OURS = Contender("Ours", API + "usage", "jupyter_resource_monitor", prefix=API)
ALL = [
    BARE,
    Contender(
        "jupyter-resource-usage",
        "api/metrics/v1",
        "jupyter_resource_usage",
        peers.INCUMBENT,
        "api/metrics/",
    ),
    Contender(
        "jupyterlab-resource-monitor-extension",
        "jupyterlab-resource-monitor-extension/metrics",
        "jupyterlab_resource_monitor_extension",
        "jupyterlab-resource-monitor-extension==1.0.30",
        "jupyterlab-resource-monitor-extension/",
    ),
    OURS,
]
