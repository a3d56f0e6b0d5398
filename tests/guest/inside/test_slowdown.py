"""Each cause of slowness on the real thing, against the slowdown that the cell itself measures."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from subprocess import PIPE

import pytest

from tests.support.server import API
from tests.support.waiting import eventually
from tests.support.workloads import MIB

from .limits import cpu_quota, memory_limit, slow_disk

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

SWAP, DISK = os.environ.get("GUEST_DISKS", "- -").split()
CORES = os.cpu_count()
MADV_PAGEOUT = 21
# Each step is 10 ms of computing, so with nothing in its way the cell makes 100 steps a second.
WORK = """
import mmap, os, random, time
def work(seconds, step=lambda: None):
    steps, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        step()
        until = time.thread_time() + 0.01
        while time.thread_time() < until: pass
        steps.append(time.monotonic())
    return 1 - sum(moment > end - 12 for moment in steps) * 0.01 / 12
"""


def watch(server, kernel, code, seconds=25):
    """Returns the cell's value, and the usage of each second for which it ran."""
    cell, readings = kernel.send(code.format(seconds=seconds)), []
    with ThreadPoolExecutor() as pool:
        value = pool.submit(kernel.wait, cell, 800)
        # Not `server.usage()`, whose check of the schema takes seconds on a crowded guest.
        while not value.done():
            if (usage := server.call(API + "usage"))["kernels"][0]["state"] == "busy":
                readings.append(usage)
            time.sleep(1)
    return value.result(), readings


def assert_named(server, kernel, cause, code, seconds=25, least=None):
    # A kernel that was swapped out stays busy long after the work that the cell measured.
    (measured, ended), readings = watch(server, kernel, f"{code.rstrip()}, time.time()", seconds)
    usage = [each for each in readings if each["time"] < ended][-1]
    slowdown = usage["slowdown"]
    print(f"{cause}: the cell measured {measured:.2f}, and we said {slowdown['waiting']}")
    print([(each["slowdown"]["cause"], each["slowdown"]["waiting"]) for each in readings])
    assert slowdown["cause"] == cause
    assert slowdown["consumer"]["kernel_id"] == kernel.id
    eventually(lambda: server.call(API + "usage")["slowdown"]["cause"] is None)
    assert (least or measured - 0.15) <= slowdown["waiting"] <= measured + 0.15
    return usage


@contextmanager
def strangers(count):
    """They are in cgroups of their own, since the CPU is shared out between cgroups first."""
    # None spins until all have started, or each would slow the start of the next.
    spin = ["confine", "--", sys.executable, "-S", "-c", "input('ready')\nwhile True: pass"]
    with ExitStack() as stack:
        processes = [
            stack.enter_context(subprocess.Popen(spin, bufsize=0, stdin=PIPE, stdout=PIPE))
            for _ in range(count)
        ]
        for process in processes:
            stack.callback(process.kill)
        assert all(process.stdout.read(1) for process in processes)
        for process in processes:
            process.stdin.write(b"\n")
        yield


@pytest.fixture
def kernel(kernel):
    kernel.run(WORK)
    return kernel


@pytest.fixture
def swap():
    subprocess.run(["sh", "-ec", f"busybox mkswap {SWAP}; busybox swapon {SWAP}"], check=True)
    yield
    subprocess.run(["busybox", "swapoff", SWAP], check=True)


def room_for(server, size):
    return memory_limit(server, server.fresh_usage()["memory"]["used"] + size)


def test_other_programs_take_the_cores(server, kernel):
    with strangers(4 * CORES):
        usage = assert_named(server, kernel, "machine_busy", "work({seconds})")
    assert (usage["slowdown"]["own_threads"], usage["slowdown"]["level"]) == (None, "warning")
    assert usage["cpu"]["others"] > 0.5  # An emulator's cores are not all real.


def test_an_idle_notebook_and_a_sleeping_cell_are_not_slowed_by_a_busy_machine(server, kernel):
    with strangers(4 * CORES):
        _, readings = watch(server, kernel, "for _ in range({seconds} * 2): time.sleep(0.5)", 15)
    assert {each["slowdown"]["cause"] for each in readings} == {None}


