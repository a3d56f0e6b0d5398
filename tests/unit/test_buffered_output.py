"""Which closed tab's output is discarded when the server has grown by 8 MiB near the limit."""

import pytest

from jupyter_resource_monitor._guard.growth import Culprit
from jupyter_resource_monitor._guard.headroom import Headroom
from jupyter_resource_monitor._server.guard.buffered_output import discard_one
from tests.support.samples import SERVER
from tests.support.workloads import GIB, MIB

MESSAGE = ("iopub", [bytes(MIB)])


@pytest.mark.parametrize(
    ("counts", "left", "is_real", "discarded"),
    [
        ({}, 2, True, None),
        ({"a": (50, 50)}, 20, True, None),
        ({"a": (50, 51)}, 20, True, None),
        ({"a": (50, 58)}, 20, True, "a"),
        ({"a": (50, 4)}, 20, True, "a"),
        ({"old": (90, 90), "new": (0, 8)}, 20, True, "new"),
        ({"a": (0, 1), "b": (5, 7), "c": (0, 1)}, 20, True, "b"),
        ({"a": (9, 9), "b": (50, 50)}, 4, True, "b"),
        ({"a": (50, 50)}, 4, False, None),
        ({"a": (0, 0)}, 4, True, None),
    ],
)
def test_only_what_grew_goes_until_linux_is_about_to_kill(counts, left, is_real, discarded):
    buffers = {name: [MESSAGE] * now for name, (_, now) in counts.items()}
    server = Culprit(SERVER, [], 8 * MIB, {name: before for name, (before, _) in counts.items()})
    headroom = Headroom(left * MIB, GIB, "cgroup" if is_real else "config")
    assert headroom.is_real is is_real
    assert discard_one(buffers, headroom, server) == discarded
    assert {name: len(each) for name, each in buffers.items()} == {
        name: 0 if name == discarded else now for name, (_, now) in counts.items()
    }
