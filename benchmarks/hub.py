"""The hub's service under a real hub, with simulated servers and 30 days of their history."""

from __future__ import annotations

import random
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jupyter_resource_monitor._common.hub import CHANGED_SECONDS
from jupyter_resource_monitor._hub.storage import STEPS, Changes, Interval, Storage
from tests.support.browser import chromium
from tests.support.hub import SERVICE, Hub
from tests.support.hub_reports import report
from tests.support.workloads import GIB, MIB

from .measuring import milliseconds

_DATABASE = "jupyterhub-resources.sqlite"
_SCRAPE_EVERY_SECONDS = 30


def table(folder: Path, seconds: int) -> Iterator[list[str]]:
    yield [
        "Servers",
        "CPU, reports only",
        "With a page and Prometheus",
        "Peak memory",
        "File",
        "Page",
    ]
    for count in (100, 1000):
        (folder / str(count)).mkdir(parents=True)
        yield _measure(folder / str(count), [f"user{n}" for n in range(count)], seconds)


def store_history(path: Path, users: list[str]) -> None:
    """Every server has run all day and night, which fills every row that is kept."""
    now = int(time.time())
    times = sorted({t for step, kept in STEPS.items() for t in range(now - kept, now, step)})
    for user in users:
        sizes = [random.randrange(200 * MIB, GIB) for _ in times]
        intervals = [
            Interval(user, "", moment, 300, size * 240, 60, 0, size, 2 * GIB)
            for moment, size in zip(times, sizes, strict=True)
        ]
        Storage(path).write(Changes(intervals=intervals))
    Storage(path).delete_old(now)


def _measure(folder: Path, users: list[str], seconds: int) -> list[str]:
    store_history(folder / _DATABASE, users)
    with Hub(folder, with_service=True) as hub, chromium() as browser:
        keys, admin = [hub.key_of(user) for user in users], hub.token_of("admin")
        service = hub.service_process()

        def cost(duration: float) -> float:
            before, start = sum(service.cpu_times()[:2]), time.monotonic()
            _report(hub, keys, duration)
            return (sum(service.cpu_times()[:2]) - before) / (time.monotonic() - start)

        def scrape() -> None:
            for _ in range(seconds // _SCRAPE_EVERY_SECONDS):
                hub.call(SERVICE + "metrics", token=admin)
                time.sleep(_SCRAPE_EVERY_SECONDS - 1)

        cost(CHANGED_SECONDS)  # The hub is asked about each user once in five minutes.
        alone, page = cost(seconds), browser.new_page()
        hub.log_in(page, "admin", SERVICE)
        page.wait_for_selector("#sizing")
        with ThreadPoolExecutor() as pool:
            scraping = pool.submit(scrape)
            watched = cost(seconds)
            scraping.result()
        loads = []
        for _ in range(5):
            start = time.monotonic()
            page.goto(hub.url + SERVICE)
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            loads.append(time.monotonic() - start)
        assert page.locator("tbody tr").count() == len(users)
        status = Path(f"/proc/{service.pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
    sizes = [f"{size:.0f} MiB" for size in (peak, (folder / _DATABASE).stat().st_size / MIB)]
    ready = milliseconds(statistics.median(loads))
    return [f"{len(users):,}", f"{alone:.1%}", f"{watched:.1%}", *sizes, ready]


def _report(hub: Hub, keys: list[str], seconds: float) -> None:
    """Each server reports as often as it may when its figures keep changing."""
    start, gap = time.monotonic(), CHANGED_SECONDS / len(keys)
    for turn in range(int(seconds / gap)):
        time.sleep(max(start + turn * gap - time.monotonic(), 0))
        body = report(random.randrange(200 * MIB, GIB))
        assert hub.report(keys[turn % len(keys)], body)[0] == 204
