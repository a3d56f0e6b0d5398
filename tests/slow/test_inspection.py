"""Looking inside kernels that are slow to install: heavy libraries, other Pythons and R."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.inspection import MIB, Inside
from tests.support.kernel import CellError
from tests.support.saving import Saving
from tests.support.server import LiveServer
from tests.support.tiers import require
from tests.support.workloads import R_KERNEL

CHECKOUT = Path(__file__).parents[2]
TOOLS = CHECKOUT / ".tools"
X = "\N{MULTIPLICATION SIGN}"
FOREST = "ensemble.RandomForestRegressor(40).fit(*(np.random.rand(20_000, n) for n in (1, 2)))"
LIBRARIES = {
    "sparse matrix": "sparse.identity(5_000_000, format='csr')",
    "xarray": "xr.Dataset({'a': (('x', 'y'), np.ones((4000, 2000)))})",
    "tensor": "torch.ones(4000, 4000)[:5]",
    "module": "torch.nn.Linear(4000, 4000)",
    "module with gradients": "torch.nn.Linear(4000, 2000); x(torch.ones(4000)).sum().backward()",
    "forest": FOREST,
}
R_VALUES = {
    "vector": "runif(1e7)",
    "data frame": "data.frame(a = runif(5e6), b = runif(5e6))",
    "environment": "local({ data <- runif(1e7); function() data })",
    "strings": "c(NA, sprintf('word number %d', 1:3e6))",
    "list": "lapply(1:500, function(n) runif(3e4))",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("server")) as server:
        yield server


def start(server, name, python):
    """Neither of these environments has our package."""
    require("inspection", str(python))
    server.add_kernelspec(name, str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}")
    return Inside(server, server.start_kernel(f"{name}.ipynb", name))


@pytest.fixture(scope="module")
def heavy(server):
    inside = start(server, "heavy", TOOLS / "libraries/bin/python")
    inside.run("import numpy as np, torch, xarray as xr; from scipy import sparse")
    inside.run("from sklearn import ensemble")
    return inside


@pytest.mark.parametrize("case", LIBRARIES)
def test_a_size_is_what_deleting_frees(heavy, case):
    heavy.run(f"x = {LIBRARIES[case]}")
    heavy.check_size("x")


def test_python_3_8(server):
    inside = start(server, "old", TOOLS / "old-kernel/bin/python")
    assert inside.run("import sys; sys.version_info[:2]") == (3, 8)
    inside.run("x = [str(n) for n in range(10**6)]")
    inside.check_size("x")
    with pytest.raises(CellError):
        inside.run("(lambda data: 1 / 0)(b'x' * 10**8)")
    assert inside.leftovers()["traceback"]["size"] == pytest.approx(10**8, rel=0.1)
    assert inside.freed_by(leftovers=["traceback"]) == pytest.approx(10**8, rel=0.1)


@pytest.mark.timeout(1200)
def test_the_servers_tests_pass_with_kernels_on_the_newest_python():
    python = str(TOOLS / "newest-kernel/bin/python")
    require("inspection", python)
    names = ("inspection", "leftovers", "magic", "variable_sizes")
    command = [sys.executable, "-m", "pytest", *(f"tests/server/test_{name}.py" for name in names)]
    env = os.environ | {"TEST_KERNEL_PYTHON": python, "PYTHONPATH": str(CHECKOUT)}
    assert subprocess.run(command, cwd=CHECKOUT, env=env).returncode == 0


def start_r(server):
    require("inspection", "R")
    server.add_kernelspec("r", *R_KERNEL)
    kernel = server.start_kernel("r.ipynb", "r")
    kernel.run("cat(Sys.getpid(), file = 'pid')")
    return Inside(server, kernel, int((server.root / "pid").read_text()))


@pytest.fixture(scope="module")
def r(server):
    return start_r(server)


class TestR:
    @pytest.mark.parametrize("case", R_VALUES)
    def test_a_size_is_what_deleting_frees(self, r, case):
        r.run(f"x <- {R_VALUES[case]}")
        r.check_size("x")

    def test_what_is_shared_counts_once_and_a_range_holds_nothing(self, r):
        r.run("a <- data.frame(v = runif(5e6)); b <- a; c <- a; c$w <- 1L; range <- 1:1e9")
        rows = r.variables()
        assert (rows["a"]["names"], rows["a"]["shared_with"]) == (["a"], ["b", "c"])
        assert (rows["b"]["size"], rows["b"]["shared_with"]) == (0, ["a", "c"])
        assert rows["a"]["description"] == f"5,000,000 rows {X} 1 column"
        assert rows["a"]["size"] + rows["c"]["size"] == pytest.approx(60e6, rel=0.05)
        assert rows["range"]["size"] < MIB
        assert r.free("a")["still_held"] == ["a"]

    @pytest.mark.parametrize("names", [("df", "backup"), ("backup", "df")])
    def test_a_copy_is_another_variable_and_memory_goes_with_the_last(self, r, names):
        r.run("df <- data.frame(v = runif(1e7)); backup <- df")
        r.free()
        rows = r.variables()
        assert sum(rows[name]["size"] for name in names) == pytest.approx(80e6, rel=0.05)
        assert [rows[name]["shared_with"] for name in names] == [[names[1]], [names[0]]]
        reply = r.free(names[0])
        assert (reply["still_held"], reply["freed"] < 10 * MIB) == ([names[0]], True)
        r.run(f"stopifnot(!exists('{names[0]}', inherits = FALSE), nrow({names[1]}) == 1e7)")
        assert r.check_size(names[1])["shared_with"] == []

    def test_copies_that_go_together_are_not_still_held(self, r):
        r.run("one <- two <- runif(1e7)")
        reply = r.free("one", "two")
        assert (reply["still_held"], reply["freed"] > 70e6) == ([], True)

    def test_it_works_within_what_is_left(self, start_server):
        server = start_server(env={"MEM_LIMIT": "800M"})
        r = start_r(server)
        r.run("""
            rows <- structure(as.list(runif(3.5e6)), class = "rows")
            table <- list2env(setNames(as.list(1:5e5), paste0("key", 1:5e5)))
            for (n in 1:1000) assign(paste0("v", n), list(n))
        """)
        r.free()
        r.run(f"held <- raw({server.fresh_usage()['memory']['available'] - 20 * MIB})")
        with r.growing_less_than(12 * MIB):
            assert r.variables()["rows"]["description"] == "3,500,000 items"
            assert r.free("v1")["still_held"] == []
        r.run("stopifnot(gctorture2(0) == 0, compiler::enableJIT(-1) == 3)")

    def test_the_last_value_goes_with_its_variable_or_is_left_over(self, r):
        r.run("x <- runif(1e7)")
        assert r.variables()["x"]["pinned_by"] == ["outputs"]
        assert r.freed_by("x") > 70e6
        r.run("invisible(runif(1e7))")
        assert r.leftovers()["outputs"]["names"] == [".Last.value"]
        assert r.freed_by(leftovers=["outputs"]) > 70e6

    def test_garbage_is_collected(self, r):
        r.run("x <- runif(2e7); rm(x)")
        assert r.free(leftovers=["garbage"])["freed"] > 140e6

    def test_it_runs_none_of_the_users_code(self, r):
        r.run("""
            calls <- 0
            length.lazy <- dim.lazy <- names.lazy <- sum <- function(x) calls <<- calls + 1
            lazy <- structure(list(1), class = "lazy")
            makeActiveBinding("active", length.lazy, globalenv())
            delayedAssign("promise", length.lazy())
            before <- ls(all.names = TRUE)
        """)
        assert r.variables()["lazy"]["type"] == "lazy"
        r.run("stopifnot(calls == 0, setdiff(ls(all.names = TRUE), before) == 'before')")


def test_variables_are_saved_in_the_oldest_python_and_its_code_stays_there(server):
    argv = [str(TOOLS / "old-kernel/bin/python"), "-m", "ipykernel", "-f", "{connection_file}"]
    server.add_kernelspec("oldest", *argv, language="python")
    names = {"first": "oldest", "second": "oldest", "new": "python3"}
    first, second, new = (Saving(server, server.start_kernel(*each)) for each in names.items())
    first.run("rows = [1]; box = [rows]\ndef count(): return len(rows)")
    save_id = first.save()["id"]
    assert second.restore(save_id)["failed"] == []
    assert second.run("box[0].append(2); count()") == 2
    assert new.compare(save_id)["changed"][0]["saved"] == "3.8"
    assert [each["name"] for each in new.restore(save_id)["failed"]] == ["count"]
