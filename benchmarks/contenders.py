"""The servers that are compared, each a real process with one monitor or none."""

from __future__ import annotations

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.server import API, LiveServer

_PEERS = Path(__file__).parents[1] / ".tools/peers"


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
        env = {"PYTHONPATH": str(self._install())} if self.requirement else {}
        return LiveServer(folder, config=config, env=env)

    def _install(self) -> Path:
        # Apart from the environment, so that `make run` and the tests never load a peer.
        target = _PEERS / str(self.requirement)
        if not target.exists():
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
            subprocess.run([*pip, "--target", target, str(self.requirement)], check=True)
        return target


BARE = Contender("Bare server", "api/status")
OURS = Contender("Ours", API + "usage", "jupyter_resource_monitor")
ALL = [
    BARE,
    Contender(
        "jupyter-resource-usage",
        "api/metrics/v1",
        "jupyter_resource_usage",
        "jupyter-resource-usage==1.3.0",
    ),
    Contender(
        "jupyterlab-resource-monitor-extension",
        "jupyterlab-resource-monitor-extension/metrics",
        "jupyterlab_resource_monitor_extension",
        "jupyterlab-resource-monitor-extension==1.0.30",
    ),
    OURS,
]
