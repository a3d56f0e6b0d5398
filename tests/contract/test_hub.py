"""The hub service's stored file, the report that servers send it, and `configure_hub`."""

import inspect
import json
import sqlite3
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from jupyter_resource_monitor import configure_hub
from jupyter_resource_monitor._common.untrusted import parse
from jupyter_resource_monitor._hub.reports import Report
from jupyter_resource_monitor._hub.storage import STEPS, Storage

RELEASED = Path(__file__).with_name("released")
STORED_AT = 1_800_000_060


def holds(now, then):
    """A later release may add fields."""
    if isinstance(then, dict):
        return all(holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return all(holds(*pair) for pair in zip(now, then, strict=True))
    return now == then


def test_a_version_1_file_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old")) as old:
        old.executescript((RELEASED / "hub-v1.sql").read_text("utf-8"))
        ((state,),) = old.execute("SELECT state FROM servers")
        history = old.execute("SELECT * FROM history").fetchall()
    storage = Storage(tmp_path / "old")
    (server,) = storage.load()
    assert holds(asdict(server), json.loads(state))
    read = [(s, *row) for s in STEPS for row in storage.history("élève", "gpu", s, STORED_AT)]
    assert (len(read), read) == (3, [(*row, 0, 0) for row in history])


def test_a_version_1_report_is_accepted_whole():
    sent = (RELEASED / "hub-report-v1.json").read_text("utf-8")
    assert holds(asdict(parse(Report, sent)), json.loads(sent))


def test_configure_hub_keeps_its_arguments():
    inspect.signature(configure_hub).bind(c=None, port=1, database="")
    assert inspect.signature(configure_hub).parameters["database"].default == (
        "jupyterhub-resources.sqlite"
    )
