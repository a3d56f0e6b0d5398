"""A small JupyterLab window, with a server that has 2 GiB of memory."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Page, expect

from tests.support.browser import (
    STATUS,
    open_notebook,
    run_cell,
    run_command,
    store_settings,
    visit,
)
from tests.support.server import LiveServer
from tests.support.waiting import eventually

from .picture import take

# GitHub shows a README at about this width.
WIDTH = 900
_MARGIN = 16
_SPARE_HEIGHT = """() => {
    const { node, widgets } = jupyterapp.shell.currentWidget.content;
    return node.getBoundingClientRect().bottom - widgets.at(-1).node.getBoundingClientRect().bottom;
}"""
_LIMITS = {"MEM_LIMIT": "2G", "CPU_LIMIT": "2"}


@dataclass
class Lab:
    page: Page
    server: LiveServer

    def open(self, path: str, *cells: str) -> None:
        open_notebook(self.page, self.server, path, *cells)
        self.page.evaluate(
            "[...jupyterapp.shell.widgets('main')].find(w => w.id.startsWith('launcher'))?.close()"
        )

    def start(self, index: int) -> None:
        run_cell(self.page, index)

    def run(self, *indexes: int) -> None:
        """Run these cells in turn, and wait for each to end."""
        for index in indexes:
            self.start(index)
            prompt = self.page.locator(".jp-CodeCell .jp-InputPrompt").nth(index)
            expect(prompt).to_contain_text(re.compile(r"\d"), timeout=120_000)

    def show_panel(self, width: int) -> None:
        self.page.locator(STATUS).click()
        expect(self.page.locator(".jp-ResourceUse table")).to_be_visible()
        handle = self.page.locator("#jp-main-split-panel > .lm-SplitPanel-handle:visible").last
        panel = self.page.locator("#jp-right-stack").bounding_box()
        assert panel is not None
        handle.hover()
        self.page.mouse.down()
        self.page.mouse.move(panel["x"] + panel["width"] - width, panel["y"] + 100)
        self.page.mouse.up()

    def fold_history(self) -> None:
        self.page.locator(".jp-ResourcePanel-title", has_text="History").click()

    def wait_until_idle(self) -> None:
        self.page.wait_for_function(
            "jupyterapp.shell.currentWidget.sessionContext.kernelDisplayStatus === 'idle'"
        )
        eventually(lambda: not any(each["active"] for each in self.server.usage()["kernels"]))

    def fit_window_to_cells(self) -> None:
        """Make the window just tall enough, however long the messages are."""
        self.page.wait_for_timeout(1000)
        spare = self.page.evaluate(_SPARE_HEIGHT)
        height = self.page.evaluate("innerHeight") - round(spare) + _MARGIN
        self.page.set_viewport_size({"width": WIDTH, "height": height})

    def picture(self) -> bytes:
        """Return all that is below the menu bar."""
        return take(self.page, below="#jp-main-content-panel")


@contextmanager
def jupyterlab(
    page: Page, folder: Path, *settings: str, height: int = 800, prefix: Sequence[str] = ()
) -> Iterator[Lab]:
    """The guard enforces the limit, so no cgroup is needed. `settings` are ResourceMonitor's."""
    flags = [f"--ResourceMonitor.{each}" for each in ("enforce_declared_limit=True", *settings)]
    with LiveServer(folder, *flags, app="jupyterlab", env=_LIMITS, prefix=prefix) as server:
        # A full traceback is long, and has this machine's paths in it.
        profile = folder / "ipython/profile_default"
        profile.mkdir(parents=True)
        (profile / "ipython_config.py").write_text('c.InteractiveShell.xmode = "Minimal"')
        store_settings(server, "@jupyterlab/apputils-extension:themes", **{"adaptive-theme": True})
        page.set_viewport_size({"width": WIDTH, "height": height})
        visit(page, server)
        run_command(page, "application:toggle-left-area")
        run_command(page, "application:toggle-side-tabbar", side="left")
        # JupyterLab's own buttons would cover the code, and showToolbar does not hide them.
        page.add_style_tag(content=".jp-cell-toolbar { display: none !important }")
        yield Lab(page, server)
