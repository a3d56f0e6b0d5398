import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import peers
from tests.support.browser import STATUS, open_notebook, set_hidden, visit
from tests.support.workloads import HELPERS

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[2]


def build_example(folder):
    """Outside the checkout, with borrowed packages. Returns a folder for JUPYTER_PATH."""
    source = shutil.copytree(
        CHECKOUT / "examples/memory-badge",
        folder / "source",
        ignore=shutil.ignore_patterns("node_modules"),
    )
    (source / "node_modules").mkdir()
    for package in (CHECKOUT / "labextension/node_modules").iterdir():
        (source / "node_modules" / package.name).symlink_to(package)
    (source / "node_modules/jupyter-resource-monitor").symlink_to(CHECKOUT / "labextension")
    subprocess.run(["npm", "run", "build"], cwd=source, check=True)
    shutil.copytree(source / "dist", folder / "labextensions/memory-badge")
    return folder


def test_another_extension_shares_the_token_and_its_connection(start_server, page, tmp_path):
    env = {"JUPYTER_PATH": str(build_example(tmp_path)), "MEM_LIMIT": "900M"}
    assert not any(
        "api/resources" in path.read_text() for path in tmp_path.glob("labextensions/**/*.js")
    )
    server = start_server(app="jupyterlab", env=env)
    badge = visit(page, server).locator("#memory-badge")
    expect(badge).to_have_text(re.compile(r"[78]\d\d MiB free"))
    set_hidden(page, True)
    page.wait_for_timeout(500)
    server.start_kernel().run(HELPERS + "held = allocate(650)")
    server.fresh_usage()
    expect(badge).to_have_text(re.compile(r"[78]\d\d MiB free"))
    set_hidden(page, False)
    expect(badge).to_have_text(re.compile(r"^1?\d\d MiB free"))
    expect(badge).to_have_attribute("title", "Last event: level_changed")


def test_the_incumbents_frontend_works_against_our_server(start_server, page):
    frontend = peers.install(peers.INCUMBENT) / "share/jupyter"
    server = start_server(app="jupyterlab", env={"JUPYTER_PATH": str(frontend), "MEM_LIMIT": "2G"})
    page.set_viewport_size({"width": 1600, "height": 800})
    visit(page, server)
    open_notebook(page, server, "a.ipynb", "").run(HELPERS + "held = allocate(1024)")
    expect(page.locator("#jp-main-statusbar")).to_contain_text(
        re.compile(r"CPU: +[\d.]+ % \| Mem: +1\.1\d / 2\.00 GB")
    )
    expect(page.locator(STATUS)).to_contain_text(re.compile(r"1\.[12] / 2 GiB"))
    page.get_by_role("tab", name="Kernel Usage").click()
    expect(page.locator(".jp-KernelUsage-content")).to_contain_text(
        re.compile(r"Memory: +1\.0\d GB.*Available")
    )
