"""Takes the README's picture, of a real server at work. With a folder, also the panel's states."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, Page

from tests.support.browser import (
    STATUS,
    THEMES,
    chromium,
    open_notebook,
    run_cell,
    set_theme,
    visit,
)
from tests.support.gateway import LOAD, Gateway
from tests.support.ray import StandIn, flooded_cluster, summary
from tests.support.server import API, LiveServer
from tests.support.workloads import HELPERS

README_PICTURE = Path(__file__).parents[1] / "docs/images/panel.png"
CELLS = [
    "import time\nimport numpy as np",
    "batches = []\nfor _ in range(40):\n    batches.append(np.ones(2**21))\n    time.sleep(0.5)",
    "for _ in range(40):\n    spread = np.concatenate(batches[:10]).std()",
]


def at_work(server: LiveServer, page: Page) -> None:
    old = server.start_kernel("old-analysis.ipynb")
    old.run(HELPERS + "held = []; grow(held, 40, until=620)")
    (server.root / "prefetch.py").write_text(
        "import time\nheld = b'x' * (180 << 20)\ntime.sleep(900)"
    )
    old.run("os.system(f'{sys.executable} prefetch.py >/dev/null 2>&1 &')")
    old.disconnect()
    open_notebook(page, server, "train.ipynb", *CELLS)
    for index in range(len(CELLS)):
        run_cell(page, index)
    page.locator(".jp-ResourceCellNote:visible").nth(1).wait_for()
    page.wait_for_timeout(20_000)


def crowd(server: LiveServer) -> None:
    server.add_kernelspec("small", "sh", "-c", "for _ in $(seq 19); do sleep 900 & done; wait")
    for number in range(50):
        server.start_kernel(f"exercise-{number}.ipynb", "small")


def elsewhere(browser: Browser, states: Path) -> None:
    with (
        Gateway(Path(tempfile.mkdtemp()), kernel_prefix=["env", "MEM_LIMIT=1G"]) as gateway,
        StandIn(summary(flooded_cluster(300))) as ray,
        LiveServer(Path(tempfile.mkdtemp()), *gateway.flags, ray.flag, app="jupyterlab") as server,
    ):
        page = open_panel(browser, server)
        server.start_kernel("unmeasured.ipynb")
        cells = [LOAD, "held = b'x' * (830 << 20)", "import os; os.kill(os.getpid(), 9)"]
        open_notebook(page, server, "far.ipynb", *cells)
        run_cell(page, 0)
        run_cell(page, 1)
        shoot(page, states, "elsewhere")
        run_cell(page, 2)
        page.get_by_role("dialog").get_by_role("button", name="Ok").click()
        shoot(page, states, "remote-death")


def open_panel(browser: Browser, server: LiveServer) -> Page:
    page = visit(browser.new_page(viewport={"width": 1200, "height": 820}), server)
    page.locator(STATUS).click()
    page.get_by_role("tab", name="File Browser").click()
    return page


def shoot(page: Page, states: Path | None, state: str) -> None:
    for theme in reversed(THEMES[:2]) if states else ():
        set_theme(page, theme)
        page.wait_for_timeout(2500)
        page.screenshot(path=f"{states}/{state}-{theme.split()[1].lower()}.png")


def on_one_machine(browser: Browser, states: Path | None) -> None:
    hub = {"MEM_LIMIT": "2G", "CPU_LIMIT": "2"}
    with LiveServer(Path(tempfile.mkdtemp()), app="jupyterlab", env=hub) as server:
        page = open_panel(browser, server)
        shoot(page, states, "empty")
        at_work(server, page)
        page.screenshot(path=README_PICTURE)
        shoot(page, states, "ordinary")
        if states:
            hog = server.start_kernel("a notebook with a rather long name.ipynb")
            hog.die("import ctypes; ctypes.string_at(0)")
            hog.run(HELPERS + "held = allocate(250); workers = [fork() for _ in range(2)]")
            page.get_by_role("button", name="a notebook with").first.click()
            page.mouse.move(0, 0)
            shoot(page, states, "critical")
            crowd(server)
            shoot(page, states, "crowded")
        for process in server.call(API + "processes")["processes"]:
            if process["kind"] == "background":
                server.request(
                    f"{API}processes/{process['pid']}?start_time={process['start_time']}", "DELETE"
                )


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else None
    with chromium() as chrome:
        on_one_machine(chrome, folder)
        if folder:
            elsewhere(chrome, folder)
