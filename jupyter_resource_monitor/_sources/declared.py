"""Limits that someone declared, which nothing need enforce: settings, JupyterHub, Slurm."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Literal, NamedTuple

from .problem import Problem, describe
from .quantities import MIB, parse_bytes, parse_cores
from .settings import parse_setting

Settings = Mapping[str, object]
"""Setting names and their values, most preferred first. A value may be a callable."""


class DeclaredLimit(NamedTuple):
    amount: float
    source: Literal["config", "environment", "slurm"]


class Declared(NamedTuple):
    limit: DeclaredLimit | None = None
    problems: tuple[Problem, ...] = ()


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
