"""Has IPython run the modules of `_inspection/python`, as an expression that it does not record."""

from __future__ import annotations

import base64
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any


def execute_request(request: Mapping[str, Any]) -> dict[str, Any]:
    # `exec` comes from its module, since the user may have a variable of that name.
    load = "__import__('builtins').exec(sources['loader'], scope)"
    run = f"scope['run'](sources, {json.dumps(request)!r})"
    expression = f"(lambda sources, scope: {load} or {run})({_sources()!r}, {{}})"
    return {"code": "", "user_expressions": {"answer": expression}}


def answer_in(reply: Any) -> bytes:
    return base64.b64decode(reply["user_expressions"]["answer"]["data"]["text/plain"])


@cache
def _sources() -> dict[str, str]:
    paths = (Path(__file__).parents[1] / "python").glob("*.py")
    return {path.stem: path.read_text("utf-8") for path in paths}
