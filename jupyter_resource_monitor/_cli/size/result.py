"""What became of one notebook. Field for field, it is an item of `notebooks` in the JSON."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "failed", "timed_out", "died", "no_kernel", "not_a_notebook"]


@dataclass(frozen=True)
class CellResult:
    number: int
    """Counting every cell from 1, Markdown included."""
    first_line: str
    peak_memory: int
    seconds: float


@dataclass(frozen=True)
class Result:
    path: str
    status: Status
    error: str | None = None
    peak_memory: int | None = None
    peak_cell: int | None = None
    final_memory: int | None = None
    cores: float | None = None
    gpu_memory: int | None = None
    seconds: float | None = None
    cells: tuple[CellResult, ...] = ()

    def cell(self, number: int | None) -> CellResult | None:
        return next((cell for cell in self.cells if cell.number == number), None)
