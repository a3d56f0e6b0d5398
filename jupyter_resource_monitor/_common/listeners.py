"""Lets a part tell the parts above it of something, without knowing them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, ParamSpec

_P = ParamSpec("_P")


class Listeners(Generic[_P]):
    def __init__(self) -> None:
        self._all: list[Callable[_P, object]] = []

    def add(self, listener: Callable[_P, object]) -> None:
        self._all.append(listener)

    def tell(self, *arguments: _P.args, **keywords: _P.kwargs) -> None:
        for listener in self._all:
            listener(*arguments, **keywords)
