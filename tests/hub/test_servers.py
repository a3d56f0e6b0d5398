"""What the service concludes from reports, and from their absence."""

import csv

import pytest

from jupyter_resource_monitor._hub.metrics import as_metrics
from jupyter_resource_monitor._hub.page.words import troubles
from jupyter_resource_monitor._hub.rows import machines, row
from jupyter_resource_monitor._hub.servers import MOST_SERVERS_OF_A_USER, TooManyServersError
from jupyter_resource_monitor._hub.sizing import recommend
from jupyter_resource_monitor._hub.spreadsheet import as_csv
from jupyter_resource_monitor._hub.storage import DAY, Interval
from tests.support.hub_reports import report
from tests.support.workloads import GIB, MIB

from .conftest import ACCOUNT, START, Story

OOM = (1, "kernel_died", "out_of_memory")


@pytest.mark.parametrize(
    ("last", "status", "deaths"),
    [
        ({}, "silent", 0),
        ({"level": "warning"}, "silent", 0),
        ({"level": "critical"}, "probably_out_of_memory", 1),
        ({"level": "critical", "ending": "stopped"}, "stopped", 0),
        ({"ending": "after_oom_kill"}, "probably_out_of_memory", 1),
    ],
)
def test_a_server_that_reports_no_more(story, last, status, deaths):
    story.report(10, **last)
    server = story.at(300)
    assert (server.status, server.day.deaths) == (status, deaths)
    assert row(server, START + 300).memory_used is None, "An old figure is not the present."


def test_a_late_report_is_no_silence(story):
    story.report(0)
    assert story.at(100).status == "running"


def test_a_presumed_death_is_taken_back_when_the_server_speaks_again(story):
    story.report(0, level="critical")
    story.at(100)
    story.report(110)
    server = story.at(111)
    assert (server.status, server.day.deaths, server.events) == ("running", 0, [])
    assert not any(each.short_at for each in story.servers.take_changes().intervals)


@pytest.mark.parametrize("level", ["ok", "critical"])
def test_a_death_counts_once_whether_the_service_or_the_next_run_finds_it(story, level):
    story.report(0, level=level)
    story.report(20, run="b2", events=[(1, "server_died", "probably_out_of_memory")])
    assert story.at(21).day.deaths == 1
    story.report(500, run="c3", events=[(1, "server_died", "probably_out_of_memory")])
    assert story.at(501).day.deaths == 2


def test_an_old_death_is_not_todays(story):
    story.report(0, events=[(1, "server_died", "probably_out_of_memory")], ago=3 * DAY)
    assert (story.at(1).day.deaths, story.at(1).events[0].time) == (0, START - 3 * DAY)


def test_the_size_of_a_machine_that_ran_out_is_not_what_a_user_needed(story):
    memory = report()["memory"] | {"source": "host", "limit": 64 * GIB}
    story.report(0, memory=memory, events=[OOM])
    assert {each.short_at for each in story.servers.take_changes().intervals} == {None, 500 * MIB}


def test_a_newer_servers_words_are_accepted(story):
    slowdown = {"cause": "network", "waiting": 0.5, "level": "ok", "own_threads": None}
    story.report(0, slowdown=slowdown, memory=report()["memory"] | {"source": "nomad"})
    assert row(story.at(1), START).slowdown_cause == "other"


def test_silence_while_the_service_was_down_is_no_death(story):
    story.report(-500, level="critical")
    restarted = Story(story.servers)
    assert restarted.at(10).status == "running"
    assert (restarted.at(300).status, restarted.at(300).day.deaths) == ("silent", 0)


@pytest.mark.parametrize(
    ("account", "status"),
    [(ACCOUNT._replace(running=[""]), "running"), (ACCOUNT, "stopped"), (None, "stopped")],
)
def test_after_a_restart_the_hub_says_which_servers_still_run(story, account, status):
    story.report(-500)
    restarted = Story(story.servers)
    restarted.servers.agree_with_hub("user1", account)
    assert restarted.at(1).status == status


@pytest.mark.parametrize(
    ("stored", "created", "is_theirs"),
    [
        (1000.4, 1000, True),
        (1000, START + 50, False),
        (1000, 500, False),  # An older user was renamed.
        (None, 1000, True),
        (None, START + 50, False),
    ],
)
def test_rows_belong_to_an_account_and_not_to_a_name(story, stored, created, is_theirs):
    story.report(0)
    story.at(1).user_created = stored
    story.servers.agree_with_hub("user1", ACCOUNT._replace(created=created))
    assert story.at(1).user == ("user1" if is_theirs else f"user1/earlier-{stored or 0}")


