"""The scenes in JupyterLab. They wait for CSS classes, so that rewording does not break them."""

from __future__ import annotations

import os
from pathlib import Path

from playwright.sync_api import Page, expect

from tests.support.browser import MESSAGE, STATUS
from tests.support.server import API
from tests.support.workloads import HELPERS

from .lab import jupyterlab

# It stands for a module of the reader's own, and keeps the cells in the pictures short.
SHOP = """
import time
import numpy as np, pandas as pd

def load(name, rows):
    return pd.DataFrame(np.ones((rows, 8)), columns=list("abcdefgh"), copy=False)

def fit(seed):
    end = time.monotonic() + 60
    while time.monotonic() < end:
        pass
"""


def saved(page: Page, folder: Path) -> bytes:
    with jupyterlab(page, folder) as lab:
        (lab.server.root / "shop.py").write_text(SHOP)
        lab.open(
            "forecast.ipynb",
            'from shop import load\nsales = load("sales", 40_000)',
            'stock = load("stock", 20_000)\n'
            'both = sales.merge(stock, on="a")  # Oops: this key is the same in every row',
        )
        # The line is found in the usual traceback, which is then cut down to its last line.
        (kernel,) = lab.server.call("api/kernels")
        client = lab.server.attach(kernel["id"])
        client.wait(client.send("%xmode Context", silent=True))
        lab.run(0, 1)
        expect(page.locator(MESSAGE)).to_be_visible()
        lab.wait_until_idle()
        page.locator(".jp-OutputArea-output pre", has_text="Traceback").evaluate(
            "node => { node.textContent = node.textContent.trim().split('\\n').at(-1); }"
        )
        lab.fit_window_to_cells()
        return lab.picture()


def memory_is_full(page: Page, folder: Path) -> bytes:
    with jupyterlab(page, folder, height=600) as lab:
        (lab.server.root / "shop.py").write_text(SHOP)
        lab.open(
            "explore.ipynb",
            'from shop import load\nsales = load("sales", rows=6_000_000)\n'
            'stock = load("stock", rows=2_000_000)',
            'def report():\n    visits = load("visits", rows=18_000_000)\n'
            '    return visits["price"].mean()\n\nreport()',
        )
        lab.run(0, 1)
        expect(page.locator(MESSAGE)).to_contain_text(["Free memory"])
        lab.show_panel(380)
        lab.fold_history()
        page.locator(".jp-ResourceTable-name", has_text="explore.ipynb").click()
        expect(page.locator(".jp-ResourceContents")).to_contain_text("DataFrame")
        lab.wait_until_idle()
        return lab.picture()


def my_kernel_died(page: Page, folder: Path) -> bytes:
    with jupyterlab(page, folder) as lab:
        lab.open("sensor.ipynb", "import ctypes", "address = 0\nheader = ctypes.string_at(address)")
        lab.run(0)
        lab.start(1)
        page.locator(".jp-Dialog .jp-mod-accept").click()
        expect(page.locator(MESSAGE)).to_be_visible()
        lab.run(0)  # Until a cell runs, the page says that the new kernel is starting.
        lab.wait_until_idle()
        lab.fit_window_to_cells()
        return lab.picture()


def it_is_slow(page: Page, folder: Path) -> bytes:
    one_core = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]
    with jupyterlab(page, folder, height=530, prefix=one_core) as lab:
        (lab.server.root / "shop.py").write_text(SHOP)
        lab.open(
            "search.ipynb",
            "from multiprocessing import Pool\nfrom shop import fit",
            "with Pool(8) as pool:\n    scores = pool.map(fit, range(100))",
        )
        lab.run(0)
        lab.show_panel(340)
        lab.fold_history()
        lab.start(1)
        expect(page.locator(STATUS)).to_contain_text("%")
        page.wait_for_timeout(4000)  # The figure is an average, which takes a while to settle.
        return lab.picture()


def running_line(page: Page, folder: Path) -> bytes:
    with jupyterlab(page, folder) as lab:
        (lab.server.root / "shop.py").write_text(SHOP)
        lab.open(
            "score.ipynb",
            'from shop import load, fit\nsales = load("sales", rows=6_000_000)',
            'sample = sales.head(1000)\nscores = sample.groupby("a").apply(fit)\nscores.head()',
        )
        lab.run(0)
        lab.start(1)
        expect(page.locator("[role=timer]")).to_contain_text(" for 0:1")
        lab.fit_window_to_cells()
        return lab.picture()


def fit_your_code(page: Page, folder: Path) -> bytes:
    with jupyterlab(page, folder) as lab:
        lab.open(
            "plan.ipynb",
            "from jupyter_resource_monitor import limits, workers\nlimits()",
            'workers("500M")  # How many workers fit, if each needs 500 MiB?',
            'workers("1.5G")  # And if each needs 1.5 GiB?',
        )
        lab.run(0, 1, 2)
        lab.fit_window_to_cells()
        return lab.picture()


def panel(page: Page, folder: Path) -> bytes:
    with jupyterlab(page, folder, height=860) as lab:
        server = lab.server
        old = server.start_kernel("old-analysis.ipynb")
        old.run(HELPERS + "held = []; grow(held, 60, until=450)")
        (server.root / "prefetch.py").write_text(
            "import time\nheld = b'x' * (150 << 20)\ntime.sleep(900)"
        )
        old.run("os.system(f'{sys.executable} prefetch.py >/dev/null 2>&1 &')")
        old.disconnect()
        try:
            lab.open(
                "train.ipynb",
                "import time\nimport numpy as np",
                "batches = []\nfor _ in range(32):\n"
                "    batches.append(np.ones(2**21))\n    time.sleep(0.5)",
                "for _ in range(40):\n    spread = np.hstack(batches[:6]).std()",
            )
            lab.show_panel(400)
            lab.run(0, 1, 2)
            expect(page.locator(".jp-ResourceCellNote:visible")).to_have_count(2)
            page.wait_for_timeout(8000)
            return lab.picture()
        finally:
            for each in server.call(API + "processes")["processes"]:
                if each["kind"] == "background":
                    query = f"{each['pid']}?start_time={each['start_time']}"
                    server.request(f"{API}processes/{query}", "DELETE")
