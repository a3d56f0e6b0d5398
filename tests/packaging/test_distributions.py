"""Each way of installing, tried outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import jupyter_resource_monitor
from tests.support.server import API, LiveServer
from tests.support.tiers import require
from tests.support.waiting import eventually

CHECKOUT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def distributions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, CHECKOUT)
    return folder


def check_install(folder, requirement, path):
    venv = folder / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    python = venv / "bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", requirement]
    run(*pip, cwd=folder, env=os.environ | {"PATH": path})
    # Lend it our dependencies. Paths in a .pth file do not bring their own .pth files along.
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "lent.pth").write_text(sysconfig.get_path("purelib"))
    where = run(python, "-c", "import jupyter_resource_monitor as m; print(m.__file__)", cwd=folder)
    assert where.startswith(str(venv))

    frontend = venv / "share/jupyter/labextensions/jupyter-resource-monitor"
    manifest = json.loads((frontend / "package.json").read_text())
    assert manifest["version"] == jupyter_resource_monitor.__version__
    assert (frontend / manifest["jupyterlab"]["_build"]["load"]).exists()
    with LiveServer(folder, python=python) as server:
        assert server.usage()["memory"]["used"] > 0
        assert "paths" in server.call("api/resources/v1/openapi.json")
        kernel = server.start_kernel()
        eventually(lambda: server.call(API + "guard")["checked_kernels"] == [kernel.id])
    checks = (packages / "jupyter_resource_monitor/_guard/check").glob("*.so")
    assert {each.stem for each in checks} == {"aarch64", "x86_64"}


@pytest.mark.parametrize("pattern", ["*.whl", "*.tar.gz"])
def test_a_distribution_installs_without_node(distributions, tmp_path, pattern):
    require("packaging")
    (distribution,) = distributions.glob(pattern)
    check_install(tmp_path, distribution, path=str(tmp_path / "nothing"))


@pytest.fixture
def source(tmp_path):
    """The files as they are now, committed or not."""
    require("packaging", "git")
    source = tmp_path / "source"
    listed = run(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
    )
    for name in listed.split("\0"):
        if (CHECKOUT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, source / name)
    return source


def test_a_frontend_that_is_older_than_its_sources_is_never_packaged(source, tmp_path):
    built = source / "labextension/dist"
    shutil.copytree(CHECKOUT / "labextension/dist", built)  # With its times, unlike the sources.
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", source]
    without_node = {"cwd": tmp_path, "env": os.environ | {"PATH": ""}, "capture_output": True}
    assert b"Could not find cmd (npm)" in subprocess.run(pip, **without_node).stderr
    (built / "package.json").touch()
    assert subprocess.run(pip, **without_node).returncode == 0


@pytest.mark.timeout(850)  # It downloads and builds everything anew.
def test_pip_builds_it_from_git(source, tmp_path):
    require("packaging", "npm")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message=test"]):
        run(*git, *step, cwd=source)
    check_install(tmp_path, f"git+{source.as_uri()}", path=os.environ["PATH"])
