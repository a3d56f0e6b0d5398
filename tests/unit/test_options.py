import os
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from traitlets.config import Config

from jupyter_resource_monitor._config.plan import EndTime
from jupyter_resource_monitor._config.settings import read_options
from jupyter_resource_monitor._resources.deadline import next_end
from jupyter_resource_monitor._server.app import ResourceMonitor
from tests.support.samples import sample, snapshot_of
from tests.support.workloads import GIB

MOMENT = datetime(2027, 1, 31, 18, tzinfo=timezone.utc)


def plan(**settings):
    return read_options(ResourceMonitor(**settings), "/notebooks").plan


@pytest.mark.parametrize(
    "age",
    [
        5400,
        "5400",
        "90m",
        "90 min",
        " '1.5H' ",
        "1,5 hours",
        "1h30m",
        "1 h 30 min",
        "1:30:00",
        "0-01:30:00",
        timedelta(hours=1.5),
    ],
)
def test_ways_to_write_an_hour_and_a_half(age):
    assert plan(max_age=age).ends[0].time - time.time() == pytest.approx(5400, abs=60)


@pytest.mark.parametrize(
    "moment",
    [
        *[
            MOMENT,
            MOMENT.timestamp(),
            str(int(MOMENT.timestamp())),
            f"{MOMENT.astimezone():%Y-%m-%d %H:%M}",
        ],
        *[
            "2027-01-31T18:00:00Z",
            '"2027-01-31 18:00 UTC"',
            "2027-01-31t19:00+01:00",
            "2027-01-31 13:00:00 -0500",
        ],
    ],
)
def test_ways_to_write_a_moment(moment):
    assert plan(deadline=moment).ends[0].time == MOMENT.timestamp()


@pytest.mark.parametrize(
    "quotas", [{"~": "10G"}, {Path.home(): 10 * GIB}, "~=10 GiB", ["$HOME/=10g"], "{'~': '10G'}"]
)
def test_ways_to_write_a_quota(quotas):
    disks = plan(disk_quotas=quotas).disks
    assert [(disk.path, disk.quota) for disk in disks[:2]] == [
        ("/notebooks", None),
        (str(Path.home()), 10 * GIB),
    ]


@pytest.mark.parametrize("paths", ["/a b", ["/a b/"], Path("/a b"), "['/a b']", ' "/a b" '])
def test_ways_to_write_a_path(paths):
    assert [disk.path for disk in plan(disk_paths=paths).disks if disk.configured] == [
        os.path.abspath("/a b")
    ]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("max_age", value) for value in ("6", "6:00", "soon", -1, "1h lots", True, [1])],
        *[("deadline", value) for value in ("18:00", "2027-01-31", "31/01/2027 18:00", 5, 1.8e12)],
        *[("disk_quotas", value) for value in ("/home", "/home=lots", {"/home": 4}, 7, "=1G")],
        *[("disk_paths", value) for value in (7, [b"x"], "a\0b")],
        ("guard", "maybe"),
        *[("guard_wait", value) for value in ("soon", -1)],
        ("refuse_allocations", "maybe"),
        ("enforce_declared_limit", "maybe"),
    ],
    ids=repr,
)
def test_a_setting_that_cannot_be_read_names_itself_and_is_ignored(name, value):
    made = plan(**{name: value})
    assert [problem.source for problem in made.problems] == [f"ResourceMonitor.{name}"]
    assert (made.ends, made.disks) == ([], plan().disks)


@pytest.mark.parametrize("blank", ["", " \r\n", '""', "' '"])
def test_a_blank_setting_is_unset(blank):
    names = ("max_age", "deadline", "disk_paths", "disk_quotas", "guard", "ray_dashboard_url")
    assert plan(**dict.fromkeys(names, blank)) == plan()


@pytest.mark.parametrize(
    ("left", "level"), [(901, "ok"), (900, "warning"), (300, "critical"), (-60, "critical")]
)
def test_the_deadlines_levels(left, level):
    assert snapshot_of(end=EndTime(sample().time + left, "slurm", "")).deadline.level == level


def test_a_deadline_that_came_to_nothing_gives_way_to_the_next():
    problems, ends = [], [EndTime(9000, "config", "later"), EndTime(1000, "slurm", "extended")]
    assert [next_end(ends, now, problems).setting for now in (1000, 2000)] == ["extended", "later"]
    assert [problem.source for problem in problems] == ["extended"]


def test_settings_that_are_appended_to_or_updated():
    config = Config()
    config.ResourceMonitor.disk_paths.append("/a")
    config.ResourceMonitor.disk_quotas.update({"/b": "1G"})
    assert [disk.quota for disk in plan(config=config).disks if disk.configured] == [None, GIB]
    assert plan().disks == plan(disk_paths=None, disk_quotas=None).disks
