"""What became of each file. Field for field, these are items of the JSON."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Literal

Status = Literal["ok", "incomplete", "failed", "timed_out", "died", "no_kernel", "not_a_notebook"]
"""`incomplete` means that it reached its end without doing all of its work."""


@dataclass(frozen=True)
class CellName:
    number: int
    """Counting every cell from 1, Markdown included."""
    code_cell: int
    """Counting only the code cells from 1."""
    first_line: str
    _: KW_ONLY
    line: int | None = None
    """The line that raised an error, where the kernel says which."""
    line_text: str | None = None

    def __str__(self) -> str:
        quoted = (
            f"line {self.line}: {self.line_text}" if self.line else f"starts: {self.first_line}"
        )
        return f"code cell {self.code_cell} ({quoted})"


@dataclass(frozen=True)
class CellResult(CellName):
    peak_memory: int
    seconds: float


@dataclass(frozen=True)
class CellError(CellName):
    name: str
    message: str
    expected: bool
    """Whether the cell is tagged as one that raises, or was saved with an error of this name."""


@dataclass(frozen=True)
class ShmFile:
    path: str
    size: int


@dataclass(frozen=True)
class Result:
    path: str
    status: Status
    error: str | None = None
    peak_memory: int | None = None
    """Unless the status is `ok`, the whole notebook needs at least this."""
    peak_cell: int | None = None
    final_memory: int | None = None
    cores: float | None = None
    gpu_memory: int | None = None
    seconds: float | None = None
    cells: tuple[CellResult, ...] = ()
    cores_wanted: float | None = None
    """An estimate of `cores` on a machine that has nothing else to do."""
    waiting_seconds: float | None = None
    """The part of `seconds` that was lost in waiting for a core."""
    errors: tuple[CellError, ...] = ()
    skipped_cells: tuple[CellName, ...] = ()
    shm_files: tuple[ShmFile, ...] = ()
    """What it left in /dev/shm, biggest first. The memory figures include these."""
    dropped_cells: int = 0
    """How many of its code cells this command has no way to run."""
    fingerprint: str | None = None
    """A hash of what was run, by which --from knows that it has not changed."""
    reused: bool = False

    @property
    def own_seconds(self) -> float:
        """How long it would take on a machine that has nothing else to do."""
        return max((self.seconds or 0) - (self.waiting_seconds or 0), 0)

    @property
    def own_cores(self) -> float:
        return self.cores_wanted or self.cores or 0

    @property
    def failed_cells(self) -> int:
        return sum(not error.expected for error in self.errors)

    def cell(self, number: int | None) -> CellResult | None:
        return next((cell for cell in self.cells if cell.number == number), None)


@dataclass(frozen=True)
class LeftOut:
    """A file or folder that was passed over on purpose."""

    path: str
    reason: str
