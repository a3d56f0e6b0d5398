import asyncio
import logging
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from jupyter_resource_monitor._common.untrusted import check
from jupyter_resource_monitor._hub.reports import Report
from jupyter_resource_monitor._hub.service import Service
from jupyter_resource_monitor._hub.storage import DAY, STEPS, Changes, Interval, Storage
from tests.support.hub_reports import report
from tests.support.workloads import MIB

from .conftest import ACCOUNT, START, Story

KILLED_IN_MID_WRITE = """
import os, pathlib, sys
from jupyter_resource_monitor._hub.storage import Changes, Move, Storage

def states():
    yield from (("user1", str(n), "x" * 4000) for n in range(2000))  # More than SQLite's cache.
    os.kill(os.getpid(), 9)

Storage(pathlib.Path(sys.argv[1])).write(Changes([Move("user1", "")], states()))
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "hub.sqlite"


def test_state_and_history_survive_a_restart(path, story):
    story.report(0, used=100 * MIB)
    story.report(60, used=400 * MIB, events=[(1, "kernel_died", "crashed")])
    story.report(80, used=200 * MIB, cpu=None)
    Storage(path).write(story.servers.take_changes())
    assert Story(Storage(path).load()).at(90) == story.at(90)
    for step in STEPS:
        (interval,) = Storage(path).history("user1", "", step, START + 90)
        assert (interval.memory_mean, interval.cpu_mean) == (350 * MIB, 0.5)
        assert (interval.memory_peak, interval.short_at) == (400 * MIB, None)
    assert path.stat().st_mode & 0o077 == 0


def test_a_kill_in_mid_write_loses_only_that_write(path, story):
    story.report(0)
    Storage(path).write(story.servers.take_changes())
    size = path.stat().st_size
    killed = subprocess.run([sys.executable, "-c", KILLED_IN_MID_WRITE, path], check=False)
    assert (killed.returncode, path.stat().st_size > size) == (-9, True)
    assert [(each.user, each.server) for each in Storage(path).load()] == [("user1", "")]


def test_the_file_stops_growing(path):
    storage, sizes = Storage(path), []
    for month in range(3):
        for day in range(31 * month, 31 * month + 31):
            times = range(START + day * DAY, START + (day + 1) * DAY, 300)
            storage.write(Changes(intervals=[Interval("user1", "", t, 300) for t in times]))
            storage.delete_old(times[-1])
        sizes.append(path.stat().st_size)
    assert sizes[2] <= sizes[1] * 1.1 < MIB
    (total,) = storage.totals(times[-1])
    assert 30 <= total.seconds / DAY <= 31


def receive_and_store(service, user):
    service.servers.receive(user, "", ACCOUNT, check(Report, report()), time.time())
    asyncio.run(service.store())


def test_a_full_disk_loses_history_and_not_the_live_view(path, caplog):
    service = Service(Storage(path), logging.getLogger("test"))
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.getsignal(signal.SIGXFSZ)
    assert handler == signal.SIG_IGN, "Python ignores it, so a write past the limit only fails."
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        receive_and_store(service, "user1")
        receive_and_store(service, "user2")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (len(list(service.servers)), "cannot be used" in service.problem) == (2, True)
    assert caplog.text.count("History is not being stored") == 1
    asyncio.run(service.store())
    assert (service.problem, len(Storage(path).load())) == (None, 2)


def test_a_server_that_is_forgotten_during_a_failed_write_does_not_come_back(tmp_path, path):
    (mount := tmp_path / "mount").symlink_to(tmp_path)
    service = Service(Storage(mount / path.name), logging.getLogger("test"))
    receive_and_store(service, "user1")
    mount.unlink()
    for days in (1, 40):  # First it is taken for silent, and then it is forgotten.
        service.servers.find_silent(time.time() + days * DAY)
    asyncio.run(service.store())
    assert (list(service.servers), len(Storage(path).load())) == ([], 1)
    mount.symlink_to(tmp_path)
    asyncio.run(service.store())
    assert Storage(path).load() == []


def test_a_new_user_of_an_old_name_sees_none_of_its_history(path):
    service = Service(Storage(path), logging.getLogger("test"))
    for user in ("user1", "user2"):
        receive_and_store(service, user)
    newcomer, small = ACCOUNT._replace(created=time.time()), check(Report, report(MIB))
    service.servers.agree_with_hub("user1", newcomer)
    service.servers.receive("user1", "", newcomer, small, time.time())

    def peaks():
        totals = asyncio.run(service.totals(list(service.servers)))
        return {each.user: each.memory_peak // MIB for each in totals}

    assert peaks() == {"user2": 500}
    asyncio.run(service.store())
    assert peaks() == {"user1": 1, "user1/earlier-1000": 500, "user2": 500}
    assert len(Storage(path).load()) == 3


@pytest.mark.parametrize("content", ["junk", "PRAGMA user_version = 99", "CREATE TABLE users (id)"])
def test_a_file_that_is_not_ours_to_read_is_named_and_left_alone(path, content):
    if content == "junk":
        path.write_text("junk" * 100)
    else:
        with closing(sqlite3.connect(path)) as database:
            database.execute(content)
    before = path.read_bytes()
    service = Service(Storage(path), logging.getLogger("test"))
    receive_and_store(service, "user1")
    assert (str(path) in service.problem, path.read_bytes()) == (True, before)
    assert len(list(service.servers)) == 1


def test_a_damaged_row_loses_only_its_own_server(path, story):
    story.report(0)
    Storage(path).write(story.servers.take_changes())
    Storage(path).write(Changes(states=[("user2", "", "{")]))
    assert [each.user for each in Storage(path).load()] == ["user1"]


def test_a_file_that_could_not_be_read_at_the_start_is_read_later(tmp_path, path, story):
    story.report(0)
    Storage(path).write(story.servers.take_changes())
    service = Service(Storage(tmp_path / "mount/hub.sqlite"), logging.getLogger("test"))
    (tmp_path / "mount").symlink_to(tmp_path)
    receive_and_store(service, "user2")
    assert sorted(each.user for each in service.servers) == ["user1", "user2"]
