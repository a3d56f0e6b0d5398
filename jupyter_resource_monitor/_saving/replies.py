"""What the routes for saved variables give."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from .._common.figures import About
from .._common.untrusted import AtMost

MOST_VARIABLES = 10_000
_Names = Annotated[tuple[str, ...], AtMost(MOST_VARIABLES)]


@dataclass(frozen=True)
class LeftOut:
    """A variable, a table's attribute or a folder that was not saved, or not restored."""

    name: Annotated[str, About("Its name.")]
    reason: Annotated[str, About("Why, as a sentence or as an error's text.")]


LeftOuts = Annotated[tuple[LeftOut, ...], AtMost(MOST_VARIABLES)]


@dataclass(frozen=True)
class SaveResult:
    """A save that is whole and on disk."""

    id: Annotated[str, About("The save's ID.")]
    size: Annotated[int, About("What it takes on disk.", "bytes")]
    saved: Annotated[_Names, About("The variables in it.")]
    skipped: Annotated[LeftOuts, About("The others.")]
    replaces: Annotated[
        tuple[str, ...], About("The saves that it replaces. They are gone, unless `keep_earlier`.")
    ]


@dataclass(frozen=True)
class Save:
    """One notebook's variables on disk."""

    id: Annotated[str, About("Its ID.")]
    path: Annotated[str, About("The notebook. It is absolute if that is outside the root folder.")]
    time: Annotated[float, About("When it began.", "unix_seconds")]
    size: Annotated[int, About("What it takes on disk.", "bytes")]
    variables: Annotated[_Names, About("Their names, biggest first.")]
    sizes: Annotated[
        dict[str, int], About("By name, the memory that each of the large ones needs.")
    ]
    language: Annotated[str, About("`python` or `r`.")]
    offered_to: Annotated[
        dict[str, float],
        About("By ID, when each kernel started that is newer than it, and has not restored it."),
    ]


@dataclass(frozen=True)
class Transfer:
    """A save or a restore that is under way."""

    kernel_id: Annotated[str, About("Jupyter's kernel ID.")]
    action: Annotated[Literal["save", "restore", "compare"], About("What it is.")]
    done: Annotated[float | None, About("Roughly how far it has come.", "fraction")]


@dataclass(frozen=True)
class Saves:
    """All that this user has saved."""

    saved: Annotated[list[Save], About("Newest first.")]
    under_way: Annotated[list[Transfer], About("At most one for each kernel.")]
    folder: Annotated[str, About("Where the files are.")]


@dataclass(frozen=True)
class ChangedVersion:
    """A language or library whose version is not the one that a save was made with."""

    name: Annotated[str, About("Its name.")]
    saved: Annotated[str, About("The version then.")]
    present: Annotated[str | None, About("Null if it is not installed.")]


@dataclass(frozen=True)
class Comparison:
    """What to know before restoring a save in a kernel."""

    existing: Annotated[_Names, About("The saved names that the kernel already has.")]
    changed: Annotated[tuple[ChangedVersion, ...], About("The versions that differ.")]
    room: Annotated[int, About("The memory that a restore may take.", "bytes")]


@dataclass(frozen=True)
class Restored:
    """What came of restoring."""

    restored: Annotated[_Names, About("The variables that the kernel now has from the save.")]
    failed: Annotated[LeftOuts, About("The others that were asked for.")]
