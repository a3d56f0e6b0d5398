import os
import threading
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from traitlets.config import Config

from jupyter_resource_monitor._cli.main import main
from jupyter_resource_monitor._config.options import read_options
from jupyter_resource_monitor._config.plan import EndTime
from jupyter_resource_monitor._resources.deadline import next_end
from jupyter_resource_monitor._server.app import ResourceMonitor
from tests.support.samples import sample, snapshot_of
from tests.support.settings import configured
from tests.support.workloads import GIB

MOMENT = datetime(2027, 1, 31, 18, tzinfo=timezone.utc)


def plan(**settings):
    return read_options(configured(**settings), "/notebooks").plan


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


@pytest.mark.parametrize(
    "paths",
    ["/a b", ["/a b/"], Path("/a b"), "['/a b']", ' "/a b" ', iter(["/a b"]), {"/a b": 1}.keys()],
)
def test_ways_to_write_a_path(paths):
    assert [disk.path for disk in plan(disk_paths=paths).disks if disk.configured] == [
        os.path.abspath("/a b")
    ]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("max_age", value) for value in ("6", "6:00", "soon", -1, "1h lots", True, [1])],
        *[("deadline", value) for value in ("18:00", "2027-01-31", "31/01/2027 18:00", 5, 1.8e12)],
        *[
            ("disk_quotas", value)
            for value in ("/home", "/home=lots", {"/home": 4}, 7, "=1G", "1G")
        ],
        *[("disk_paths", value) for value in (7, [b"x"], "a\0b")],
        ("keep_history", 7),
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
    disks = read_options(ResourceMonitor(config=config), ".").plan.disks
    assert [disk.quota for disk in disks if disk.configured] == [None, GIB]
    assert plan().disks == plan(disk_paths=None, disk_quotas=None).disks


# For each setting: a flag's text, and the value that it gives.
GOOD = {
    "mem_limit": ("1.5 GiB", 1.5 * GIB),
    "cpu_limit": ("500m", 0.5),
    "disk_paths": ("['/a', '/b']", [os.path.abspath("/a"), os.path.abspath("/b")]),
    "disk_quotas": ("/a=b=1G", {os.path.abspath("/a=b"): GIB}),
    "deadline": ("2027-01-31T18:00Z", MOMENT.timestamp()),
    "max_age": ("6:00:00", 21600),
    "gpus": ("off", False),
    "warning_level": ("70%", 0.7),
    "critical_level": ("0,95", 0.95),
    "help_text": ("42", "42"),
    "help_url": ("https://hub.example/a", "https://hub.example/a"),
    "guard": ("No", False),
    "guard_wait": ("0", 0),
    "refuse_allocations": ("0", False),
    "enforce_declared_limit": ("yes", True),
    "allow_user_guard": ("1", True),
    "limit_threads": ("True", True),
    "measure_remote_kernels": ("True", True),
    "show_running_line": ("no", False),
    "keep_history": ("2d", 172800),
    "allow_saving_variables": ("no", False),
    "saved_variables_dir": ("/scratch", "/scratch"),
    "ray_dashboard_url": ("head:8265", "head:8265"),
}
TEXTS, VALUES = ({name: pair[n] for name, pair in GOOD.items()} for n in (0, 1))
DEFAULTS = {name: getattr(ResourceMonitor(), name) for name in GOOD}


def values(app):
    return {name: getattr(app, name) for name in GOOD}


def test_every_setting_reads_the_same_from_a_flag_and_from_a_file():
    flags = [f"{name}={text}" for name, text in TEXTS.items()]
    for app in (configured(*flags), configured(**TEXTS), configured(**VALUES)):
        assert (values(app), app.problems) == (VALUES, {})
    assert values(configured(*(f"{name}=None" for name in GOOD))) == DEFAULTS
    assert len(configured("disk_quotas=/a=1G", "disk_quotas=/b=2G").disk_quotas) == 2


@pytest.mark.parametrize("name", GOOD)
def test_a_bad_value_changes_no_other_setting(name):
    for bad in (-1, [[b"x"]], threading.Lock(), (1 / n for n in [0]), object()):
        app = configured(**{name: bad} | {key: TEXTS[key] for key in TEXTS if key != name})
        used = False if name == "allow_user_guard" else DEFAULTS[name]
        assert values(app) == VALUES | {name: used}
        assert {problem.source for problem in app.problems} == {f"ResourceMonitor.{name}"}


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("gpus=auto", 'Ignored "auto": expected true or false. Using True instead.'),
        ("guard=enabled", 'Ignored "enabled": expected true or false. Using True instead.'),
        ("allow_user_guard=flase", 'Ignored "flase": expected true or false. Using False instead.'),
        ("mem_limit=lots", 'Ignored "lots": expected a size such as 2G. It counts as unset.'),
    ],
)
def test_a_problem_says_what_is_used_instead(flag, message):
    assert [problem.message for problem in configured(flag).problems] == [message]


def test_a_bad_item_leaves_the_rest_of_its_list():
    made = plan(disk_paths=[7, "/a"], disk_quotas={"/b": "lots", "/c": "1G"})
    assert [disk.quota for disk in made.disks if disk.configured] == [None, GIB]
    assert len(made.problems) == 2


def test_help_all_gives_each_settings_type_and_default(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--help-all"])
    shown = capsys.readouterr().out.split("--ResourceMonitor.")[1:]
    found = {each.split()[0]: each.split()[-1] for each in shown}
    assert sorted(each.partition("=")[0] for each in found) == sorted(GOOD)
    assert (found["gpus=<Switch>"], found["warning_level=<Share>"]) == ("True", "0.8")
