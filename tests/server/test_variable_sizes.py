"""Each size is checked against what deleting the variable frees, as measured from outside."""

import pytest

from tests.support.inspection import MIB, Inside

pytestmark = pytest.mark.slow

X = "\N{MULTIPLICATION SIGN}"
IMPORTS = "import collections, numpy as np, pandas as pd, polars as pl, pyarrow as pa"
# Python keeps up to about 10 MiB of partly used arenas, so small objects must add up to far more.
WORDS = "[f'word number {n}' for n in range(3_000_000)]"
VALUES = {
    "array": ("np.ones((4000, 2000))", f"4,000 {X} 2,000 float64"),
    "view of a nameless array": ("np.ones(8_000_000)[:10]", "10 float64"),
    "half-used array": ("np.zeros(16_000_000); x[:8_000_000] = 1", "16,000,000 float64"),
    "frame": ("pd.DataFrame(np.ones((1_000_000, 9)))", f"1,000,000 rows {X} 9 columns"),
    "object column": (f"pd.DataFrame({{'a': {WORDS}}}, dtype=object)", None),
    "object column with repeats": ("pd.Series(['yes', 'no'] * 4_000_000, dtype=object)", None),
    "Arrow column": (f"pd.Series({WORDS}, dtype='string[pyarrow]')", "3,000,000 rows"),
    "Arrow table": ("pa.table({'a': pa.repeat(1.5, 9_000_000)})", f"9,000,000 rows {X} 1 column"),
    "Polars frame": ("pl.DataFrame({'a': np.ones(9_000_000)})", f"9,000,000 rows {X} 1 column"),
    "Polars frame with constants": (
        "pl.select(a=pl.int_range(9_000_000)).with_columns(b=1.0, c=pl.lit('train'))",
        None,
    ),
    "data behind much else": (
        "[{'tree': tree(4), 'data': pd.DataFrame(np.ones(4_000_000))} for _ in range(8)]",
        None,
    ),
    "strings": (WORDS, "3,000,000 items"),
    "records": ("[{'id': n + 999, 'name': str(n)} for n in range(900_000)]", None),
    "dict of arrays": ("{n: np.ones(100_000) for n in range(100)}", "100 items"),
    "one array many times": ("[np.ones(8_000_000)] * 5000", None),
    "instance": ("type('Model', (), {})(); x.me, x.weights = x, [np.ones(8_000_000)]", None),
    "instances": ("[collections.UserList([n + 0.5]) for n in range(800_000)]", None),
    "closure": ("(lambda data: lambda: data)(b'x' * 60_000_000)", None),
}


@pytest.fixture(scope="module")
def inside(shared_server):
    inside = Inside(shared_server, shared_server.start_kernel())
    inside.run(IMPORTS)
    inside.run("def tree(depth): return [tree(depth - 1) for _ in range(12 if depth else 0)]")
    return inside


@pytest.mark.parametrize("case", VALUES)
def test_a_size_is_what_deleting_frees(inside, case):
    code, description = VALUES[case]
    inside.run(f"x = {code}")
    row = inside.check_size("x")
    assert description in (None, row["description"])


def test_two_names_are_one_row_and_go_together_but_equal_numbers_do_not(inside):
    inside.run("sales = np.ones(8_000_000); df = sales; one = 1; other = 1")
    assert inside.check_size("sales")["names"] == ["sales", "df"]
    inside.free("one")
    assert inside.run("[name in globals() for name in ('df', 'one', 'other')]") == [0, 0, 1]


@pytest.mark.parametrize(
    ("whole", "part"),
    [
        ("np.ones(8_000_000)", "whole[::2]"),
        ("np.ones(8_000_000)", "{'inside': whole}"),
        ("pd.DataFrame(np.ones((4_000_000, 2)))", "whole.iloc[5:]"),
        ("pa.table({'a': pa.repeat(1.5, 8_000_000)})", "whole.slice(1)"),
        ("pl.DataFrame({'a': np.ones(8_000_000)})", "whole.rename({'a': 'b'})"),
    ],
)
def test_shared_memory_counts_once_and_deleting_says_that_it_is_still_held(inside, whole, part):
    inside.run(f"whole = {whole}; part = {part}")
    rows = inside.variables()
    assert rows["whole"]["size"] + rows["part"]["size"] == pytest.approx(64e6, rel=0.05)
    assert (rows["whole"]["shared_with"], rows["part"]["shared_with"]) == (["part"], ["whole"])
    assert inside.free("whole")["still_held"] == ["whole"]
    inside.check_size("part")


def test_a_mapped_file_holds_no_memory(inside):
    inside.run(
        "np.save('big', np.ones(8_000_000)); x = np.load('big.npy', mmap_mode='r'); x.sum();"
    )
    assert inside.variables()["x"]["size"] < MIB


def test_what_a_module_keeps_is_still_held(inside):
    inside.run("x = collections.kept = np.ones(8_000_000)")
    reply = inside.free("x")
    assert reply["still_held"] == ["x"]
    assert reply["freed"] < 20 * MIB


@pytest.mark.parametrize(
    ("code", "held"),
    [
        ("a = np.ones(8_000_000); b = [a]", []),
        ("a = np.ones(8_000_000); b = a[1:]", []),
        ("a = {'data': np.ones(8_000_000)}; a['self'] = a; b = 1", []),
        ("a = collections.kept_list = [1]; b = 1", ["a"]),
        ("a = pd.DataFrame(np.ones(8_000_000)); collections.kept_view = a.iloc[:]; b = 1", ["a"]),
    ],
)
def test_still_held_is_said_only_of_what_stays(inside, code, held):
    inside.run(code)
    inside.free()
    assert inside.free("a", "b")["still_held"] == held