def test_our_own_workers_take_the_cores(server, kernel):
    pool = f"""
        from multiprocessing import Pool
        with Pool({4 * CORES}) as pool:
            slowdowns = pool.map(work, [{{seconds}}] * {4 * CORES}, chunksize=1)
        sum(slowdowns) / len(slowdowns)
    """
    usage = assert_named(server, kernel, "machine_busy", pool)
    assert usage["slowdown"]["own_threads"] == pytest.approx(4 * CORES, rel=0.25)


def test_a_quota_throttles(server, kernel):
    with cpu_quota(server, 0.4):
        assert assert_named(server, kernel, "throttled", "work({seconds})")["cpu"]["level"] != "ok"


def test_swapping(server, swap, kernel):
    little_room = room_for(server, 40 * MIB)
    kernel.run("held = mmap.mmap(-1, 200 << 20, mmap.MAP_PRIVATE | mmap.MAP_POPULATE)")
    # Left to the limit, the server would be swapped out too, and wait minutes for this disk.
    kernel.run(f"held.madvise({MADV_PAGEOUT})")
    touch = "work({seconds}, lambda: held[random.randrange(len(held))])"
    with little_room, slow_disk(server, SWAP, 30):
        usage = assert_named(server, kernel, "swapping", touch)
    assert usage["memory"]["swap"] > 100 * MIB
    assert usage["memory"]["swap_available"] > 500 * MIB


@pytest.mark.only_v2  # v1 counts a page as swapped out only once it has left the swap cache.
def test_swap_is_shown_for_the_notebook_that_it_came_from_and_is_no_strangers(server, swap, kernel):
    kernel.run("held = mmap.mmap(-1, 300 << 20, mmap.MAP_PRIVATE | mmap.MAP_POPULATE)")
    before = server.fresh_usage()["kernels"][0]["memory"]
    kernel.run(f"held.madvise({MADV_PAGEOUT})")  # This can leave the pages in the swap cache.
    for _ in range(2):
        usage = server.fresh_usage()
        (figures,) = usage["kernels"]
        assert figures["swap"] == pytest.approx(300 * MIB, rel=0.05)
        assert figures["memory"] + figures["swap"] == pytest.approx(before, rel=0.05)
        assert usage["memory"]["swap"] == pytest.approx(300 * MIB, rel=0.05)
        rows = {row["kind"]: row for row in server.call(API + "processes")["consumers"]}
        assert rows.get("other", {"memory": 0})["memory"] < 40 * MIB
        # A fork shares what is swapped out, so that counts once.
        kernel.run("if not os.fork(): time.sleep(60); os._exit(0)")
    kernel.run("sum(held[::4096])")
    eventually(lambda: server.usage()["kernels"][0]["memory"] > 250 * MIB)


def test_an_idle_notebook_that_is_swapped_out_shows_it_at_once(server, swap, kernel):
    kernel.run("held = mmap.mmap(-1, 300 << 20, mmap.MAP_PRIVATE | mmap.MAP_POPULATE)")
    with room_for(server, -200 * MIB):
        usage = server.fresh_usage()
        assert usage["kernels"][0]["swap"] > 100 * MIB
        assert usage["slowdown"]["cause"] is None


def test_a_mapped_file_that_does_not_fit_thrashes(server, kernel):
    kernel.run(f"file = open({DISK!r}, 'rb'); mapped = mmap.mmap(file.fileno(), 70 << 20, prot=1)")
    read_round_and_round = "work({seconds}, lambda: mapped.read(1 << 19) or mapped.seek(0))"
    with room_for(server, 40 * MIB), slow_disk(server, DISK, 40):
        # The figure is a lower bound, since the CPU time of page faults is not seen.
        assert_named(server, kernel, "thrashing", read_round_and_round, 110, least=0.5)


@pytest.mark.parametrize(
    "step",
    ["file.read(1 << 17)", "mapped.read(1 << 17)"],
    ids=["read", "mapped"],
)
def test_one_pass_over_a_large_file_waits_for_the_disk_and_is_no_warning(server, kernel, step):
    kernel.run(f"file = open({DISK!r}, 'rb'); mapped = mmap.mmap(file.fileno(), 1 << 30, prot=1)")
    after = server.usage()["last_event_id"] or 0
    with room_for(server, 100 * MIB), slow_disk(server, DISK, 15):
        usage = assert_named(server, kernel, "disk", f"work({{seconds}}, lambda: {step})")
    assert usage["slowdown"]["level"] == "ok"
    assert not [
        e for e in server.events("level_changed", after=after) if e["resource"] == "slowdown"
    ]
