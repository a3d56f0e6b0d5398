import json
import logging
import os
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from jupyter_resource_monitor._deaths.server_record import ServerRecord
from jupyter_resource_monitor._os.process_identity import Identity
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from tests.support.samples import cgroup, sample
from tests.support.waiting import PATIENCE
from tests.support.workloads import GIB

STORED = (Path(__file__).parent / "data/record-v1.json").read_bytes()
STORED_AT = 1.8e9
HERE = Identity.of_this_process()


class Server:
    def __init__(self, folder):
        self.events, self.seconds, self._builder = [], 0, SnapshotBuilder()
        log = logging.getLogger("test")
        self.state = ServerRecord(
            folder, log, self.events.append, wall_clock=lambda: STORED_AT + self.seconds
        )

    def at(self, seconds, fullness=0.1):
        self.seconds = seconds
        limits = [cgroup(2 * GIB, int(2 * GIB * fullness))]
        self.state.observe(self._builder.observe(sample(seconds, memory_limits=limits)))
        self.state.wait(PATIENCE)
        return self.events

    def stop(self):
        self.state.close()
        self.state.wait(PATIENCE)


def leave_record(folder, **changes):
    (folder / "server-old.json").write_text(json.dumps(json.loads(STORED) | changes))


def times_in(folder):
    return [json.loads(path.read_text())["time"] - STORED_AT for path in folder.glob("*")]


def test_a_record_exists_only_while_memory_is_short_and_is_refreshed(tmp_path):
    server = Server(tmp_path)
    moments = [(0, 0.7), (1, 0.7), (2, 0.81), (6, 0.81), (12, 0.81), (13, 0.91), (14, 0.5)]
    seen = [server.at(*moment) or times_in(tmp_path) for moment in moments]
    assert seen == [[], [], [2], [2], [12], [13], []]


def test_a_sprint_is_recorded_before_it_is_a_warning(tmp_path):
    server = Server(tmp_path)
    server.at(0, 0.1), server.at(1, 0.6)
    assert times_in(tmp_path) == [1]
    server.stop()
    assert times_in(tmp_path) == []


def test_format_1_from_another_host_is_reported_once_it_is_a_minute_old(tmp_path):
    (tmp_path / "server-old.json").write_bytes(STORED)
    server = Server(tmp_path)
    assert server.at(5) == server.at(60) == []
    (event,) = server.at(61)
    assert (event.certain, event.recorded_at) == (False, STORED_AT)
    assert asdict(event.memory) == json.loads(STORED)["memory"]
    assert [asdict(kernel) for kernel in event.kernels] == [
        {"id": "k1", "paths": ("données/train.ipynb",), "memory": 1900000000}
    ]
    assert Server(tmp_path).at(100) == []


def test_another_host_that_keeps_refreshing_is_not_accused(tmp_path):
    leave_record(tmp_path)
    server = Server(tmp_path)
    server.at(5)
    leave_record(tmp_path, time=STORED_AT + 10)
    assert server.at(15) == server.at(500) == []


def test_another_hosts_record_of_no_trouble_is_not_reported(tmp_path):
    ample = {"level": "ok", "used": 2**29, "own": 2**29, "available": 3 * 2**29}
    leave_record(tmp_path, memory=json.loads(STORED)["memory"] | ample)
    assert Server(tmp_path).at(500) == []


@pytest.mark.parametrize(
    ("changes", "dead"),
    [
        ({}, False),
        ({"boot_id": "earlier"}, True),
        ({"start_time": 1}, True),
        ({"pid": 2**22 + 1}, True),
    ],
)
def test_on_this_host_the_owner_itself_is_checked(tmp_path, changes, dead):
    leave_record(tmp_path, owner=asdict(replace(HERE, **changes)))
    assert [event.certain for event in Server(tmp_path).at(500)] == [True] * dead


@pytest.mark.parametrize(
    "junk",
    [
        b"",
        STORED[:90],
        b"[]",
        b"\xff",
        b"[" * 10**5,
        STORED.replace(b"1800000000.0", b"NaN"),
        STORED.replace(b'"critical"', b"[]"),
    ],
    ids=range(7),
)
def test_a_corrupt_record_is_logged_and_hides_no_other(tmp_path, caplog, junk):
    (tmp_path / "server-junk.json").write_bytes(junk)
    leave_record(tmp_path)
    assert len(Server(tmp_path).at(500)) == 1
    assert ["server-junk.json" in message for message in caplog.messages] == [True]


def test_a_newer_releases_record_is_left_alone(tmp_path):
    leave_record(tmp_path, version=2)
    assert (Server(tmp_path).at(500), os.listdir(tmp_path)) == ([], ["server-old.json"])


def test_a_home_that_cannot_be_written_costs_one_log_line(tmp_path, caplog):
    (tmp_path / "file").touch()
    server = Server(tmp_path / "file/records")
    for second in range(0, 100, 10):
        server.at(second, 0.95)
    server.stop()
    assert len(caplog.messages) == 1
