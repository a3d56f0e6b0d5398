"""`%resources`, in a kernel and in a terminal."""

import re
import subprocess
import sys

import pytest

from tests.support.gateway import LOAD
from tests.support.inspection import printed
from tests.support.kernel import CellError


def test_it_shows_use_and_holders_and_frees_only_leftovers(kernel):
    kernel.run(f"{LOAD}\nimport numpy as np; sales = df = np.ones(2**23)")
    with pytest.raises(CellError):
        kernel.run("(lambda data: 1 / 0)(np.ones(2**24))")
    assert kernel.run("[name for name in sys.modules if 'monitor._inspection' in name]") == []
    table = printed(kernel, "%resources")
    assert re.search(r"Memory +\d+ MiB of 2 GiB, what your hub asks", table)
    assert re.search(r"64 MiB +sales, df +ndarray, 8,388,608 float64", table)
    assert re.search(r"128 MiB +Left over +Data kept from the last error", table)
    kernel.run("%resources free")
    with pytest.raises(CellError):  # IPython also keeps the error of the cell just before.
        kernel.run("(lambda data: 1 / 0)(np.ones(2**24))")
    freed = re.match(r"Freed (\d+) MiB", printed(kernel, "%resources free"))
    assert int(freed[1]) > 120
    assert kernel.run("len(sales)") == 2**23
    with pytest.raises(CellError, match="free, save"):
        kernel.run("%resources everything")


@pytest.mark.slow
def test_it_names_the_other_notebooks_and_the_last_death(server, kernel):
    other = server.start_kernel("\x1b[2Jbig.ipynb")
    other.die("\nimport ctypes; ctypes.string_at(0)")
    other.run("held = b'x' * (300 << 20)")
    server.fresh_usage()
    table = printed(kernel, f"{LOAD}\n%resources")
    assert re.search(r"Outside this kernel:\n +3\d\d MiB +\\x1b\[2Jbig.ipynb", table)
    assert re.search(r"ago: \S+ crashed \(SIGSEGV\) on line 2 of cell \[1\], inside ctypes", table)
    assert "train.ipynb" not in table


def test_watch_prints_only_after_a_cell_that_leaves_memory_short(kernel):
    assert printed(kernel, f"{LOAD}\n%resources watch\n%resources watch") == ""
    (line,) = printed(kernel, "x = b'x' * 1650 * 2**20").splitlines()
    assert line.startswith("Memory is short: 1.")
    assert printed(kernel, "%resources watch off") == ""


def test_it_works_in_a_terminal(tmp_path):
    code = f"{LOAD}\nx = b'x' * 2**26\n%resources\n%unload_ext jupyter_resource_monitor"
    command = [sys.executable, "-m", "IPython", f"--ipython-dir={tmp_path}", "-c", code]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert re.search(r"64 MiB +x +bytes", done.stdout)
