"""What is on the screen follows the figures, and fits."""

import re
import time

import pytest
from playwright.sync_api import expect

from tests.support.browser import MESSAGE, STATUS, button, details, open_notebook, visit
from tests.support.gpus import Driver
from tests.support.ray import StandIn, node, summary
from tests.support.replies import alter, block_websocket
from tests.support.server import LiveServer
from tests.support.workloads import GIB, HELPERS

pytestmark = pytest.mark.slow

POD = "raycluster-kuberay-default-worker-group"
CUT = """all => all
    .filter(e => e.scrollWidth > e.clientWidth + 1 || e.getBoundingClientRect().right > innerWidth)
    .map(e => e.textContent)"""


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return Driver(tmp_path_factory.mktemp("driver"), count=4)


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory, driver):
    nodes = [
        node(number) | {"hostname": f"{POD}-x7k{number}.default.svc", "now": None}
        for number in range(3)
    ]
    with (
        StandIn(summary(nodes)) as ray,
        LiveServer(
            tmp_path_factory.mktemp("server"),
            ray.flag,
            f"--ResourceMonitor.deadline={time.time() + 3400}",
            app="jupyterlab",
            env=driver.env | {"MEM_LIMIT": "4G"},
        ) as live,
    ):
        yield live


@pytest.fixture
def server(shared_server):
    yield shared_server
    shared_server.shut_down_kernels()


def test_a_warning_follows_its_subject_until_it_is_closed(server, page):
    def short_of_memory(usage):
        usage["memory"]["level"] = "warning"
        usage["last_event_id"] = usage["last_event_id"] or 0

    kernel = server.start_kernel("train.ipynb")
    kernel.run(HELPERS + "held = allocate(400)")
    kernel.send("time.sleep(600)")
    alter(page, "usage", short_of_memory)
    block_websocket(page)  # So that a poll can be refused.
    visit(page, server)
    warning = page.locator(MESSAGE)
    expect(warning).to_contain_text(re.compile(r"train\.ipynb holds 4\d\d MiB"))
    button(warning, "Interrupt").click()
    page.mouse.move(0, 0)
    expect(button(warning, "Free memory")).to_be_visible()
    kernel.run("held = allocate(200)")
    expect(warning).to_contain_text(re.compile(r"train\.ipynb holds 2\d\d MiB"))
    button(details(warning), "Shut down").click()
    button(page.get_by_role("dialog"), "Cancel").click()

    refused = re.compile("/api/resources/v1/usage")
    page.route(refused, lambda route: route.fulfill(status=403), times=2)
    expect(warning).to_contain_text("The server refused")
    expect(warning).not_to_contain_text("The server refused")

    button(warning, "Dismiss").click()
    for size in (3, 4):
        kernel.run(f"held = allocate({size}00)")
        expect(page.locator(STATUS)).to_have_attribute(
            "title", re.compile(rf"train\.ipynb: {size}\d\d MiB")
        )
    assert warning.count() == 0


def test_full_gpus_a_deadline_and_a_cluster_fit_the_screen(server, page, driver):
    lag = [0]
    alter(page, "cluster", lambda reply: reply.update(time=(reply["time"] or 0) - lag[0]))
    alter(
        page,
        "usage",
        lambda usage: [
            k.update(active=True, state="busy", worker_count=2) for k in usage["kernels"]
        ],
    )
    server.start_kernel("pool.ipynb")
    visit(page, server)
    open_notebook(page, server, "train.ipynb", "")
    for gpu in (2, 3):
        driver.set(gpu, used=14 * GIB)
    warning = page.locator(MESSAGE)
    expect(warning).to_have_text([re.compile("2 GPUs")])
    for resource in ("memory", "gpu", "deadline"):
        expect(page.locator(f"{STATUS} [data-resource={resource}]")).to_be_in_viewport(ratio=1)
    bar = ".jp-StatusBar-Widget > *, .jp-StatusBar-Item"
    page.wait_for_function(f"!({CUT})([...document.querySelectorAll('{bar}')]).length")

    button(details(warning), "Show Resources").click()
    expect(page.locator("tbody", has_text="pool.ipynb")).to_contain_text("busy, 2 workers")
    expect(page.locator("[data-resource='gpu 2']")).to_be_in_viewport(ratio=0.9)
    cluster = page.locator(".jp-ResourceCluster")
    expect(cluster).to_contain_text("…x7k2…")
    texts = ".jp-ResourceTable-name, .jp-ResourceTable-detail > span"
    assert page.eval_on_selector_all(texts, CUT) == []
    lag[0] = 20
    expect(cluster).to_contain_text(re.compile(r"figures are \d+ s old"))
