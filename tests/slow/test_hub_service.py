"""The service on a real hub: who may see what, what it refuses, and its page."""

import csv
import json
import re
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest
import yaml
from playwright.sync_api import expect

from jupyter_resource_monitor._common.hub import KEY_VARIABLE
from tests.support.browser import accessibility_faults
from tests.support.hub import SERVICE, Hub, send
from tests.support.hub_reports import report, store_earlier_use
from tests.support.kernel import CellError
from tests.support.ports import free_port
from tests.support.tiers import require
from tests.support.waiting import PATIENCE, eventually
from tests.support.workloads import GIB, HELPERS, MIB

pytestmark = pytest.mark.timeout(900)

EXAMPLES = Path(__file__).parents[2] / "examples/prometheus"
ODD_NAME = '=<img src=x onerror="alert(1)">,é'
CONFIG = """
c.Spawner.mem_limit = "500M"
c.Spawner.args = ["--ResourceMonitor.enforce_declared_limit=True", "--ResourceMonitor.guard_wait=1"]
c.JupyterHub.load_groups = {"stats": {"users": ["user1"]}}
c.JupyterHub.services.append({"name": "prometheus", "api_token": "token-of-prometheus"})
c.JupyterHub.load_roles += [
    dict(name="all", users=["teacher"], services=["prometheus"], scopes=["custom:resources:read"]),
    dict(name="tutor", users=["tutor"], scopes=["custom:resources:read!group=stats"]),
]
"""


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with Hub(tmp_path_factory.mktemp("hub"), CONFIG, with_service=True, base_url="/class/") as hub:
        hub.servers = {user: hub.spawn(user) for user in ("user1", "user2")}
        hub.admin = hub.token_of("admin")
        hub.report(hub.key_of(ODD_NAME), report())
        eventually(lambda: len(rows(hub)) == 3)
        yield hub
        assert "jupyter_resource_monitor/" not in hub.log, "No traceback is ours."


def rows(hub):
    listed = hub.call(SERVICE + "api/v1/servers", token=hub.admin)["servers"]
    return {row["user"]: row for row in listed}


def server_token(hub, user):
    return hub.servers[user].process.environ()["JUPYTERHUB_API_TOKEN"]


@pytest.mark.parametrize(
    ("viewer", "sees"),
    [
        ("admin", {"user1", "user2"}),
        ("teacher", {"user1", "user2"}),
        ("prometheus", {"user1", "user2"}),
        ("tutor", {"user1"}),
        ("user2", {"user2"}),
        ("an admin's narrow token", set()),
        ("a server", None),
        ("nobody", None),
        ("a wrong token", None),
    ],
)
def test_each_route_shows_only_what_the_viewer_may_see(hub, viewer, sees):
    special = {
        "prometheus": "token-of-prometheus",
        "an admin's narrow token": hub.token_of("admin", ["access:services!service=resources"]),
        "a server": server_token(hub, "user2"),
        "nobody": None,
        "a wrong token": "wrong",
    }
    token = special[viewer] if viewer in special else hub.token_of(viewer)

    def get(route):
        return send(hub.url + SERVICE + route, token)

    for route in ("", "api/v1/servers", "api/v1/servers.csv", "metrics"):
        status, body = get(route)
        assert status == (403 if sees is None else 200), route
        assert set(re.findall(r"user\d", str(body))) == (sees or set()), route
    for user in ("user1", "user2"):
        expected = 403 if sees is None else 200 if user in sees else 404
        assert [get(f"users/{user}")[0], get(f"api/v1/users/{user}/history")[0]] == [expected] * 2
    status, body = get("api/v1/sizing")
    assert status == (403 if sees is None else 200)
    if sees is not None and len(sees) < 2:
        assert (body["recommendation"] or {"users": 0})["users"] <= len(sees)


def test_a_report_is_from_whoever_signed_it_and_no_token_will_do(hub):
    key = hub.servers["user2"].process.environ()[KEY_VARIABLE]
    assert hub.report(key, report(user="user1", server="other"))[0] == 204
    listed = hub.call(SERVICE + "api/v1/servers", token=hub.admin)["servers"]
    assert [row["server"] for row in listed] == [""] * 3
    assert rows(hub)["user1"]["machine"]["id"] != "beef"
    anothers_name = hub.key_of("user1").partition(".")[0] + key[key.index(".") :]
    assert [hub.report(each, report())[0] for each in (anothers_name, "", "é")] == [403] * 3
    for token in (None, server_token(hub, "user2")):
        assert send(f"{hub.service_url}api/v1/reports", token, "POST", report())[0] == 403
    assert send(hub.url + "user/user2/api/contents", key.partition(".")[2])[0] == 403
    services_token = hub.service_process().environ()["JUPYTERHUB_API_TOKEN"]
    assert send(hub.url + "user/user1/api/contents", services_token)[0] == 403


