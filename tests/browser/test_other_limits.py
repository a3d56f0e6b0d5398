import re
import time

from playwright.sync_api import expect

from tests.support.browser import MESSAGE, STATUS, accessibility_faults, open_notebook, visit
from tests.support.gpus import Driver
from tests.support.waiting import eventually
from tests.support.workloads import GIB, MIB


def test_a_deadline_a_full_disk_and_an_idle_hold_on_a_gpu(start_server, page, tmp_path):
    driver = Driver(tmp_path, count=8)
    driver.set(count=2)
    (tmp_path / "data").write_bytes(b"x" * (19 * MIB))
    server = start_server(
        f"--ResourceMonitor.deadline={time.time() + 800}",
        f"--ResourceMonitor.disk_quotas={tmp_path}=20M",
        app="jupyterlab",
        env=driver.env,
    )
    page.set_viewport_size({"width": 1500, "height": 1100})
    status = visit(page, server).locator(STATUS)
    expect(status).to_contain_text(re.compile(r"Time left \d+ min"))
    expect(status).to_contain_text("Disk 1 MiB free")
    gpu = status.locator("[data-resource=gpu]")
    width = gpu.bounding_box()["width"]
    driver.set(count=8)
    expect(status).to_have_attribute("title", re.compile("GPU 7"))
    assert gpu.bounding_box()["width"] == width

    kernel = open_notebook(page, server, "model.ipynb", "")
    page.evaluate(
        "jupyterapp.shell.currentWidget.model.cells.get(0).sharedModel.setSource('unsaved')"
    )
    page.locator(MESSAGE, has_text="will be stopped").get_by_role("button", name="Save all").click()
    eventually(
        lambda: page.wait_for_timeout(50) or "unsaved" in (server.root / "model.ipynb").read_text()
    )

    driver.set(count=2)
    driver.set(1, compute=f"{kernel.run('import os; os.getpid()')}:{2 * GIB}")
    status.click()
    expect(page.locator("[data-resource='gpu 1']")).to_contain_text(
        "This server holds 2 GiB, and others 1 GiB."
    )
    expect(page.locator("[data-chart^=disk_used] canvas")).to_have_count(1)
    page.get_by_text("Disks and other limits").click()
    expect(page.locator(".jp-ResourceHeadline[data-resource=network]")).to_contain_text("B/s in")
    assert accessibility_faults(page, ".jp-ResourcePanel-section") == []
    hint = page.locator(".jp-ResourceHint")
    expect(hint).to_contain_text("model.ipynb is idle, but holds 2 GiB of GPU memory.")
    hint.get_by_role("button", name="Shut down").click()
    expect(page.get_by_role("dialog")).to_contain_text("It also frees 2 GiB of GPU memory.")
