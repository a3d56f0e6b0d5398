"""The kernels that the cells run in, from what scripts/install-guard-bench-tools installs."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

from tests.support.kernel import Kernel
from tests.support.server import API, LiveServer
from tests.support.waiting import eventually
from tests.support.workloads import MIB, R_KERNEL

TOOLS = (Path(__file__).parents[2] / ".tools").resolve()
FILES = TOOLS / "guard-bench"
PYTHON_KERNEL = [str(TOOLS / "cells/bin/python"), "-m", "ipykernel", "-f", "{connection_file}"]
DECLARED = ["--ResourceMonitor.mem_limit=1G", "--ResourceMonitor.enforce_declared_limit=True"]

# Each sets a kernel's ballast to BLOCKS blocks. user-mode-linux takes long over a page fault, so
# the pages are filled inside a system call: by MAP_POPULATE, or by a read of /dev/zero.
_BLOCK = 4 * MIB
_BALLAST = {
    "plain": f"""import mmap, sys
flags = mmap.MAP_PRIVATE | mmap.MAP_POPULATE
sys.ballast = getattr(sys, "ballast", [])[:BLOCKS]
sys.ballast += [mmap.mmap(-1, {_BLOCK}, flags) for _ in range(BLOCKS - len(sys.ballast))]""",
    "R": f""".ballast <- head(get0(".ballast", ifnotfound = list()), BLOCKS)
zeros <- file("/dev/zero", "rb", raw = TRUE)
while (length(.ballast) < BLOCKS)
  .ballast[[length(.ballast) + 1]] <- readBin(zeros, "raw", {_BLOCK})
close(zeros); invisible(gc())""",
    "Julia": f"""ballast = @isdefined(ballast) ? ballast : []
while length(ballast) > BLOCKS @ccall munmap(pop!(ballast)::Int, {_BLOCK}::Int)::Cint end
while length(ballast) < BLOCKS
  push!(ballast, @ccall mmap(0::Int, {_BLOCK}::Int, 3::Cint, 0x8022::Cint, (-1)::Cint, 0::Int)::Int)
end""",
}
_CLEAR = {
    # A new traceback replaces the last one, which holds the failed cell's memory.
    "plain": "%reset -f\nimport gc, sys\n"
    "sys.last_value = sys.last_traceback = sys.last_exc = get_ipython().InteractiveTB.tb = None\n"
    "gc.collect();",
    "R": "rm(list = ls()); invisible(gc())",
    "Julia": "a = nothing; GC.gc()",
}


def add_kernelspecs(server: LiveServer) -> None:
    # Matplotlib would otherwise list the fonts again in every guest.
    env = {"MPLCONFIGDIR": str(FILES / "matplotlib")}
    many_cores = {"LD_PRELOAD": str(TOOLS / "cells/many_cores.so"), "POLARS_MAX_THREADS": "64"}
    julia = [str(TOOLS / "julia/bin/julia"), str(Path(__file__).with_name("kernel.jl"))]
    server.add_kernelspec("plain", *PYTHON_KERNEL, language="python", env=env)
    server.add_kernelspec("64-cores", *PYTHON_KERNEL, language="python", env=many_cores)
    server.add_kernelspec("r", *R_KERNEL, language="R")
    server.add_kernelspec("julia", *julia, "{connection_file}", language="julia")


def set_ballast(kernel: Kernel, name: str, size: int) -> int:
    """Returns the size that it was rounded down to."""
    blocks = max(size, 0) // _BLOCK
    kernel.wait(kernel.send(_BALLAST[name].replace("BLOCKS", str(blocks))), timeout=300)
    return blocks * _BLOCK


def clear(kernel: Kernel, name: str) -> None:
    kernel.run(_CLEAR[name])


def is_checked(server: LiveServer, kernel: Kernel) -> bool:
    return kernel.id in server.call(API + "guard").get("checked_kernels", [])


def usage_from_now(server: LiveServer) -> dict[str, Any]:
    """The guest cannot afford `fresh_usage`, which takes two samples and validates each reply."""
    now = time.time()

    def newer() -> dict[str, Any] | None:
        usage = server.call(API + "usage")
        summed = usage["memory"]["scope"] != "cgroup"
        return usage if usage["processes_time" if summed else "time"] > now else None

    return eventually(newer, every=0.25)
