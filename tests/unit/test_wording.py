"""Python's words and figures are those of the page."""

import json
from pathlib import Path
from typing import get_args

import pytest

from jupyter_resource_monitor._common import text, wording
from jupyter_resource_monitor._common.figures import Source
from jupyter_resource_monitor._hub.reports import DeathCause
from jupyter_resource_monitor._resources.slowdown import Cause

SIZES = Path(__file__).parents[2] / "labextension/test/text/sizes.json"


@pytest.mark.parametrize(("size", "shown"), json.loads(SIZES.read_bytes()))
def test_a_size_reads_as_in_the_page(size, shown):
    assert text.size(size) == shown


@pytest.mark.parametrize(
    ("table", "names"),
    [(wording.ORIGINS, Source), (wording.WAITS, Cause), (wording.DEATHS, DeathCause)],
)
def test_every_name_has_its_words(table, names):
    assert set(table) == set(get_args(names))
