"""A file that would not fit in the server's memory is refused, and any other opens."""

import asyncio
import base64
import inspect
import json
import os
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from jupyter_server.services.contents.filemanager import (
    AsyncFileContentsManager,
    FileContentsManager,
)
from tornado.web import HTTPError

from jupyter_resource_monitor._server.guard.large_files import _multiple, refuse_large_files
from jupyter_resource_monitor._server.patches import Patches
from tests.support.server import DIRECT, LiveServer
from tests.support.tiers import require
from tests.support.workloads import MIB

ROW = "12345,2024-01-02,Berlin,19.99,some ordinary words\n"
MESSAGE = (
    r"This file is too large to open\. "
    r"Its (\d+) MiB would take about (\d+) MiB of memory, and (\d+) MiB is free\."
)


def repeated(text, mebibytes=40):
    return text.encode() * (mebibytes * MIB // len(text.encode()) + 1)


def notebook(*outputs):
    cell = {"id": "a", "cell_type": "code", "source": [], "metadata": {}, "execution_count": 1}
    cells = [cell | {"outputs": outputs}]
    whole = {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": cells}
    return json.dumps(whole, indent=1).encode()


def printed(line, count):
    return {"output_type": "stream", "name": "stdout", "text": [line] * count}


def image():
    data = {"image/png": base64.b64encode(os.urandom(300_000)).decode()}
    return {"output_type": "display_data", "metadata": {}, "data": data}


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """It has jupytext's manager, which replaces Jupyter's own after our extension has loaded."""
    require("live server")
    limit = ["--ResourceMonitor.mem_limit=250M", "--ResourceMonitor.enforce_declared_limit=True"]
    folder = tmp_path_factory.mktemp("server")
    with LiveServer(folder, *limit, env={"JUPYTER_CONFIG_PATH": ""}) as shared:
        assert "TextFileContentsManager" in shared.log
        (shared.root / "large 100%.csv").write_bytes(repeated(ROW, 60))
        shared.fresh_usage()
        yield shared


def test_the_refusal_gives_the_size_the_need_and_what_is_free(server):
    free = server.usage()["memory"]["available"] / MIB
    status, reply = server.request("api/contents/large%20100%25.csv?type=file&format=text&hash=1")
    figures = [int(each) for each in re.fullmatch(MESSAGE, reply["message"]).groups()]
    assert (status, figures) == (507, [60, 244, pytest.approx(free, abs=25)])


def test_it_can_still_be_listed_and_downloaded(server):
    assert "large 100%.csv" in [each["name"] for each in server.call("api/contents")["content"]]
    assert server.call("api/contents/large%20100%25.csv?content=0")["size"] >= 60 * MIB
    with DIRECT.open(f"{server.url}files/large%20100%25.csv?token={server.token}") as reply:
        assert len(reply.read()) >= 60 * MIB


def test_of_two_files_of_one_size_only_the_one_that_fits_opens(server):
    (server.root / "zeros").write_bytes(bytes(12 * MIB))
    (server.root / "rows").write_bytes(repeated(ROW, 12))
    assert server.request("api/contents/zeros")[0] == 507
    assert server.request("api/contents/rows")[0] == 200


def test_a_small_script_that_is_paired_with_a_large_notebook_is_refused(server):
    header = "# ---\n# jupyter:\n#   jupytext:\n#     formats: ipynb,py:percent\n# ---\n"
    (server.root / "pair.ipynb").write_bytes(notebook(printed(ROW * 1000, 1200)))
    (server.root / "pair.py").write_text(header)
    assert server.request("api/contents/pair.py?type=notebook")[0] == 507
    assert server.request("api/contents/pair.ipynb")[0] == 507
    assert server.request("api/contents/pair.ipynb", "PATCH", {"path": "moved.ipynb"})[0] == 200


@pytest.mark.parametrize("kind", [FileContentsManager, AsyncFileContentsManager])
def test_what_is_refused_when_nothing_is_free(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(kind, "get", kind.get)  # So that it is put back afterwards.
    (tmp_path / "root/folder").mkdir(parents=True)
    for name, mebibytes in {"root/small": 2, "root/large": 3, "outside": 3}.items():
        (tmp_path / name).write_bytes(b"a" * mebibytes * MIB)
    manager, free = kind(root_dir=str(tmp_path / "root")), 0
    refuse_large_files(SimpleNamespace(contents_manager=manager), Patches(None), lambda: free)

    def status(*args, **kwargs):
        try:
            if inspect.iscoroutine(model := manager.get(*args, **kwargs)):
                asyncio.run(model)
        except HTTPError as error:
            return error.status_code
        return 200

    assert inspect.iscoroutinefunction(manager.get) == (kind is AsyncFileContentsManager)
    assert (status("large"), status(path="/large"), status("large", True, "file")) == (507,) * 3
    assert (status("large", False), status("small"), status("folder")) == (200,) * 3
    assert (status("../outside"), status("missing")) == (404, 404)
    free = 13 * MIB
    assert (status("large"), status("large", True, "file", "base64")) == (200, 507)
    free = None
    assert status("large", format="base64") == 200


FILES = {
    "ascii.csv": lambda: repeated(ROW),
    "quotes.json": lambda: repeated('{"a": "b", "c": "de"},\n'),
    "one-emoji.csv": lambda: repeated(ROW) + "😀".encode(),
    "russian.txt": lambda: repeated("один два три четыре пять\n"),
    "chinese.txt": lambda: repeated("数据分析是一个过程\n"),
    "zeros.bin": lambda: bytes(40 * MIB),
    "random.bin": lambda: os.urandom(40 * MIB),
    "images.ipynb": lambda: notebook(*(image() for _ in range(100))),
    "long-lines.ipynb": lambda: notebook(printed(ROW, 600_000)),
    "short-lines.ipynb": lambda: notebook(printed("1234\n", 2_500_000)),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
def test_the_estimate_is_near_the_servers_real_peak(name, tmp_path):
    require("live server")
    with LiveServer(tmp_path) as server:
        process = Path(f"/proc/{server.process.pid}")

        def peak():
            return int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) * 1024

        size = (server.root / name).write_bytes(FILES[name]())
        (process / "clear_refs").write_text("5")
        before = peak()
        server.call(f"api/contents/{name}?hash=1")
        real, estimate = (peak() - before) / size, _multiple(str(server.root / name), size)
    print(f"{name}: {real:.2f} times its size, estimated as {estimate:.2f}")
    assert real - 16 * MIB / size < estimate < real * 1.1
