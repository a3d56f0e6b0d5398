"""The allocation check in other languages, behind real launchers, and beside other preloads."""

import glob
import os
import subprocess
from pathlib import Path

import pytest

from tests.server.test_allocation_check import ENFORCED, IPYKERNEL, is_refused
from tests.server.test_guard import runaway
from tests.support.fixtures import server  # noqa: F401
from tests.support.kernel import CellError
from tests.support.server import API, LiveServer
from tests.support.tiers import require
from tests.support.workloads import HELPERS, R_KERNEL

# ruff: noqa: F811
TOOLS = Path(__file__).parents[2] / ".tools"
CHECK = Path(__file__).parents[2] / "jupyter_resource_monitor/_guard/check"
PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
int main() { printf("%d %d", !!malloc(1 << 20), !!malloc(1L << 30)); }
"""
LAUNCHERS = {
    "conda": [f"{TOOLS}/launchers/bin/conda", "run", "-p", f"{TOOLS}/launchers"],
    "uv": [f"{TOOLS}/launchers/bin/uv", "run", "--no-project", "--offline"],
    "static": ["busybox", "env"],
}


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("server"), config=ENFORCED) as shared:
        yield shared


def compile_program(compiler, folder):
    command = [compiler, "-x", "c", "-", "-o", folder / "hello"]
    subprocess.run(command, input=PROGRAM, text=True, check=True)


@pytest.mark.parametrize("name", LAUNCHERS)
def test_a_kernel_behind_a_launcher_is_refused_and_interrupted(server, name):
    require("launchers", LAUNCHERS[name][0])
    server.add_kernelspec(name, *LAUNCHERS[name], *IPYKERNEL)
    kernel = server.start_kernel(name=name)
    kernel.run(HELPERS + "answer = 42")
    assert is_refused(kernel)
    assert server.call(API + "guard")["checked_kernels"] == [kernel.id]
    with pytest.raises(CellError, match="KeyboardInterrupt"):
        kernel.run(runaway(server))
    assert kernel.run("held.clear(); answer, 'LD_PRELOAD' in os.environ") == (42, False)


def test_r_raises_its_own_errors(server):
    require("R", "R")
    server.add_kernelspec("r", *R_KERNEL, language="R")
    kernel = server.start_kernel(name="r")
    kernel.run("answer <- 42")
    for code in ("matrix(1, 16000, 16000)", "p <- list(); repeat p[[length(p) + 1]] <- 1:2e5 + 0"):
        with pytest.raises(CellError, match="cannot allocate vector"):
            kernel.run(code)
        assert kernel.stderr.startswith("The memory guard refused")
    kernel.run("rm(p); stopifnot(answer == 42, Sys.getenv('LD_PRELOAD') == '')")


def test_a_users_own_allocator_still_serves_the_kernel(server):
    found = glob.glob("/usr/lib/*/libjemalloc.so.2") or pytest.skip("It needs libjemalloc2.")
    server.add_kernelspec("jemalloc", *IPYKERNEL, env={"LD_PRELOAD": found[0]})
    kernel = server.start_kernel(name="jemalloc")
    kernel.run("import ctypes; libc = ctypes.CDLL(None); libc.malloc.restype = ctypes.c_void_p")
    # Only jemalloc knows the size of its own blocks.
    assert kernel.run("libc.sallocx(ctypes.c_void_p(libc.malloc(4000)), 0)") == 4096
    assert is_refused(kernel)


def test_memray_sees_what_a_cell_allocates(server):
    python = f"{TOOLS}/libraries/bin/python"
    require("memray", python)
    server.add_kernelspec("memray", python, *IPYKERNEL[1:])
    kernel = server.start_kernel(name="memray")
    kernel.run("import memray\nwith memray.Tracker('run.bin'): held = bytearray(50_000_000)")
    assert kernel.run("memray.FileReader('run.bin').metadata.peak_memory") > 50_000_000
    assert is_refused(kernel)


def test_a_program_built_for_musl_starts_without_a_warning(server, tmp_path):
    require("musl", "musl-gcc")
    compile_program("musl-gcc", tmp_path)
    script = f'"{tmp_path}/hello" >"{tmp_path}/output" 2>&1; exec "$@"'
    server.add_kernelspec("musl", "sh", "-c", script, "sh", *IPYKERNEL)
    server.start_kernel(name="musl").run("1")
    assert (tmp_path / "output").read_text() == "1 1"


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="It emulates aarch64.")
def test_the_library_for_aarch64_asks_the_server(server, tmp_path):
    require("aarch64", "qemu-aarch64", "aarch64-linux-gnu-gcc")
    compile_program("aarch64-linux-gnu-gcc", tmp_path)
    # A static shell keeps the server's variables, and the emulator gives them to its program.
    emulate = (
        "env -u LD_PRELOAD qemu-aarch64 -L /usr/aarch64-linux-gnu"
        f' -E LD_PRELOAD="{CHECK}/aarch64.so" "{tmp_path}/hello" >"{tmp_path}/output" 2>&1'
    )
    script = f'busybox {emulate}; exec "$@"'
    server.add_kernelspec("arm", "busybox", "sh", "-c", script, "sh", *IPYKERNEL)
    server.start_kernel(name="arm").run("1")
    assert (tmp_path / "output").read_text() == "1 0"
