"""Ten notebooks, each as its imports and its work, for the kernel that has their libraries."""

from pathlib import Path

_PYTHON = Path(__file__).parents[2] / ".tools/holders/bin/python"
_NUMPY = "import numpy as np; rng = np.random.default_rng(0)\n"

NOTEBOOKS = {
    "Cleaning a CSV in pandas": (
        _NUMPY + "import pandas as pd",
        """
n = 1_500_000
pd.DataFrame({
    "city": rng.choice([f" City {i} " for i in range(300)], n), "price": rng.random(n),
    "order": [f"order-{i:010}" for i in range(n)], "units": rng.integers(0, 50, n),
}).to_csv("sales.csv", index=False)
raw = pd.read_csv("sales.csv")
sales = raw.assign(city=raw.city.str.strip().str.lower()).drop_duplicates("order")
joined = sales.merge(sales.groupby("city").price.mean().reset_index(), on="city")""",
    ),
    "Polars and Arrow": (
        _NUMPY + "import polars as pl, pyarrow as pa; pl.DataFrame({'a': [1]}).sort('a')",
        """
n = 5_000_000
trips = pl.DataFrame({"zone": rng.integers(0, 200, n), "fare": rng.random(n)})
trips = trips.with_columns(label=pl.format("pickup in zone {}", "zone"))
long = trips.filter(pl.col("fare") > 0.5)
table = long.to_arrow()
import time; time.sleep(3)""",
    ),
    "Text in scikit-learn and SciPy": (
        _NUMPY + "from sklearn.feature_extraction.text import TfidfVectorizer\n"
        "from sklearn.ensemble import RandomForestClassifier",
        """
texts = [" ".join(f"w{w}" for w in row) for row in rng.integers(0, 50_000, (40_000, 80))]
words = TfidfVectorizer()
matrix = words.fit_transform(texts)
by_column = matrix.tocsc()
X, y = rng.random((30_000, 4)), rng.integers(0, 20, 30_000)
forest = RandomForestClassifier(10).fit(X, y)""",
    ),
    "Climate data in xarray": (
        _NUMPY + "import xarray as xr, pandas as pd; xr.DataArray([1]).mean()",
        """
days = pd.date_range("2020", periods=365)
weather = xr.Dataset(
    {name: (("time", "y", "x"), rng.random((365, 180, 180))) for name in ("heat", "rain")},
    {"time": days},
)
anomaly = weather.heat - weather.heat.mean("time")""",
    ),
    "A log, printed and kept": (
        "import io, numpy as np",
        """
log = io.StringIO()
for step in range(60):
    print(line := f"{step} " * 350_000)
    log.write(line)
log.seek(0); log.readline(9)
paths = np.array([f"/data/images/2020/{i:040}.png" for i in range(10**6)], dtype="T")""",
    ),
    "Sliders": (
        _NUMPY + "import ipywidgets; ipywidgets.IntSlider()",
        """
def explore(data):
    ipywidgets.interact(lambda row=(0, 9): data[row])
for _ in range(8):
    explore(rng.random(10**7))""",
    ),
    "A Dask cluster": (
        _NUMPY + "import dask.array as da, distributed\n"
        "client = distributed.Client(n_workers=2, dashboard_address=None, host='127.0.0.1')\n"
        "da.random.random(99, chunks=9).sum().compute()",
        """
futures = [client.submit(np.full, 2_000_000, n / 2) for n in range(15)]
grid = da.random.random((5000, 5000), chunks=1000).persist()
distributed.wait([futures, grid])""",
    ),
    "JAX": (
        "import jax, jax.numpy as jnp; jax.jit(jnp.tanh)(jnp.ones(3) * 2)",
        """
params = {name: jnp.full((4000, 4000), n / 2) for n, name in enumerate("abc")}
moments = jax.block_until_ready(jax.tree.map(jnp.tanh, params))""",
    ),
    "Keras models built in a loop": (
        _NUMPY + "import keras, tensorflow as tf\n"
        "def fit(width):\n"
        "    layers = [keras.layers.Dense(n) for n in (width, width, 1)]\n"
        "    model = keras.Sequential([keras.Input((8,)), *layers])\n"
        "    model.compile('adam', 'mse')\n"
        "    model.fit(rng.random((32, 8)), rng.random(32), verbose=0)\n"
        "    return model\n"
        "fit(2)",
        """
images = tf.ones((400, 256, 256, 3))
for width in range(2000, 2006):
    model = fit(width)""",
    ),
    "DuckDB": (
        "import duckdb, pandas; db = duckdb.connect(); db.sql('select 1').df()",
        """
db.execute("create table t as select range id, random() x, 'user ' || range u from range(8e6::int)")
cursor = db.cursor()
top = db.sql("select * from t where x > 0.9").df()""",
    ),
}


def add_holders_kernel(server):
    argv = [str(_PYTHON), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    server.add_kernelspec("holders", *argv, language="python")
