"""Saving a kernel's variables, and restoring them in another."""

import json
import os
import shutil
import signal
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.gateway import LOAD
from tests.support.inspection import MIB, Inside, printed
from tests.support.kernel import CellError
from tests.support.saved_objects import COMMON, round_trip
from tests.support.saving import Saving, reasons, saves
from tests.support.server import API, LiveServer
from tests.support.waiting import eventually
from tests.support.workloads import R_KERNEL

RELEASED = Path(__file__).parents[1] / "contract/released/saved_variables"
SLOW = """
import time
class Slow:
    def __reduce__(self):
        open("saving", "w").close()
        time.sleep(0.05)
        return bytes, ()
slow = [(Slow(), bytes([n % 256]) * 70_000) for n in range(1000)]
"""


@pytest.fixture
def start(server):
    shutil.rmtree(folder_of(server), ignore_errors=True)
    return lambda path="a.ipynb", name="python3": Saving(server, server.start_kernel(path, name))


def folder_of(server):
    return server.folder / "data/resource_monitor_variables"


def restarted(server, saving):
    saving.kernel.disconnect()
    server.call(f"api/kernels/{saving.kernel.id}/restart", "POST", {})
    eventually(saving.kernel.answers)
    return saving


def test_common_kinds_of_object_come_back_equal(server, start):
    outcomes = round_trip(server, COMMON)
    assert {name: each for name, each in outcomes.items() if each != "equal"} == {}


@pytest.mark.slow
def test_an_attribute_that_was_added_to_a_table_comes_back(server, start):
    saving = start()
    saving.run("import pandas as pd; sales = pd.DataFrame({'a': [1]}); sales.source = 'till'")
    saving.run("import threading; sales.lock = threading.Lock()")  # This cannot be pickled.
    saving.run("cities = pd.Series(['x']); cities.str.upper(); cities._unit = 'name'")
    saving.run("years = {2020: pd.Series([1])}; years[2020].guard = threading.Lock()")
    save = saving.save()
    assert sorted(each["name"] for each in save["skipped"]) == ["sales.lock", "years[…].guard"]
    restarted(server, saving).restore(save["id"])
    assert saving.run("sales.source, cities._unit, cities.str.upper()[0]") == ("till", "name", "X")


def test_a_restore_returns_to_the_folders_that_the_notebook_chose(server, start):
    for name in ("src", "data"):
        (server.root / name).mkdir()
    (server.root / "src/shop.py").write_text("class Till: cash = 7")
    saving = start()
    saving.run("import os, sys; os.chdir('data'); sys.path.append('../src')")
    saving.run("from shop import Till; till = Till()")
    save, paths = saving.save(), saving.run("sys.path")
    assert restarted(server, saving).restore(save["id"])["failed"] == []
    assert saving.run("till.cash, os.getcwd(), sys.path") == (7, str(server.root / "data"), paths)

    restarted(server, saving).run("import os; os.chdir('src')")
    saving.restore(save["id"])
    assert saving.run("os.getcwd()") == str(server.root / "src")
    (server.root / "data").rmdir()
    failed = restarted(server, saving).restore(save["id"])["failed"]
    assert failed[0]["name"] == str(server.root / "data")


def test_a_restore_that_is_cancelled_during_its_last_variable_changes_nothing(server, start):
    (folder := server.root / "chosen").mkdir()
    saving = start()
    before = saving.run("import os, sys; os.getcwd(), sys.path")
    saving.run("""
        import time
        os.chdir('chosen'); sys.path.append('src')
        def load():
            open("loading", "w").close()
            while os.path.exists("loading"): time.sleep(0.01)
        class Slow:
            def __reduce__(self): return load, ()
        mine, last = "saved", [Slow(), bytes(10**6)]
    """)
    save = saving.save()
    restarted(server, saving).run("mine = 'newer'")
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(saving.request, "restore", id=save["id"], overwrite=True)
        eventually((folder / "loading").exists)
        server.call(f"{API}kernels/{saving.kernel.id}/transfer", "DELETE")
        (folder / "loading").unlink()
    assert reply.result()[0] == 409
    assert saving.run("mine, 'Slow' in dir()") == ("newer", False)
    assert saving.run("import os, sys; os.getcwd(), sys.path") == before


