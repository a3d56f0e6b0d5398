"""Has IRkernel run `kernel.R`. It evaluates no expressions, so the answer comes as a payload."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def execute_request(request: Mapping[str, Any], feature: Path | None = None) -> dict[str, Any]:
    paths = [Path(__file__).with_name("kernel.R"), *(feature.glob("*.R") if feature else ())]
    source = "\n".join(path.read_text("utf-8") for path in paths)
    # A JSON string in ASCII is an R string too. `baseenv()` puts the user's names out of reach.
    call = f"answer({json.dumps(json.dumps(request))})"
    return {
        "code": f"base::local({{\n{source}\n{call}\n}}, base::new.env(parent = base::baseenv()))"
    }


def answer_in(reply: Any) -> str:
    answer: str = reply["payload"][-1]["data"]["text/plain"]
    return answer
