"""What a resource is made of: a reader that does I/O and may fail, and a model that does none.

The model turns readings into a dataclass of figures, whose fields are described with `About`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from .._common.problems import Problem
from .._config.declared_limits import DeclaredLimit
from .._config.parsing import parse_setting
from .._config.plan import Plan, Thresholds
from .._os.cgroup import Cgroups
from .._os.cgroup.folder import is_unread_file
from .._os.system import Machine, System
from .._processes.scan import Scan
from .._processes.work import Work
from .._processes.workload import Workload

_Reading = TypeVar("_Reading")
_Figures = TypeVar("_Figures")


class Sources(NamedTuple):
    """What a reader may read from."""

    system: System
    cgroups: Cgroups
    plan: Plan
    environment: Mapping[str, str]
    clock: Callable[[], float]
    root: str = ""
    """What is put before the paths of the system's files, which lets tests supply their own."""

    def variable(
        self, name: str, parse: Callable[[object], _Reading], problems: list[Problem]
    ) -> _Reading | None:
        return parse_setting(name, self.environment.get(name), parse, problems)


class Sample(NamedTuple):
    """Everything that was read at one moment."""

    time: float
    clock: float
    """Monotonic seconds, for rates."""
    scan: Scan
    workload: Workload = Workload()
    machine: Machine = Machine()
    declared_memory: DeclaredLimit | None = None
    declared_cpu: DeclaredLimit | None = None
    readings: Mapping[type[Reader[Any]], Any] = {}
    problems: Sequence[Problem] = ()
    thresholds: Thresholds = Thresholds()
    watched: bool | None = None
    """Whether a client of the server is looking. None for a sample that a user's code asked for."""

    def reading(self, reader: type[Reader[_Reading]]) -> _Reading:
        reading: _Reading = self.readings.get(reader, reader.nothing())
        return reading

    def could_not_read(self, controller: str) -> bool:
        """Return whether a file of this cgroup controller failed, so a limit may be missing."""
        return any(is_unread_file(problem, controller) for problem in self.problems)


class Reader(ABC, Generic[_Reading]):
    source: ClassVar[str]
    """What a problem is put down to if `read` raises."""
    may_wait: ClassVar[bool] = False
    """Whether `read` may wait. If so it runs before the scan, and its sample has the last one."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources

    @staticmethod
    @abstractmethod
    def nothing() -> _Reading:
        """Return the reading that stands in for one that failed."""

    @abstractmethod
    def read(self, sample: Sample, problems: list[Problem], patience: float) -> _Reading:
        """Return a reading. Wait at most `patience` seconds for a call that may hang."""

    def close(self) -> None:
        """Release whatever it keeps open."""


class Model(Protocol[_Figures]):
    def derive(self, sample: Sample, work: Work, previous: _Figures | None) -> _Figures:
        """Return a dataclass of figures, a tuple of them, or None. It reads no file or clock."""


class Resource(NamedTuple):
    name: str
    """Its name in a `level_changed` event."""
    reader: type[Reader[Any]] | None
    """None if the scan and the workload hold all that it needs."""
    model: Callable[[], Model[Any]]
