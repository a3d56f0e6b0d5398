"""What `top` draws for figures that are hard to bring about."""

import io
import json
import time
from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import pytest
from rich.cells import cell_len
from rich.console import Console

from jupyter_resource_monitor._cli.top import keyboard, live, view
from jupyter_resource_monitor._cli.top.report import Report, Server
from jupyter_resource_monitor._common.json_encoding import to_json
from jupyter_resource_monitor._processes.consumers import Consumer
from tests.support.samples import cgroup, snapshot_of
from tests.support.workloads import GIB, MIB

NOW = 1.8e9


def server(consumers=(), events=(), **changes):
    usage = json.loads(to_json(snapshot_of(memory_limits=[cgroup(2 * GIB, 1950 * MIB)])))
    for name, change in changes.items():
        usage[name] = usage.get(name, {}) | change if isinstance(change, dict) else change
    figures = {"usage": usage, "consumers": list(consumers), "events": list(events)}
    return Server(url="http://127.0.0.1:8888/", pid=1, root_dir="/", status="ok", **figures)


def job(program, memory=MIB, cpu=0.0):
    return vars(Consumer("background", memory, cpu, program=program))


def report(*servers):
    return Report(NOW, list(servers), None, "/runtime", [], [])


def lines(*servers, width=80, **options):
    drawn = view.draw(report(*servers), Console(width=width, markup=False), **options)
    return ["".join(segment.text for segment in line) for line in drawn]


def words(*servers):
    return " ".join(" ".join(lines(*servers)).split())


def test_a_level_is_a_word_and_unknown_is_not_zero():
    shown = words(server([job("fit.py", None, None)]))
    assert "1.9 GiB of 2 GiB CRITICAL, 98 MiB left" in shown
    assert "fit.py background unknown unknown" in shown
    assert "Memory unknown of 2 GiB" in words(server(memory={"used": None}))


def test_a_busy_kernel_shows_its_line():
    running = {"execution_count": 4, "line": 2, "since": NOW - 100, "call": "pandas.merge"}
    kernel = {"id": "k", "paths": ["a.ipynb"], "name": "", "memory": MIB, "cpu": 1, "paused": False}
    kernel |= {"state": "busy", "running": running | {"waiting_for": None}}
    shown = words(replace(server(kernels=[kernel]), consumers=None))
    assert "[4] line 2, 100 s, pandas.merge" in shown


def test_old_figures_show_their_age():
    assert " old." not in words(server([job("fit.py")]))
    assert "These figures are 10 min old." in words(server(time=NOW - 600))
    assert "These rows are 20 s old." in words(server([job("fit.py")], processes_time=NOW - 20))


@pytest.mark.parametrize("width", [40, 60, 80])
def test_long_and_wide_names_keep_both_ends_and_their_columns(width):
    drawn = lines(
        server([job("始" + "分析" * 40 + "終.py", 2 * MIB), job("a\n\u202e")]), width=width
    )
    wide, odd = drawn[-2:]
    assert (wide[0], "終.py " in wide, odd.split()[0]) == ("始", True, r"a\n\u202e")
    assert cell_len(wide) == cell_len(odd)
    assert max(map(cell_len, drawn)) <= width


