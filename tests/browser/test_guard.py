"""Each of the guard's steps as a user meets it, under a limit that only the guard enforces."""

import re
import shlex
import sys

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    AT_CELL,
    IN_TRAY,
    MESSAGE,
    STATUS,
    accessibility_faults,
    button,
    details,
    open_notebook,
    run_cell,
    run_command,
    set_hidden,
    visit,
    wait_for_kernel,
    write_notebook,
)
from tests.support.server import API, LiveServer
from tests.support.terminal import terminal
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS

SETUP = "import numpy as np; answer = 42"
# These grow slowly, so that a busy machine cannot change which step the guard takes.
LOOP = "parts = [allocate(700)]; grow(parts, 60)"
LONG_CALL = """
heard = []; signal.signal(signal.SIGINT, lambda *_: heard.append(1))  # As in one call into C.
parts = [allocate(250)]; grow(parts, 60, until=350)
if heard: raise KeyboardInterrupt"""
FITS_ALONE = "a = np.ones(75_000_000)"


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    settings = ["enforce_declared_limit=True", "mem_limit=1G", "guard_wait=280"]
    arguments = [f"--ResourceMonitor.{setting}" for setting in settings]
    with LiveServer(tmp_path_factory.mktemp("server"), *arguments, app="notebook") as shared:
        yield shared


@pytest.fixture(autouse=True)
def _nothing_is_refused(server):
    """The guard's later steps are for growth that the allocation check does not stop."""
    server.call(API + "guard", "PUT", {"enabled": True, "refuse_allocations": False})


def start_old_notebook(server):
    old = server.start_kernel("old.ipynb")
    old.run(HELPERS + "held = allocate(450)")
    eventually(lambda: not old.usage()["active"])


@pytest.mark.slow
def test_a_loop_is_interrupted_and_a_paused_call_stops_once_memory_is_freed(server, page):
    visit(page, server)
    kernel = open_notebook(page, server, "a.ipynb", LOOP, LONG_CALL)
    kernel.run(HELPERS + SETUP)
    message = page.locator(MESSAGE)
    run_cell(page, 0)
    expect(page.locator(AT_CELL)).to_contain_text([re.compile(r"Line \d+ was interrupted.*safe")])
    expect(button(message, "Free memory")).to_be_visible()
    assert eventually(lambda: kernel.run("parts.clear(); answer")) == 42

    start_old_notebook(server)
    # A tab that is hidden still hears of the pause, and says so in its title.
    set_hidden(page, True)
    run_cell(page, 1)
    expect(page).to_have_title(re.compile(r"^\(Paused\) a\.ipynb"))
    set_hidden(page, False)
    pause = page.locator(MESSAGE, has_text="is paused")
    expect(pause).to_contain_text(re.compile(r"\d+ MiB that old\.ipynb holds within \d:\d\d"))
    expect(message).to_have_count(1)
    expect(pause).not_to_have_text(pause.text_content())
    expect(page.locator(STATUS)).to_contain_text("paused")
    expect(details(pause)).to_contain_text("will not finish")
    assert accessibility_faults(page, MESSAGE) == []

    run_command(page, "launcher:create")
    page.locator(IN_TRAY).get_by_role("link", name="a.ipynb").click()
    expect(page.locator(AT_CELL)).to_be_in_viewport()
    button(pause, "Shut down old.ipynb").click()
    button(page.get_by_role("dialog"), "Shut Down").click()
    expect(pause).to_have_count(0)
    expect(page).to_have_title(re.compile(r"^a\.ipynb"))
    expect(page.locator(".jp-CodeCell").nth(1)).to_contain_text("KeyboardInterrupt")
    # The cell's error cancels whatever is sent in the next moment.
    assert eventually(lambda: kernel.run("answer")) == 42


def test_in_notebook_7_a_paused_kernel_is_ended_and_the_next_allocation_is_refused(server, page):
    start_old_notebook(server)
    write_notebook(server, "b.ipynb", f"{SETUP}\n{FITS_ALONE}", "a = np.zeros((16000, 16000))")
    visit(page, server, "notebooks/b.ipynb")
    kernel = wait_for_kernel(page, server, "b.ipynb")
    kernel.send(HELPERS + LONG_CALL)
    eventually(lambda: kernel.usage()["paused"])

    # The pause outlives a reload, in which the kernel cannot answer the page.
    visit(page, server, "notebooks/b.ipynb")
    message, dialog = page.locator(MESSAGE), page.get_by_role("dialog")
    expect(message).to_contain_text(["The kernel is paused"])
    button(details(message), "End this kernel").click()
    expect(dialog).to_contain_text("Its variables will be lost.")
    button(dialog, "End Kernel").click()
    assert eventually(lambda: kernel.events("kernel_died") or None)[0]["rule"] == "user_asked"
    expect(message).to_have_count(0)
    kernel.disconnect()
    eventually(kernel.answers)

    visit(page, server, "notebooks/b.ipynb")
    wait_for_kernel(page, server, "b.ipynb")
    page.get_by_role("menuitem", name="Kernel", exact=True).click()
    page.locator(".lm-Menu-item", has_text="Refuse Allocations").click()
    eventually(
        lambda: page.wait_for_timeout(50) or server.call(API + "guard")["refuse_allocations"]
    )
    check_run_all_is_refused_until_there_is_room(page)
    check_a_sparse_array_runs_without_the_check(page)
    assert kernel.run("[answer, len(a)]") == [42, 16000]
    expect(message).to_have_count(0)


def check_run_all_is_refused_until_there_is_room(page):
    first = page.locator(".jp-CodeCell").first
    note = first.locator(MESSAGE)
    run_command(page, "notebook:run-all-cells")
    expect(first).to_contain_text(re.compile("MemoryError.*guard refused", re.S))
    expect(note).to_contain_text(re.compile(r"Line 2 asked for 572 MiB.*old\.ipynb holds \d+ MiB"))
    assert accessibility_faults(page, MESSAGE) == []
    button(details(note), "Shut down old.ipynb").click()
    button(page.get_by_role("dialog"), "Shut Down").click()
    button(note, "Run again").click()
    expect(note).to_be_hidden()


def check_a_sparse_array_runs_without_the_check(page):
    note = page.locator(".jp-CodeCell").nth(1).locator(MESSAGE)
    run_cell(page, 1)
    expect(button(details(note), "Run without the check")).to_be_enabled()
    button(note, "Run without the check").press("Enter")
    expect(note).to_be_hidden()


@pytest.mark.slow
def test_a_job_that_is_paused_while_the_tab_is_hidden_can_be_ended_from_the_tray(server, page):
    start_old_notebook(server)
    (server.root / "grow.py").write_text(HELPERS + LONG_CALL)
    visit(page, server)
    set_hidden(page, True)
    with terminal(server) as shell:
        shell.type(f"{shlex.quote(sys.executable)} grow.py\r")
        expect(page).to_have_title(re.compile(r"^\(Paused\)"))
        set_hidden(page, False)
        message = page.locator(IN_TRAY, has_text="grow.py")
        expect(message).to_contain_text([f"grow.py (in Terminal {shell.name}) is paused"])
        expect(button(message, "Shut down old.ipynb")).to_be_visible()
        page.locator(STATUS).click()
        expect(page.locator(".jp-ResourceUse")).to_contain_text("grow.py, paused")
        button(details(message), "End grow.py").click()
        expect(message).to_have_text([re.compile("grow.py was ended before memory ran out")])
