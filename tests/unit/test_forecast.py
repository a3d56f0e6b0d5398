"""data/series.json holds [seconds, MiB used], recorded from GET usage while real kernels ran."""

import json
from pathlib import Path

import pytest

from jupyter_resource_monitor._config.plan import Thresholds
from jupyter_resource_monitor._processes.workload import KernelInfo
from jupyter_resource_monitor._resources.levels import level_of
from jupyter_resource_monitor._resources.memory.forecast import Forecast
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from tests.support.samples import cgroup, sample
from tests.support.workloads import MIB

SERIES = json.loads((Path(__file__).parent / "data/series.json").read_text())
LIMIT = 2048


def forecasts(name):
    forecast = Forecast()
    return [
        (time, used, forecast.update(time, int(used * MIB), int((LIMIT - used) * MIB)))
        for time, used in SERIES[name]
    ]


@pytest.mark.parametrize(
    ("name", "rate", "known_from"), [("ramp_fast", 60, 6), ("ramp_slow", 8, 10), ("stairs", 40, 10)]
)
def test_steady_growth_is_forecast_within_a_fifth(name, rate, known_from):
    for time, used, seconds in forecasts(name)[:-1]:
        if time >= known_from or seconds is not None:
            assert seconds == pytest.approx((LIMIT - used) / rate, rel=0.2), time


@pytest.mark.parametrize(
    ("name", "silent_from"),
    # The first two teeth of a saw cannot be told from work that is tried again.
    [("plateau", 0), ("jump", 0), ("sawtooth", 16), ("ramp_then_plateau", 12)],
)
def test_there_is_no_forecast_for(name, silent_from):
    later = [seconds for time, _, seconds in forecasts(name) if time >= silent_from]
    assert set(later) == {None}


@pytest.mark.parametrize(
    ("are_new_cells", "expected"), [(False, [24, 24, None, None]), (True, [24] * 4)]
)
def test_growing_again_is_forecast_unless_one_piece_of_work_keeps_falling(are_new_cells, expected):
    builder, last_of_each = SnapshotBuilder(), []
    for attempt in range(4):
        kernels = [KernelInfo("a", "", pid=200, cells_started=attempt * are_new_cells)]
        for second, used in enumerate([*range(64, 1089, 40), 500]):
            limits = [cgroup((LIMIT - 24) * MIB, used * MIB)]
            now = builder.observe(
                sample(attempt * 27 + second, kernels=kernels, memory_limits=limits)
            )
            if used == 1064:
                last_of_each.append(now.snapshot.memory.seconds_to_limit)
    assert last_of_each == expected


def test_after_a_change_of_pace_it_is_silent_until_it_is_right_again():
    later = [
        (used, seconds) for time, used, seconds in forecasts("change_of_pace")[:-1] if time >= 22
    ]
    assert later[-1][1] is not None
    for used, seconds in later:
        assert seconds is None or seconds == pytest.approx((LIMIT - used) / 70, rel=0.2)


def test_hovering_at_a_threshold_is_one_crossing():
    sizes = [used for time, used in SERIES["plateau"] if time > 2]
    limit = sorted(sizes)[len(sizes) // 2] / 0.8
    level, levels = "ok", []
    for size in sizes:
        levels.append(level := level_of(size / limit, level, Thresholds()))
    assert min(sizes) / limit < 0.8
    assert "ok" not in levels[levels.index("warning") :]
