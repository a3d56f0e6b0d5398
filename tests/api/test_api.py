import os
import re
import subprocess
import sys
import time

import pytest

from jupyter_resource_monitor import Limits, limits, measure, usage, workers
from tests.support.gpus import Driver
from tests.support.tiers import require
from tests.support.workloads import GIB, HELPERS, MIB


def python(code, **env):
    return subprocess.check_output([sys.executable, "-c", code], env=os.environ | env, text=True)


@pytest.fixture(autouse=True)
def outside_any_server(monkeypatch):
    require("Python API")
    monkeypatch.delenv("JUPYTER_RESOURCE_MONITOR_MARKER", raising=False)


def test_importing_it_loads_nothing_heavy():
    loaded = python("import sys, jupyter_resource_monitor; print(*sys.modules)").split()
    heavy = ("jupyter_s", "jupyter_c", "traitlets", "tornado", "pynvml", "psutil")
    assert [name for name in loaded if name.startswith(heavy)] == []


def test_limits_say_where_they_come_from(monkeypatch):
    monkeypatch.setenv("MEM_LIMIT", "2G")
    monkeypatch.setenv("CPU_LIMIT", "half")
    found = limits()
    assert isinstance(found, Limits)
    assert (found.memory, found.memory_source, found.memory_enforced) == (
        2 * GIB,
        "environment",
        False,
    )
    assert 0 < found.cpu <= os.cpu_count()
    assert repr(found).splitlines()[0] == "Memory   2 GiB, what your hub asks you to stay under"
    assert 'CPU_LIMIT: Ignored "half"' in repr(found)
    now = usage()
    assert now.memory_used + now.memory_available <= 2 * GIB
    assert now.cpu_used is not None


def test_only_our_gpus_are_given(tmp_path):
    code = "from jupyter_resource_monitor import limits; l = limits(); print(l.gpus_source, l.gpus)"
    printed = python(code, CUDA_VISIBLE_DEVICES="1", **Driver(tmp_path, count=2).env)
    assert printed == "environment (NVIDIA T4, 3 GiB of 15 GiB used,)\n"


@pytest.mark.parametrize(
    ("cores", "each", "count"),
    [
        (16, None, 16),
        (2.9, None, 2),
        (0.5, None, 1),
        (16, "500M", 6),
        (16, GIB, 3),
        (2, "500M", 2),
        (16, "9G", 1),
    ],
)
def test_workers_fit_both_limits(monkeypatch, cores, each, count):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.setenv("CPU_LIMIT", str(cores))
    monkeypatch.setenv("MEM_LIMIT", str(usage().memory_used + 3250 * MIB))
    assert workers(each) == count


def test_a_worker_size_that_makes_no_sense_is_named():
    with pytest.raises(ValueError, match="memory_per_worker=500: that is only 500 bytes"):
        workers(500)


def test_a_spike_under_the_gil_shows_each_time_and_in_an_outer_block():
    with measure() as outer:
        for size in (400, 200):
            with measure() as inner:
                assert len(b"x" * (size * MIB))
            assert (inner.peak_memory - inner.start_memory) / MIB == pytest.approx(size, rel=0.05)
    assert (outer.peak_memory - outer.start_memory) / MIB == pytest.approx(400, rel=0.05)


def test_children_count_even_if_the_block_raises():
    child = "import time; held = b'x' * (300 << 20); end = time.process_time() + 1\n"
    child += "while time.process_time() < end: pass\n1 / 0"
    started, earlier_children = time.perf_counter(), sum(os.times()[2:4])
    with pytest.raises(subprocess.CalledProcessError), measure() as block:
        subprocess.run([sys.executable, "-S", "-c", child], check=True, stderr=subprocess.DEVNULL)
    assert 1 <= block.seconds <= time.perf_counter() - started
    cpu_seconds = sum(os.times()[2:4]) - earlier_children
    assert block.cores * block.seconds == pytest.approx(cpu_seconds, abs=0.25)
    assert (block.peak_memory - block.start_memory) / MIB == pytest.approx(300, rel=0.05)
    assert re.fullmatch(
        r"[\d.]+ s, peak \d+ MiB \(\d+ MiB at the start\), [\d.]+ cores?", repr(block)
    )


def test_a_kernel_agrees_with_its_server_and_starts_with_matched_threads(start_server):
    server = start_server(
        "--ResourceMonitor.limit_threads=on",
        config="c.ResourceMonitor.mem_limit = lambda: '3G'",
        env={"MEM_LIMIT": "1G", "CPU_LIMIT": "0.5", "MKL_NUM_THREADS": "7"},
    )
    launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    server.add_kernelspec("tuned", *launch, env={"OMP_NUM_THREADS": "5"})
    server.fresh_usage()
    plain, tuned = server.start_kernel(), server.start_kernel("tuned.ipynb", "tuned")
    threads = (
        HELPERS
        + "[os.environ.get(n + '_NUM_THREADS') for n in ('OMP', 'OPENBLAS', 'MKL', 'NUMBA')]"
    )
    assert plain.run(threads) == ["1", "1", "7", "1"]
    assert tuned.run(threads) == ["5", None, "7", "1"]
    tuned.run("held = allocate(500)")
    limit, used = plain.run(
        "import jupyter_resource_monitor as m; m.limits().memory, m.usage().memory_used"
    )
    assert (limit, used) == (
        3 * GIB,
        pytest.approx(server.fresh_usage()["memory"]["used"], rel=0.05),
    )


def test_a_block_that_uses_up_the_file_descriptors_is_not_disturbed_by_being_measured():
    require("measure")
    code = """
import contextlib, os, resource, threading, time
from jupyter_resource_monitor import measure
threading.excepthook = print
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
with measure() as measured:
    with contextlib.suppress(OSError):
        while True: os.dup(0)
    time.sleep(0.2)
print(measured.peak_memory > 0)
"""
    assert python(code).split() == ["True"]
