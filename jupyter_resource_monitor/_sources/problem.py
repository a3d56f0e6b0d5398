"""How a source says why a figure is missing or uncertain."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    source: str
    message: str


def ignored(setting: str, value: object, reason: object) -> Problem:
    shown = " ".join(str(value).split())[:60]
    return Problem(setting, f'Ignored "{shown}": {reason}.')


def unreadable(source: str, error: BaseException) -> Problem:
    return Problem(source, f"Could not be read: {describe(error)}.")


def describe(error: BaseException) -> str:
    """One bounded line, since it goes to the log and to every client."""
    text = " ".join(str(error).split())[:200]
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
