"""How soon a page shows that something has happened, and how long a crowd waits for history."""

from __future__ import annotations

import json
import random
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from playwright.sync_api import Page

from tests.support.browser import STATUS, chromium, open_notebook, run_command, visit
from tests.support.server import API, DIRECT, LiveServer
from tests.support.workloads import HELPERS

from .measuring import milliseconds

Rows = Iterator[list[str]]

_RUNS = 7
_QUIET_AFTER_MS = 6000
_CLIENTS = 200
_DAY = 86_400
_WATCH = """([selector, pattern]) => {
    window.shownAt = new Promise(resolve => new MutationObserver((_, observer) => {
        const texts = [...document.querySelectorAll(selector)].map(each => each.textContent);
        if (texts.some(text => new RegExp(pattern).test(text))) {
            observer.disconnect();
            resolve(Date.now() / 1000);
        }
    }).observe(document.body, { subtree: true, childList: true, characterData: true }));
}"""
# The server's first sample is repeated over the day before it.
_WITH_A_DAY_OF_HISTORY = f"""
from jupyter_resource_monitor._history.timeline import Timeline
append = Timeline.append
def append_a_day(self, time, values):
    Timeline.append = append
    for ago in range({_DAY}, -1, -1):
        append(self, time - ago, values)
Timeline.append = append_a_day
"""


def table(folder: Path) -> Rows:
    yield ["From", "To", "Median", "Longest"]
    with (
        LiveServer(folder / "lab", app="jupyterlab", env={"MEM_LIMIT": "1G"}) as server,
        chromium() as browser,
    ):
        yield from _in_a_page(server, visit(browser.new_page(), server))
    with LiveServer(folder / "history", config=_WITH_A_DAY_OF_HISTORY) as server:
        yield _row(f"{_CLIENTS} requests for a day of history", "Their replies", _crowd(server))


def _in_a_page(server: LiveServer, page: Page) -> Rows:
    def delays(
        selector: str, pattern: str, cause: Callable[[], float], undo: Callable[[], object]
    ) -> list[float]:
        found = []
        for _ in range(_RUNS):
            page.wait_for_timeout(_QUIET_AFTER_MS)
            page.evaluate(_WATCH, [selector, pattern])
            caused_at = cause()
            found.append(page.evaluate("window.shownAt") - caused_at)
            undo()
        return found

    def start_cell() -> float:
        started = time.time()
        kernel.send("time.sleep(1.5)")
        return started

    def fill_memory() -> float:
        """Return the time of the sample that raised the level."""
        before = len(samples_with_events)
        kernel.send("held = allocate(740)")
        while len(samples_with_events) == before:
            page.wait_for_timeout(50)
        return samples_with_events[before]

    def note_message(text: str | bytes) -> None:
        message = json.loads(text)
        if any(event.get("level") in ("warning", "critical") for event in message["events"]):
            samples_with_events.append(message["usage"]["time"])

    def type_command() -> float:
        # The first key starts the samples, so a varying speed puts Enter anywhere between two.
        page.keyboard.type("sleep 2", delay=random.uniform(50, 200))
        started = time.time()
        page.keyboard.press("Enter")
        return started

    samples_with_events: list[float] = []
    page.on("websocket", lambda each: API in each.url and each.on("framereceived", note_message))
    kernel = open_notebook(page, server, "notebook.ipynb", "")
    kernel.run(HELPERS)
    page.locator(STATUS).click()
    rows = ".jp-ResourceTable tbody"
    found = delays(rows, "busy", start_cell, lambda: kernel.run(""))
    yield _row("A cell is sent to an idle kernel", "The panel says busy", found)
    run_command(page, "terminal:create-new")
    found = delays(rows, "sleep", type_command, lambda: page.wait_for_timeout(2000))
    yield _row("Enter in a terminal", "The panel names the command", found)
    warned = "[data-resource=memory]:not([data-level=ok]).jp-ResourceStatus-item"
    found = delays(warned, "", fill_memory, lambda: kernel.run("del held"))
    yield _row("The sample that raises memory's level", "The status bar warns", found)


def _crowd(server: LiveServer) -> list[float]:
    def ask(_: int) -> float:
        query = f"since={time.time() - _DAY}&token={server.token}"
        with DIRECT.open(f"{server.url}{API}history?{query}") as reply:
            reply.read()
        return time.monotonic() - started

    server.fresh_usage()
    started = time.monotonic()
    with ThreadPoolExecutor(_CLIENTS) as pool:
        return list(pool.map(ask, range(_CLIENTS)))


def _row(start: str, end: str, delays: list[float]) -> list[str]:
    return [start, end, milliseconds(statistics.median(delays)), milliseconds(max(delays))]
