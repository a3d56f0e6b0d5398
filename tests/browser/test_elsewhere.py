import json
import re

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    MESSAGE,
    NOTE,
    STATUS,
    THEMES,
    accessibility_faults,
    button,
    open_notebook,
    run_cell,
    run_command,
    set_theme,
    visit,
    wait_for_kernel,
)
from tests.support.gateway import REPORT, Gateway
from tests.support.ray import StandIn, flooded_cluster, node, summary
from tests.support.replies import block_websocket
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS

CLUSTER = ".jp-ResourceCluster"
FORGED = f"""
kernel, report = get_ipython().kernel, get_ipython().resource_monitor_reporter.report_now()
get_ipython().resource_monitor_reporter.stop()
problems = [dict(source="<img src=x>", message="x" * 9999)] * 6
kernel.session.send(kernel.iopub_socket, "{REPORT}", dict(report, problems=problems));
"""


@pytest.fixture
def gateway(tmp_path):
    with Gateway(tmp_path, kernel_prefix=["env", "MEM_LIMIT=1G"]) as gateway:
        yield gateway


def test_the_page_follows_a_remote_kernel_from_one_click_to_its_death(gateway, start_server, page):
    server = start_server(*gateway.flags, app="jupyterlab", env={"MEM_LIMIT": "4G"})
    status = visit(page, server).locator(STATUS)
    expect(status).to_contain_text("/ 4 GiB")
    filled = gateway.folder / "filled"
    fill = f"held = allocate(900); os.mkdir({str(filled)!r}); time.sleep(600)"
    # A page that connects while a gateway's kernel is starting may never hear from it.
    kernel = server.start_kernel("far.ipynb")
    kernel.run(HELPERS)
    page.evaluate("jupyterapp.serviceManager.sessions.refreshRunning()")
    assert open_notebook(page, server, "far.ipynb", fill, "os.kill(os.getpid(), 9)").id == kernel.id
    expect(status).to_have_text("Remote kernel: not measured")
    status.click()
    remote = page.locator(".jp-ResourceRemote")
    button(remote, "Measure: far.ipynb").click()
    expect(status).to_have_text(re.compile(r"Remote Mem 0\.\d / 1 GiB CPU \u2013 .*\(\d+ s ago\)"))
    expect(remote).to_contain_text("of 1 GiB")
    assert accessibility_faults(page, ".jp-ResourceRemote, .jp-ResourceStatus") == []

    run_cell(page, 0)
    expect(status).to_have_text(re.compile(r"Remote Mem 0\.9 / 1 GiB CPU \d\.\d / \d+\s*$"))
    message = page.locator(MESSAGE)
    expect(message).to_have_text([re.compile(r"Memory is almost full.*the remote kernel")])
    eventually(filled.exists)
    button(message, "Interrupt").click()
    expect(page.locator(NOTE).first).to_contain_text(re.compile(r"\+90\d MiB"))
    run_cell(page, 1)
    expect(message).to_contain_text(["The remote kernel probably ran out of memory"])
    expect(page.locator(".jp-CodeCell").last.locator(MESSAGE)).to_have_count(1)
    page.get_by_role("dialog").get_by_role("button", name="Ok").click()
    kernel.disconnect()
    eventually(kernel.answers)
    expect(status).to_contain_text(re.compile(r"Remote Mem 0\.[01] / 1 GiB"))

    page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    saved = json.loads((server.root / "far.ipynb").read_text())
    outputs = [[output["output_type"] for output in cell["outputs"]] for cell in saved["cells"]]
    assert outputs == [["error"], []]
    assert set(saved["metadata"]) <= {"kernelspec", "language_info"}


@pytest.mark.slow
def test_a_death_that_no_message_tells_of_is_explained(gateway, start_server, page):
    everyone = "--ResourceMonitor.measure_remote_kernels=True"
    server = start_server(*gateway.flags, everyone, app="jupyterlab")
    visit(page, server)
    fill = "held = b'x' * (900 << 20)"
    message = page.locator(MESSAGE)
    kernel = open_notebook(page, server, "far.ipynb", fill)
    run_cell(page, 0)
    expect(message).to_have_text([re.compile("Memory is almost full.*ago")])
    run_command(page, "docmanager:save")
    page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")
    run_command(page, "application:close")
    (process,) = psutil.Process(gateway.process.pid).children()
    process.kill()
    expect(message).to_have_text([re.compile(r"remote kernel died.*It was using 9\d\d MiB")])
    message.get_by_role("link", name="far.ipynb").click()

    assert wait_for_kernel(page, server, "far.ipynb").id == kernel.id
    run_cell(page, 0)
    expect(message).to_have_text([re.compile("Memory is almost full.*ago")])
    kernel.run(FORGED)
    page.locator(STATUS).click()
    remote = page.locator(".jp-ResourceRemote")
    remote.get_by_text("5 problems").click()
    expect(remote.get_by_text("<img src=x>: " + "x" * 300, exact=True)).to_have_count(5)
    for process in [gateway.process, *psutil.Process(gateway.process.pid).children()]:
        process.kill()
    expect(message).to_have_text([re.compile("gateway stopped answering")])
    server.process.kill()  # Jupyter cannot finish a clean stop without its gateway.


def test_a_flooded_head_is_plain_and_ray_is_asked_only_while_someone_looks(start_server, page):
    nodes = flooded_cluster(1000)
    nodes[7]["hostname"] = "<img src=x>"
    with StandIn(summary(nodes)) as ray:
        status = visit(page, start_server(ray.flag, app="jupyterlab")).locator(STATUS)
        expect(status).to_contain_text("Mem")
        page.wait_for_timeout(1500)
        assert ray.requests == []

        status.click()
        cluster = page.locator(CLUSTER)
        expect(cluster).to_contain_text("999 nodes alive, 1 dead")
        expect(cluster).to_contain_text("of 62.4 TiB")
        head = cluster.locator("[data-resource='cluster head']")
        expect(head).to_contain_text(re.compile("45 MB/s in, 118 MB/s out.*workers look idle"))
        expect(head).to_be_in_viewport()
        rows = cluster.locator("tbody")
        expect(rows).to_have_count(22)
        expect(rows.first).to_contain_text(re.compile("<img src=x>.*93%"))
        expect(rows.last).to_contain_text(re.compile("worker-999.*dead"))
        for theme in THEMES:
            set_theme(page, theme)
            assert accessibility_faults(page, CLUSTER) == []
        cluster.get_by_role("button", name="Show more").click()
        expect(rows).to_have_count(62)

        polls = []
        page.on("request", lambda request: polls.extend(re.findall("v1/cluster", request.url)))
        ray.answer = lambda handler: handler.reply(401)
        expect(cluster).to_contain_text("asks for a token")
        assert polls == []
        expect(rows).to_have_count(0)
        page.get_by_role("tab", name="Resources").click()
        eventually(cluster.is_hidden)
        page.wait_for_timeout(1000)
        asked = len(ray.requests)
        page.wait_for_timeout(6500)
        assert len(ray.requests) == asked


@pytest.mark.slow
def test_where_the_websocket_is_blocked_the_cluster_is_polled(start_server, page):
    with StandIn(summary([node(0)])) as ray:
        block_websocket(page)
        visit(page, start_server(ray.flag, app="jupyterlab")).locator(STATUS).click()
        expect(page.locator(CLUSTER)).to_contain_text("1 node alive")
        ray.answer = summary([node(0), node(1)])
        expect(page.locator(CLUSTER)).to_contain_text("2 nodes alive")