def test_bad_reports_are_refused_with_the_reason(hub):
    key = hub.key_of("careless")
    for body, status, reason in [
        (b"{", 400, "not valid JSON"),
        (b"\xff\xfe", 400, "not valid JSON"),
        (report(version=2), 400, "version"),
        (report(used=-1), 400, "memory.used"),
        (json.dumps(report(cpu=float("nan"))).encode(), 400, "cpu.used"),
        (report(events=[(1, "kernel_died", "<b>")]), 400, "events.0.cause"),
        (report(padding="x" * 20_000), 413, "at most 16384 bytes"),
    ]:
        refused = hub.report(key, body)
        assert (refused[0], reason in refused[1]["message"]) == (status, True), refused
    assert 429 in {hub.report(key, b"")[0] for _ in range(50)}
    assert "careless" not in rows(hub)


def test_reporting_keeps_no_server_or_user_from_being_culled(hub):
    def activity():
        user = hub.call("hub/api/users/user1")
        return user["last_activity"], user["servers"][""]["last_activity"]

    with closing(sqlite3.connect(hub.folder / "jupyterhub-resources.sqlite")) as stored:
        eventually(lambda: any(ODD_NAME in line for line in stored.iterdump()))
    # A new service asks the hub about each user again, which is what could count as activity.
    hub.service_process().kill()
    time.sleep(3)
    before, killed_at = activity(), time.time()

    def has_reported_twice(times=set()):  # noqa: B006
        with suppress(OSError):
            times.add(rows(hub)["user1"]["time"])
        return sum(each > killed_at for each in times) >= 2

    eventually(has_reported_twice, timeout=5 * PATIENCE, every=1)
    assert activity() == before
    assert ODD_NAME in rows(hub), "It was stored before the kill."


