"""Each of the guard's steps as a user meets it, under a limit that only the guard enforces."""

import re
import shlex
import sys

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    STATUS,
    THEMES,
    accessibility_faults,
    open_notebook,
    run_cell,
    run_command,
    set_hidden,
    set_theme,
    visit,
    wait_for_kernel,
    write_notebook,
)
from tests.support.server import API, LiveServer
from tests.support.terminal import terminal
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS

TOAST, BANNER = ".Toastify__toast", ".jp-ResourceBanner"
PAUSE, REFUSAL = f"{BANNER}.jp-mod-paused", ".jp-ResourceCellNote.jp-mod-refusal"
SETUP = "import numpy as np; answer = 42"
# These grow slowly, so that a busy machine cannot change which step the guard takes.
LOOP = HELPERS + "parts = [allocate(700)]; grow(parts, 60)"
LONG_CALL = f"""{HELPERS}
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


def button(parent, name):
    return parent.get_by_role("button", name=name, exact=True)


def start_old_notebook(server):
    old = server.start_kernel("old.ipynb")
    old.run(HELPERS + "held = allocate(450)")
    eventually(lambda: not old.usage()["active"])


def test_a_loop_is_interrupted_and_a_paused_call_stops_once_memory_is_freed(server, page):
    visit(page, server)
    kernel = open_notebook(page, server, "a.ipynb", LOOP, LONG_CALL)
    kernel.run(SETUP)
    banner, pause = page.locator(BANNER), page.locator(PAUSE)
    run_cell(page, 0)
    expect(banner).to_contain_text(["The memory guard interrupted a.ipynb"])
    expect(button(banner, "Free memory")).to_be_visible()
    assert kernel.run("del parts; answer") == 42

    start_old_notebook(server)
    # A tab that is hidden still hears of the pause, and says so in its title.
    set_hidden(page, True)
    run_cell(page, 1)
    expect(page).to_have_title(re.compile(r"^\(Paused\) a\.ipynb"))
    set_hidden(page, False)
    expect(pause).to_contain_text(re.compile(r"will not finish.*\d+ MiB that old\.ipynb holds"))
    expect(pause.get_by_role("button").first).to_have_text("Free memory in old.ipynb")
    expect(banner).to_have_count(1)
    expect(page.locator(TOAST)).to_have_count(0)
    timer = pause.get_by_role("timer")
    expect(timer).to_have_text(re.compile(r"The kernel will be ended in \d:\d\d,"))
    expect(timer).not_to_have_text(timer.inner_text())
    expect(page.locator(STATUS)).to_contain_text("paused")
    for theme in reversed(THEMES[:2]):
        set_theme(page, theme)
        assert accessibility_faults(page, BANNER) == []

    # Out of view it is a notification, until the notebook comes back.
    expect(page.locator(TOAST)).to_have_count(0)  # A change of theme hides it for a moment.
    run_command(page, "launcher:create")
    expect(page.locator(TOAST)).to_contain_text(["a.ipynb was paused"])
    button(page.locator(TOAST), "Open").click()
    expect(page.locator(TOAST)).to_have_count(0)

    button(pause, "Shut down old.ipynb").click()
    button(page.get_by_role("dialog"), "Shut Down").click()
    expect(pause).to_have_count(0)
    expect(page).to_have_title(re.compile(r"^a\.ipynb"))
    expect(page.locator(".jp-CodeCell").nth(1)).to_contain_text("KeyboardInterrupt")
    assert kernel.run("answer") == 42


def test_in_notebook_7_a_paused_kernel_is_ended_and_the_next_allocation_is_refused(server, page):
    start_old_notebook(server)
    write_notebook(server, "b.ipynb", f"{SETUP}\n{FITS_ALONE}", "a = np.zeros((16000, 16000))")
    visit(page, server, "notebooks/b.ipynb")
    kernel = wait_for_kernel(page, server, "b.ipynb")
    kernel.send(LONG_CALL)
    eventually(lambda: kernel.usage()["paused"])

    # The pause outlives a reload, in which the kernel cannot answer the page.
    visit(page, server, "notebooks/b.ipynb")
    banner, dialog = page.locator(BANNER), page.get_by_role("dialog")
    expect(banner).to_contain_text(["This kernel was paused"])
    button(banner, "End this kernel").click()
    expect(dialog).to_contain_text("Its variables will be lost.")
    button(dialog, "End Kernel").click()
    expect(banner).to_contain_text([re.compile(r"ended the kernel of b\.ipynb.*you chose")])
    expect(banner).to_have_count(1)
    kernel.disconnect()
    eventually(kernel.answers)

    visit(page, server, "notebooks/b.ipynb")
    wait_for_kernel(page, server, "b.ipynb")
    offer = button(banner, "Refuse allocations that cannot fit")
    offer.click()
    expect(offer).to_have_count(0)
    button(banner, "Dismiss").click()
    check_run_all_is_refused_until_there_is_room(page)
    check_a_sparse_array_runs_without_the_check(page)
    assert kernel.run("[answer, len(a)]") == [42, 16000]
    assert server.call(API + "guard")["refuse_allocations"]
    expect(banner).to_have_count(0)


def check_run_all_is_refused_until_there_is_room(page):
    first = page.locator(".jp-CodeCell").first
    note = first.locator(REFUSAL)
    run_command(page, "notebook:run-all-cells")
    expect(first).to_contain_text(re.compile("MemoryError.*guard refused", re.S))
    expect(note).to_contain_text(re.compile(r"without old\.ipynb, which holds \d+ MiB"))
    assert accessibility_faults(page, REFUSAL) == []
    button(note, "Shut down old.ipynb").click()
    button(page.get_by_role("dialog"), "Shut Down").click()
    button(note, "Run again").click()
    expect(note).to_be_hidden()


def check_a_sparse_array_runs_without_the_check(page):
    note = page.locator(".jp-CodeCell").nth(1).locator(REFUSAL)
    run_cell(page, 1)
    expect(button(note, "Run without the check")).to_be_enabled()
    button(note, "Run without the check").press("Enter")
    expect(note).to_be_hidden()


@pytest.mark.slow
def test_a_job_that_is_paused_while_the_tab_is_hidden_is_a_notification_to_end_it(server, page):
    start_old_notebook(server)
    (server.root / "grow.py").write_text(LONG_CALL)
    visit(page, server)
    set_hidden(page, True)
    with terminal(server) as shell:
        shell.type(f"{shlex.quote(sys.executable)} grow.py\r")
        expect(page).to_have_title(re.compile(r"^\(Paused\)"))
        set_hidden(page, False)
        toast = page.locator(TOAST, has_text="grow.py")
        expect(toast).to_contain_text([f"grow.py (in Terminal {shell.name}) was paused"])
        expect(button(toast, "Shut down old.ipynb")).to_be_visible()
        page.locator(STATUS).click()
        expect(page.locator(".jp-ResourceTable")).to_contain_text("grow.py, paused")
        button(toast, "End grow.py").click()
        expect(toast).to_have_text([re.compile("The memory guard ended grow.py")])
