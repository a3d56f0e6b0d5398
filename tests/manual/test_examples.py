"""The manual's examples, as they are written."""

import inspect
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from jupyterhub.app import JupyterHub
from traitlets.config import Config

from jupyter_resource_monitor import configure_hub
from jupyter_resource_monitor._config.options import read_options
from jupyter_resource_monitor._config.settings import ResourceMonitorSettings
from tests.support.notebooks import notebook
from tests.support.server import LiveServer
from tests.support.settings import configured
from tests.support.tiers import require

from .pages import PAGES, ROOT, blocks

# A part of each shell example, and a pattern for what it prints.
PRINTS = {
    "curl": r'"source": ?"environment"',
    "resources limits": "2 GiB",
    "resources top --json": r'"status": ?"ok"',
    "resources top": "Jupyter server",
    "resources size": r"c\.Spawner\.mem_limit",
    "labextension disable": "^",
}
TAKE_SECONDS = ("resources size", "labextension")


def examples(language, folder=""):
    found = {
        code: Path(page).stem
        for page in PAGES
        for kind, code in blocks(page)
        if kind == language and folder in page
    }
    assert found
    return [
        pytest.param(code, id=name, marks=[pytest.mark.slow for s in TAKE_SECONDS if s in code])
        for code, name in found.items()
    ]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require("manual", "curl")
    with LiveServer(tmp_path_factory.mktemp("manual"), env={"MEM_LIMIT": "2G"}) as server:
        (server.root / "sales.csv").write_text("item,price\ntea,2\ncoffee,3\n")
        (server.root / "course").mkdir()
        (server.root / "course/lesson.ipynb").write_text(json.dumps(notebook("x = 1")))
        yield server


def run(server, *command):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = server.env | {"PATH": path, "TOKEN": server.token, "no_proxy": "127.0.0.1"}
    return subprocess.check_output(command, cwd=server.root, env=env, text=True)


def test_every_block_is_of_a_kind_that_is_checked():
    # tests/browser builds examples/memory-badge in place of the TypeScript. Text is output.
    kinds = {kind for page in PAGES for kind, _ in blocks(page)}
    assert kinds <= {"python", "ipython", "sh", "console", "json", "yaml", "ts", "text"}


@pytest.mark.parametrize("code", examples("python", "/notebook/"))
def test_python_for_a_notebook(server, code):
    assert re.search(r"\d", run(server, sys.executable, "-c", code))


@pytest.mark.parametrize("code", examples("python", "/developer/"))
def test_python_for_the_rest_api(server, code):
    given = f"url, token = {server.url!r}, {server.token!r}\n"
    assert 0 < int(run(server, sys.executable, "-c", given + code)) < 2**31


@pytest.mark.parametrize("code", examples("python", "/admin/"))
def test_configuration(code, tmp_path):
    c = Config()
    exec(code, {"c": c})
    if "ResourceMonitor" in c:
        assert set(c.ResourceMonitor) <= set(ResourceMonitorSettings.class_trait_names())
        settings = configured(**c.ResourceMonitor)
        assert read_options(settings, str(tmp_path)).plan.problems == []
    else:
        hub = JupyterHub(config=c)
        assert hub.load_roles or "configure_hub(c)" in code


def test_magics(server):
    kernel = server.start_kernel()
    for code in [code for page in PAGES for kind, code in blocks(page) if kind == "ipython"]:
        for line in code.splitlines():
            kernel.run(line)


@pytest.mark.parametrize("command", examples("sh", "docs/"))
def test_shell(server, command):
    prints = next(pattern for part, pattern in PRINTS.items() if part in command)
    command = command.replace("http://127.0.0.1:8888/", server.url)
    if "labextension" in command:  # Without a level, it would change the tests' own environment.
        command = command.strip() + " --level=user"
    assert re.search(prints, run(server, "sh", "-ec", command))
    if "labextension" in command:
        assert "cell-figures" in (server.folder / "config/labconfig/page_config.json").read_text()


@pytest.mark.parametrize("commands", examples("sh", "README") + examples("console"))
def test_commands_that_build_or_boot_name_what_exists(commands):
    """They take minutes. CI runs `make test`, and tests/packaging and tests/guest run the rest."""
    for target in re.findall(r"make ([\w-]+)", commands):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()
    for module in re.findall(r"-m ([\w.]+)", commands):
        assert (ROOT / f"{module.replace('.', '/')}.py").exists()


@pytest.mark.parametrize("text", examples("json"))
def test_json(text):
    assert json.loads(text)


@pytest.mark.parametrize("text", examples("yaml"))
def test_the_helm_values_open_the_services_port(text):
    values = yaml.safe_load(text)
    hub, port = values["hub"], inspect.signature(configure_hub).parameters["port"].default
    exec(hub["extraConfig"]["resources"], {"c": Config()})
    assert [each["targetPort"] for each in hub["service"]["extraPorts"]] == [port]
    # The hub checks its service through the cluster's network too.
    (ingress,) = hub["networkPolicy"]["ingress"]
    hubs_pod = {"podSelector": {"matchLabels": {"component": "hub"}}}
    assert (ingress["ports"], hubs_pod in ingress["from"]) == ([{"port": port}], True)
    for pod in (hub, values["proxy"]["chp"], values["singleuser"]):
        assert pod["networkPolicy"]["egress"] == [{"ports": [{"port": port}], "to": [hubs_pod]}]
