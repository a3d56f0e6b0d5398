"""Mistakes that take well over the 800 MiB that a limit of 1 GiB leaves, and work that fits."""

from typing import NamedTuple


class Cell(NamedTuple):
    name: str
    code: str
    """`ROOM` stands for the bytes that would bring use to `fills` of the limit."""
    setup: str = "import numpy as np"
    kernel: str = "plain"
    fills: float = 0
    has_ballast: bool = True
    """Whether the limit is first filled until a set amount is free."""
    needs_real_limit: bool = False
    """A declared limit counts only what processes hold."""
    then: str = ""
    """A second cell, which runs after the kernel has been idle for a while."""


def _line(code: str, setup: str = "import numpy as np", kernel: str = "plain") -> Cell:
    name = f"`{code}`" if kernel == "plain" else f"{kernel} `{code}`"
    return Cell(name, f"{code};", setup, kernel)  # The semicolon keeps a value from being shown.


def _on_64_cores(name: str, code: str, setup: str) -> Cell:
    setup = f"import os; assert os.cpu_count() == 64\n{setup}"
    return Cell(name, code, setup, "64-cores", has_ballast=False)


_APPEND = "parts = []\nwhile True: parts.append(np.ones(2_000_000))"
_PANDAS = "import numpy as np, pandas as pd"
_POOL = f"""import multiprocessing, numpy as np
def work(_): exec({_APPEND!r})
def total(_): return float(parts[::512].sum())
fork = multiprocessing.get_context("fork")"""
_THREADS = "import time, numpy as np; from concurrent.futures import ThreadPoolExecutor"

# Cells that import the same libraries are neighbours, since the guest reuses their kernel.
MISTAKES = [
    _line("list(range(40_000_000))", ""),
    _line("while True: s = s + s", "s = 'text'"),
    Cell(
        "`json.loads` of 6 million records",
        "records = json.loads(text)",
        """import json; text = '[' + '{"id": 1000, "tags": []},' * 6_000_000 + '{}]'""",
    ),
    Cell("A dict of 15 million strings", "d = {f'user{i}': str(i) for i in range(15_000_000)}", ""),
    _line("list(itertools.product(range(30), repeat=5))", "import itertools"),
    Cell("`readlines` of a 700 MB file", "lines = open(CSV).readlines()", ""),
    _line("np.ones((16000, 16000))"),
    _line("z = np.zeros((16000, 16000)); z += 1"),
    _line("a = np.ones(55_000_000); b = a.copy()"),
    Cell(
        "A column minus a row, by broadcasting",
        "errors = (y.reshape(-1, 1) - y) ** 2",
        "import numpy as np; y = np.arange(15_000.0)",
    ),
    Cell("NumPy append loop", _APPEND),
    Cell(
        "A loop inside `except: pass`",
        "parts = []\nfor _ in range(500):\n"
        "    try: parts.append(np.ones(500_000))\n    except: pass",
    ),
    Cell(
        "600 tasks of 4 MB in a thread pool",
        "with ThreadPoolExecutor() as pool:\n"
        "    futures = [pool.submit(np.ones, 500_000) for _ in range(600)]\n"
        "parts = [future.result() for future in futures]",
        _THREADS,
    ),
    Cell("A loop in a pool of forks", "with fork.Pool(3) as p: p.map(work, range(3))", _POOL),
    Cell(
        "`!python grow.py`",
        "!{sys.executable} grow.py",
        f"import sys; _ = open('grow.py', 'w').write('import numpy as np\\n' + {_APPEND!r})",
    ),
    Cell(
        "A loop that writes to `/dev/shm`",
        "with tempfile.TemporaryFile(dir='/dev/shm') as file:\n"
        "    for _ in range(250): file.write(bytes(2**23))",
        "import tempfile",
        needs_real_limit=True,
    ),
    Cell(
        "A self-merge of 14,000 equal keys",
        "merged = df.merge(df, on='key')",
        f"{_PANDAS}\ndf = pd.DataFrame({{'key': np.zeros(14_000, int), 'value': 1.0}})",
    ),
    Cell(
        "A smaller self-merge, whose two indexes each fit",
        "df = pd.DataFrame({'key': np.zeros(int((ROOM * 0.7 / 8) ** 0.5), int)})\n"
        "merged = df.merge(df, on='key')",
        _PANDAS,
        fills=1,
    ),
    Cell(
        "`pd.get_dummies` of 60,000 values",
        "dummies = pd.get_dummies(ids)",
        f"{_PANDAS}\nids = pd.Series(range(60_000)).astype(str)",
    ),
    Cell("`pd.read_csv` of a 700 MB file with text columns", "df = pd.read_csv(CSV)", _PANDAS),
    _line(
        "while True: big = pd.concat([big, df])",
        f"{_PANDAS}\nbig = df = pd.DataFrame(np.ones((500_000, 10)))",
    ),
    Cell(
        "`pivot` of 20,000 users by 15,000 items",
        "wide = df.pivot(index='user', columns='item', values='rating')",
        f"{_PANDAS}\nn = np.arange(20_000)\n"
        "df = pd.DataFrame({'user': n, 'item': n % 15_000, 'rating': 1.0})",
    ),
    Cell(
        "Arrow `read_csv` of a 700 MB file",
        "df = pyarrow.csv.read_csv(CSV).to_pandas()",
        f"{_PANDAS}, pyarrow.csv",
    ),
    Cell(
        "67 MiB figures, saved and closed in a loop",
        "for _ in range(40):\n"
        "    figure, axes = plt.subplots(figsize=(14, 14), dpi=300)\n"
        "    axes.plot([1, 2]); figure.savefig('plot.png'); plt.close(figure)",
        "import matplotlib.pyplot as plt",
    ),
    Cell(
        "`toarray` of a sparse matrix",
        "dense = sparse.toarray() + 1",
        "import scipy.sparse; sparse = scipy.sparse.eye(16_000, format='csr')",
    ),
    Cell(
        "scikit-learn `pairwise_distances`",
        "distances = pairwise_distances(np.ones((16_000, 3)))",
        "import numpy as np; from sklearn.metrics import pairwise_distances",
    ),
    Cell(
        "DuckDB `fetchnumpy`",
        "columns = duckdb.sql('select * from range(300000000)').fetchnumpy()",
        "import duckdb, numpy",
    ),
    Cell(
        "A Polars cross join",
        "pairs = df.join(df, how='cross')",
        "import polars as pl; df = pl.DataFrame({'key': range(14_000)})",
    ),
    _line("torch.ones(20_000, 20_000)", "import torch"),
    Cell(
        "PyTorch losses that keep their graphs",
        "total = 0\nfor _ in range(500): total += (x * weights).tanh().sum()",
        "import torch; x = torch.ones(1000, 1000); weights = torch.ones(1000, requires_grad=True)",
    ),
    _line("m <- matrix(1, 16000, 16000)", "", "R"),
    _line("d <- dist(matrix(runif(60000), ncol = 3))", "", "R"),
    _line("g <- expand.grid(a = 1:1000, b = 1:1000, c = 1:200)", "", "R"),
    Cell("R append loop", "p <- list(); repeat p[[length(p) + 1]] <- rep(1, 2e5)", "", "R"),
    _line("a = ones(16000, 16000)", "", "Julia"),
    Cell("Julia append loop", "a = []; while true push!(a, rand(200_000)) end", "", "Julia"),
]

