"""Which samples are sent to the websocket's clients."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from jupyter_resource_monitor._resources.culling import Culling
from jupyter_resource_monitor._resources.deadline import Deadline
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from jupyter_resource_monitor._server.replies import GuardState, Usage
from jupyter_resource_monitor._server.subscribe.subscribers import Subscribers
from tests.support.samples import sample
from tests.support.workloads import GIB, MIB

OBSERVATION = SnapshotBuilder().observe(sample())
SNAPSHOT = OBSERVATION.snapshot
USAGE = Usage(
    **vars(SNAPSHOT) | {"memory": replace(SNAPSHOT.memory, used=GIB, available=20 * GIB)},
    guard=GuardState(True, True, True, False, True, (), ()),
    last_event_id=None,
    started_at=0,
    has_cluster=False,
    help=None,
    inspectable_languages=(),
    saved_changed_at=None,
)


def changed(part, **fields):
    return replace(USAGE, **{part: replace(getattr(USAGE, part), **fields)})


class Page:
    def __init__(self, wants_every_sample=False):
        self.wants_every_sample, self.sent = wants_every_sample, 0

    def send_soon(self):
        self.sent += 1


def which_are_sent(usages, interval=1, page=None):
    page, sent = page or Page(), []
    sampler = SimpleNamespace(interval=interval, note_client=list, expect_work=list)
    loop = SimpleNamespace(add_callback=lambda callback: callback())
    subscribers = Subscribers(sampler, loop)
    subscribers.add(page)
    for number, usage in enumerate(usages):
        page.sent = 0
        subscribers.observe(OBSERVATION._replace(sample=sample(clock=number * interval)), usage)
        sent += [number] * page.sent
    return sent


@pytest.mark.parametrize(
    ("usage", "is_sent"),
    [
        (replace(USAGE, time=USAGE.time + 1, processes_time=USAGE.time + 1), False),
        (changed("memory", used=GIB + MIB // 2), False),
        (changed("memory", available=20 * GIB - 10 * MIB), False),
        (changed("memory", used=GIB + 2 * MIB), True),
        (changed("memory", used=None), True),
        (changed("memory", source="config"), True),
        (changed("guard", enabled=False), True),
        (replace(USAGE, inspectable_languages=("r",)), True),
    ],
)
def test_a_sample_is_sent_if_a_page_could_show_the_difference(usage, is_sent):
    assert which_are_sent([USAGE, usage]) == [0, 1][: 1 + is_sent]


def test_a_moved_deadline_is_sent():
    usages = [replace(USAGE, deadline=Deadline(end, "slurm", "ok", False)) for end in (9e9, 8e9)]
    assert which_are_sent(usages) == [0, 1]


def test_small_changes_add_up():
    growing = [changed("memory", used=GIB + step * MIB * 3 // 8) for step in range(7)]
    assert which_are_sent(growing) == [0, 3, 6]


def test_with_no_change_a_heartbeat_is_sent_about_every_ten_seconds():
    assert which_are_sent([USAGE] * 25) == [0, 10, 20]
    assert which_are_sent([USAGE] * 3, interval=10) == [0, 1, 2]


def test_a_warning_or_an_open_panel_gets_every_sample():
    assert which_are_sent([changed("memory", level="warning")] * 3) == [0, 1, 2]
    soon = Culling(time=USAGE.time + 20, timeout=24, level="ok", consumer=None)
    assert which_are_sent([replace(USAGE, culling=soon)] * 3) == [0, 1, 2]
    assert which_are_sent([USAGE] * 3, page=Page(wants_every_sample=True)) == [0, 1, 2]
