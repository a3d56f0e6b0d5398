"""`DELETE processes/{pid}?tree=true` on real jobs: no next step, and no survivor."""

import os
import secrets
import sys
from contextlib import suppress

import psutil
import pytest

from tests.support.server import API
from tests.support.terminal import terminal
from tests.support.waiting import eventually

JOB = f'{sys.executable} -c \'import time; open("started", "a").write("x"); time.sleep(600)\''
POOL = """
import multiprocessing, time
pool = multiprocessing.get_context("fork").Pool(3)
open("started", "w").write("x")
pool.map(time.sleep, [600] * 30)
"""
SAVES = """
import os, signal, subprocess, time
def save(*_):
    time.sleep(3)
    open("saved", "w").write(str(child.poll()))
    os._exit(0)
signal.signal(signal.SIGTERM, save)
child = subprocess.Popen(["sleep", "600"])
open("started", "w").write("x")
time.sleep(600)
"""


class Job:
    """Its processes are known by a variable that they all inherit, whatever becomes of them."""

    def __init__(self, server, kernel, folder, *argv):
        self._server, self.folder, self._tag = server, folder, secrets.token_hex(8)
        options = f"cwd={str(folder)!r}, env=os.environ | {{'JOB': {self._tag!r}}}"
        self.head = psutil.Process(kernel.run(f"subprocess.Popen({argv!r}, {options}).pid"))
        eventually(lambda: self.read("started"))

    def read(self, name):
        return (self.folder / name).read_text() or None if (self.folder / name).exists() else None

    def stop(self, force=False):
        query = f"start_time={self.head.create_time()}&tree=true&force={str(force).lower()}"
        assert self._server.request(f"{API}processes/{self.head.pid}?{query}", "DELETE")[0] == 204

    def members(self):
        found = psutil.process_iter(["environ"])
        return [each for each in found if (each.info["environ"] or {}).get("JOB") == self._tag]

    def wait_until_gone(self):
        eventually(lambda: self.members() == [])


@pytest.fixture
def start(server, kernel, tmp_path):
    jobs = []
    yield lambda *argv: jobs.append(Job(server, kernel, tmp_path, *argv)) or jobs[-1]
    for member in (member for job in jobs for member in job.members()):
        with suppress(psutil.NoSuchProcess):
            member.kill()


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize(
    "script",
    [
        f"{JOB}; echo x > results.txt",
        f"for run in 1 2 3; do {JOB}; done",
        f"trap 'exit 1' TERM; {JOB}; echo x > results.txt",
    ],
    ids=["two commands", "a loop", "a trap"],
)
def test_a_shell_takes_no_further_step(start, script, force):
    job = start("bash", "-c", script)
    job.stop(force)
    job.wait_until_gone()
    assert (job.read("started"), job.read("results.txt")) == ("x", None)


def test_a_pool_starts_no_new_workers(start):
    job = start(sys.executable, "-c", POOL)
    assert len(job.members()) == 4
    job.stop()
    job.wait_until_gone()


def test_a_large_tree_that_keeps_growing_leaves_no_survivor(start):
    many = "for _ in $(seq 700); do sleep 600 & done; echo x > started"
    job = start("bash", "-c", f"{many}; while true; do (sleep 600; :) & sleep 0.005; done")
    assert len(job.members()) > 700
    job.stop()
    job.wait_until_gone()


def test_a_job_may_save_its_work_with_its_children_alive_and_they_go_after_it(start):
    job = start(sys.executable, "-c", SAVES)
    job.stop()
    job.wait_until_gone()
    assert job.read("saved") == "None"


@pytest.mark.parametrize(
    "script",
    [
        f"trap 'echo x > cleaned' EXIT; {JOB}",
        f"trap 'echo x > cleaned; exit 1' TERM; {JOB}",
        f"trap 'sleep 0.3 && echo x > cleaned; exit 1' TERM; {JOB} & wait",
        f"trap 'exit 1' TERM; (trap 'echo x > cleaned; exit 1' TERM; {JOB}; echo x > results.txt)",
    ],
    ids=["on exit", "on the signal", "with a command of its own", "in an inner shell"],
)
def test_a_shells_cleanup_runs(start, script):
    job = start("bash", "-c", f"{script}; echo x > results.txt")
    job.stop()
    job.wait_until_gone()
    assert (job.read("cleaned"), job.read("results.txt")) == ("x\n", None)


def test_a_script_whose_trap_does_not_exit_is_killed_only_by_force(start):
    job = start("sh", "-c", f"trap 'echo x > cleaned' TERM; while true; do {JOB}; done")
    job.stop()
    eventually(lambda: (job.read("cleaned"), job.read("started")) == ("x\n", "xx"))
    job.stop(force=True)
    job.wait_until_gone()


def test_a_job_that_ignores_the_request_runs_on_whole_until_it_is_forced(server, start):
    job = start("bash", "-c", f"trap '' TERM; env --default-signal {JOB}; echo x > results.txt")
    job.stop()
    server.fresh_usage()
    assert [member.status() for member in job.members()] == [psutil.STATUS_SLEEPING] * 2
    job.stop(force=True)
    job.wait_until_gone()
    assert os.listdir(job.folder) == ["started"]


def test_a_terminals_shell_does_not_take_a_job_that_runs_on_for_one_that_has_ended(
    server, tmp_path
):
    line = f"cd {tmp_path}; env --ignore-signal=TERM sleep 602; echo x > results.txt\r"

    def listed():
        processes = server.call(API + "processes")["processes"]
        return next((each for each in processes if each["command"] == "sleep 602"), None)

    with terminal(server) as shell:
        shell.type(line)
        job = eventually(listed)
        route = f"{API}processes/{job['pid']}?start_time={job['start_time']}&tree=true"
        server.call(route, "DELETE")
        server.fresh_usage()
        assert (os.listdir(tmp_path), listed()["pid"]) == ([], job["pid"])
