import os
from contextlib import suppress

import pytest

from tests.support.command import size
from tests.support.server import NO_GUARD, LiveServer
from tests.support.workloads import HELPERS, MIB

from .limits import memory_limit

pytestmark = pytest.mark.slow

CELLS = [HELPERS, "held = allocate(300)", "allocate(300).close()"]


@pytest.mark.only_v1
def test_a_notebook_runs_at_the_recommended_limit_and_is_killed_at_70_percent_of_its_peak(tmp_path):
    _, report = size(tmp_path, {"a.ipynb": CELLS})
    limit, peak = report["recommendation"]["mem_limit"], report["notebooks"][0]["peak_memory"]
    prefix = ["confine", "--memory", f"{limit // MIB}M", "--on-parent", "--"]
    with LiveServer(tmp_path, prefix=prefix) as server:
        kernel = server.start_kernel()
        for cell in CELLS:
            kernel.run(cell)
        kernel.run("held.close()")
        with memory_limit(server, int(peak * 0.7)):
            assert kernel.die("\n".join(CELLS[1:]))["cause"] == "out_of_memory"


@pytest.mark.only_v2
def test_notebooks_that_do_not_fit_together_are_run_again_alone(tmp_path):
    cells = [HELPERS + "held = allocate(550); time.sleep(4)"]
    prefix = ["confine", "--memory", "1G", "--"]
    status, report = size(tmp_path, {"a.ipynb": cells, "b.ipynb": cells}, "--jobs=2", prefix=prefix)
    assert (status, [each["status"] for each in report["notebooks"]]) == (0, ["ok", "ok"])


@pytest.mark.only_v2
def test_the_recommended_limit_holds_open_notebooks_and_their_files_in_dev_shm(tmp_path):
    left = "/dev/shm/left-by-a-notebook"
    notebooks = {
        "a.ipynb": [HELPERS, "held = allocate(150)", f"!head -c 150M /dev/zero > {left}"],
        "b.ipynb": [HELPERS, "allocate(250).close()"],
    }
    try:
        _, report = size(tmp_path, notebooks, "--open=2")
        assert report["notebooks"][0]["shm_files"] == [{"path": left, "size": 150 * MIB}]
        os.remove(left)
        limit = report["recommendation"]["mem_limit"]
        prefix = ["confine", "--memory", f"{limit // MIB}M", "--"]
        with LiveServer(tmp_path, NO_GUARD, prefix=prefix) as server:
            for name, cells in notebooks.items():
                kernel = server.start_kernel(name)
                for cell in cells:
                    kernel.run(cell)
            assert server.events("kernel_died") == []
            assert 0.65 * limit < server.fresh_usage()["memory"]["peak"] < limit
    finally:
        with suppress(FileNotFoundError):
            os.remove(left)
