"""Each version of each format opens whole. test_page.py has what a browser stores."""

import json
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from jupyter_resource_monitor._common.json_encoding import to_json
from jupyter_resource_monitor._common.untrusted import parse
from jupyter_resource_monitor._guard.stored_choice import read_choice
from jupyter_resource_monitor._history.archive import read_archive
from jupyter_resource_monitor._hub.reports import Report
from jupyter_resource_monitor._hub.storage import STEPS, Storage
from tests.support.waiting import eventually

RELEASED = Path(__file__).with_name("released")
STORED_AT = 1_800_000_060


def holds(now, then):
    """A later release may add fields."""
    if isinstance(then, dict):
        return all(holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return all(holds(*pair) for pair in zip(now, then, strict=True))
    return now == then


def test_the_hubs_version_1_file_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old")) as old:
        old.executescript((RELEASED / "hub-v1.sql").read_text("utf-8"))
        ((state,),) = old.execute("SELECT state FROM servers")
        history = old.execute("SELECT * FROM history").fetchall()
    storage = Storage(tmp_path / "old")
    (server,) = storage.load()
    assert holds(asdict(server), json.loads(state))
    read = [(s, *row) for s in STEPS for row in storage.history("élève", "gpu", s, STORED_AT)]
    assert (len(read), read) == (3, [(*row, 0, 0) for row in history])


def test_the_hubs_version_1_report_is_accepted_whole():
    sent = (RELEASED / "hub-report-v1.json").read_text("utf-8")
    assert holds(asdict(parse(Report, sent)), json.loads(sent))


def test_a_version_1_record_is_reported_whole(server, old_record):
    (event,) = eventually(lambda: server.events("server_died") or None)
    assert (event["recorded_at"], event["certain"]) == (old_record["time"], True)
    assert holds(event, {name: old_record[name] for name in ("memory", "kernels")})


def test_a_version_1_choice_holds(tmp_path):
    (tmp_path / "choice").write_text('{"version": 1, "refuse_allocations": false}')
    assert read_choice(tmp_path / "choice") is False


def test_a_kernel_still_sends_a_version_1_report(kernel):
    """tests/unit reads a released one. A server and a kernel may be of different releases."""
    kernel.run("%load_ext jupyter_resource_monitor")
    kernel.send("pass")
    while (message := kernel.receive())["msg_type"] != "jupyter_resource_monitor_report":
        pass
    kernel.run("%unload_ext jupyter_resource_monitor")
    report = message["content"]
    assert (message["channel"], message["parent_header"], report["version"]) == ("iopub", {}, 1)
    assert {"clock", "running", "beside_server", "memory", "cpu", "gpus", "problems"} <= set(report)
    assert {"used", "limit", "source", "available", "level"} <= set(report["memory"])


def test_a_version_1_history_file_opens_whole():
    path = RELEASED / "history.v1.zip"
    with zipfile.ZipFile(path) as file:
        index = json.loads(file.read("index.json"))
    archive = read_archive(path)
    assert holds(
        json.loads(to_json([archive.events, archive.runs])), [index["events"], index["runs"]]
    )
    assert [len(tier.columns) for tier in archive.tiers] == [
        len(t["columns"]) for t in index["tiers"]
    ]
    assert [run.status for run in archive.runs[:2]] == ["ok", "died"]
