"""Debian's chromium, driven by Playwright, with nothing to say to the network."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from .notebooks import notebook
from .waiting import PATIENCE

STATUS = ".jp-ResourceStatus-button"
MESSAGE, NOTE = ".jp-ResourceMessage", ".jp-ResourceCellNote:visible"
AT_CELL, IN_TRAY = f"{MESSAGE}[data-form=cell]", f"{MESSAGE}[data-form=tray]"
TOAST = ".Toastify__toast"
THEMES = ["JupyterLab Light", "JupyterLab Dark", "JupyterLab Dark High Contrast"]
_AXE = Path(__file__).parents[2] / "labextension/node_modules/axe-core/axe.min.js"
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        # The shell is the same browser without its own interface, and takes a third less CPU.
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        yield browser
        browser.close()


def store_settings(server, plugin, **values):
    package, name = plugin.split(":")
    path = server.folder / "config/lab/user-settings" / package / f"{name}.jupyterlab-settings"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(values))


def visit(page, server, path="lab?reset"):
    store_settings(server, "@jupyterlab/apputils-extension:notification", fetchNews="false")
    page.set_default_timeout(PATIENCE * 1000)
    page.goto(f"{server.url}{path}{'&' if '?' in path else '?'}token={server.token}")
    wait_until_ready(page)
    return page


def wait_until_ready(page):
    page.wait_for_function("window.jupyterapp")
    page.evaluate("jupyterapp.restored.then(() => null)")
    expect(page.locator("#jupyterlab-splash")).to_have_count(0)


def run_command(page, command, **args):
    page.evaluate("([id, args]) => { jupyterapp.commands.execute(id, args); }", [command, args])


def set_theme(page, theme):
    run_command(page, "apputils:change-theme", theme=theme)
    expect(page.locator("body")).to_have_attribute("data-jp-theme-name", theme)
    expect(page.locator("#jupyterlab-splash")).to_have_count(0)


def set_hidden(page, hidden):
    """A headless page is never hidden, so this says to it what a browser would."""
    page.evaluate(
        """hidden => {
            const value = hidden ? 'hidden' : 'visible';
            Object.defineProperty(document, 'hidden', { value: hidden, configurable: true });
            Object.defineProperty(document, 'visibilityState', { value, configurable: true });
            document.dispatchEvent(new Event('visibilitychange'));
        }""",
        hidden,
    )


def accessibility_faults(page, selector):
    """What axe finds, contrast below 4.5:1 included."""
    if not page.evaluate("'axe' in window"):
        page.add_script_tag(path=_AXE)
    results = page.evaluate("selector => axe.run(selector)", selector)
    return [
        (violation["id"], node["html"], node["failureSummary"])
        for violation in results["violations"]
        for node in violation["nodes"]
    ]


def write_notebook(server, path, *cells):
    (server.root / path).write_text(json.dumps(notebook(*cells)), "utf-8")


def open_notebook(page, server, path, *cells):
    """Returns its kernel, once that is ready."""
    write_notebook(server, path, *cells)
    run_command(page, "docmanager:open", path=path)
    return wait_for_kernel(page, server, path)


def wait_for_kernel(page, server, path):
    connected = """path => {
        const kernel = jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel;
        const current = jupyterapp.shell.currentWidget?.context?.path === path;
        const ready = current && kernel?.connectionStatus === 'connected';
        return ready && kernel.info.then(() => kernel.id);
    }"""
    return server.attach(page.wait_for_function(connected, arg=path).json_value())


def run_cell(page, index):
    page.evaluate("i => { jupyterapp.shell.currentWidget.content.activeCellIndex = i; }", index)
    run_command(page, "notebook:run-cell")


def button(parent, name):
    return parent.get_by_role("button", name=name, exact=True)


def details(message):
    button(message, "Details").click()
    return message


def answer_by_keyboard(page, label):
    """JupyterLab gives Cancel the focus some time after a dialog's text has appeared."""
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("button", name="Cancel")).to_be_focused()
    dialog.get_by_role("button", name=label).press("Enter")
