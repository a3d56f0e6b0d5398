"""The server that is soaked, with a switch for each way in which its sources can go wrong."""

import json
import re
import signal
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

import psutil

from tests.support.gpus import Driver
from tests.support.ray import StandIn, flooded_cluster, summary
from tests.support.server import LiveServer
from tests.support.waiting import eventually

from .clients import Clients

SWITCHES = """
import json, os, signal, threading, time
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from jupyter_server.services.kernels.websocket import KernelWebsocketHandler

def faulty(name, call):
    def wrapper(*args):
        while os.path.exists(f"{folder}/hang-{{name}}"):
            time.sleep(0.2)
        if os.path.exists(f"{folder}/fail-{{name}}"):
            raise OSError("on purpose")
        return call(*args)
    return wrapper

def list_threads(*_):
    with open("{folder}/threads.new", "w") as file:
        json.dump([thread.name for thread in threading.enumerate()], file)
    os.rename(file.name, "{folder}/threads")

def write_quietly(self, *args, write=KernelWebsocketHandler.write_message, **options):
    # Jupyter's own websocket logs a traceback if a kernel's client leaves during a write.
    written = write(self, *args, **options)
    written.add_done_callback(lambda _: written.cancelled() or written.exception())
    return written

KernelWebsocketHandler.write_message = write_quietly
signal.signal(signal.SIGUSR2, list_threads)
os.statvfs = faulty("disk", os.statvfs)
SnapshotBuilder.observe = faulty("sampler", SnapshotBuilder.observe)
c.ResourceMonitor.mem_limit = faulty("setting", lambda: "2G")
c.ResourceMonitor.guard_wait = 2
"""


class Holdings(NamedTuple):
    descriptors: int
    threads: Counter
    """By name, without any number in it."""
    memory: int

    def __str__(self):
        threads, mebibytes = self.threads.total(), self.memory / 2**20
        return f"{self.descriptors} descriptors, {threads} threads, {mebibytes:.1f} MiB"


class Victim(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self._folder = folder
        self.driver = Driver(folder)
        self.ray = self.enter_context(StandIn(summary(flooded_cluster(10))))
        self.server = LiveServer(
            folder,
            self.ray.flag,
            config=SWITCHES.format(folder=folder),
            env=self.driver.env,
            prefix=["confine", "--memory", "800M", "--cpus", "4", "--on-parent", "--"],
        )
        self.server.__enter__()
        self.callback(self.server.stop)  # Its own exit would print its log.
        self.clients, self.stops = Clients(self.server), Counter()

    @contextmanager
    def switched(self, *names):
        for name in names:
            (self._folder / name).touch()
        try:
            yield
        finally:
            for name in names:
                (self._folder / name).unlink()

    def holdings_at_rest(self, expected=None):
        """Sockets take a moment to close, so it waits for the `expected` ones."""
        self.server.shut_down_kernels()
        self.server.fresh_usage()
        if expected:
            with suppress(AssertionError):
                eventually(lambda: self._holdings().descriptors <= expected.descriptors, timeout=10)
        return self._holdings()

    def cpu_seconds(self):
        times = psutil.Process(self.server.process.pid).cpu_times()
        return times.user + times.system

    def tracebacks(self):
        """All but that of the sampler's error, which is logged once on purpose."""
        found = re.findall(r"Traceback \(most.*\n(?:[ \t].*\n)*.*", self.server.log)
        return [text for text in found if "on purpose" not in text] + [
            text for text in found if "on purpose" in text
        ][1:]

    def _holdings(self):
        process = psutil.Process(self.server.process.pid)
        memory = process.memory_info()
        return Holdings(process.num_fds(), self._threads(process), memory.rss - memory.shared)

    def _threads(self, process):
        listing = self._folder / "threads"
        process.send_signal(signal.SIGUSR2)
        eventually(listing.exists)
        names = Counter(re.sub(r"\d+", "", name) for name in json.loads(listing.read_text()))
        listing.unlink()
        return names + Counter({"not Python's": process.num_threads() - names.total()})
