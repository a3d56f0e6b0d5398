"""When a paused kernel is ended early, as something else takes the memory that is left."""

from unittest.mock import Mock

import pytest

from jupyter_resource_monitor._guard import pauses as module
from jupyter_resource_monitor._guard.headroom import Headroom
from tests.support.samples import process
from tests.support.trees import Clock
from tests.support.workloads import GIB, MIB


def real(mebibytes):
    return Headroom(int(mebibytes * MIB), 2 * GIB, "cgroup")


def declared(mebibytes):
    return Headroom(int(mebibytes * MIB), GIB, "config")


class PausedKernel:
    def __init__(self, clock):
        self.clock, self.signals, kernel = clock, Mock(), process(7)
        system = Mock(process=lambda _: kernel)
        self.pauses = module.Pauses(system, self.signals, 120, Mock(), Mock())
        suspect = Mock(process=kernel, kernel=Mock(id="k"), time=0, memory=GIB)
        fields = ("memory", "kernel_id", "paths", "limit", "limit_source", "last_memory")
        suspect.event_fields = lambda: dict.fromkeys((*fields, "last_memory_time"))
        self.pauses.add(suspect, [kernel], interrupted=True)

    def stay_at(self, *headrooms):
        for headroom in headrooms:
            for _ in range(3):
                self.clock.now += 0.1
                self.pauses.review(headroom, lambda _: True, is_making_room=False)


@pytest.fixture
def paused(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(module, "time", Mock(monotonic=clock))
    return PausedKernel(clock)


@pytest.mark.parametrize(
    ("headrooms", "is_ended"),
    [
        ([real(7), real(5)], False),
        ([real(7), real(3)], True),
        ([real(2), real(1.5)], False),
        ([real(0.8), real(0.3)], True),
        ([declared(7), declared(-20)], False),
        ([declared(7), declared(-30)], True),
        ([declared(-12), real(10)], False),
        ([declared(-12), real(10), real(3)], True),
    ],
)
def test_it_is_ended_only_when_waiting_would_be_unsafe(paused, headrooms, is_ended):
    paused.stay_at(*headrooms)
    assert (paused.signals.kill.called, paused.pauses.current == ()) == (is_ended, is_ended)


@pytest.mark.parametrize(("headroom", "resumes"), [(declared(-12), True), (real(2), False)])
def test_its_users_interrupt_resumes_it_unless_a_real_limit_is_too_near(paused, headroom, resumes):
    paused.stay_at(headroom)
    paused.pauses.on_interrupt("k")
    assert paused.signals.resume.called == resumes
