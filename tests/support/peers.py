"""Other extensions, installed apart from the environment so that they load only where asked for."""

import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

INCUMBENT = "jupyter-resource-usage==1.3.0"
_PEERS = Path(__file__).parents[2] / ".tools/peers"


def install(requirement):
    """Returns the folder, which holds its package, and its frontend under share/jupyter."""
    target = _PEERS / requirement
    if not target.exists():
        _PEERS.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_PEERS) as scratch:
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
            subprocess.run([*pip, "--target", f"{scratch}/peer", requirement], check=True)
            with suppress(OSError):  # Another test got there first.
                Path(scratch, "peer").rename(target)
    return target