def test_what_is_shared_stays_shared_and_what_fails_costs_only_itself(server, start):
    saving = start()
    saving.run("""
        import numpy as np, pandas as pd, socket, sqlite3, threading
        big = np.arange(10**6); also, tail, box = big, big[-2:], {"big": big, "list": []}
        other = [box["list"]]
        frame = pd.DataFrame({"a": big})
        renamed, index = frame.rename(columns=str), frame.set_index("a")
        scale = 2
        def scaled(n): return n * scale
        with open("notes.txt", "w") as closed: closed.write("kept")
        log, lock, numbers = open("notes.txt", "a"), [big, threading.Lock()], (n for n in "ab")
        wire, db = socket.socket(), sqlite3.connect(":memory:")
        mapped = np.memmap("notes.txt", mode="r")
        import polars as pl; pointers = pl.Series([{1}], dtype=pl.Object)
        class Broken:
            def __reduce__(self): return int, ("no number",)
        small = list(range(99)); broken = [big, small, Broken()]
        answer = 42
    """)
    save = saving.save()
    skipped = reasons(save["skipped"])
    assert set(skipped) == {"closed", "log", "lock", "numbers", "wire", "db", "mapped", "pointers"}
    assert (skipped["lock"], save["size"] < 17e6) == ("It is or holds a lock.", True)
    restarted(server, saving).run("answer = 'newer'; import numpy as np")
    assert saving.compare(save["id"])["existing"] == ["answer"]
    failed = reasons(saving.restore(save["id"])["failed"])
    assert (set(failed), "no number" in failed["broken"]) == ({"answer", "broken"}, True)
    assert saving.run("""
        tail[0] = -1; frame.iloc[0, 0] = -2; scale = 3
        (also is big is box["big"], other[0] is box["list"], int(big[-2]), scaled(1), answer,
         int(renamed.iloc[0, 0]), int(index.index[0]), open("notes.txt").read())
    """) == (True, True, -1, 3, "newer", 0, 0, "kept")
    assert saving.restore(save["id"], variables=["answer"], overwrite=True)["restored"] == [
        "answer"
    ]
    assert saving.run("answer") == 42
    assert saving.request("restore", id=save["id"], variables=["log"])[0] == 404


@pytest.mark.slow
def test_arrays_and_frames_are_streamed(server, start):
    saving = start()
    saving.run("""
        import numpy as np, pandas as pd, polars as pl
        grid = np.ones((4000, 4000)); strided = grid[::2, ::2]
        words = pd.Series([f"{n:040}" for n in range(200_000)])
        frame = pd.concat([words] * 4).to_frame().assign(objects=lambda f: f[0].astype(object))
        table = pl.DataFrame({"a": np.ones(8 * 10**6)}).select(pl.col("a") + 1)
        del words
    """)
    inside = Inside(server, saving.kernel)
    saving.save()  # The first loads some of the libraries' own code.
    inside.free()
    with inside.growing_less_than(0.05 * 330 * MIB):
        assert saving.save()["skipped"] == []


def test_a_save_is_private_follows_its_notebook_and_replaces_only_what_it_covers(server, start):
    (server.root / "work").mkdir(exist_ok=True)
    (server.root / "work/a.ipynb").write_text("{}")
    saving = start("work/a.ipynb")
    saving.run("a = b = 1")
    saving.save()
    saving.run("del b")
    first = saving.save()["id"]
    assert [(each["id"], each["offered_to"]) for each in saves(server)] == [(first, {})]
    paths = [folder_of(server), *folder_of(server).rglob("*")]
    assert {stat.S_IMODE(each.stat().st_mode) for each in paths} == {0o700, 0o600}

    restarted(server, saving).run("a = 3")
    assert saving.kernel.id in saves(server)[0]["offered_to"]
    second = saving.save()["id"]
    server.call("api/contents/work", "PATCH", {"path": "moved"})
    eventually(lambda: [each["path"] for each in saves(server)] == ["moved/a.ipynb"] * 2)
    server.call(f"{API}saved/{second}", "DELETE")
    assert [each.name for each in folder_of(server).iterdir()] == [first]

    for bad in ["..", f"../resource_monitor_variables/{first}", second]:
        assert saving.request("restore", id=bad)[0] == 404
    assert server.request(f"{API}saved/..%2F", "DELETE")[0] == 404
    (folder_of(server) / first).chmod(0o777)
    assert "closed to all other users" in saving.request("restore", id=first)[1]["message"]
    (folder_of(server) / first).chmod(0o700)
    (folder_of(server) / first / "objects").write_bytes(b"")
    assert "damaged" in saving.request("restore", id=first)[1]["message"]


def test_a_cancel_a_full_disk_and_a_kill_leave_the_earlier_save(server, start):
    saving, marker = start(), server.root / "saving"
    pid = saving.run("import os, resource; answer = 42; os.getpid()")
    earlier = saving.save()["id"]
    saving.run(SLOW)

    def save_and(act):
        marker.unlink(missing_ok=True)
        with ThreadPoolExecutor() as pool:
            reply = pool.submit(saving.request, "save")
            eventually(
                lambda: marker.exists() and server.call(API + "saved")["under_way"][0]["done"]
            )
            act()
        return reply.result()[1]["message"]

    cancel = f"{API}kernels/{saving.kernel.id}/transfer"
    assert save_and(lambda: server.call(cancel, "DELETE")) == "It was cancelled."
    saving.run("resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, -1))")
    status, reply = saving.request("save")
    assert (status, "File too large" in reply["message"]) == (507, True)
    assert saving.run("resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1)); answer") == 42
    assert "kernel" in save_and(lambda: os.kill(pid, signal.SIGKILL))
    assert [each.name for each in folder_of(server).iterdir()] == [earlier]
    saving.kernel.disconnect()
    eventually(saving.kernel.answers)
    assert saving.restore(earlier)["failed"] == []


