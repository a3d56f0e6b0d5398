"""A button does what it says, to what it names."""

import re
import signal
from contextlib import suppress

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    MESSAGE,
    STATUS,
    TOAST,
    answer_by_keyboard,
    button,
    open_notebook,
    run_cell,
    run_command,
    visit,
    wait_for_kernel,
    write_notebook,
)
from tests.support.replies import alter
from tests.support.server import API, LiveServer
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS

ROWS = ".jp-ResourceTable tbody"
EDIT = "jupyterapp.shell.currentWidget.model.cells.get(0).sharedModel.setSource('unsaved')"


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with LiveServer(folder, app="jupyterlab", env={"MEM_LIMIT": "4G"}) as live:
        yield live


@pytest.fixture
def server(shared_server):
    yield shared_server
    shared_server.shut_down_kernels()


@pytest.mark.slow
def test_notebook_7_opens_others_in_new_tabs_and_saves_them_all(server, page):
    def nearly_over(usage):
        front = next((k for k in usage["kernels"] if k["paths"] == ["front.ipynb"]), None)
        if front and usage["memory"]["biggest_consumer"]:
            usage["memory"]["level"] = "warning"
            usage["memory"]["fastest_growing"] = None
            usage["memory"]["biggest_consumer"] |= {
                "kind": "kernel",
                "kernel_id": front["id"],
                "paths": front["paths"],
            }
        usage["last_event_id"] = usage["last_event_id"] or 0
        usage["deadline"] = {
            "time": usage["time"] + 800,
            "source": "config",
            "level": "warning",
            "temporary_storage": False,
        }

    for path in ("front.ipynb", "other #1.ipynb"):
        write_notebook(server, path, "")
    server.start_kernel("other #1.ipynb").disconnect()
    alter(page, "usage", nearly_over)
    visit(page, server, "notebooks/front.ipynb")
    wait_for_kernel(page, server, "front.ipynb").disconnect()
    warning = page.locator(MESSAGE, has_text="front.ipynb holds")
    expect(warning.get_by_role("button", name="Details")).to_be_visible()
    expect(warning.get_by_role("button", name="Open")).to_have_count(0)

    page.locator(STATUS).click()
    with page.context.expect_page() as opened:
        page.get_by_role("button", name="Open: other #1.ipynb").click()
    expect(page.get_by_role("button", name="Open: front.ipynb")).to_have_count(0)
    other = opened.value
    other.wait_for_function("window.jupyterapp")
    wait_for_kernel(other, server, "other #1.ipynb").disconnect()
    for tab in (page, other):
        tab.evaluate(EDIT)
    server.start_kernel("elsewhere.ipynb").run("1")
    expect(page.locator(ROWS, has_text="elsewhere.ipynb")).to_contain_text(re.compile(r"\didle"))
    button(page.locator(MESSAGE), "Save all").click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"not saved: elsewhere\.ipynb\."))
    for path in ("front.ipynb", "other #1.ipynb"):
        assert "unsaved" in (server.root / path).read_text()

    page.get_by_role("dialog").get_by_role("button").last.click()
    page.evaluate("jupyterapp.shell.collapseRight()")
    for width in (700, 1280, 420):
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function("w => (jupyterapp.format === 'mobile') === w < 760", arg=width)
        expect(page.locator(STATUS)).to_be_in_viewport(ratio=1)


