"""The running monitor of one server: it joins the parts, and the handlers talk to it.

Each part is given only those that were made before it. A later one hears of news by listening.
"""

from __future__ import annotations

import asyncio
import atexit
import logging
import math
import time
from functools import partial
from pathlib import Path

from jupyter_server.serverapp import ServerApp
from tornado.web import HTTPError

from .._cluster.cluster import Cluster, ClusterReply
from .._cluster.ray_dashboard import Dashboard
from .._common.json_encoding import to_json
from .._config.options import Options
from .._deaths.events import KernelCulled, KernelDied, ServerStopping
from .._deaths.kernel_deaths import KernelDeaths
from .._deaths.server_record import ServerRecord
from .._history.history import History
from .._os.native import native_system
from .._processes.workload import KernelInfo
from .._sampling.collector import Collector
from .._sampling.events import MemoryAtTheTime
from .._sampling.level_changes import LevelChanges
from .._sampling.sampler import Sampler
from .._sampling.snapshot import Observation, Snapshot
from .._saving.folder import folder_for
from .children import mark_children, pass_limits_on
from .event_log import EventLog
from .gpu_errors import watch_for_gpu_errors
from .guard.service import GuardService
from .history_replies import HistoryReplies
from .hub.reporter import HubReporter
from .inspector import Inspector
from .kept_history import KeptHistory
from .kernel_messages import KernelMessages
from .kernel_requests import KernelRequests
from .patches import Patches
from .process_list import ProcessList
from .prometheus import Metrics
from .remote.kernels import RemoteKernels
from .remote.measuring import Measuring
from .replies import Runs, Usage
from .runs.line_reader import Allowance, LineReader
from .runs.service import RunService
from .saver import Saver
from .shared_replies import SharedReplies
from .stop_requests import JobStopper
from .subscribe.subscribers import Subscribers
from .thread_pools import limit_kernel_threads
from .workload_tracker import WorkloadTracker

_WAIT_FOR_FRESH_SECONDS = 0.25
_WAIT_FOR_FIRST_SECONDS = 5
_WAIT_FOR_RECORD_SECONDS = 2
_START_TIME_ERROR_SECONDS = 2
_RETRY_START_SECONDS = 2
_STOP_FOLLOWS_KILL_SECONDS = 3
_NO_CLUSTER = to_json(ClusterReply(None, [], []))


