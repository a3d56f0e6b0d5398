import pytest

from jupyter_resource_monitor._config.options import read_options
from jupyter_resource_monitor._config.plan import Thresholds
from jupyter_resource_monitor._resources.levels import is_short
from tests.support.samples import cgroup, snapshot_of
from tests.support.settings import configured
from tests.support.workloads import GIB


def options(**settings):
    return read_options(configured(**settings), ".")


@pytest.mark.parametrize(
    ("settings", "thresholds"),
    [
        ({"warning_level": "60%", "critical_level": "0,75"}, (0.6, 0.75)),
        ({"warning_level": 0.95}, (0.95, 0.95)),
        ({"critical_level": " 70 % "}, (0.7, 0.7)),
    ],
)
def test_thresholds(settings, thresholds):
    plan = options(**settings).plan
    assert (plan.thresholds, plan.problems) == (pytest.approx(thresholds), [])


@pytest.mark.parametrize(
    "settings",
    [
        {"warning_level": 80},
        {"critical_level": 0},
        {"help_url": "javascript:alert(1)"},
        {"help_url": "//hub.example/help"},
        {"help_url": "https://[hub"},
        {"help_text": "x" * 501},
        {"help_text": ["a"]},
    ],
)
def test_a_bad_value_is_named_and_changes_nothing(settings):
    found = options(**settings)
    assert [p.source for p in found.plan.problems] == [f"ResourceMonitor.{next(iter(settings))}"]
    assert (found.plan.thresholds, found.help) == (Thresholds(), None)


@pytest.mark.parametrize(("critical", "used"), [(0.5, 0.5), (0.9, 0.8)])
def test_a_warning_level_above_the_critical_one_leaves_that_alone(critical, used):
    plan = options(warning_level=0.95, critical_level=critical).plan
    assert plan.thresholds == (used, critical)
    assert plan.problems[0].message.endswith(f"Using {used} instead.")


def test_help_is_one_line_of_text():
    found = options(
        help_text="Ask\r\n  <b>us</b>.\x1b", help_url=' "https://hub.example/a?b" '
    ).help
    assert (found.text, found.url) == ("Ask <b>us</b>.\\x1b", "https://hub.example/a?b")


@pytest.mark.parametrize(
    ("full", "thresholds", "level", "short"),
    [
        (0.45, (0.3, 0.4), "critical", False),
        (0.35, (0.3, 0.4), "warning", False),
        (0.93, (0.95, 0.98), "ok", True),
    ],
)
def test_levels_move_but_what_counts_as_short_of_memory_does_not(full, thresholds, level, short):
    limits = [cgroup(GIB, int(full * GIB))]
    memory = snapshot_of(memory_limits=limits, thresholds=Thresholds(*thresholds)).memory
    assert (memory.level, is_short(memory.used, memory.available, memory.level)) == (level, short)
