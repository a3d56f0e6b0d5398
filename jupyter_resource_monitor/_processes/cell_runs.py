"""What replies say of the cell that a kernel is running, and of those that it has run."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from .._common.figures import About

Status = Literal["ok", "error", "interrupted", "died", "unfinished"]
WaitingFor = Literal["input", "lock", "network", "child", "sleep"]
EXECUTION_COUNT = About("The number that the kernel gave the cell.")
CELL_ID = About("The cell's ID in its notebook. Null if the client did not send it.")
SOURCE_SHAPE = About(
    "A checksum of the lengths of the cell's lines, which shows whether it has been edited since."
)
LINE = About("From 1, in the cell as the user saw it, with its blank lines and magics.")
CALL = About("The library function that the line is in, such as `pandas.merge`, or its package.")


@dataclass(frozen=True)
class Cell:
    execution_count: Annotated[int | None, EXECUTION_COUNT]
    cell_id: Annotated[str | None, CELL_ID]
    source_shape: Annotated[int, SOURCE_SHAPE]


@dataclass(frozen=True)
class CellLine(Cell):
    """A line of a cell that was run earlier."""

    line: Annotated[int, LINE]


@dataclass(frozen=True)
class LineCost:
    """An estimate, from the few moments at which the running line was read."""

    line: Annotated[int, LINE]
    seconds: Annotated[float, About("The time before each reading that found it.", "seconds")]
    readings: Annotated[int, About("How many found it.", "count")]
    memory_change: Annotated[
        int | None, About("In bytes, between readings that both found it. It can be negative.")
    ]


@dataclass(frozen=True)
class Run(Cell):
    """One run of a cell. A figure is null where it cannot be told from the next cell's."""

    kernel_id: Annotated[str, About("Jupyter's kernel ID.")]
    start: Annotated[float, About("When it began.", "unix_seconds")]
    end: Annotated[float, About("When it ended, or was found to have.", "unix_seconds")]
    status: Annotated[
        Status, About("`unfinished`: its kernel was restarted or shut down, or never answered.")
    ]
    peak_memory: Annotated[
        int | None, About("The most that the kernel is known to have held.", "bytes")
    ] = None
    peak_is_exact: Annotated[bool, About("False if a brief spike may have been higher.")] = False
    memory_change: Annotated[int | None, About("In bytes. It can be negative.")] = None
    change_is_exact: Annotated[bool, About("False if it may be off by up to 15%.")] = False
    memory_needed: Annotated[
        int | None, About("How far the peak was above the memory at its start.", "bytes")
    ] = None
    cpu: Annotated[float | None, About("Its mean. Null for a short cell.", "cores")] = None
    core_wait: Annotated[float | None, About("The mean of the kernel's.", "fraction")] = None
    storage_wait: Annotated[float | None, About("The mean of the kernel's.", "fraction")] = None
    lines: Annotated[tuple[LineCost, ...], About("Up to ten, the slowest first.")] = ()


@dataclass(frozen=True)
class Running(Cell):
    """The cell that a kernel is running. Its line is read every few seconds."""

    since: Annotated[float, About("When it began.", "unix_seconds")]
    memory_before: Annotated[int | None, About("What the kernel held then.", "bytes")] = None
    last_time: Annotated[Run | None, About("The last run of the same code that succeeded.")] = None
    line: Annotated[int | None, LINE] = None
    line_since: Annotated[
        float | None, About("When it was first found on this line.", "unix_seconds")
    ] = None
    call: Annotated[str | None, CALL] = None
    inside: Annotated[
        CellLine | None, About("Where it is in a function that another cell defined.")
    ] = None
    waiting_for: Annotated[
        WaitingFor | None, About("Set only while it uses no CPU. `lock` also covers a queue.")
    ] = None
    waiting_program: Annotated[
        str | None, About("A program of its own that waits for input, which it will never get.")
    ] = None
    lost_worker: Annotated[
        bool, About("It waits for a pool's result, but the worker that had the task has died.")
    ] = False
