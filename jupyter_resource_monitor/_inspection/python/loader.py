"""Runs the other modules from their source, without adding them to `sys.modules`."""

from __future__ import annotations

import base64
import builtins
import json
import sys
from types import ModuleType, SimpleNamespace
from typing import Any


def run(sources: dict[str, str], request: str) -> str:
    """Return the answer as JSON in base64, which a kernel's `repr` of a string only quotes."""
    ipython = sys.modules.get("IPython")
    shell = ipython and ipython.get_ipython()
    modules: dict[str, ModuleType] = {}

    def import_module(name: str, scope: Any, local: Any, names: Any, level: int = 0) -> Any:
        if name == "cloudpickle":
            own: Any = ModuleType(name)  # It gets Python's own builtins, since it hands them on.
            exec(compile(sources[name], f"<resource monitor: {name}>", "exec"), vars(own))
            return SimpleNamespace(cloudpickle=own)
        if level == 0:
            return builtins.__import__(name, scope, local, names)
        if not name:  # As in `from . import pages`.
            return SimpleNamespace(**{n: import_module(n, None, None, (), 1) for n in names})
        name = name.rpartition(".")[2]
        if name not in modules:
            modules[name] = ModuleType(name)
            namespace = vars(modules[name])
            namespace["__builtins__"] = {**vars(builtins), "__import__": import_module}
            exec(compile(sources[name], f"<resource monitor: {name}>", "exec"), namespace)
        return modules[name]

    try:
        answer = import_module("requests", None, None, (), 1).answer(shell, json.loads(request))
    except BaseException as error:  # IPython would put it in place of the user's last error.
        answer = {"failure": type(error).__name__}
    for module in modules.values():
        vars(module).clear()
    text = base64.b64encode(json.dumps(answer).encode()).decode()
    if shell is not None:
        _show_as_it_is(shell.display_formatter, text)
    return text


def _show_as_it_is(formatter: Any, text: str) -> None:
    """IPython formats our result next. The user's formatters could wrap it, cut it or hide it."""
    usual, own = formatter.format, vars(formatter).get("format")

    def format_once(value: object, *args: Any, **options: Any) -> Any:
        if value is not text:  # Another thread is showing something.
            return usual(value, *args, **options)
        del formatter.format
        if own is not None:
            formatter.format = own
        return {"text/plain": text}, {}

    formatter.format = format_once
