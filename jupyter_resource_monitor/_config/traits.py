"""The types of our settings. Each takes a value as people write it, and holds it as a plain one."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from traitlets import TraitType

from .parsing import is_unset
from .quantities import parse_bytes, parse_cores, parse_switch
from .ray_address import parse_address
from .times import parse_duration, parse_moment
from .warning_settings import parse_help_text, parse_help_url, parse_level


def _type(name: str, parse: Callable[[Any], object]) -> Callable[..., TraitType[Any, Any]]:
    """A blank value means the default. One that cannot be read raises ValueError."""

    class Setting(TraitType[Any, Any]):
        default_value = None

        def from_string(self, s: str) -> str | None:
            return None if s == "None" else s

        def from_string_list(self, flags: list[str]) -> object:
            return flags if len(flags) > 1 else self.from_string(flags[0])

        def validate(self, _: object, value: object) -> object:
            return self.default_value if is_unset(value) else parse(value)

    Setting.__name__ = name  # --help-all shows it.
    return partial(Setting, config=True)


def _items(value: Any) -> list[Any]:
    """One item or many. A command line can give a list or a dict only as text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, SyntaxError, TypeError):
            value = ast.literal_eval(value.strip())
    if isinstance(value, Mapping):
        return [f"{path}={size}" for path, size in value.items()]
    is_many = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return [item for item in (value if is_many else [value]) if not is_unset(item)]


def _pairs(value: Any) -> dict[Any, object]:
    items = (str(item).rpartition("=") for item in _items(value))
    pairs = ((path, size) if path else (equals + size, None) for path, equals, size in items)
    return dict(value if isinstance(value, Mapping) else pairs)


Size = _type("Size", lambda value: value if callable(value) else parse_bytes(value))
Cores = _type("Cores", lambda value: value if callable(value) else parse_cores(value))
Switch, Share = _type("Switch", parse_switch), _type("Share", parse_level)
Moment = _type("Moment", parse_moment)
Duration = _type("Duration", partial(parse_duration, least=0))
Text, Url = _type("Text", parse_help_text), _type("Url", parse_help_url)
Address = _type("Address", lambda value: parse_address(value) and value)
Paths, Quotas = _type("Paths", _items), _type("Quotas", _pairs)
