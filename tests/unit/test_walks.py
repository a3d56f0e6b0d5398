from types import SimpleNamespace

import pytest

from jupyter_resource_monitor._config.child_environment import MARKER_VARIABLE
from jupyter_resource_monitor._processes.measuring.ownership import OurProcesses
from jupyter_resource_monitor._processes.walks import ancestry, split
from tests.support.samples import SERVER, process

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


def test_a_kernel_that_is_seen_before_it_has_a_session_is_still_the_origin_of_its_jobs():
    table = {SERVER: process(SERVER, 1, session=5), 200: process(200, session=5)}
    system = SimpleNamespace(
        process=lambda pid, _=None: table.get(pid),
        new_pids=lambda: None,
        list_processes=lambda: dict.fromkeys(table),
        environment=lambda _: {MARKER_VARIABLE: "ours"},
    )
    ours = OurProcesses(system, SERVER, "ours")
    ours.refresh(thorough=True)
    table |= {200: process(200, session=200), 300: process(300, 1, session=200)}
    ours.refresh(thorough=True)
    assert (ours.origins[200], ours.origins[300]) == (200, 200)
