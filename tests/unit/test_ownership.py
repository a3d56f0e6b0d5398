from types import SimpleNamespace

import pytest

from jupyter_resource_monitor._config.child_environment import MARKER_VARIABLE
from jupyter_resource_monitor._processes.measuring.ownership import OurProcesses
from tests.support.samples import SERVER, process

KERNEL, JOB = 300, 200
OF_THE_SERVER = {MARKER_VARIABLE: "ours"}
OF_THE_KERNEL = OF_THE_SERVER | {"JPY_SESSION_NAME": "train.ipynb"}


@pytest.mark.parametrize("session_of_job", [KERNEL, JOB])
@pytest.mark.parametrize(
    "first_seen",
    [
        pytest.param({KERNEL: (process(KERNEL, session=5), OF_THE_SERVER)}, id="after fork"),
        pytest.param({KERNEL: (process(KERNEL, session=KERNEL), {})}, id="during exec"),
        pytest.param({KERNEL: (process(KERNEL, session=KERNEL), OF_THE_KERNEL)}, id="running"),
        pytest.param({}, id="with its job"),
    ],
)
def test_a_kernel_is_the_origin_of_its_jobs_whenever_it_is_first_seen(first_seen, session_of_job):
    table = {SERVER: (process(SERVER, 1, session=5), OF_THE_SERVER), **first_seen}
    system = SimpleNamespace(
        process=lambda pid, _=None: table[pid][0],
        new_pids=lambda: None,
        list_processes=lambda: dict.fromkeys(sorted(table)),
        environment=lambda pid: table[pid][1],
    )
    ours = OurProcesses(system, SERVER, "ours")
    ours.refresh(thorough=True)
    kernel = process(KERNEL, session=KERNEL)
    job = process(JOB, 1, session=session_of_job)._replace(start_time=kernel.start_time + 1)
    table |= {KERNEL: (kernel, OF_THE_KERNEL), JOB: (job, OF_THE_KERNEL)}
    ours.refresh(thorough=True)
    assert (ours.origins[KERNEL], ours.origins[JOB]) == (KERNEL, KERNEL)
