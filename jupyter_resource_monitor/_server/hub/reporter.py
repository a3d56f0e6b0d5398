"""Decides when to report, and sends each report from a thread that nothing waits for."""

from __future__ import annotations

import hashlib
import logging
import os
import secrets
from collections.abc import MutableMapping
from functools import partial
from urllib.parse import urlsplit

from ..._common import hub
from ..._common.http_client import NoReplyError, request
from ..._common.json_encoding import to_json
from ..._common.problem_log import ProblemLog
from ..._common.problems import Problem
from ..._common.slow_calls import SlowCall
from ..._os.process_identity import Identity
from ..._sampling.events import Event
from ..._sampling.snapshot import Observation, Snapshot
from . import summary
from .incidents import Incidents

_TIMEOUT_SECONDS = 10
_WAIT_AT_STOP_SECONDS = 1
_HEARTBEAT_SECONDS = hub.UNCHANGED_SECONDS - 22
"""A report follows a sample, and on a quiet server the next sample can be twenty seconds away."""


class HubReporter:
    def __init__(self, url: str, key: str, log: logging.Logger) -> None:
        self._url, self._key, self._problem_log = urlsplit(url), key, ProblemLog(log)
        self._call = SlowCall[tuple[object, ...] | None]("hub service", None, hung_after=60)
        """Its value is the outline of the last report that arrived."""
        here = Identity.of_this_process()
        # Containers on one machine have their own host names, but share its boot ID.
        self._machine = hashlib.sha256((here.boot_id or here.host).encode()).hexdigest()[:12]
        self._run, self._incidents = secrets.token_hex(8), Incidents()
        self._ending: str | None = None
        self._was_critical = False
        self._recent, self._unsent_peak = _Recent(), 0
        self._latest: Observation | None = None

    @classmethod
    def if_configured(
        cls, log: logging.Logger, environment: MutableMapping[str, str] = os.environ
    ) -> HubReporter | None:
        # They are removed, or a server that is started in a terminal would report as this one.
        url, key = environment.pop(hub.URL_VARIABLE, ""), environment.pop(hub.KEY_VARIABLE, "")
        return cls(url, key, log) if url and key else None

    def note(self, event: Event) -> None:
        """Any thread may call this. The event goes with the report after the next sample."""
        self._incidents.note(event)

    def observe(self, now: Observation) -> None:
        self._latest = now
        self._incidents.observe(now.sample.workload.kernels)
        self._recent.add(now.snapshot)
        self._call.every = self._interval(now.snapshot)
        self._report(now)

    def close(self, *, after_oom_kill: bool) -> None:
        """Say that the server is stopping, so that its silence is not taken for a death."""
        self._ending = "after_oom_kill" if after_oom_kill else "stopped"
        if self._latest and self._call.problem is None:
            self._call.wait(_WAIT_AT_STOP_SECONDS)
            self._call.every = 0
            if self._report(self._latest):
                self._call.wait(_WAIT_AT_STOP_SECONDS)

    def _interval(self, snapshot: Snapshot) -> float:
        is_critical = snapshot.memory.level == "critical"
        if problem := self._call.problem:
            reason = problem.message.replace(f"Could not be read: {NoReplyError.__name__}:", "It")
            self._problem_log.note([Problem(problem.source, f"A report did not arrive. {reason}")])
            return hub.CRITICAL_SECONDS
        if self._incidents.undelivered() or (is_critical and not self._was_critical):
            return hub.URGENT_SECONDS
        # While memory is critical, the service judges by a shorter silence that the server died.
        if is_critical:
            return hub.CRITICAL_SECONDS
        has_changed = summary.outline(snapshot) != self._call.value
        return hub.CHANGED_SECONDS if has_changed else _HEARTBEAT_SECONDS

    def _report(self, now: Observation) -> bool:
        has_begun = self._call.start(partial(self._send, now, self._recent))
        if has_begun:
            self._recent = _Recent(now.snapshot)
        return has_begun

    def _send(self, now: Observation, recent: _Recent) -> tuple[object, ...]:
        events, figures = self._incidents.undelivered(), summary.figures(now)
        self._unsent_peak = max(self._unsent_peak, recent.memory_peak or 0)
        figures["machine"]["id"] = self._machine
        report = {
            "version": hub.REPORT_VERSION,
            "run": self._run,
            **figures,
            "recent": {"memory_peak": self._unsent_peak or None, "cpu": recent.cpu},
            "events": events,
            "ending": self._ending,
        }
        self._post(to_json(report))
        self._unsent_peak = 0
        if events:
            self._incidents.last_delivered = events[-1]["number"]
        self._was_critical = now.snapshot.memory.level == "critical"
        return summary.outline(now.snapshot)

    def _post(self, report: bytes) -> None:
        status, _ = request(
            (self._url.hostname or "", self._url.port or 80),
            self._url.path,
            authorization=hub.authorization(self._key, report),
            body=report,
            seconds=_TIMEOUT_SECONDS,
        )
        if status != 204:
            raise NoReplyError(f"answered with HTTP {status}")


class _Recent:
    """The highest memory and the mean CPU use between one report and the next."""

    def __init__(self, previous: Snapshot | None = None) -> None:
        self._previous = previous
        self._seconds = self._cpu_seconds = 0.0
        self.memory_peak: int | None = None

    @property
    def cpu(self) -> float | None:
        return self._cpu_seconds / self._seconds if self._seconds else None

    def add(self, now: Snapshot) -> None:
        before, self._previous = self._previous, now
        # A rise in `peak` tells of a spike between two samples.
        has_spiked = before is not None and now.memory.peak != before.memory.peak
        if highest := now.memory.peak if has_spiked else now.memory.used:
            self.memory_peak = max(highest, self.memory_peak or 0)
        if before and now.cpu.used is not None and now.time > before.time:
            self._seconds += now.time - before.time
            self._cpu_seconds += now.cpu.used * (now.time - before.time)