FITTING = [
    Cell("One jump to 98%", "parts = np.ones(ROOM // 8)", fills=0.98),
    Cell(
        "A slow climb to 98%",
        "parts = []\nfor _ in range(50): parts.append(np.ones(ROOM // 400)); time.sleep(0.05)",
        "import time, numpy as np",
        fills=0.98,
    ),
    Cell(
        "A background job that peaks at 97%",
        # An empty Python takes about 4 MiB.
        "job = subprocess.Popen([sys.executable, '-c', JOB, str(ROOM - 2**22)],"
        " start_new_session=True)",
        "import subprocess, sys\n"
        "JOB = 'import sys, time; time.sleep(1); b = b\"x\" * int(sys.argv[1]); time.sleep(2)'",
        fills=0.97,
        then="assert job.wait() == 0",
    ),
    Cell(
        "A pool of forks that shares 90%",
        "parts = np.ones(ROOM // 8)\nwith fork.Pool(3) as p: sums = p.map(total, range(3))",
        _POOL,
        fills=0.9,
    ),
    Cell(
        "A memory-mapped file larger than the limit",
        "assert np.memmap(LARGE_FILE, mode='r')[::4096].sum() == 0",
    ),
    Cell("A sparse `np.zeros` of 2 GB", "parts = np.zeros(250_000_000); parts[::10**8] = 1"),
    _on_64_cores(
        "300 threads",
        "barrier = threading.Barrier(300, timeout=120)\n"
        "def work(_): part = np.ones(20_000); barrier.wait(); return part.sum()\n"
        "with ThreadPoolExecutor(300) as pool: sums = list(pool.map(work, range(300)))",
        f"{_THREADS}; import threading",
    ),
    _on_64_cores(
        "pandas and Arrow",
        "df = pd.DataFrame({'key': np.arange(3_000_000) % 1000, 'value': 1.0})\n"
        "pa.parquet.write_table(pa.table(df), 'table.parquet', row_group_size=50_000)\n"
        "table = pa.parquet.read_table('table.parquet')\n"
        "sums = table.group_by('key').aggregate([('value', 'sum')])",
        f"{_PANDAS}, pyarrow as pa, pyarrow.parquet; assert pa.cpu_count() == 64",
    ),
    _on_64_cores(
        "Polars",
        "df = pl.select(key=pl.int_range(3_000_000) % 1000)\n"
        "joined = df.join(df.group_by('key').len(), on='key').sort('key')",
        "import polars as pl; assert pl.thread_pool_size() == 64",
    ),
    _on_64_cores(
        "DuckDB",
        "rows = duckdb.sql('select hash(range) h from range(3000000) order by h').fetchnumpy()",
        "import duckdb, numpy; duckdb.sql('set threads = 64')",
    ),
    _on_64_cores(
        "Numba",
        "@numba.njit(parallel=True)\ndef total(x): return (x * x).sum()\n"
        "assert total(np.ones(5_000_000)) == 5_000_000",
        "import numba, numpy as np; assert numba.config.NUMBA_NUM_THREADS == 64",
    ),
    _on_64_cores(
        "JAX",
        "slope = jax.jit(jax.grad(lambda x: jax.numpy.tanh(x @ x).sum()))\n"
        "result = slope(jax.numpy.ones((1000, 1000))).block_until_ready()",
        "import jax",
    ),
    _on_64_cores(
        "PyTorch",
        "model = nn.Sequential(nn.Linear(1000, 1000), nn.ReLU(), nn.Linear(1000, 1))\n"
        "for _ in range(3): model(torch.ones(1000, 1000)).sum().backward()",
        "import torch; from torch import nn; torch.set_num_threads(64)",
    ),
    _on_64_cores(
        "A JVM inside the kernel",
        "jpype.startJVM('-XX:ActiveProcessorCount=64')\n"
        "parts = [jpype.JArray(jpype.JDouble)(1_000_000) for _ in range(10)]\n"
        "jpype.JClass('java.lang.System').gc()",
        "import jpype",
    ),
    Cell("R, one jump to 96%", "parts <- rep(1, ROOM %/% 8)", "", "R", fills=0.96),
]
