"""R heeds an interrupt too late to be saved by it alone."""

from contextlib import suppress

from tests.support.kernel import CellError
from tests.support.tiers import require
from tests.support.workloads import R_KERNEL


def test_variables_survive_a_loop(start_server):
    require("R", "R")
    flags = ["mem_limit=400M", "enforce_declared_limit=True", "guard_wait=1"]
    server = start_server(*(f"--ResourceMonitor.{flag}" for flag in flags))
    server.add_kernelspec("r", *R_KERNEL, language="R")
    kernel = server.start_kernel(name="r")
    kernel.run("answer <- 42")
    with suppress(CellError):  # Either the interrupt or the refusal may reach it first.
        kernel.run("parts <- list(); repeat parts[[length(parts) + 1]] <- rep(1, 2e5)")
    kernel.run("stopifnot(answer == 42)")
    assert [event["type"] for event in kernel.events()] == ["kernel_interrupted"]
