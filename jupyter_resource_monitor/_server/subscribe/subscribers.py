"""Decides which samples are sent to the websocket's clients."""

from __future__ import annotations

import math
from typing import Protocol

from tornado.ioloop import IOLoop

from ..._sampling.sampler import Sampler
from ..._sampling.snapshot import Observation
from ..replies import Usage
from .changes import differs

_LONGEST_SILENCE_SECONDS = 10.5
"""A page that hears nothing for much longer says that its figures are old."""
_CULLING_SOON_SECONDS = 60
"""After a short idle timeout, the warning lasts only seconds, and a slow sample could miss it."""


class Subscriber(Protocol):
    wants_every_sample: bool

    def send_soon(self) -> None: ...

    def send_now(self) -> None: ...

    def send_last(self) -> None: ...


class Subscribers:
    """Only the event loop's thread may use this, apart from `observe`."""

    def __init__(self, sampler: Sampler, loop: IOLoop) -> None:
        self._sampler, self._loop = sampler, loop
        self._all: frozenset[Subscriber] = frozenset()
        self._sent: Usage | None = None
        self._sent_at = -math.inf

    def __bool__(self) -> bool:
        return bool(self._all)

    def add(self, subscriber: Subscriber) -> None:
        self._all |= {subscriber}

    def remove(self, subscriber: Subscriber) -> None:
        self._all -= {subscriber}

    def close(self) -> None:
        for subscriber in self._all:
            subscriber.send_last()

    def on_event(self) -> None:
        for subscriber in self._all:
            subscriber.send_now()

    def observe(self, now: Observation, usage: Usage) -> None:
        """This compares on the sampler's thread, so an unchanged sample never wakes the loop."""
        clock = now.sample.clock
        self._sampler.note_client()
        in_trouble = _is_in_trouble(usage)
        if in_trouble or now.may_grow:
            self._sampler.expect_work()
        heartbeat_is_due = clock + self._sampler.interval > self._sent_at + _LONGEST_SILENCE_SECONDS
        is_news = in_trouble or heartbeat_is_due or differs(self._sent, usage)
        if is_news:
            self._sent, self._sent_at = usage, clock
        for subscriber in self._all:
            if is_news or subscriber.wants_every_sample:
                self._loop.add_callback(subscriber.send_soon)


def _is_in_trouble(usage: Usage) -> bool:
    """Return whether the page may be showing a warning or a countdown, which must keep up.

    A disk is left out, since it is read less often anyway and can stay nearly full for months.
    """
    return (
        bool(usage.guard.paused)
        or usage.memory.seconds_to_limit is not None
        or (usage.culling is not None and usage.culling.time < usage.time + _CULLING_SOON_SECONDS)
        or any(each.level != "ok" for kind, each in usage.all_figures() if kind.name != "disk")
    )
