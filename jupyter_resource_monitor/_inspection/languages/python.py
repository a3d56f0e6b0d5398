"""Has IPython run the modules of `_inspection/python`, as an expression that it does not record."""

from __future__ import annotations

import base64
import json
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any


def execute_request(request: Mapping[str, Any], feature: Path | None = None) -> dict[str, Any]:
    sources = _sources(Path(__file__).parents[1])
    if feature:  # Its code needs cloudpickle, which the kernel's environment may lack.
        library = Path(import_module("cloudpickle.cloudpickle").__file__ or "")
        sources = sources | _sources(feature) | {"cloudpickle": library.read_text("utf-8")}
    # `exec` comes from its module, since the user may have a variable of that name.
    load = "__import__('builtins').exec(sources['loader'], scope)"
    run = f"scope['run'](sources, {json.dumps(request)!r})"
    expression = f"(lambda sources, scope: {load} or {run})({sources!r}, {{}})"
    return {"code": "", "user_expressions": {"answer": expression}}


def answer_in(reply: Any) -> bytes:
    return base64.b64decode(reply["user_expressions"]["answer"]["data"]["text/plain"])


@cache
def _sources(feature: Path) -> dict[str, str]:
    return {path.stem: path.read_text("utf-8") for path in (feature / "python").glob("*.py")}
