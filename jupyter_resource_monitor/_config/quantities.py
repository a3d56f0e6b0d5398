"""Sizes, core counts and switches, as people and tools write them."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Mapping
from contextlib import suppress

from .._common.units import MIB

_QUANTITY = re.compile(r"\+?([0-9.,]+)(e[+-]?[0-9]{1,3})? ?([a-z%]*)")
_GROUPED_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3})+")
_DIGIT_GROUP_GAP = re.compile(r"(?<=[0-9])[_ ](?=[0-9]{3}(?![0-9]))")
_QUOTES_AND_SPACE = "\"'\u2018\u2019\u201c\u201d\ufeff "

_BYTE_UNITS = {"": 1, "b": 1, "byte": 1, "bytes": 1} | {
    prefix + suffix: 1024**power
    for power, prefix in enumerate("kmgtp", start=1)
    for suffix in ("", "b", "i", "ib")
}
_CORE_UNITS = {"": 1, "m": 0.001, "%": 0.01, "core": 1, "cores": 1, "cpu": 1, "cpus": 1}
_SWITCHES = dict.fromkeys(["true", "yes", "on", "1"], True) | dict.fromkeys(
    ["false", "no", "off", "0"], False
)


def parse_bytes(value: object) -> int:
    """Bytes, where 0 means no limit. Raises ValueError with words fit for the user."""
    size = parse_amount(value, _BYTE_UNITS, "a size such as 2G")
    if 0 < size < MIB:
        raise ValueError(f"that is only {size:g} bytes; expected a size such as 2G")
    if size >= 2**62:
        raise ValueError("that is more memory than any machine has; expected a size such as 2G")
    return round(size)


def parse_cores(value: object) -> float:
    """Cores, where 0 means no limit. Raises ValueError with words fit for the user."""
    expected = "a number of cores such as 2, 0.5 or 500m"
    cores = parse_amount(value, _CORE_UNITS, expected)
    if cores != 0 and not 0.001 <= cores <= 65536:
        raise ValueError(f"expected {expected}")
    return round(cores, 6)


def parse_fraction(value: object) -> float:
    fraction = parse_amount(value, {"": 1, "%": 0.01}, "a share such as 20%")
    if fraction > 1:
        raise ValueError("expected a share such as 20% or 0.2, of at most 100%")
    return fraction


def parse_switch(value: object) -> bool:
    word = tidy(str(value))
    if word not in _SWITCHES:
        raise ValueError("expected true or false")
    return _SWITCHES[word]


def tidy(text: str) -> str:
    """Return the text in lower case, without stray spaces or quotes."""
    return " ".join(text.lower().split()).strip(_QUOTES_AND_SPACE)


def parse_amount(value: object, units: Mapping[str, float], expected: str) -> float:
    """Return the number times its unit. Raise ValueError if it is negative or malformed."""
    amount = math.nan
    if isinstance(value, str):
        text = _DIGIT_GROUP_GAP.sub("", tidy(value))
        match = _QUANTITY.fullmatch(text)
        if match and match[3] in units:
            digits = _without_commas(match[1])
            with suppress(ValueError):
                amount = float(digits + (match[2] or "")) * units[match[3]]
    elif isinstance(value, numbers.Real) and not isinstance(value, bool):
        with suppress(OverflowError):
            amount = float(value)
    if not 0 <= amount < math.inf:
        raise ValueError(f"expected {expected}")
    return amount


def _without_commas(digits: str) -> str:
    if not _GROUPED_THOUSANDS.fullmatch(digits):
        return digits.replace(",", ".")
    if digits.count(",") == 1:
        raise ValueError(
            f"the comma is ambiguous; write {digits.replace(',', '')} or {digits.replace(',', '.')}"
        )
    return digits.replace(",", "")
