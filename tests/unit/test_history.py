import csv
import io
import itertools
import tracemalloc

import pytest

from jupyter_resource_monitor._history.formats import as_csv, as_json
from jupyter_resource_monitor._history.history import Column, History
from jupyter_resource_monitor._history.timeline import Timeline
from jupyter_resource_monitor._processes.workload import KernelInfo
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from tests.support.samples import SERVER, sample, use
from tests.support.workloads import MIB

DAY = 86_400


@pytest.fixture(scope="module")
def day():
    """A day and an hour of samples, a second apart. Each holds its own time, but for two spikes."""
    timeline = Timeline()
    for time in range(DAY + 3600):
        timeline.append(time, {"time": time, "spiky": 99 if time in (5003, DAY + 1007) else 1})
    return timeline


def test_a_day_is_kept_in_ever_finer_steps_with_nothing_missed_or_repeated(day):
    rows = day.read(["time"], 0, 5000)
    assert rows.times[0] <= 3600
    assert rows.times[-600:] == list(range(DAY + 3000, DAY + 3600))
    assert rows.steps == sorted(rows.steps, reverse=True)
    assert list(rows.columns["time"]) == rows.times
    assert all(
        0 < b - a <= (step or 1)
        for a, b, step in zip(rows.times, rows.times[1:], rows.steps[1:], strict=False)
    )


@pytest.mark.parametrize("points", [1, 7, 300, 5000])
def test_a_spike_of_one_sample_survives_any_thinning(day, points):
    rows = day.read(["spiky"], 0, points)
    assert len(rows.times) <= points
    assert list(rows.columns["spiky"]).count(99) == min(points, 2)


@pytest.mark.parametrize("ago", [0, 300, 1530, 3600, 4200, DAY, -5])
def test_since_holds_in_every_tier(day, ago):
    since = DAY + 3599 - ago
    times = day.read(["time"], since, 5000).times
    assert (since <= times[0] < since + 60) if ago >= 0 else times == []


@pytest.mark.parametrize("points", [20, 5000])
def test_gaps_stay_gaps(points):
    timeline = Timeline()
    for time in [*range(0, 300, 10), *range(900, 1200)]:
        timeline.append(time, {"all": 1, "late": 2 if time > 1000 else None})
    rows = timeline.read(["all", "late", "never"], 0, points)
    assert len(rows.times) <= points
    assert [
        t for t, value in zip(rows.times, rows.columns["all"], strict=True) if value is None
    ] == [595]
    first, *_, last = rows.columns["late"]
    assert (first, last) == (None, 2)
    assert set(rows.columns["never"]) == {None}


def observe(history, builder, clock, kernels=(), **changes):
    processes = [
        use(SERVER, MIB, parent=1),
        *(use(k.pid, MIB, cpu=0.5, overshoot=MIB) for k in kernels),
    ]
    history.observe(
        builder.observe(sample(clock, kernels=kernels, processes=processes)._replace(**changes))
    )


def test_a_clock_that_is_set_back_keeps_the_past_in_order():
    history, builder = History(), SnapshotBuilder()
    for clock, time in enumerate([5000, 5001, 1002, 1003]):
        observe(history, builder, clock, time=time)
    assert history.of_server(0, 10).times == [1000, 1001, 1002, 1003]


def test_the_oldest_kernel_that_has_gone_makes_room():
    history, builder = History(), SnapshotBuilder()
    for number in range(100):
        observe(
            history,
            builder,
            number,
            [KernelInfo("lasting", "", pid=7), KernelInfo(f"k{number}", "", pid=8)],
        )
    assert [history.paths_of(name) for name in ("lasting", "k0", "k99")] == [(), None, ()]
    columns = history.of_kernel("lasting", 0, 1).columns
    assert list(columns[Column("cpu_seconds", "lasting")]) == [49.5]


@pytest.mark.slow
def test_every_column_full_stays_under_12_mib():
    columns, measured = 64 * 5 + 64, 16
    tracemalloc.start()
    timeline = Timeline()
    largest = 0
    for time in itertools.chain(range(0, 2 * DAY, 60), range(2 * DAY, 2 * DAY + 5000)):
        timeline.append(time, dict.fromkeys(range(measured), 1.0))
        largest = max(largest, tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    # The times take as much as one more column.
    assert largest / (measured + 1) * (columns + 1) < 12 * MIB


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("=1+1.ipynb", "'=1+1.ipynb"),
        (" @x.ipynb", "' @x.ipynb"),
        ("a;-2+3.ipynb", "a;'-2+3.ipynb"),
        ('é,"b"\u3000.ipynb', 'é,"b"\u3000.ipynb'),
        ("a\n\x1b[2J\x00.ipynb", r"a\n\x1b[2J\x00.ipynb"),
        ("bad\udcff-1.ipynb", "bad?-1.ipynb"),
    ],
)
def test_a_notebooks_name_stays_text_in_a_spreadsheet(name, title):
    history = History()
    observe(history, SnapshotBuilder(), 0, [KernelInfo("k", "", (name,), pid=7)])
    text = as_csv(history.of_server(0, 10, with_kernels=True), history.paths_of).decode()
    (row,) = csv.DictReader(io.StringIO(text, newline=""))
    assert (row[f"{title} memory_used"], row["memory_peak"]) == (str(MIB), str(3 * MIB))
    assert row["utc"] == "2027-01-15 08:00:00"


def test_each_kernel_of_one_notebook_has_columns_of_its_own():
    history, builder = History(), SnapshotBuilder()
    for second, kernel_id in enumerate(["first-kernel", "second-kernel"]):
        observe(history, builder, second, [KernelInfo(kernel_id, "", ("a.ipynb",), pid=7)])
    text = as_csv(history.of_server(0, 10, with_kernels=True), history.paths_of).decode()
    titles = text.splitlines()[0].split(",")
    assert len(titles) == len(set(titles))
    assert "a.ipynb (kernel second-k) memory_used" in titles


@pytest.mark.parametrize(
    "render", [as_json, lambda rows: as_csv(rows, lambda _: ["€.ipynb"])], ids=["json", "csv"]
)
def test_writing_a_reply_takes_little_more_memory_than_the_reply(render):
    columns = [Column(f"figure{number}", "k") for number in range(64)]
    timeline = Timeline()
    for time in range(1000):
        timeline.append(time, dict.fromkeys(columns, 1000.0 * MIB + time))
    tracemalloc.start()
    reply = render(timeline.read(columns, 0, 5000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(reply)
