"""The languages whose kernels we can look inside. Each is a module here, and a line below.

A request is `{"action": "inspect"}`, or `{"action": "free", "leftovers": [], "variables": []}`.
It also has `not_after`, a Unix time after which the kernel must do nothing, and `room`, the bytes
that the work must fit into. The answer has the fields of `Inspection` or `Freed`, or else a
`failure`: `late`, `unsupported`, `no_such_variable`, or the name of an error. In Python,
`measure` starts a remote kernel's reports, and an answer then has a `report` too.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from . import python, r


class Language(Protocol):
    def execute_request(
        self, request: Mapping[str, Any], feature: Path | None = None
    ) -> dict[str, Any]:
        """Return the `code`, and any other fields of the message, that have the kernel answer.

        `feature` is the folder of another package of ours, whose code has further actions.
        """

    def answer_in(self, reply: Any) -> str | bytes:
        """Return the answer, as JSON, from the content of the `execute_reply`."""


LANGUAGES: dict[str, Language] = {"python": python, "r": r}
"""By the name that the kernel gives its language, in lower case."""
