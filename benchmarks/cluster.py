"""What a large Ray cluster costs the server and the page, against a stand-in dashboard."""

from __future__ import annotations

import tracemalloc
from collections.abc import Iterator
from pathlib import Path

from jupyter_resource_monitor._cluster.ray_dashboard import Dashboard
from jupyter_resource_monitor._config.ray_address import parse_address
from tests.support.browser import STATUS, chromium, visit
from tests.support.ray import StandIn, flooded_cluster, summary
from tests.support.server import API, LiveServer
from tests.support.workloads import MIB

from .measuring import Client, measure, milliseconds

_LONGEST_PAUSE = """seconds => new Promise(resolve => {
    let longest = 0, last = performance.now();
    setInterval(() => {
        longest = Math.max(longest, performance.now() - last);
        last = performance.now();
    });
    setTimeout(() => resolve(longest / 1000), seconds * 1000);
})"""


def table(folder: Path, seconds: int) -> Iterator[list[str]]:
    yield [
        *["Nodes", "Ray's reply", "Requests to Ray", "CPU for each", "Peak memory"],
        *["Worst stall of other requests", "Longest pause of the page"],
    ]
    for count in (100, 1000):
        reply = summary(flooded_cluster(count))
        with (
            StandIn(reply) as ray,
            LiveServer(folder / str(count), ray.flag, app="jupyterlab") as server,
        ):
            clients = [Client(server, "api", every=0.02), *[Client(server, API + "cluster")] * 10]
            (cost,), (others, *_) = measure([server], clients, seconds)
            requests = len(ray.requests)
            yield [
                f"{count:,}",
                f"{len(reply) / MIB:.1f} MiB",
                f"{requests} in {seconds} s",
                milliseconds(cost.background * seconds / requests),
                f"{_peak_memory(ray) / MIB:.1f} MiB",
                milliseconds(max(reply.seconds for reply in others)),
                milliseconds(_longest_pause(server, seconds)),
            ]


def _peak_memory(ray: StandIn) -> int:
    tracemalloc.start()
    Dashboard(parse_address(ray.url), {}).read()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def _longest_pause(server: LiveServer, seconds: int) -> float:
    with chromium() as browser:
        page = visit(browser.new_page(), server)
        page.locator(STATUS).click()
        page.get_by_text("nodes alive").wait_for()
        page.wait_for_timeout(5000)
        return page.evaluate(_LONGEST_PAUSE, seconds)
