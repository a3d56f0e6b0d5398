"""The pids controller, which is the same in v1 and v2. It counts threads."""

from __future__ import annotations

from typing import NamedTuple

from ..._common.problems import Problem
from .folder import Folder, UnreadableError


class ThreadLimit(NamedTuple):
    limit: int
    used: int


def thread_limits(folders: list[Folder], problems: list[Problem]) -> list[ThreadLimit]:
    limits = []
    for folder in folders:
        try:
            if (limit := folder.limit("pids.max")) is not None:
                limits.append(ThreadLimit(limit, folder.count("pids.current")))
        except UnreadableError as error:
            problems.append(error.problem)
    return limits
