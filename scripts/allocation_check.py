"""Compiles the allocation check for each kind of Linux machine, whichever machine builds it."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_FOLDER = Path(__file__).parents[1] / "jupyter_resource_monitor/_guard/check"
_MACHINES = ("x86_64", "aarch64")
_OLDEST_GLIBC = "2.17"
# The compiler must not turn our calls into calls of the functions that we replace.
_FLAGS = "-shared -fPIC -O2 -s -fno-builtin -fno-plt -Wall -Wextra -Werror -ldl"


def compile_if_stale() -> None:
    source = _FOLDER / "check.c"
    for machine in _MACHINES:
        library = _FOLDER / f"{machine}.so"
        if not library.exists() or library.stat().st_mtime < source.stat().st_mtime:
            target = f"--target={machine}-linux-gnu.{_OLDEST_GLIBC}"
            compiler = [sys.executable, "-m", "ziglang", "cc", target]
            subprocess.run([*compiler, source, *_FLAGS.split(), "-o", library], check=True)


class CompileCheck(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        compile_if_stale()