def test_an_event_that_is_sent_again_counts_once_and_only_for_today(story):
    story.report(0, events=[OOM])
    story.report(15, events=[OOM, (2, "kernel_saved", None)])
    story.report(30, run="b2", events=[OOM])
    today, tomorrow = row(story.at(31), START + 31), row(story.at(32), START + DAY)
    assert (today.deaths_today, today.saves_today) == (2, 1)
    assert (tomorrow.deaths_today, tomorrow.memory_peak_today) == (0, None)


def test_one_user_cannot_fill_the_service(story):
    for number in range(MOST_SERVERS_OF_A_USER):
        story.report(number, server=str(number))
    with pytest.raises(TooManyServersError):
        story.report(50, server="one more")
    story.report(51, server="7", ending="stopped")
    story.report(52, server="one more")
    assert {"7", "one more"} & {server.server for server in story.servers} == {"one more"}
    assert "7" not in {each.server for each in story.servers.take_changes().intervals}


def test_a_machine_is_judged_by_its_newest_report(story):
    short = {"id": "beef", "memory_total": 64 * GIB, "memory_available": GIB}
    waiting = {"cause": "machine_busy", "waiting": 0.7, "level": "warning", "own_threads": None}
    story.report(0, "user1", slowdown=waiting)
    story.report(1, "user2", slowdown=waiting | {"own_threads": 32})
    story.report(2, "user3", machine=short)
    (machine,) = machines(list(story.servers))
    assert (machine.is_short_of_memory, machine.servers_waiting_for_a_core) == (True, 1)


def test_names_stay_text_in_the_csv_and_the_labels(story):
    story.report(0, user='=cmd|"x",\n', server="a\\b;=1+1")
    server = story.at(1)
    (cells,) = csv.DictReader(as_csv([row(server, START)], []).splitlines(True))
    assert (cells["user"], cells["server"]) == ('\'=cmd|"x",\\n', "a\\b;'=1+1")
    assert rb'{server="a\\b;=1+1",user="=cmd|\"x\",\n"}' in as_metrics([server], True, START)


def used(user, peak, mean=300 * MIB, seconds=DAY, **fields):
    return Interval(user, "", START - DAY, seconds, mean * seconds, seconds / 4, 0, peak, **fields)


def test_one_users_accident_does_not_set_the_limit():
    totals = [
        *(used(f"user{n}", (100 + 10 * n) * MIB) for n in range(39)),
        used("big", 9 * GIB, mean=9 * GIB),
    ]
    advice = recommend(totals, START)
    assert (advice.users, advice.mem_limit // MIB, advice.cut_short_by_limit) == (40, 576, 1)
    assert (advice.mem_guarantee // MIB, advice.above_guarantee) == (320, 17)
    assert advice.cpu_guarantee == 0.25


def test_a_user_who_ran_out_needed_at_least_the_limit():
    advice = recommend([used("user1", 200 * MIB, short_at=GIB)], START)
    assert (advice.mem_limit > GIB, advice.ran_out) == (True, 1)
    assert recommend([], START) is None


@pytest.mark.parametrize(
    ("users", "minutes", "is_enough"),
    [(1, 2, False), (1000, 2, False), (1, 479, False), (1, 480, True), (16, 30, True)],
)
def test_limits_are_recommended_only_after_real_use(users, minutes, is_enough):
    totals = [used(f"user{n}", GIB, seconds=minutes * 60) for n in range(users)]
    assert (recommend(totals, START) is not None) == is_enough


def test_unknown_cpu_use_is_left_out_of_the_advice_and_the_csv(story):
    known, unknown = used("user1", GIB), used("user2", GIB, cpu_unknown_seconds=DAY)
    assert recommend([known, unknown._replace(cpu_seconds=0)], START).cpu_guarantee == 0.25
    assert recommend([unknown], START).cpu_guarantee is None
    story.report(0, "user2")
    (cells,) = csv.DictReader(as_csv([row(story.at(1), START)], [unknown]).splitlines(True))
    assert cells["cpu_mean_30_days"] == ""


def test_a_remote_kernel_is_shown_but_says_nothing_of_the_servers_own_limit(story):
    story.report(0, remote={"memory_used": 5 * GIB, "level": "critical"})
    shown = row(story.at(1), START + 1)
    assert (shown.remote_memory, shown.memory_used) == (5 * GIB, 500 * MIB)
    assert "Remote memory almost full" in troubles(shown)
