"""What follows from the list of resources, so that nothing can be forgotten for a new one."""

import dataclasses
import json
from typing import get_args, get_type_hints

import pytest

from jupyter_resource_monitor._common.figures import About, Level, annotations_of
from jupyter_resource_monitor._resources.resource_list import RESOURCES, Resources
from jupyter_resource_monitor._sampling.events import Event
from scripts.openapi import EVENTS, document
from tests.support import openapi


def figures_class(name):
    hint = get_type_hints(Resources)[name]
    return next(kind for kind in (hint, *get_args(hint)) if dataclasses.is_dataclass(kind))


@pytest.mark.parametrize("name", RESOURCES)
def test_a_resource_has_a_level_a_column_in_history_and_a_metric(name):
    kind = figures_class(name)
    abouts = annotations_of(kind, About).values()
    assert get_type_hints(kind)["level"] == Level
    assert any(about.history for about in abouts)
    assert any(about.metric for about in abouts)


@pytest.mark.parametrize("name", RESOURCES)
def test_where_there_are_several_of_a_resource_each_has_its_own_column_and_label(name):
    abouts = annotations_of(figures_class(name), About).values()
    several = getattr(get_type_hints(Resources)[name], "__origin__", None) is tuple
    assert sum(about.label is not None for about in abouts) == several
    assert {"{}" in about.history for about in abouts if about.history} == {several}


def test_every_kind_of_event_is_in_the_openapi_document():
    def kinds(base):
        return [each for kind in base.__subclasses__() for each in kinds(kind) or [kind]]

    assert set(kinds(Event)) == set(EVENTS)


def test_the_openapi_document_is_current():
    assert json.loads(json.dumps(document())) == openapi.document(), "Run `make openapi`."
