"""Runs a scheduler's command, which can hang."""

from __future__ import annotations

import subprocess
from collections.abc import Mapping

from .child_environment import DISOWNED, MARKER_VARIABLE

_SECONDS = 30


def ask(environment: Mapping[str, str], *command: str) -> str:
    """Return what it prints. Raise OSError or TimeoutExpired if it fails."""
    done = subprocess.run(
        command,
        env={**environment, MARKER_VARIABLE: DISOWNED},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=_SECONDS,
    )
    if done.returncode:
        raise OSError(done.stderr.strip() or f"it exited with {done.returncode}")
    return done.stdout