def test_prometheus_scrapes_it_with_the_example(hub, tmp_path):
    require("Prometheus", "promtool", "prometheus")
    rules = subprocess.run(["promtool", "test", "rules", "hub-alerts-test.yml"], cwd=EXAMPLES)
    metrics = hub.call(SERVICE + "metrics", token=hub.admin)
    checked = subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True)
    assert (rules.returncode, checked.returncode) == (0, 0)

    config = yaml.safe_load((EXAMPLES / "hub.yml").read_text())
    (job,) = config["scrape_configs"]
    job |= {
        "scheme": "http",
        "scrape_interval": "1s",
        "metrics_path": "/class" + job["metrics_path"],
    }
    job["static_configs"] = [{"targets": [urlsplit(hub.url).netloc]}]
    (tmp_path / job["authorization"]["credentials_file"]).write_text("token-of-prometheus")
    config["rule_files"] = [str(EXAMPLES / name) for name in config["rule_files"]]
    (tmp_path / "hub.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"

    def limits():
        with suppress(OSError):
            query = "api/v1/query?query=jupyter_resource_memory_limit_bytes"
            status, reply = send(f"http://{address}/{query}")
            results = reply["data"]["result"] if status == 200 else []
            return {each["metric"]["user"]: int(each["value"][1]) for each in results} or None

    command = ["prometheus", "--config.file=hub.yml", f"--web.listen-address={address}"]
    with subprocess.Popen([*command, "--storage.tsdb.path=data"], cwd=tmp_path) as prometheus:
        try:
            assert eventually(limits)["user1"] == 500 * MIB
        finally:
            prometheus.terminate()


def test_an_admin_watches_a_user_run_out_of_memory(hub, browser):
    # axe is added as an inline script, which the page's own policy forbids.
    page = browser.new_page(viewport={"width": 1280, "height": 800}, bypass_csp=True)
    hosts = set()
    page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    hub.log_in(page, "admin", "hub/home")
    page.get_by_role("button", name="Services").click()
    page.get_by_role("link", name="resources").click()
    expect(page.get_by_role("rowheader", name=ODD_NAME)).to_be_visible()
    expect(page.locator("main")).to_contain_text("It is too early to recommend limits.")
    store_earlier_use(hub.folder, "user1", 200 * MIB)
    row = page.get_by_role("row").filter(has_text="user2")
    page.get_by_role("link", name="Deaths today").focus()

    kernel = hub.servers["user2"].start_kernel("private-name.ipynb")
    with pytest.raises(CellError):
        kernel.run(HELPERS + "grow(held := [], 200)")
    expect(row).to_contain_text("Memory almost full")
    expect(row.get_by_role("cell").last).to_have_text("1")
    expect(page.get_by_role("link", name="Deaths today")).to_be_focused()

    for process in [*hub.servers["user2"].process.children(), hub.servers["user2"].process][::-1]:
        process.kill()
    expect(row).to_contain_text("Probably killed for lack of memory", timeout=3000 * PATIENCE)
    page.keyboard.press("Enter")
    expect(page.get_by_role("columnheader", name="Deaths today")).to_have_attribute(
        "aria-sort", "descending"
    )
    expect(page.get_by_role("rowheader").first.get_by_role("link")).to_have_text("user2")
    expect(page.locator("#sizing")).to_contain_text("Memory ran out for 1 user.")
    assert accessibility_faults(page, "main") == []

    with page.expect_download() as download:
        page.get_by_role("link", name="as CSV").click()
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        table = {each["user"]: each for each in csv.DictReader(file)}
    assert set(table) == {"'" + ODD_NAME, "user1", "user2"}
    assert 400 * MIB < int(table["user2"]["memory_peak_30_days"]) < GIB

    row.get_by_role("link").press("Enter")
    expect(
        page.get_by_role("img", name=re.compile(r"Memory: at most [45]\d\d MiB"))
    ).to_be_visible()
    expect(page.locator("main")).to_contain_text("The guard saved a kernel")
    assert accessibility_faults(page, "main") == []
    assert "private-name" not in page.content()
    assert hosts == {urlsplit(hub.url).netloc}
    page.close()


def test_a_user_sees_their_own_row_and_a_clean_stop_is_no_death(hub, page):
    hub.log_in(page, "user1", SERVICE)
    expect(page.get_by_role("rowheader")).to_have_text(["user1"])
    expect(page.locator("#sizing")).to_have_count(0)
    hub.call("hub/api/users/user1/server", "DELETE")
    expect(page.get_by_role("row").last).to_contain_text("Stopped at")


def test_a_new_user_of_a_deleted_users_name_starts_afresh(hub):
    old_key = hub.key_of("leaver")
    assert hub.report(old_key, report(GIB))[0] == 204
    hub.call("hub/api/users/leaver", "DELETE")
    time.sleep(1.1)  # Two accounts that were made within a second are taken for one.
    token, history = hub.token_of("leaver"), f"{hub.url}{SERVICE}api/v1/users/leaver/history"
    assert send(history, token)[0] == 404
    assert hub.report(old_key, report())[0] == 403
    assert hub.report(hub.key_of("leaver"), report(MIB))[0] == 204
    (point,) = eventually(lambda: send(history, token)[1]["servers"][0]["points"] or None)
    assert point["memory_peak"] == MIB
    (earlier,) = [quote(user, safe="") for user in rows(hub) if user.startswith("leaver/")]
    assert send(f"{hub.url}{SERVICE}users/{earlier}", hub.admin)[0] == 200
    assert send(f"{hub.url}{SERVICE}users/{earlier}", token)[0] == 404


def test_after_a_restart_one_server_still_reports_and_another_is_stopped(tmp_path):
    hub = Hub(tmp_path, "c.JupyterHub.cleanup_servers = False", with_service=True)
    with hub:
        hub.admin, servers = hub.token_of("admin"), [hub.spawn(user) for user in ("on", "off")]
        eventually(lambda: len(rows(hub)) == 2)
    try:
        servers[1].process.kill()
        restarted_at = time.time()
        with hub:
            statuses = {user: row["status"] for user, row in rows(hub).items()}
            assert statuses == {"on": "running", "off": "stopped"}
            eventually(lambda: rows(hub)["on"]["time"] > restarted_at, 3 * PATIENCE, every=1)
    finally:
        servers[0].process.kill()


@pytest.mark.parametrize("fault", ["port cannot be used", "cannot reach"])
def test_users_can_log_in_whatever_becomes_of_the_service(tmp_path, fault):
    broken = "import sys; sys.executable = 'false'" * (fault == "cannot reach")
    hub = Hub(tmp_path, broken, with_service=True)
    hub.waits_for_service = False
    port = 0 if broken else urlsplit(hub.service_url).port
    with socket.create_server(("127.0.0.1", port)), hub:
        hub.spawn("user1")
        assert fault.removeprefix("port") in hub.log
