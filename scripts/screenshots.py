"""Takes the README's picture, of a real server at work. With a folder, also the panel's states."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page

from tests.support.browser import (
    STATUS,
    THEMES,
    chromium,
    open_notebook,
    run_cell,
    set_theme,
    visit,
)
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


def main(states: Path | None) -> None:
    def shoot(state: str) -> None:
        for theme in reversed(THEMES[:2]) if states else ():
            set_theme(page, theme)
            page.wait_for_timeout(2500)
            page.screenshot(path=f"{states}/{state}-{theme.split()[1].lower()}.png")

    folder = Path(tempfile.mkdtemp())
    hub = {"MEM_LIMIT": "2G", "CPU_LIMIT": "2"}
    with LiveServer(folder, app="jupyterlab", env=hub) as server, chromium() as browser:
        page = visit(browser.new_page(viewport={"width": 1200, "height": 820}), server)
        page.locator(STATUS).click()
        page.get_by_role("tab", name="File Browser").click()
        shoot("empty")
        at_work(server, page)
        page.screenshot(path=README_PICTURE)
        shoot("ordinary")
        if states:
            hog = server.start_kernel("a notebook with a rather long name.ipynb")
            hog.die("import ctypes; ctypes.string_at(0)")
            hog.run(HELPERS + "held = allocate(250); workers = [fork() for _ in range(2)]")
            page.get_by_role("button", name="a notebook with").first.click()
            page.mouse.move(0, 0)
            shoot("critical")
            crowd(server)
            shoot("crowded")
        for process in server.call(API + "processes")["processes"]:
            if process["kind"] == "background":
                server.request(
                    f"{API}processes/{process['pid']}?start_time={process['start_time']}", "DELETE"
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