def test_a_save_in_the_first_format_opens_and_other_versions_are_named(server, start):
    saving, copy = start(), folder_of(server) / ("0" * 16)
    shutil.copytree(RELEASED, copy)
    for folder in (copy, copy.parent):
        folder.chmod(0o700)
    manifest = json.loads((copy / "manifest.json").read_text())
    manifest["versions"]["numpy"] = "0.1"
    (copy / "manifest.json").write_text(json.dumps(manifest))
    assert ("numpy", "0.1") in [
        (e["name"], e["saved"]) for e in saving.compare(copy.name)["changed"]
    ]
    assert saving.restore(copy.name)["failed"] == []
    assert saving.run("view.tolist(), view.base is array, box[0] is array") == ([0, 2], True, True)


@pytest.mark.slow
def test_the_magic_does_the_same(server, start):
    saving = start()
    saving.run(f"{LOAD}\nanswer, numbers = 42, (n for n in 'ab')")
    assert "numbers  It is or holds a generator." in printed(saving.kernel, "%resources save")
    assert saves(server)[0]["path"] == "a.ipynb"
    restarted(server, saving).run(f"{LOAD}\nanswer = 0")
    assert "already has" in printed(saving.kernel, "%resources restore")
    assert saving.run("%resources restore answer --overwrite\nanswer") == 42


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "status", "said"),
    [
        ("allow_saving_variables=False", 403, "turned"),
        ("saved_variables_dir=/dev/shm", 409, "memory"),
    ],
)
def test_where_saving_is_refused(tmp_path, setting, status, said):
    with LiveServer(tmp_path, f"--ResourceMonitor.{setting}") as server:
        saving = Saving(server, server.start_kernel())
        saving.run(LOAD)
        refusal = saving.request("save")
        assert (refusal[0], said in refusal[1]["message"]) == (status, True)
        with pytest.raises(CellError, match=said):
            saving.run("%resources save")


@pytest.mark.slow
def test_r(server, start):
    server.add_kernelspec("ir", *R_KERNEL, language="R")
    saving = start("r.ipynb", "ir")
    saving.run("""
        library(tools)
        df <- data.frame(a = runif(1e6)); backup <- df; total <- sum(df$a)
        counter <- new.env(); box <- list(counter); scale <- 2; scaled <- function(n) n * scale
        fit <- lm(mpg ~ wt, mtcars); log <- file("log.txt", "w")
        makeActiveBinding("now", Sys.time, globalenv()); dir.create("r"); setwd("r"); invisible()
    """)
    save = saving.save()
    assert (set(reasons(save["skipped"])), save["size"] < 9e6) == ({"log", "now"}, True)
    restarted(server, saving).run("scale <- 3")
    assert saving.compare(save["id"])["existing"] == ["scale"]
    assert [*reasons(saving.restore(save["id"])["failed"])] == ["scale"]
    saving.run("""
        counter$n <- 1
        stopifnot(box[[1]]$n == 1, scaled(1) == 3, sum(backup$a) == total, file_ext("a.b") == "b")
        stopifnot(length(predict(fit)) == 32, basename(getwd()) == "r")
    """)
    assert start("python.ipynb").request("restore", id=save["id"])[0] == 422


@pytest.mark.slow
def test_a_restore_in_r_that_is_cancelled_changes_nothing(server, start):
    server.add_kernelspec("ir-cancelled", *R_KERNEL, language="R")
    saving = start("r.ipynb", "ir-cancelled")
    saving.run('dir.create("cancelled"); setwd("cancelled"); mine <- "saved"; more <- 1')
    save = saving.save()
    loading = server.root / "cancelled/loading"
    restarted(server, saving).run("""
        mine <- "newer"; before <- getwd()
        wait <- quote({ file.create("loading"); while (file.exists("loading")) Sys.sleep(0.01) })
        trace("unserialize", wait, print = FALSE, where = baseenv()); invisible()
    """)
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(saving.request, "restore", id=save["id"], overwrite=True)
        eventually(loading.exists)
        server.call(f"{API}kernels/{saving.kernel.id}/transfer", "DELETE")
        loading.unlink()
    assert reply.result()[0] == 409
    saving.run('stopifnot(mine == "newer", !exists("more"), getwd() == before)')
