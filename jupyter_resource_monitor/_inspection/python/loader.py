"""Runs the other modules from their source, without adding them to `sys.modules`."""

from __future__ import annotations

import base64
import builtins
import json
from types import ModuleType, SimpleNamespace
from typing import Any


def run(sources: dict[str, str], request: str) -> str:
    """Return the answer as JSON in base64, which IPython's display of a string cannot alter."""
    modules: dict[str, ModuleType] = {}

    def import_module(name: str, scope: Any, local: Any, names: Any, level: int = 0) -> Any:
        if level == 0:
            return builtins.__import__(name, scope, local, names)
        if not name:  # As in `from . import pages`.
            return SimpleNamespace(**{n: import_module(n, None, None, (), 1) for n in names})
        if name not in modules:
            modules[name] = ModuleType(name)
            namespace = vars(modules[name])
            namespace["__builtins__"] = {**vars(builtins), "__import__": import_module}
            exec(compile(sources[name], f"<resource monitor: {name}>", "exec"), namespace)
        return modules[name]

    try:
        answer = import_module("requests", None, None, (), 1).answer(json.loads(request))
    except BaseException as error:  # IPython would put it in place of the user's last error.
        answer = {"failure": type(error).__name__}
    for module in modules.values():
        vars(module).clear()
    return base64.b64encode(json.dumps(answer).encode()).decode()
