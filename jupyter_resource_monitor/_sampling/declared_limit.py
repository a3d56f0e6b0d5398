"""Reads a declared limit: once if it is fixed, and as a slow source if someone's code gives it."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from .._sources.declared import Declared, DeclaredLimit, Settings
from .._sources.problem import Problem
from .background import SlowSource

_CALL_EVERY_SECONDS = 2


class DeclaredSource:
    def __init__(
        self,
        read: Callable[[Settings, Mapping[str, str]], Declared],
        settings: Settings,
        environment: Mapping[str, str],
        clock: Callable[[], float],
    ) -> None:
        fixed = {name: value for name, value in settings.items() if not callable(value)}
        self._declared = read(fixed, environment)
        self._slow: SlowSource[Declared] | None = None
        if name := next((name for name in settings if name not in fixed), None):
            self._slow = SlowSource(
                name,
                lambda: read(settings, environment),
                self._declared,
                every=_CALL_EVERY_SECONDS,
                clock=clock,
            )

    def read(self, problems: list[Problem], patience: float) -> DeclaredLimit | None:
        if self._slow:
            self._slow.refresh(patience)
            self._declared = self._slow.value
            if self._slow.problem:
                problems.append(self._slow.problem)
        problems += self._declared.problems
        return self._declared.limit

    def close(self) -> None:
        if self._slow:
            self._slow.close()