@pytest.mark.slow
def test_a_confirmation_names_what_would_be_lost_now(server, page):
    alter(page, "usage", lambda usage: [k.update(connections=0) for k in usage["kernels"]])
    for week in ("week1", "week2"):
        (server.root / week).mkdir()
    closed = server.start_kernel("week2/a.ipynb")
    visit(page, server)
    kernel = open_notebook(page, server, "week1/a.ipynb", "")
    page.locator(STATUS).click()
    dialog = page.get_by_role("dialog")
    expect(page.locator(ROWS, has_text="week2/a.ipynb")).to_contain_text("tab closed, idle")
    expect(page.locator(ROWS, has_text="week1/a.ipynb")).not_to_contain_text("tab closed")
    page.get_by_role("button", name="Shut down idle kernels with no tab").click()
    expect(dialog.get_by_role("listitem")).to_have_text([re.compile(r"week2/a\.ipynb")])
    dialog.get_by_role("button", name="Cancel").click()

    page.get_by_role("button", name="Open: week2/a.ipynb").click()
    expect(dialog).to_contain_text("week2/a.ipynb is no longer there")
    dialog.get_by_role("button").last.click()

    page.get_by_role("button", name="Shut down: week2/a.ipynb").click()
    closed.run(HELPERS + "held = allocate(300)")
    expect(dialog).to_contain_text(re.compile(r"frees about 3\d\d MiB"))
    session = {"path": "b.ipynb", "type": "notebook", "name": "", "kernel": {"id": closed.id}}
    server.call("api/sessions", "POST", session)
    expect(dialog).to_contain_text("Shut down week2/a.ipynb and b.ipynb?")
    server.call(f"api/kernels/{closed.id}", "DELETE")
    expect(dialog).to_contain_text("already ended")
    dialog.get_by_role("button", name="Shut Down").click()
    expect(dialog).to_have_count(0)
    assert [each["id"] for each in server.call("api/kernels")] == [kernel.id]


def test_stop_by_keyboard_ends_the_whole_job_and_keeps_the_focus(server, page):
    (server.root / "run.sh").write_text("sleep 600; echo x > results.txt\n")
    start = "import subprocess; int(subprocess.getoutput('bash run.sh >/dev/null 2>&1 & echo $!'))"
    job = psutil.Process(server.start_kernel().run(start))
    tree = [job, *eventually(lambda: job.children() or None)]
    stops = []
    page.on("request", lambda request: request.method == "DELETE" and stops.append(request.url))
    try:
        # The launcher takes the focus a little after the page is ready.
        expect(visit(page, server).locator(".jp-Launcher")).to_be_focused()
        page.locator(STATUS).press("Enter")
        page.get_by_role("button", name="Stop: run.sh").press("Enter")
        dialog = page.get_by_role("dialog")
        expect(dialog).to_contain_text("1 process that it started")
        answer_by_keyboard(page, "Stop")
        expect(page.locator(ROWS, has_text="run.sh")).to_have_count(0)
        assert page.evaluate("!!document.activeElement.closest('.jp-ResourcePanel-section')")
        assert ["tree=true" in url for url in stops] == [True]
        assert not (server.root / "results.txt").exists()
    finally:
        for process in tree:
            with suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.mark.slow
def test_stop_in_a_terminal_says_what_its_shell_will_do(server, page):
    (server.root / "job.sh").write_text("sleep 600; true\n")
    run_command(visit(page, server), "terminal:create-new")
    expect(page.locator(".xterm-helper-textarea")).to_be_focused()
    page.keyboard.type("sh job.sh; echo x > next.txt\n")
    page.locator(STATUS).click()
    row, dialog = page.locator(ROWS, has_text="Terminal 1"), page.get_by_role("dialog")
    expect(row).to_contain_text("job.sh")
    row.get_by_role("button", name="Terminal 1").click()
    expect(row).to_contain_text("sleep")
    pid = {each["program"]: each["pid"] for each in server.call(API + "processes")["processes"]}

    row.get_by_role("button", name=f"Stop: PID {pid['job.sh']}").click()
    expect(dialog).to_contain_text("Terminal 1's shell keeps running and may run its next command.")
    dialog.get_by_role("button", name="Cancel").click()

    # An interactive shell ignores SIGTERM, so a plain Stop would do nothing.
    row.get_by_role("button", name="Force stop").click()
    expect(dialog).to_contain_text("Terminal 1 will close.")
    dialog.get_by_role("button", name="Force stop").click()
    eventually(lambda: not server.call("api/terminals"))
    assert not (server.root / "next.txt").exists()


