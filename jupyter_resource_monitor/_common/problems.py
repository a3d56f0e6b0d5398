"""How a source says why a figure is missing or uncertain."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, TypeVar

from .figures import About

_T = TypeVar("_T")
_U = TypeVar("_U")
# Also those that break a line or reorder it, and the bytes of a file name that are no text.
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Problem:
    """Why a figure is missing or uncertain."""

    source: Annotated[str, About("The setting, variable or source concerned.")]
    message: Annotated[str, About("In words for the user.")]


def ignored(setting: str, value: object, reason: object, used: object = None) -> Problem:
    shown = " ".join(str(value).split())[:60]
    instead = "It counts as unset" if used is None else f"Using {used} instead"
    return Problem(setting, f'Ignored "{shown}": {reason}. {instead}.')


def unreadable(source: str, error: BaseException) -> Problem:
    return Problem(source, f"Could not be read: {describe(error)}.")


def describe(error: BaseException) -> str:
    """Return the error as one short line, since it goes to the log and to every client."""
    text = " ".join(str(error).split())[:200]
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def printable(text: str) -> str:
    """Return it on one line, with nothing that a terminal would obey."""
    return _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


def attempt(source: str, read: Callable[[], _T], fallback: _U, problems: list[Problem]) -> _T | _U:
    """Return what `read` gives. If it raises, only its own figures are lost."""
    try:
        return read()
    except Exception as error:
        problems.append(unreadable(source, error))
        return fallback
