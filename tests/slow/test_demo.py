"""The Binder demo, however its reader runs it. test_binder.py runs it in Binder's environment."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import visit
from tests.support.tiers import require
from tests.support.workloads import MIB

from .demo_tour import CODE_CELLS, DEMO, ENFORCED, LAST_RESORT, MYBINDER_LIMITS, Tour


@pytest.fixture
def open_tour(start_server, page):
    def open_tour(config=ENFORCED, env=MYBINDER_LIMITS):
        require("Binder", "prlimit")
        server = start_server(app="jupyterlab", config=config, env=env, prefix=LAST_RESORT)
        shutil.copytree(Path(__file__).parents[2] / "binder", server.root / "binder")
        return Tour(visit(page, server, f"lab/tree/{DEMO}"), server)

    return open_tour


def test_cell_by_cell_each_step_shows_what_its_text_promises(open_tour):
    open_tour().take_cell_by_cell()


def test_run_all_stops_at_the_warning_and_waits_for_the_reader(open_tour, page):
    tour = open_tour()
    tour.run_all()
    tour.wait_for("warning")
    page.wait_for_timeout(10_000)
    # Run All scrolls to the end, so the way back has to be there.
    way_back = page.get_by_role("link", name="step 2")
    expect(way_back).to_be_in_viewport()
    way_back.click()
    expect(page.get_by_role("heading", name="2. Watch a cell run")).to_be_in_viewport()
    assert [cell for cell in CODE_CELLS if tour.count_of(cell)] == ["limit", "warning"]
    tour.check_the_limit()
    tour.check_the_warning()
    tour.free_memory()
    tour.finish()


def test_the_text_holds_for_a_reader_who_repeats_steps_and_skips_free_memory(open_tour):
    # These are the settings that the tour suggests where there is no limit.
    tour = open_tour(config=ENFORCED + 'c.ResourceMonitor.mem_limit = "2G"', env={})
    tour.run("limit")
    tour.meet_the_guard()
    for _ in range(2):
        tour.run("warning")
        tour.check_the_warning()
    tour.finish()


def test_with_no_limit_it_takes_no_memory_and_says_how_to_set_one(open_tour):
    tour = open_tour(config="", env={})
    if tour.server.usage()["memory"]["source"] != "host":
        pytest.skip("This machine has a memory limit of its own.")
    tour.run("limit")
    for cell in ("warning", "guard"):
        expect(tour.run(cell)).to_contain_text("--ResourceMonitor.mem_limit=2G")
    assert tour.kernel.usage()["memory"] < 200 * MIB


def test_where_nothing_enforces_the_limit_the_endless_cell_stops_itself(open_tour):
    tour = open_tour(config="", env={"MEM_LIMIT": "600M"})
    tour.run("limit")
    expect(tour.run("guard")).to_contain_text("the tour stopped itself")
    assert tour.server.fresh_usage()["memory"]["used"] < 700 * MIB
