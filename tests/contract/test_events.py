"""Real events. The types that need an OOM kill or the guard are pinned in test_openapi.py alone."""

import pytest

from tests.support.waiting import eventually

from .shapes import faults


@pytest.mark.parametrize(
    ("event_type", "released"),
    [
        ("level_changed", "LevelChanged"),
        ("kernel_died", "KernelDied"),
        ("server_died", "ServerDied"),
    ],
)
def test_an_event_has_its_fields(server, death, event_type, released):
    assert faults(f"[{released}]", eventually(lambda: server.events(event_type) or None)) == []


def test_jupyters_event_stream_carries_it_under_the_same_schema_id(death):
    assert death["schema_id"] == "urn:jupyter-resource-monitor:event:v1"
    assert (death["type"], death["cause"]) == ("kernel_died", "exited")
    assert faults("KernelDied", death) == []
