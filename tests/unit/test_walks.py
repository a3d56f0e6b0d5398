import pytest

from jupyter_resource_monitor._processes.walks import ancestry, split
from tests.support.samples import process

PARENTS = {4: 3, 3: 2, 2: 1, 5: 2, 7: 8, 8: 7, 0: 0}
"""7 and 8 form a loop, and PID 0 is its own parent, as on macOS."""


@pytest.mark.parametrize(
    ("pid", "below", "expected"),
    [(4, (), [2, 3, 4]), (4, (2,), [3, 4]), (2, (2,), [2]), (7, (), [8, 7]), (0, (), [0])],
)
def test_ancestry(pid, below, expected):
    processes = {pid: process(pid, parent) for pid, parent in PARENTS.items()}
    assert ancestry(pid, processes, below) == expected


@pytest.mark.parametrize(
    ("heads", "expected"),
    [((), {2: [2, 3, 5, 4]}), ((3, 7, 9), {2: [2, 5], 3: [3, 4], 7: [7, 8]})],
)
def test_split(heads, expected):
    assert split(PARENTS, heads) == expected
