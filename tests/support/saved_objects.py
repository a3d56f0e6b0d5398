"""Kinds of object from real notebooks: the code that makes `x`, and what to compare afterwards.

The second is an expression whose `repr` must be the same in the kernel that restores it.
"""

import re

from .saving import Saving

PRELUDE = """
import collections, dataclasses, datetime, decimal, enum, fractions, functools, io, pathlib
import random, re, typing, uuid, xml.dom.minidom
import numpy as np, pandas as pd, polars as pl, pyarrow as pa, scipy.sparse, scipy.stats
rng = np.random.default_rng(0)
X = rng.random((40, 3)); y = (X[:, 0] > 0.5).astype(int)
"""
_ARRAY = "type(x), x.dtype, x.shape, x.tolist(), x.flags.writeable, x.flags.f_contiguous"
_PANDAS = "type(x), x.dtypes, x.index, x.to_csv()"
_POLARS = "x.schema, x.to_dicts()"
_ARROW = "x.schema, x.to_pydict()"
_SPARSE = "type(x), x.toarray().tolist()"

COMMON = {
    "numbers": ("x = [1, 2**80, 0.1, 1j, float('nan'), None, True]", "x"),
    "text": ("x = ['é\\udcff' * 999, b'\\0' * 99999, bytearray(b'a')]", "x"),
    "set": ("x = {1, 2}, frozenset([3])", "x"),
    "cycle": ("x = {'a': []}; x['a'].append(x)", "x['a'][0] is x"),
    "defaultdict": ("x = collections.defaultdict(lambda: 7, a=1)", "x['a'], x.default_factory()"),
    "Counter": ("x = collections.Counter('hello')", "x"),
    "deque": ("x = collections.deque('abc', 5)", "x"),
    "namedtuple": ("x = collections.namedtuple('Point', 'a b')(1, 2)", "x, x._replace(a=3)"),
    "dataclass": (
        "@dataclasses.dataclass\nclass Row:\n a: int\n b: list = dataclasses.field("
        "default_factory=list)\nx = Row(1)",
        "x, type(x)(2), dataclasses.asdict(x), dataclasses.fields(x)[0].default "
        "is dataclasses.MISSING",
    ),
    "enum": ("x = enum.Enum('Colour', 'red blue').red", "x, type(x)(1) is x"),
    "class with super": (
        "class A:\n def f(self): return 1\nclass B(A):\n __slots__ = 'v',\n @property\n"
        " def g(self): return super().f() + self.v\nx = B(); x.v = 2",
        "x.g, isinstance(x, A), type(x) is B",
    ),
    "closures": (
        "def pair(n=0):\n def up():\n  nonlocal n; n += 1; return n\n return up, lambda: n\n"
        "x = pair()",
        "x[0]() == x[1]()",
    ),
    "cached function": (
        "@functools.lru_cache\ndef fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)\nx = fib",
        "x(30)",
    ),
    "partial": ("x = functools.partial(round, ndigits=2)", "x(0.126)"),
    "dates": ("x = datetime.datetime(2020, 1, 2, tzinfo=datetime.timezone.utc)", "x"),
    "Decimal": ("x = decimal.Decimal('1.10'), fractions.Fraction(1, 3)", "x"),
    "Path": ("x = pathlib.Path('a/b'), uuid.UUID(int=5)", "x"),
    "pattern": ("x = re.compile('a+', re.I)", "x.findall('AAb')"),
    "Random": ("x = random.Random(1); x.random()", "x.getstate()"),
    "StringIO": ("x = io.StringIO('abc'); x.read(1)", "x.getvalue(), x.tell()"),
    "exception": ("x = KeyError('a')", "x"),
    "own exception": (
        "class Bad(Exception):\n def __init__(s, n): super().__init__(f'bad {n}')\nx = Bad(1)",
        "x",
    ),
    "imported names": (
        "import os; x = np.random.rand, random.random, os.environ",
        "np.random.seed(0), random.seed(0), x[0](), x[1](), x[2] is os.environ",
    ),
    "NaN as a key": ("x = {np.nan: 'missing'}", "x.get(np.nan)"),
    "vars": ("import argparse; x = argparse.Namespace(a=1); config = vars(x)", "vars(x) is config"),
    "records": ("x = pd.DataFrame({'a': ['b']}).to_records()", "x"),
    "Arrow over an array": (
        "a = np.arange(99); x = pa.array(a[:3]), a + 0, a; del a",
        "x[0].to_pylist(), x[2]",
    ),
    "submodule": ("x = None", "xml.dom.minidom.__name__"),
    "array": ("x = rng.random((3, 4))", _ARRAY),
    "Fortran array": ("x = np.asfortranarray(rng.random((3, 4)))", _ARRAY),
    "permuted array": ("x = rng.random((2, 3, 4)).transpose(1, 2, 0) + 1", _ARRAY),
    "reversed view": ("x = X[::-2, 1:]", _ARRAY + ", np.shares_memory(x, X)"),
    "broadcast": ("x = np.broadcast_to(X[0], (2, 3))", _ARRAY),
    "read-only array": ("x = np.arange(3); x.flags.writeable = False", _ARRAY),
    "dates in an array": ("x = np.arange(3).astype('M8[D]')", _ARRAY),
    "structured array": ("x = np.rec.array([(1, 'a')], dtype='i4,U3')", _ARRAY),
    "masked array": ("x = np.ma.masked_less(rng.random(9), 0.5)", _ARRAY),
    "objects in an array": ("x = np.array([{}, 'a', None])[1:]", _ARRAY),
    "StringDType": ("x = np.array([f'{n:020}' for n in range(20_000)], dtype='T')", _ARRAY),
    "Generator": ("x = np.random.default_rng(3); x.random()", "x.bit_generator.state"),
    "DataFrame": ("x = pd.DataFrame(X).assign(name=list('ab' * 20))", _PANDAS),
    "Python strings": ("x = pd.DataFrame({'a': ['b', None] * 9999}, dtype=object)", _PANDAS),
    "categories": ("x = pd.cut(pd.Series(X[:, 0]), 3)", _PANDAS),
    "nullable": ("x = pd.Series([1, None], dtype='Int8')", _PANDAS),
    "time series": ("x = pd.Series(1, pd.date_range('2020', periods=3, tz='UTC'))", _PANDAS),
    "MultiIndex": ("x = pd.DataFrame(X).groupby([y, y]).agg(['min', 'max'])", _PANDAS),
    "GroupBy": ("x = pd.DataFrame(X).groupby(y)", "x.mean().to_csv()"),
    "Polars frame": (
        "x = pl.DataFrame({'a': range(300_000)}).with_columns(b=pl.lit('x' * 20))",
        "x.schema, x.sum(), x.tail()",
    ),
    "Polars categories": ("x = pl.DataFrame({'a': ['u', None]}, {'a': pl.Categorical})", _POLARS),
    "Polars series": ("x = pl.Series('n', [[1], []])", "x"),
    "LazyFrame": ("x = pl.LazyFrame({'a': [1, 2]}).sum()", "x.collect().to_dicts()"),
    "Arrow table": ("x = pa.table({'a': ['p', None, 'q'], 'b': [1, 2, 3]}).slice(1)", _ARROW),
    "Arrow dictionary": ("x = pa.table({'a': pa.array('aba').dictionary_encode()})", _ARROW),
    "CSR matrix": ("x = scipy.sparse.csr_array(X > 0.8)", _SPARSE),
    "COO matrix": ("x = scipy.sparse.coo_matrix(X > 0.8)", _SPARSE),
    "distribution": ("x = scipy.stats.norm(1, 2)", "x.cdf(0)"),
    "Figure": (
        "from matplotlib.figure import Figure\nx = Figure(); x.subplots().plot(X)",
        "[line.get_ydata().tolist() for line in x.axes[0].lines], x.savefig(io.BytesIO())",
    ),
    "image": ("import PIL.Image; x = PIL.Image.new('RGB', (2, 2), 'red')", "x.tobytes()"),
}
OF_LARGE_LIBRARIES = {
    "random forest": (
        "import sklearn.ensemble; x = sklearn.ensemble.RandomForestClassifier(3).fit(X, y)",
        "x.predict_proba(X).tolist()",
    ),
    "pipeline with a lambda": (
        "from sklearn import linear_model, pipeline, preprocessing\nx = pipeline.make_pipeline("
        "preprocessing.FunctionTransformer(lambda a: np.log1p(a)), linear_model.Ridge()).fit(X, y)",
        "x.predict(X).tolist()",
    ),
    "nearest neighbours": (
        "import sklearn.neighbors; x = sklearn.neighbors.KNeighborsClassifier().fit(X, y)",
        "x.predict(X).tolist()",
    ),
    "XGBoost": (
        "import xgboost; x = xgboost.XGBClassifier(n_estimators=3).fit(X, y)",
        "x.predict_proba(X).tolist()",
    ),
    "DMatrix": ("import xgboost; x = xgboost.DMatrix(X)", "x.num_row()"),
    "OLS": ("import statsmodels.api as sm; x = sm.OLS(y, X).fit()", "x.params, x.pvalues"),
    "formula": (
        "import statsmodels.formula.api as smf; d = pd.DataFrame(X, columns=list('abc'))\n"
        "x = smf.ols('a ~ b + np.log(c)', d).fit()",
        "x.predict(d).tolist()",
    ),
    "tensor": (
        "import torch; x = torch.arange(6, dtype=torch.bfloat16).view(2, 3).T",
        "x, x.stride()",
    ),
    "tensor and array": (
        "import torch; a = np.ones(4); t = torch.from_numpy(a); x = a, t, t[1:]",
        "x[2].fill_(5), x[0]",
    ),
    "network and optimizer": (
        "import torch\nclass Net(torch.nn.Module):\n def __init__(self):\n  super().__init__()\n"
        "  self.a = torch.nn.Linear(3, 1)\n def forward(self, v): return self.a(v)\n"
        "net = Net(); x = torch.optim.Adam(net.parameters()); "
        "net(torch.ones(3)).backward(); x.step()",
        "net(torch.ones(3)).item(), x.param_groups[0]['params'][0] is net.a.weight, "
        "net.a.bias.grad",
    ),
    "resized tensor": ("import torch; x = torch.ones(2)", "x.resize_(99).shape"),
    "array of a tensor": (
        "import torch; x = torch.ones(3); x = x, x.numpy()",
        "x[0].fill_(2), x[1]",
    ),
    "loss with its graph": ("import torch; x = torch.ones(1, requires_grad=True) * 2", "x"),
    "DataArray": ("import xarray as xr; x = xr.DataArray(X, dims=['a', 'b'])", "x.to_dict()"),
    "Dataset": (
        "import xarray as xr; x = xr.Dataset({'v': ('t', y)}, {'t': X[:, 0]})",
        "x.to_dict()",
    ),
    "graph": ("import networkx as nx; x = nx.karate_club_graph()", "[*x.edges(data=True)]"),
    "directed graph": ("import networkx as nx; x = nx.MultiDiGraph([(1, 2)] * 2)", "[*x.edges]"),
}


def round_trip(server, kinds, kernel_name="python3"):
    """Returns each kind's outcome: `equal`, `wrong`, or why it was not saved or restored."""
    first = Saving(server, server.start_kernel("kinds.ipynb", kernel_name))
    first.run(PRELUDE)
    for number, (make, _) in enumerate(kinds.values()):
        first.run(f"{make}\nx{number} = x; del x")
    save = first.save()
    second = Saving(server, server.start_kernel("other.ipynb", kernel_name))
    left_out = save["skipped"] + second.restore(save["id"])["failed"]
    # A lost attribute, such as `x3[…].lock`, counts against its variable.
    reasons = {re.match(r"\w*", each["name"])[0]: each["reason"] for each in left_out}
    outcomes = {}
    for number, (name, (_, view)) in enumerate(kinds.items()):
        code = f"x = x{number}; __import__('zlib').crc32(ascii(({view})).encode())"
        outcomes[name] = reasons.get(f"x{number}") or (
            "equal" if first.run(code) == second.run(code) else "wrong"
        )
    return outcomes
