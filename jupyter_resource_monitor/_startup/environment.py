"""Has IPython run our script at its start, through PYTHONSTARTUP."""

from __future__ import annotations

import json
from pathlib import Path

_SCRIPT = Path(__file__).with_name("script") / "kernel_startup.py"
"""It has a folder to itself, since IPython puts that on the import path while it runs."""
_SETTINGS = "JUPYTER_RESOURCE_MONITOR_STARTUP"


def with_startup(environment: dict[str, str], **settings: object) -> dict[str, str]:
    """Return the environment with these added to the script's settings."""
    earlier = {"own_startup": environment.get("PYTHONSTARTUP")}
    if earlier["own_startup"] == str(_SCRIPT):
        earlier = json.loads(environment[_SETTINGS])
    return environment | {"PYTHONSTARTUP": str(_SCRIPT), _SETTINGS: json.dumps(earlier | settings)}
