"""What the routes that look inside a kernel give."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from .._common.figures import About
from .._common.untrusted import AtMost

LeftoverKind = Literal[
    "outputs",
    "traceback",
    "figures",
    "widgets",
    "printed",
    "garbage",
    "idle_workers",
    "allocator",
    "gpu_cache",
]
LEFTOVER_KINDS: tuple[LeftoverKind, ...] = get_args(LeftoverKind)
_Names = Annotated[tuple[str, ...], AtMost(20)]
_GpuSize = Annotated[int | None, About("Its GPU memory. Null where it has none.", "bytes")]
_Estimated = Annotated[bool, About("Whether the size was worked out from a sample, or may be low.")]


@dataclass(frozen=True, kw_only=True)
class Column:
    """One column of a table. The sizes of text are worked out from a sample."""

    name: Annotated[str, About("Its name, as text.")]
    type: Annotated[str, About("Its library's name for its type.")]
    size: Annotated[int, About("What it holds.", "bytes")]
    smaller_type: Annotated[
        str | None, About("A type that holds the same values in a third less, or better.")
    ] = None
    smaller_size: Annotated[int | None, About("What it would then hold.", "bytes")] = None
    code: Annotated[str | None, About("The Python that converts it. We never run it.")] = None


@dataclass(frozen=True, kw_only=True)
class Variable:
    """One object, with all that it holds. What several hold counts under only one of them."""

    names: Annotated[_Names, About("All its names, up to 20. In R, each name is a variable.")]
    type: Annotated[str, About("Its class's name.")]
    description: Annotated[str | None, About("Its shape or length, in words.")]
    size: Annotated[int, About("What deleting it would free, unless it is shared.", "bytes")]
    gpu_size: _GpuSize
    estimated: _Estimated = False
    shared_with: Annotated[
        _Names,
        About("Up to 20 other variables that hold a tenth of it or more, and would keep that."),
    ] = ()
    pinned_by: Annotated[
        tuple[LeftoverKind, ...],
        About("The leftovers that hold it too. Deleting it clears as much of them as it must."),
    ] = ()
    columns: Annotated[
        tuple[Column, ...],
        AtMost(50),
        About("For a large pandas, Polars or Arrow table, its 50 biggest columns, biggest first."),
    ] = ()


@dataclass(frozen=True, kw_only=True)
class Leftover:
    """Memory that no variable holds, and that can be freed."""

    kind: Annotated[LeftoverKind, About("What it is.")]
    size: Annotated[int | None, About("Null where only freeing it would tell.", "bytes")]
    gpu_size: _GpuSize
    estimated: _Estimated = False
    count: Annotated[int | None, About("How many results, figures, widgets or workers.", "count")]
    names: Annotated[_Names, About("For `outputs`, up to 20 such as `Out[3]`, biggest first.")] = ()


@dataclass(frozen=True, kw_only=True)
class Inspection:
    """What holds a kernel's memory."""

    memory: Annotated[int | None, About("The kernel's, with its descendants.", "bytes")]
    variables: Annotated[
        tuple[Variable, ...], AtMost(100), About("The 100 biggest, biggest first.")
    ]
    omitted: Annotated[int, About("How many more variables there are.", "count")] = 0
    omitted_size: Annotated[int, About("What those hold together.", "bytes")] = 0
    leftovers: Annotated[
        tuple[Leftover, ...], About("Those that hold 1 MiB or more, biggest first.")
    ]
    unexplained: Annotated[
        int | None,
        About("The rest: the interpreter, libraries, other processes and what we missed.", "bytes"),
    ]


@dataclass(frozen=True, kw_only=True)
class Freed:
    """What came of freeing."""

    freed: Annotated[
        int | None,
        About(
            "How far the kernel's memory fell. It is measured from outside, unless the kernel is "
            "on another machine.",
            "bytes",
        ),
    ]
    gpu_freed: Annotated[
        int | None, About("The same for its GPU memory, where that is known.", "bytes")
    ]
    still_held: Annotated[
        _Names, About("The deleted variables that something else still holds.")
    ] = ()
