import os
import re
import subprocess
import sys
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.browser import STATUS, accessibility_faults, open_notebook, run_cell, visit
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

TOAST = ".Toastify__toast"
HELP = [
    "--ResourceMonitor.help_text=Ask the <b>help desk</b> for a larger server.",
    "--ResourceMonitor.help_url=http://127.0.0.1:9/help",
]


def test_a_crowded_machine_is_told_of_everywhere_and_only_while_it_lasts(start_server, page):
    server = start_server(*HELP, app="jupyterlab")
    core = max(os.sched_getaffinity(0))
    pin = f"import os; os.sched_setaffinity(0, {{{core}}})\n"
    status = visit(page, server).locator(STATUS)
    open_notebook(page, server, "fit.ipynb", pin + "while not os.path.exists('stop'): pass")
    status.click()
    with ExitStack() as stack:
        for _ in range(4):
            spin = [sys.executable, "-c", pin + "while 1: pass"]
            stack.callback(stack.enter_context(subprocess.Popen(spin, start_new_session=True)).kill)
        run_cell(page, 0)
        expect(status).to_contain_text(re.compile(r"Waiting for CPU \d+%"))
        warning = page.locator(TOAST, has_text="fit.ipynb is getting")
        expect(warning).to_contain_text("Other programs are using this machine's cores.")
        expect(warning.get_by_role("button", name="Interrupt")).to_have_count(0)
        advice = page.locator(TOAST, has_text="Ask the <b>help desk</b>")
        expect(advice.get_by_role("button", name="More help")).to_be_visible()
        expect(advice.get_by_role("button", name="Details")).to_have_count(0)
        expect(page.locator(".jp-ResourceHeadline[data-resource=cpu] i")).to_be_visible()
        expect(page.locator("[data-chart=slowdown_waiting] canvas")).to_have_count(1)
        assert accessibility_faults(page, ".jp-ResourcePanel-section") == []
        (server.root / "stop").touch()
    note = re.compile(r"waited \d+% of the time for a core")
    expect(page.locator(".jp-ResourceCellNote")).to_contain_text(note)
    expect(status).not_to_contain_text("Waiting")
    expect(page.locator(TOAST)).to_have_count(0)


def test_an_idle_shutdown_is_announced_can_be_put_off_and_is_explained(start_server, page):
    culler = {"cull_idle_timeout": 24, "cull_interval": 1, "cull_connected": True}
    flags = [f"--MappingKernelManager.{name}={value}" for name, value in culler.items()]
    server = start_server(*HELP, *flags, app="jupyterlab")
    open_notebook(visit(page, server), server, "notes.ipynb", "6 * 7")
    warning = page.locator(TOAST, has_text="notes.ipynb will be shut down for inactivity")
    expect(warning).to_be_visible()
    expect(page.locator(TOAST, has_text="help desk")).to_have_count(0)
    first = server.usage()["culling"]["time"]
    warning.get_by_role("button", name="Keep it running").click()
    eventually(lambda: page.wait_for_timeout(50) or server.usage()["culling"]["time"] > first)
    expect(warning).to_have_count(0)
    banner = page.locator(".jp-ResourceBanner")
    expect(banner).to_contain_text("The server shut down notes.ipynb after 25 s of inactivity.")
    expect(banner).not_to_contain_text("help desk")
    assert accessibility_faults(page, ".jp-ResourceBanner") == []
    banner.get_by_role("button", name="Start a kernel").click()
    expect(banner).to_have_count(0)
    run_cell(page, 0)
    expect(page.locator(".jp-OutputArea-output")).to_have_text("42")