def test_an_ascii_terminal_gets_only_ascii_in_straight_columns(monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    drawn = lines(server([job("é" * 50), job("a")]))
    assert ("".join(drawn).isascii(), len(drawn[-1])) == (True, len(drawn[-2]))


def test_a_short_screen_sums_the_rest_and_keeps_what_is_at_work():
    jobs = [*(job(f"idle{n}", 10 * MIB) for n in range(50)), job("small.py", cpu=1.0)]
    drawn = lines(server(jobs), height=12)
    assert (len(drawn), drawn[-2].split()[0]) == (12, "small.py")
    assert drawn[-1].split()[:4] == ["45", "more", "450", "MiB"]
    assert lines(server(jobs), order="cpu")[5].startswith("small.py")


@pytest.mark.parametrize(
    ("cause", "reason"),
    [
        ("throttled", "for CPU, at its limit. Run fewer"),
        ("machine_busy", "for a core. Other programs"),
        ("swapping", "for memory that was moved"),
        ("thrashing", "for data that does not fit"),
        ("disk", "for the disk"),
    ],
)
def test_slowness_is_explained(cause, reason):
    slowdown = {"cause": cause, "waiting": 0.6, "consumer": job("fit.py")}
    assert f"Slow fit.py waits 60% of the time {reason}" in words(server(slowdown=slowdown))


def test_a_pause_says_how_long_is_left():
    pause = {"is_kernel": True, "paths": ["a.ipynb"], "kernel_id": "k", "ends_at": NOW + 100}
    shown = words(server(guard={"paused": [pause]}))
    assert ("Paused a.ipynb was paused" in shown, "ended in 100 s" in shown) == (True, True)


@pytest.mark.parametrize(
    ("fields", "sentence"),
    [
        ({"cause": "out_of_memory"}, "was killed because memory ran out. It last held 1 GiB."),
        ({"probably_out_of_memory": True}, "died (SIGKILL), probably for lack of memory."),
        ({"cause": "out_of_memory", "ended_by_guard": True}, "was ended by the memory guard"),
        ({"cause": "exited", "signal_name": None, "signal": None}, "by itself (exit code 3)."),
        ({"last_memory_time": NOW - 90}, "1 GiB when last measured, 30 s earlier."),
        ({"type": "process_killed", "certain": False}, "a.ipynb) was killed, probably"),
        ({"type": "allocation_refused", "available": GIB}, "was refused memory, with 1 GiB free."),
        ({"type": "kernel_culled", "timeout": 7200}, "shut down after 2 h without activity."),
        ({"type": "server_died", "certain": True}, "abruptly while it was using 1 GiB of unknown."),
    ],
)
def test_deaths_are_explained_and_a_guess_is_worded_as_one(fields, sentence):
    event = {
        "type": "kernel_died",
        "time": NOW - 60,
        "paths": ["a.ipynb"],
        "last_memory": GIB,
        "cause": "killed",
        "signal": 9,
        "signal_name": "SIGKILL",
        "exit_code": 3,
        **dict.fromkeys(["probably_out_of_memory", "ended_by_guard", "allocation_refused"], False),
        **dict.fromkeys(["failed_to_start", "full_disk", "last_memory_time", "program"]),
        "memory": {"used": GIB, "limit": None},
    }
    shown = words(server(events=[event | fields]))
    assert ("60 s ago" in shown, sentence in shown) == (True, True)


def test_a_strange_reply_loses_only_itself():
    shown = words(replace(server(), usage={"time": "soon"}), server([job("fit.py")]))
    assert (shown.count("not in a form"), "fit.py background" in shown) == (1, True)


@pytest.fixture
def watch(monkeypatch):
    """Runs the live view with these keys, one for each wait, and returns what it drew last."""

    def run(keys, *servers):
        console = Console(file=io.StringIO(), width=80, height=10, force_terminal=True)
        monkeypatch.setattr(keyboard, "single_keys", nullcontext)
        monkeypatch.setattr(keyboard, "wait_for_key", lambda _: keys.pop(0))
        live._redraw_until_quit(SimpleNamespace(poll=lambda _: report(*servers)), console)
        return console.file.getvalue().split("\x1b[H")[-1]

    return run


def test_servers_that_do_not_fit_can_be_scrolled_to(watch):
    servers = [server([job(f"job{n}")]) for n in range(3)]
    assert "job2" not in watch(["q"], *servers)
    assert "job2" in watch(["\x1b[B" * 99, "q"], *servers)


def test_the_view_stops_in_an_unattended_jupyter_terminal_only(watch, monkeypatch):
    clock = iter(range(0, 10**6, 100))
    monkeypatch.setattr(
        live, "time", SimpleNamespace(monotonic=clock.__next__, strftime=time.strftime)
    )
    monkeypatch.setattr(live, "inherited_server", lambda _: None)
    assert "Memory" in watch([""] * 9 + ["q"], server())
    monkeypatch.setattr(live, "inherited_server", lambda _: (1, "marker"))
    assert "The view has stopped" in watch([""] * 9 + ["q"], server())
    assert "Memory" in watch([""] * 9 + ["x", "q"], server())
