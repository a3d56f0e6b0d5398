"""Real OOM kills, each with the one right explanation. They need a limit of a few hundred MiB."""

import subprocess
import sys

from tests.support.waiting import eventually
from tests.support.workloads import HELPERS

from .limits import limit_file

GROW = HELPERS + "grow([], 300)"
STARTS_SLEEPS = """
def start_sleeps(until):
    while not until():
        subprocess.Popen(["sleep", ".3"]); time.sleep(0.05)
"""


def kills_told(server, after):
    """Every event of a kill since that ID, once the server has had its time to judge."""
    server.fresh_usage(), server.fresh_usage()
    return server.events("kernel_died", "process_killed", after=after)


def a_cell_grows_while_it_starts_subprocesses(server, kernel, after):
    death = kernel.die(
        "held = []\nwhile True: held.append(allocate(10)); subprocess.Popen(['sleep', '.3'])"
    )
    assert (death["cause"], (death["last_memory"] or 0) < death["limit"]) == ("out_of_memory", True)
    assert kills_told(server, after) == [death]


def a_kernel_jumps_to_the_limit_beside_its_idle_pool(server, kernel, after):
    kernel.run("import multiprocessing; pool = multiprocessing.get_context('fork').Pool(2)")
    server.fresh_usage()
    death = kernel.die("allocate(2000)")
    assert (death["cause"], kills_told(server, after)) == ("out_of_memory", [death])


def a_pools_worker_grows(server, kernel, after):
    kernel.run("""
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
            pool.submit(time.sleep, 2).result()
            pool.submit(grow, [], 200).exception()
    """)
    (event,) = kills_told(server, after)
    assert (event["type"], event["kernel_id"], event["worker"]) == (
        "process_killed",
        kernel.id,
        True,
    )


def a_script_grows(server, kernel, after):
    (server.root / "train.py").write_text(HELPERS + "time.sleep(2); grow([], 300)")
    kernel.run(f"!{sys.executable} -S train.py")
    (event,) = kills_told(server, after)
    assert (event["kernel_id"], event["program"], event["worker"]) == (kernel.id, "train.py", False)


def a_child_is_killed_as_soon_as_it_starts(server, kernel, after):
    kernel.run(f"subprocess.run([sys.executable, '-S', '-c', {HELPERS + 'allocate(2000)'!r}]); 0")
    (event,) = kills_told(server, after)
    assert (event["type"], event["kernel_id"]) == ("process_killed", kernel.id)


def a_stranger_is_killed_while_a_cell_starts_subprocesses(server, kernel, after):
    finished = server.root / f"finished-{after}"
    kernel.run(STARTS_SLEEPS)
    cell = kernel.send(f"start_sleeps(until=lambda: os.path.exists({str(finished)!r}))")
    eventually(lambda: (kernel.usage()["process_count"] or 0) > 1)
    members = limit_file(server, "memory", "task/cgroup.procs")
    join = f"import os; open({str(members)!r}, 'w').write(str(os.getpid()))\n"
    assert subprocess.run([sys.executable, "-S", "-c", join + GROW]).returncode == -9
    finished.touch()
    kernel.wait(cell)
    finished.unlink()
    assert kills_told(server, after) == []


SCENES = [
    a_cell_grows_while_it_starts_subprocesses,
    a_kernel_jumps_to_the_limit_beside_its_idle_pool,
    a_pools_worker_grows,
    a_script_grows,
    a_child_is_killed_as_soon_as_it_starts,
    a_stranger_is_killed_while_a_cell_starts_subprocesses,
]
