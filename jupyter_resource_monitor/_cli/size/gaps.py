"""Tells whether a notebook that reached its end has done all of its work."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from .notebooks import RAISES_TAG
from .result import CellError

_IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError")


def gaps(errors: Sequence[CellError], dropped: Sequence[str], allow_errors: bool) -> Iterator[str]:
    """Yield each reason why the notebook may need more than was measured, and its remedy."""
    unexpected = [error for error in errors if not error.expected]
    # A student would fix a failed import, so even --allow-errors does not excuse it.
    if error := next((each for each in unexpected if each.name in _IMPORT_ERRORS), None):
        yield (
            f"An import failed in {error}, so the code that needs it did not do its work. "
            f"Install it in the kernel's environment, or tag the cell {RAISES_TAG}."
        )
    elif unexpected and not allow_errors:
        error = unexpected[0]
        yield (
            f"The {error.name} in {error} is not the error that was saved, so the cell may have "
            f"stopped early. To accept it, pass --allow-errors, or tag the cell {RAISES_TAG}."
        )
    for reason, count in Counter(dropped).items():
        cells = "1 code cell was" if count == 1 else f"{count} code cells were"
        yield f"{cells} not run, because {reason}."
