"""Limits that someone declared, which nothing need enforce: settings, a hub, a scheduler."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Literal, NamedTuple

from .._common.figures import Scheduler
from .._common.problems import Problem, describe
from .._common.slow_calls import SlowCall
from .parsing import parse_setting
from .quantities import parse_bytes, parse_cores
from .schedulers import Job

_CALL_EVERY_SECONDS = 2

Settings = Mapping[str, object]
"""Setting names and their values, most preferred first. A value may be a callable."""


class DeclaredLimit(NamedTuple):
    amount: float
    source: Literal["config", "environment", Scheduler]
    kills: bool = False
    """Whether the scheduler is known to end the whole job for passing it."""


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

    @property
    def limit(self) -> DeclaredLimit | None:
        return self._declared.value.limit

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
    return _first(settings, environment, "MEM_LIMIT", parse_bytes, Job.memory)


def read_cpu(settings: Settings, environment: Mapping[str, str]) -> Declared:
    return _first(settings, environment, "CPU_LIMIT", parse_cores, Job.cores)


def _first(
    settings: Settings,
    environment: Mapping[str, str],
    variable: str,
    parse: Callable[[object], float],
    of_job: Callable[[Job], float | None],
) -> Declared:
    problems: list[Problem] = []

    def in_order() -> Iterator[DeclaredLimit | None]:
        for name, value in settings.items():
            amount = parse_setting(name, _value_of(name, value, problems), parse, problems)
            if amount is not None:
                yield DeclaredLimit(amount, "config") if amount else None
        if amount := parse_setting(variable, environment.get(variable), parse, problems):
            yield DeclaredLimit(amount, "environment")
        job = Job(environment, problems)
        if amount := of_job(job):
            yield DeclaredLimit(amount, job.scheduler)

    limit = next(in_order(), None)
    return Declared(limit, tuple(problems))


def _value_of(name: str, value: object, problems: list[Problem]) -> object:
    try:
        return value() if callable(value) else value
    except (Exception, SystemExit) as error:
        problems.append(Problem(name, f"Ignored: it raised {describe(error)}. It counts as unset."))
        return None
