"""Wears a real server out under the guest kernel, round after round of every trouble."""

import argparse
import os
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.guest.boot import run_in_guest
from tests.support.server import LiveServer

from .stops import stop_cells
from .troubles import TROUBLES, the_server_is_restarted
from .victim import Victim

# What docs/developer/figures.md allows the history. All else must fit in that too.
MOST_GROWTH = 10 * 2**20


@contextmanager
def timed(name, victim):
    """The server's CPU time tells a server that has slowed down from a slow guest."""
    started, cpu_before = time.monotonic(), victim.cpu_seconds()
    yield
    seconds, cpu = time.monotonic() - started, victim.cpu_seconds() - cpu_before
    print(f"  {name}: {seconds:.0f} s, with {cpu:.0f} s of the server's CPU", flush=True)


def soak(victim, seconds):
    started, marks = time.monotonic(), []
    while time.monotonic() - started < seconds or len(marks) < 2:
        with victim.clients:
            for trouble in TROUBLES:
                with timed(trouble.__name__, victim):
                    trouble(victim)
                victim.server.fresh_usage()  # Sampling has outlived it.
        marks.append(victim.holdings_at_rest(*marks[:1]))
        print(f"{time.monotonic() - started:5.0f} s: {marks[-1]}", flush=True)
    first, last = marks[0], marks[-1]
    for is_killed in (False, True, False):  # These come last, since a restart would hide a leak.
        the_server_is_restarted(victim, is_killed=is_killed)
    print(f"Stopped cells: {dict(victim.stops)}")
    print(f"Replies by status: {dict(victim.clients.statuses)}")
    print(f"Messages over websockets: {victim.clients.messages}")
    print(f"Slowest reply: {victim.clients.slowest:.1f} s")
    new_threads = last.threads - first.threads
    print(f"Threads that began after the first round: {dict(new_threads)}")
    verdicts = {
        "every request was answered, and none with a 5xx": not victim.clients.failures,
        "the websockets delivered": victim.clients.messages > len(marks),
        "every stopped cell had its reply": not victim.stops["no reply"],
        "no task was left behind": "Task was destroyed" not in victim.server.log,
        "no traceback": not victim.tracebacks(),
        "no more descriptors": last.descriptors <= first.descriptors,
        # A slow call starts its one thread when it is first needed, which can be in any round.
        "no more threads of one kind": all(last.threads[name] == 1 for name in new_threads),
        "memory within the history's bound": last.memory - first.memory < MOST_GROWTH,
    }
    print(*victim.clients.failures[:10], *victim.tracebacks()[:3], sep="\n")
    for claim, holds in verdicts.items():
        print("ok    " if holds else "FAILED", claim)
    return all(verdicts.values())


parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
parser.add_argument("--minutes", type=float, default=20)
parser.add_argument("--cgroup", choices=["v1", "v2"], default="v2")
parser.add_argument("--stops", type=int, help="only stop this many cells, under a declared limit")
arguments = parser.parse_args()
if arguments.stops:
    flags = ["--ResourceMonitor.mem_limit=400M", "--ResourceMonitor.enforce_declared_limit=True"]
    with LiveServer(Path(tempfile.mkdtemp()), *flags) as server:
        outcomes = stop_cells(server, arguments.stops)
    print(f"Stopped cells: {dict(outcomes)}")
    sys.exit(bool(outcomes["no reply"]))
if os.environ.get("IN_GUEST"):
    with Victim(Path(tempfile.mkdtemp())) as under_test:
        try:
            sys.exit(0 if soak(under_test, arguments.minutes * 60) else 1)
        except Exception:
            print(under_test.server.log[-6000:], under_test.server.usage(), sep="\n")
            raise
print(f"Soaking for {arguments.minutes:g} minutes. The report comes at the end.", flush=True)
status, output = run_in_guest(
    [sys.executable, "-m", __package__, *sys.argv[1:]],
    arguments.cgroup,
    timeout=arguments.minutes * 60 + 900,
)
print(output, end="")
sys.exit(status)
