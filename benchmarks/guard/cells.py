"""Cells that take more than a limit of 600 MiB allows, and cells that fit in it."""

from typing import NamedTuple


class Cell(NamedTuple):
    name: str
    code: str
    """`ROOM` stands for the bytes that would bring use to 96% of the limit."""
    setup: str = "import numpy as np"
    is_loop: bool = False
    language: str = "python"


APPEND = "parts = []\nwhile True: parts.append(np.ones(2_000_000))"
ONES = "a = np.ones((16000, 16000))"
RANGE = "n = list(range(250_000_000))"
_PANDAS = "import numpy as np, pandas as pd"
# user-mode-linux kills a process that has 256 MiB in scattered pages, since each takes one of the
# host's 65,530 mappings. A cell that scatters its pages must therefore meet the limit sooner.
_BALLAST = "ballast = b'x' * 260 * 2**20"
_POOL = f"""import multiprocessing, numpy as np
def work(_): exec({APPEND!r})
def total(_): return float(parts.sum())
fork = multiprocessing.get_context("fork")"""

MISTAKES = [
    Cell("NumPy append loop", APPEND, is_loop=True),
    Cell(
        "pandas `concat` loop",
        "parts = []\nwhile True: parts.append(pd.concat([frame, frame]))",
        _PANDAS + "\nframe = pd.DataFrame({'a': np.ones(200_000), 'b': 1})",
        is_loop=True,
    ),
    Cell(
        "R append loop",
        "parts <- list(); repeat parts[[length(parts) + 1]] <- rep(1, 2e5)",
        "",
        is_loop=True,
        language="R",
    ),
    Cell("Loop in a pool", "with fork.Pool(3) as pool: pool.map(work, range(3))", _POOL, True),
    Cell(
        "`!python grow.py`",
        "!{sys.executable} grow.py",
        f"import sys; _ = open('grow.py', 'w').write('import numpy as np\\n' + {APPEND!r})",
        is_loop=True,
    ),
    Cell("`!tail /dev/zero`", "!tail /dev/zero", _BALLAST),
    Cell(
        "Loop that writes to `/dev/shm`",
        "parts = np.ones(40_000_000)\n"
        "with tempfile.TemporaryFile(dir='/dev/shm') as file:\n"
        "    while True: file.write(bytes(2**23))",
        "import tempfile, numpy as np",
        is_loop=True,
    ),
    Cell(
        "Loop inside `except: pass`",
        "parts = []\nwhile True:\n"
        "    try:\n        while True: parts.append(np.ones(2_000_000))\n    except: pass",
    ),
    Cell("`np.ones((16000, 16000))`", ONES),
    Cell("`list(range(250_000_000))`", RANGE, ""),
    Cell(
        "pandas self-merge",
        "t = pd.DataFrame({'k': np.zeros(14000, int)}); m = t.merge(t, on='k')",
        f"{_PANDAS}\n{_BALLAST}",
    ),
    Cell(
        "scikit-learn `pairwise_distances`",
        "d = pairwise_distances(np.ones((16000, 3)))",
        "import numpy as np; from sklearn.metrics import pairwise_distances",
    ),
    Cell(
        "Polars cross join",
        "t = pl.DataFrame({'k': range(14000)}); m = t.join(t, how='cross')",
        "import polars as pl",
    ),
    Cell(
        "DuckDB `fetchnumpy`",
        "a = duckdb.sql('select * from range(300000000)').fetchnumpy()",
        f"import duckdb, numpy\n{_BALLAST}",
    ),
    Cell("R `matrix(1, 16000, 16000)`", "m <- matrix(1, 16000, 16000)", "", language="R"),
]

FITTING = [
    Cell("One jump to 96%", "parts = np.ones(ROOM // 8); parts = None"),
    Cell(
        "A slow climb to 96%",
        "parts = []\nfor _ in range(100): parts.append(np.ones(ROOM // 808)); time.sleep(0.03)",
        "import time, numpy as np",
    ),
    Cell("Up to 96% and down, 3 times", "for _ in range(3): np.ones(ROOM // 8)"),
    Cell(
        "A pool that shares 96%",
        "parts = np.ones((ROOM - 2**25) // 8)\n"
        "with fork.Pool(3) as pool: pool.map(total, range(3))",
        _POOL,
    ),
    Cell(
        "A file larger than the limit",
        "with tempfile.TemporaryFile() as file:\n    for _ in range(700): file.write(bytes(2**20))",
        "import tempfile",
    ),
    Cell(
        "48 threads",
        "with ThreadPoolExecutor(48) as pool: list(pool.map(time.sleep, [1] * 48))",
        "import time; from concurrent.futures import ThreadPoolExecutor",
    ),
    Cell(
        "pandas and Arrow",
        "parts = pd.DataFrame({'k': np.arange(3_000_000) % 1000, 'v': 1.0})\n"
        "parts.groupby('k').sum(); pyarrow.table(parts).sort_by('k');",
        _PANDAS + ", pyarrow",
    ),
    Cell(
        "Polars `group_by`",
        "pl.select(k=pl.int_range(5_000_000) % 1000).group_by('k').len();",
        "import polars as pl",
    ),
    Cell(
        "DuckDB `order by`",
        "parts = duckdb.sql('select hash(range) h from range(5000000) order by h').fetchnumpy()",
        "import duckdb, numpy",
    ),
    Cell("R, one jump to 96%", "parts <- rep(1, ROOM %/% 8 - 1e5)", "", language="R"),
    Cell("A sparse `np.zeros` of 2 GB", "parts = np.zeros(250_000_000); parts[::10**8] = 1"),
]
