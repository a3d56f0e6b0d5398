import os
import re
import subprocess
import sys
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    MESSAGE,
    NOTE,
    STATUS,
    TOAST,
    accessibility_faults,
    details,
    open_notebook,
    run_cell,
    visit,
    wait_for_kernel,
)
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

HELP = [
    "--ResourceMonitor.help_text=Ask the <b>help desk</b> for a larger server.",
    "--ResourceMonitor.help_url=http://127.0.0.1:9/help",
]


def test_a_crowded_machine_is_told_of_without_a_message_and_only_while_it_lasts(start_server, page):
    server = start_server(app="jupyterlab")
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
        expect(page.locator(NOTE)).to_contain_text(re.compile(r"waiting \d+% of the time for a"))
        reason = page.locator(".jp-ResourceHeadline[data-resource=slowdown]")
        expect(reason.get_by_text("Other programs are using this machine's")).to_be_visible()
        expect(page.locator(f"{MESSAGE}, {TOAST}")).to_have_count(0)
        expect(page.locator(".jp-ResourceHeadline[data-resource=cpu] i")).to_be_visible()
        expect(page.locator("[data-chart=slowdown_waiting] canvas")).to_have_count(1)
        assert accessibility_faults(page, ".jp-ResourcePanel-section") == []
        (server.root / "stop").touch()
    note = re.compile(r"waited \d+% of the time for a core")
    expect(page.locator(".jp-ResourceCellNote")).to_contain_text(note)
    expect(status).not_to_contain_text("Waiting")


def test_an_idle_shutdown_is_announced_can_be_put_off_and_is_explained(start_server, page):
    culler = {"cull_idle_timeout": 24, "cull_interval": 1, "cull_connected": True}
    flags = [f"--MappingKernelManager.{name}={value}" for name, value in culler.items()]
    server = start_server(*HELP, *flags, app="jupyterlab")
    culled = open_notebook(visit(page, server), server, "notes.ipynb", "6 * 7")
    warning = page.locator(MESSAGE, has_text="notes.ipynb will be shut down for inactivity")
    expect(warning).to_be_visible()
    expect(details(warning)).not_to_contain_text("help desk")
    first = server.usage()["culling"]["time"]
    warning.get_by_role("button", name="Keep it running").click()
    eventually(lambda: page.wait_for_timeout(50) or server.usage()["culling"]["time"] > first)
    expect(warning).to_have_count(0)
    message = page.locator(MESSAGE)
    expect(message).to_contain_text("The kernel was shut down after 25 s of inactivity.")
    expect(message).not_to_contain_text("help desk")
    assert accessibility_faults(page, MESSAGE) == []
    message.get_by_role("button", name="Start a kernel").click()
    eventually(lambda: wait_for_kernel(page, server, "notes.ipynb").id != culled.id)
    run_cell(page, 0)
    expect(page.locator(".jp-OutputArea-output")).to_have_text("42")
    expect(message.filter(has_text="was shut down")).to_have_count(0)
