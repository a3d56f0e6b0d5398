"""Limits that someone declared, which nothing need enforce: settings, JupyterHub, Slurm."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Literal, NamedTuple

from .._common.problems import Problem, describe
from .._common.slow_calls import SlowCall
from .._common.units import MIB
from .parsing import parse_setting
from .quantities import parse_bytes, parse_cores

_CALL_EVERY_SECONDS = 2

Settings = Mapping[str, object]
"""Setting names and their values, most preferred first. A value may be a callable."""


class DeclaredLimit(NamedTuple):
    amount: float
    source: Literal["config", "environment", "slurm"]


class Declared(NamedTuple):
    limit: DeclaredLimit | None = None
    problems: tuple[Problem, ...] = ()


class DeclaredLimitReader:
    """Keeps a declared limit current. A callable is asked on a thread of its own."""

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


def read_memory(settings: Settings, environment: Mapping[str, str]) -> Declared:
    reader = _Reader(environment)
    return reader.first(settings, "MEM_LIMIT", parse_bytes, reader.slurm_memory)


def read_cpu(settings: Settings, environment: Mapping[str, str]) -> Declared:
    reader = _Reader(environment)
    return reader.first(settings, "CPU_LIMIT", parse_cores, reader.slurm_cpus)


class _Reader:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._problems: list[Problem] = []

    def first(
        self,
        settings: Settings,
        variable: str,
        parse: Callable[[object], float],
        from_slurm: Callable[[], float | None],
    ) -> Declared:
        def in_order() -> Iterator[DeclaredLimit | None]:
            for name, value in settings.items():
                amount = self._parse(name, value, parse)
                if amount is not None:
                    yield DeclaredLimit(amount, "config") if amount else None
            if amount := self._variable(variable, parse):
                yield DeclaredLimit(amount, "environment")
            if amount := from_slurm():
                yield DeclaredLimit(amount, "slurm")

        limit = next(in_order(), None)
        return Declared(limit, tuple(self._problems))

    def slurm_memory(self) -> float | None:
        # The three come from options that exclude each other. 0 for a node means all of it.
        per_node = self._variable("SLURM_MEM_PER_NODE", _parse_mebibytes)
        if per_node is not None:
            return per_node
        if per_cpu := self._variable("SLURM_MEM_PER_CPU", _parse_mebibytes):
            return per_cpu * (self.slurm_cpus() or 0)
        if per_gpu := self._variable("SLURM_MEM_PER_GPU", _parse_mebibytes):
            return per_gpu * (self._variable("SLURM_GPUS_ON_NODE", _parse_whole) or 0)
        return None

    def slurm_cpus(self) -> float | None:
        return self._variable("SLURM_CPUS_ON_NODE", _parse_whole) or self._variable(
            "SLURM_CPUS_PER_TASK", _parse_whole
        )

    def _variable(self, name: str, parse: Callable[[object], float]) -> float | None:
        return self._parse(name, self._environment.get(name), parse)

    def _parse(self, name: str, value: object, parse: Callable[[object], float]) -> float | None:
        if callable(value):
            try:
                value = value()
            except (Exception, SystemExit) as error:
                self._problems.append(Problem(name, f"Ignored: it raised {describe(error)}."))
                return None
        return parse_setting(name, value, parse, self._problems)


def _parse_whole(value: object) -> int:
    text = str(value).strip()
    if not (text.isascii() and text.isdigit() and len(text) < 12):
        raise ValueError("expected a whole number")
    return int(text)


def _parse_mebibytes(value: object) -> int:
    try:
        return _parse_whole(value) * MIB
    except ValueError:
        return parse_bytes(value)
