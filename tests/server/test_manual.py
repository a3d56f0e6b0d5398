"""The manual's examples for the REST API, as they are written."""

import json
import re
import subprocess
from pathlib import Path

from tests.support.tiers import require

PAGE = (Path(__file__).parents[2] / "docs/extensions.md").read_text("utf-8")


def example(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.S)[1]


def test_curl(server):
    require("manual", "curl")
    command = example("sh").replace("http://127.0.0.1:8888/", server.url)
    reply = subprocess.check_output(command, shell=True, env={"TOKEN": server.token})
    assert json.loads(reply)["memory"]["source"] == "environment"


def test_python(server, capsys, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    exec(example("python"), {"url": server.url, "token": server.token})
    assert 0 < int(capsys.readouterr().out) < 2**31
