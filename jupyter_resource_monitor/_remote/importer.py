"""Runs in a kernel that lacks our package, and imports the copy that the server has sent.

The copy has a name of its own, so that it hides nothing of the user's, and it touches no disk.
"""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_ROOT = "_resource_monitor"


class _Importer(Loader):
    def __init__(self, sources: dict[str, str]) -> None:
        """`sources` are by path, as in `_os/__init__`."""
        self._sources = {f"{_ROOT}/{path}".replace("/", "."): s for path, s in sources.items()}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_package = f"{name}.__init__" in self._sources
        known = is_package or name in self._sources
        return ModuleSpec(name, self, is_package=is_package) if known else None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        source = self._sources.get(name) or self._sources[f"{name}.__init__"]
        code = compile(source, f"<resource monitor: {name}>", "exec", dont_inherit=True)
        exec(code, vars(module))


def start(sources: dict[str, str], shell: Any) -> None:
    sys.meta_path.append(_Importer(sources))
    vars(import_module(f"{_ROOT}._os.gpu.nvidia.nvml"))["LIBRARY"] = f"{_ROOT}.pynvml"
    import_module(f"{_ROOT}._remote.reporter").start_reporting(shell)