class Monitor:
    def __init__(self, serverapp: ServerApp, log: logging.Logger, options: Options) -> None:
        self._serverapp, self._log, self._options = serverapp, log, options
        self._stopping, self._system = False, native_system()
        self._patches = patches = Patches(serverapp)
        self._started_at, messages = round(time.time(), 3), KernelMessages(serverapp, patches)
        lines = LineReader(enabled=options.show_running_line)
        self._runs = runs = RunService(serverapp, patches, messages, lines)
        self.events = events = EventLog(serverapp, log, runs)
        remote = RemoteKernels(serverapp, messages, runs, events)
        self._workload = workload = WorkloadTracker(serverapp, patches, runs, remote)
        marker = mark_children(patches)
        collector = Collector(
            system=self._system, marker=marker, read_workload=workload.read, plan=options.plan
        )
        self._sampler = sampler = Sampler(collector, log, remote.read)
        self.guard = GuardService(
            serverapp, log, options.guard, marker, sampler, workload, events, patches, messages
        )
        self._kernels = kernels = KernelRequests(serverapp, sampler, self.guard, remote)
        self.measuring = Measuring(
            serverapp, log, messages, remote, kernels, measures_all=options.measure_remote_kernels
        )
        watch_for_gpu_errors(messages, runs, sampler, events)
        self.inspector = Inspector(kernels, sampler)
        folder = folder_for(serverapp.data_dir, options.saved_variables_dir)
        saves_in = folder if options.allow_saving_variables else None
        self.saver = Saver(serverapp, saves_in, kernels, self.guard, patches)
        self.subscribers = Subscribers(sampler, serverapp.io_loop)
        history = History()
        self.history = HistoryReplies(history)
        self._kept = KeptHistory(serverapp, log, options.keep_history, history, events, runs.log)
        self._jobs, self._process_list = JobStopper(self._system), ProcessList(self._system)
        self._cluster = (
            Cluster(Dashboard(options.ray_dashboard), log) if options.ray_dashboard else None
        )
        self._record = ServerRecord(
            Path(serverapp.data_dir, "resource_monitor"), log, events.announce
        )
        self._deaths, self._level_changes = KernelDeaths(), LevelChanges()
        self._hub = HubReporter.if_configured(log)

        workload.changed.add(sampler.wake)
        runs.changed.add(sampler.wake)
        remote.changed.add(sampler.wake)
        remote.reported.add(sampler.expect_work)
        self.saver.changed.add(sampler.wake)
        workload.renamed.add(partial(serverapp.io_loop.add_callback, self.saver.follow_rename))
        workload.culled.add(self._on_culled)
        events.added.add(self.subscribers.on_event)
        # History comes first, since a message that an event sets off also has the newest row.
        sampler.add_listener(self._kept.observe)
        sampler.add_listener(history.observe)
        sampler.add_listener(self._tell_runs)
        sampler.add_listener(remote.observe)
        sampler.add_listener(self._find_events)
        sampler.add_listener(self._tell_subscribers)
        sampler.add_listener(self._record.observe)
        if self._hub:
            sampler.add_listener(self._hub.observe)
            events.announced.add(self._hub.note)
        pass_limits_on(serverapp, collector, sampler)
        if options.limit_threads:
            limit_kernel_threads(patches, sampler)
        self._metrics = Metrics(sampler, events.counts)
        self._process_replies = SharedReplies()
        self._last_usage: tuple[Usage | None, bytes] = (None, b"")
        # A hub's local spawner stops a server with SIGINT. With no terminal, Jupyter then exits
        # without stopping its extensions.
        atexit.register(self._mark_clean_stop)

    @property
    def latest(self) -> Observation:
        """The latest, however old. Unlike `observe`, this does not count as watching."""
        return self._sampler.latest

    @property
    def snapshot(self) -> Snapshot:
        return self.latest.snapshot

    def start(self) -> None:
        """Call this once the other extensions have loaded, since one of them adds terminals."""
        self._patches.on_terminal_output(self._on_terminal_output)
        self._kept.start()
        self._start_sampler()

    def _start_sampler(self) -> None:
        """At the thread limit no sampler can be started, so this tries until one can."""
        if not self._stopping:
            self._sampler.start()
            if not self._sampler.is_running:
                self._serverapp.io_loop.call_later(_RETRY_START_SECONDS, self._start_sampler)

    async def stop(self) -> None:
        if self._stopping:  # A second Ctrl-C stops the extensions again.
            return
        self._stopping = True
        await self.guard.close()
        before_oom_kill = await self._find_oom_kill_behind_stop()
        self._sampler.stop()
        memory = MemoryAtTheTime.of(self.snapshot.memory)
        self.events.add(ServerStopping(memory, after_oom_kill=before_oom_kill is not None))
        self._mark_clean_stop(before_oom_kill)
        self._metrics.close()
        self._workload.close()
        self._process_list.close()
        self.history.close()
        self.subscribers.close()
        await self._jobs.close()
        if self._cluster:
            self._cluster.close()

    def _mark_clean_stop(self, before_oom_kill: Observation | None = None) -> None:
        """Keep the next server, and the hub, from taking this stop for a death."""
        atexit.unregister(self._mark_clean_stop)
        self._runs.close()
        self._kept.close()
        self._record.close(before_oom_kill)
        if self._hub:
            self._hub.close(after_oom_kill=before_oom_kill is not None)
        self._record.wait(_WAIT_FOR_RECORD_SECONDS)

    async def _find_oom_kill_behind_stop(self) -> Observation | None:
        """Return the observation from before an OOM kill that came just before this stop.

        By default systemd answers an OOM kill by stopping the rest of the unit, which looks like
        any other stop. Two more samples are enough to find the kill and to explain it.
        """
        asked_at = time.monotonic()
        for _ in range(2):
            await self._sampler.next_scan()
        clock, before = self._deaths.last_oom_kill or (-math.inf, None)
        return before if asked_at - clock < _STOP_FOLLOWS_KILL_SECONDS else None

    async def observe(self) -> Observation:
        """Return the latest observation, after a short wait for a new one if it is old."""
        next_sample = self._sampler.watch()
        self.refresh_paths()
        if next_sample is not None and self._sampler.is_running:
            timeout = (
                _WAIT_FOR_FRESH_SECONDS if self._sampler.has_sampled else _WAIT_FOR_FIRST_SECONDS
            )
            await asyncio.wait([asyncio.wrap_future(next_sample)], timeout=timeout)
        return self._sampler.latest

    def refresh_paths(self) -> None:
        self._workload.refresh_paths()

    def usage_json_of(self, now: Observation) -> bytes:
        if (usage := self._usage_of(now.snapshot)) != self._last_usage[0]:
            self._last_usage = (usage, to_json(usage))
        return self._last_usage[1]

    def _usage_of(self, snapshot: Snapshot) -> Usage:
        return Usage(
            **vars(snapshot),
            guard=self.guard.state(),
            last_event_id=self.events.last_id,
            started_at=self._started_at,
            has_cluster=self._cluster is not None,
            help=self._options.help,
            inspectable_languages=self._kernels.languages,
            saved_changed_at=self.saver.changed_at,
        )

    async def processes_json_of(self, now: Observation) -> bytes:
        async def serialise() -> bytes:
            return to_json(await self._process_list.describe(now))

        return await self._process_replies.get(now.sample.clock, serialise)

    async def runs(self, since: float, kernel_id: str | None, path: str | None) -> Runs:
        """A run gets its figures from the first sample after its end, so this waits for that."""
        if not self._runs.is_settled:
            await self._sampler.snapshot_after(time.time())
        log = self._runs.log
        if kernel_id and not (
            kernel_id in log.paths or kernel_id in self._serverapp.kernel_manager
        ):
            raise HTTPError(404, "There is no such kernel.")
        runs = log.select(since, kernel_id, path)
        return Runs(runs, {run.kernel_id: log.paths.get(run.kernel_id, ()) for run in runs})

    async def cluster_json(self) -> bytes:
        return await self._cluster.json() if self._cluster else _NO_CLUSTER

    async def stop_process(self, pid: int, start_time: float, *, force: bool, tree: bool) -> None:
        # A scan from before the process started would not list it, and it would be refused.
        await self._sampler.snapshot_after(min(start_time + _START_TIME_ERROR_SECONDS, time.time()))
        await self._jobs.stop(self._sampler.latest, pid, start_time, force=force, tree=tree)
        self._sampler.want_scan()
        self._sampler.wake()

    def _on_terminal_output(self) -> None:
        """A terminal echoes what is typed, so this is the first sign of a command."""
        self.guard.expect_work()
        if self.subscribers:
            self._sampler.expect_work()

    def _tell_runs(self, now: Observation) -> None:
        known = [n for n in (self.guard.free(), now.snapshot.memory.available) if n is not None]
        self._runs.observe(now, Allowance(min(known, default=0), self._sampler.is_watched))

    def _tell_subscribers(self, now: Observation) -> None:
        if self.subscribers:
            self.guard.note_page()
            self.subscribers.observe(now, self._usage_of(now.snapshot))

    def _on_culled(self, kernel: KernelInfo) -> None:
        timeout = kernel.cull_after or self._serverapp.kernel_manager.cull_idle_timeout
        memory = MemoryAtTheTime.of(self.snapshot.memory)
        self.events.add(KernelCulled(memory, kernel.id, kernel.paths, timeout, kernel.connections))

    def _find_events(self, now: Observation) -> None:
        for found in self._deaths.update(now):
            event = self.guard.explain(found) if isinstance(found, KernelDied) else found
            # Whatever stops the server may send SIGTERM to its kernels too, which is no death.
            if not (self._stopping and isinstance(event, KernelDied) and event.cause == "killed"):
                self.events.announce(event)
        self._workload.acknowledge(now.sample.workload.kernel_exits)
        for event in self._level_changes.update(now.snapshot):
            self.events.announce(event)