def notebook_page(page, server, app, path, *cells):
    """Returns its kernel. The panel is open."""
    write_notebook(server, path, *cells)
    visit(page, server, f"lab/tree/{path}?reset" if app == "lab" else f"notebooks/{path}")
    kernel = wait_for_kernel(page, server, path)
    page.locator(STATUS).click()
    return kernel


@pytest.mark.slow
@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_a_background_program_is_stopped_only_after_a_question(server, page, app, tmp_path):
    script = "trap 'rm my.lock; exit 1' TERM\n(trap '' TERM; exec sleep 600) &\n"
    (tmp_path / "run.sh").write_text(f"{script}touch my.lock; yes >/dev/null; touch next.txt\n")
    kernel = notebook_page(page, server, app, f"{app}.ipynb", "time.sleep(600)")
    job = psutil.Process(
        kernel.run(HELPERS + f"subprocess.Popen(['bash', 'run.sh'], cwd={str(tmp_path)!r}).pid")
    )
    row, dialog = page.locator(ROWS, has_text=f"{app}.ipynb"), page.get_by_role("dialog")
    expect(row).to_contain_text("busy in the background, 3 programs")
    expect(row.get_by_role("button", name="Interrupt")).to_have_count(0)

    run_cell(page, 0)
    row.get_by_role("button", name="Interrupt").click()
    expect(dialog).to_contain_text("3 programs that it started may end too")
    dialog.get_by_role("button", name="Cancel").click()
    psutil.Process(job.ppid()).send_signal(signal.SIGINT)

    row.get_by_role("button", name="Stop program").click()
    expect(dialog).to_contain_text(f"Stop run.sh (PID {job.pid})?")
    dialog.get_by_role("button", name="Stop").click()
    page.get_by_role("button", name="Force stop: sleep").click()
    dialog.get_by_role("button", name="Force stop").click()
    expect(page.locator(f"{ROWS}:not([data-gone])", has_text="sleep")).to_have_count(0)
    assert [path.name for path in tmp_path.iterdir()] == ["run.sh"]


@pytest.mark.slow
@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_a_closed_notebook_opens_with_its_kernel_after_a_rename(server, page, app):
    old, new = f"old-{app}.ipynb", f"new-{app}.ipynb"
    write_notebook(server, old, "")
    closed = server.start_kernel(old)
    notebook_page(page, server, app, "front.ipynb", "")
    page.evaluate("paths => jupyterapp.serviceManager.contents.rename(...paths)", [old, new])
    button = page.get_by_role("button", name=f"Open: {new}")
    if app == "lab":
        button.click()
        tab = page
    else:
        with page.context.expect_page() as opened:
            button.click()
        tab = opened.value
        tab.wait_for_function("window.jupyterapp")
    assert wait_for_kernel(tab, server, new).id == closed.id
    (server.root / new).unlink()
    page.bring_to_front()
    expect(page.locator(ROWS, has_text=new)).to_contain_text("file moved or deleted")


@pytest.mark.slow
@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_save_all_takes_no_console_for_a_notebook_in_another_browser(server, page, app):
    def overdue(usage):
        end = {"time": usage["time"] - 90, "source": "config", "temporary_storage": False}
        usage["deadline"] = end | {"level": "critical"}

    write_notebook(server, "closed.ipynb", "")
    kernel = server.start_kernel("closed.ipynb")
    alter(page, "usage", overdue)
    if app == "lab":
        run_command(visit(page, server), "console:create", path="closed.ipynb")
    else:
        visit(page, server, "consoles/closed.ipynb")
    eventually(lambda: page.wait_for_timeout(50) or kernel.usage()["connections"] == 1)
    save_all = page.locator(MESSAGE, has_text="was due to stop").get_by_role(
        "button", name="Save all"
    )
    save_all.click()
    expect(page.locator(TOAST, has_text="in this browser is saved")).to_be_visible()

    kernel.run("1")
    save_all.click()
    expect(page.get_by_role("dialog")).to_contain_text("perhaps not saved: closed.ipynb.")
