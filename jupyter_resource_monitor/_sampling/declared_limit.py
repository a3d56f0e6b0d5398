"""Keeps a declared limit current. One that a callable gives is asked for every two seconds."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from .._sources.declared import Declared, DeclaredLimit, Settings
from .._sources.problem import Problem
from .background import SlowCall

_CALL_EVERY_SECONDS = 2


class DeclaredLimitReader:
    def __init__(
        self,
        read: Callable[[Settings, Mapping[str, str]], Declared],
        settings: Settings,
        environment: Mapping[str, str],
        clock: Callable[[], float],
    ) -> None:
        fixed = {name: value for name, value in settings.items() if not callable(value)}
        self._callable_name = next((name for name in settings if name not in fixed), None)
        self._read = partial(read, settings, environment)
        self._declared = SlowCall(
            self._callable_name or "",
            read(fixed, environment),
            every=_CALL_EVERY_SECONDS,
            clock=clock,
        )

    def read(self, problems: list[Problem], patience: float) -> DeclaredLimit | None:
        if self._callable_name:
            self._declared.start(self._read, patience)
        if problem := self._declared.problem:
            problems.append(problem)
        limit, its_problems = self._declared.value
        problems += its_problems
        return limit

    def close(self) -> None:
        self._declared.close()
