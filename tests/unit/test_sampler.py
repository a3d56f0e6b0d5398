import logging
import threading

import pytest

from jupyter_resource_monitor._common.slow_calls import SlowCall, Worker
from jupyter_resource_monitor._sampling import sampler as sampling
from jupyter_resource_monitor._sampling.sampler import Sampler
from tests.support.samples import sample
from tests.support.trees import Clock
from tests.support.waiting import PATIENCE, eventually


def test_a_hung_source_has_one_call_outstanding_and_recovers():
    clock, answer, calls = Clock(), threading.Event(), []

    def read():
        calls.append(clock.now)
        answer.wait()
        return "value"

    source = SlowCall("driver", None, clock=clock)
    for _ in range(10):
        source.start(read)
        clock.now += 1
    eventually(lambda: len(calls) == 1)
    assert (source.value, source.problem.source) == (None, "driver")
    answer.set()
    eventually(lambda: source.value == "value" and not source.is_running)
    assert source.problem is None
    source.close()


def test_at_the_thread_limit_a_slow_source_waits_rather_than_risk_a_hang(monkeypatch):
    def fail(_):
        raise RuntimeError("can't start new thread")

    source = SlowCall("mount", None)
    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "start", fail)
        source.start(lambda: "value")
    assert (source.value, "new thread" in source.problem.message) == (None, True)
    source.start(lambda: "value", PATIENCE)
    assert source.value == "value"
    source.close()


class FlakyCollector:
    failing = closed = False

    def collect(self, patience=0, urgent=False, watched=None):
        if self.failing:
            raise RuntimeError("no luck")
        return sample()

    def close(self):
        self.closed = True


@pytest.fixture
def collector():
    return FlakyCollector()


def test_an_error_is_logged_once_and_never_ends_sampling(collector, caplog):
    sampler, collector.failing = Sampler(collector, logging.getLogger("test")), True
    samples = []
    sampler.add_listener(lambda *_: 1 / 0)
    sampler.add_listener(samples.append)
    first_sample = sampler.watch()
    sampler.start()
    first_sample.result(PATIENCE)
    assert "no luck" in sampler.latest.snapshot.problems[-1].message
    collector.failing = False
    eventually(lambda: sampler.wake() and len(samples) > 2)
    assert sampler.latest.snapshot.problems == ()
    assert len(caplog.records) == 2
    sampler.stop()
    eventually(lambda: collector.closed)


def test_a_request_gets_one_new_sample_if_the_last_is_old_and_no_more(collector, monkeypatch):
    sampler = Sampler(collector, logging.getLogger("test"))
    first_sample = sampler.watch()
    sampler.start()
    first_sample.result(PATIENCE)
    monkeypatch.setattr(sampling, "_FRESH_SECONDS", PATIENCE)
    assert sampler.watch() is None
    monkeypatch.setattr(sampling, "_FRESH_SECONDS", 0)
    before = sampler.latest
    sampler.watch().result(PATIENCE)
    assert sampler.latest is not before
    assert sampler.interval == 10, "Asking is no sign of work."
    sampler.stop()


def test_a_cancelled_job_does_not_end_its_worker():
    worker, release = Worker("test"), threading.Event()
    worker.submit(release.wait)
    assert worker.submit(lambda: "dropped").cancel()
    release.set()
    assert worker.submit(lambda: "done").result(PATIENCE) == "done"
    worker.close()
