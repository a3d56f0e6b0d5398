import re
from dataclasses import dataclass
from typing import Annotated, Literal

import pytest

from jupyter_resource_monitor._common.untrusted import AtMost, parse


@dataclass
class Row:
    size: int | None
    share: Annotated[float, AtMost(1)] = 0
    level: Literal["ok", "low"] = "ok"
    name: Annotated[str, AtMost(3)] = ""
    code: Annotated[str, re.compile("[a-z]+")] | None = None
    is_new: bool = False


@dataclass
class Table:
    rows: Annotated[tuple[Row, ...], AtMost(2)]


def test_what_is_long_is_cut_and_what_is_unknown_is_dropped():
    text = '{"rows": [{"size": 1, "share": 1, "name": "abcdef", "later": []}, {}, "cut"]}'
    assert parse(Table, text) == Table((Row(1, share=1, name="abc"), Row(None)))


@pytest.mark.parametrize(
    "field",
    [
        *(f'"size": {each}' for each in ("-1", "1.5", "true", '"1"', 2**53 + 1)),
        *(f'"share": {each}' for each in ("1.01", "NaN", "Infinity", "null")),
        *('"level": "secret"', '"level": []', '"name": 1', '"code": "secret\\n"', '"is_new": 1'),
    ],
)
def test_a_wrong_field_is_named_and_not_quoted(field):
    with pytest.raises(ValueError, match=rf"^rows\.0\.{field.split(chr(34))[1]} must be") as error:
        parse(Table, f'{{"rows": [{{{field}}}]}}')
    assert "secret" not in str(error.value)


@pytest.mark.parametrize("text", [b"", b"\xff", b"[]", b"{}", b"[" * 100_000, b"1" * 5000])
def test_what_is_no_such_object_is_refused(text):
    with pytest.raises(ValueError, match=r"must be|JSON|digits"):
        parse(Table, text)
