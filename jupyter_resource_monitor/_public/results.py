"""What the public functions return. Bytes and cores; None where unknown."""

from __future__ import annotations

from dataclasses import dataclass, field

from .._common import text, wording
from .._common.problems import printable


@dataclass(frozen=True, repr=False, kw_only=True)
class Gpu:
    """One GPU or MIG slice. `memory_used` covers all programs on it."""

    index: int
    uuid: str | None
    name: str | None
    memory_total: int | None
    memory_used: int | None
    utilization: float | None
    vendor: str
    shares_system_memory: bool

    def __repr__(self) -> str:
        used, total = text.size(self.memory_used), text.size(self.memory_total)
        return f"{self.name or 'GPU'}, {used} of {total} used"


@dataclass(frozen=True, repr=False, kw_only=True)
class Limits:
    """A source is `cgroup`, `affinity`, `host`, `config`, `environment`, or a scheduler's name."""

    memory: int | None
    memory_source: str
    memory_enforced: bool
    cpu: float | None
    cpu_source: str
    cpu_enforced: bool
    gpus: tuple[Gpu, ...]
    gpus_source: str
    """`environment` where a variable such as CUDA_VISIBLE_DEVICES withholds some, else `host`."""
    problems: tuple[str, ...]
    process_limits: dict[str, int] = field(default_factory=dict, hash=False)
    """What `ulimit` sets on this process: `address_space`, `data`, `processes`, `open_files`."""

    def __repr__(self) -> str:
        rows = [
            ["Memory", f"{text.size(self.memory)}, {wording.ORIGINS[self.memory_source].full}"],
            ["CPU", f"{text.cores(self.cpu)}, {wording.ORIGINS[self.cpu_source].full}"],
        ]
        for name in sorted(self.process_limits.keys() & {"address_space", "data"}):
            title, scope = wording.PROCESS_LIMITS[name]
            rows.append([title, f"{text.size(self.process_limits[name])}, {scope}"])
        return _with_gpus_and_problems(rows, self.gpus, self.problems)


@dataclass(frozen=True, repr=False, kw_only=True)
class Usage:
    """Under a Jupyter server these cover all of its processes, as its status bar does."""

    memory_used: int | None
    memory_available: int | None
    cpu_used: float | None
    gpus: tuple[Gpu, ...]
    problems: tuple[str, ...]

    def __repr__(self) -> str:
        rows = [
            [
                "Memory",
                f"{text.size(self.memory_used)} used, {text.size(self.memory_available)} available",
            ],
            ["CPU", f"{text.cores(self.cpu_used)} in use"],
        ]
        return _with_gpus_and_problems(rows, self.gpus, self.problems)


@dataclass(repr=False, kw_only=True)
class Measurement:
    """Of this process and its descendants. The figures are None until the block has ended."""

    seconds: float | None = None
    peak_memory: int | None = None
    start_memory: int | None = None
    """What was in use already, and is part of `peak_memory`."""
    cores: float | None = None
    """The mean."""

    def __repr__(self) -> str:
        if self.seconds is None:
            return "Still measuring"
        return (
            f"{text.duration(self.seconds)}, peak {text.size(self.peak_memory)} "
            f"({text.size(self.start_memory)} at the start), {text.cores(self.cores)}"
        )


def _with_gpus_and_problems(
    rows: list[list[str]], gpus: tuple[Gpu, ...], problems: tuple[str, ...]
) -> str:
    rows += [[f"GPU {gpu.index}", repr(gpu)] for gpu in gpus]
    return text.table(rows + [["Problem", printable(problem)] for problem in problems])
