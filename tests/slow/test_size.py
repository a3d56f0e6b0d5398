"""`jupyter resources size` beside other work, and without root's right to read everything."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.command import resources, size
from tests.support.notebooks import notebook
from tests.support.tiers import require


def test_a_notebook_that_gets_a_fraction_of_a_core_is_sized_for_a_whole_one(tmp_path):
    require("size command")
    core = {max(os.sched_getaffinity(0))}
    work = f"""import os, time\nos.sched_setaffinity(0, {core})
until = time.thread_time() + 2\nwhile time.thread_time() < until: pass"""
    rivals = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(3)]
    try:
        for rival in rivals:
            os.sched_setaffinity(rival.pid, core)
        _, report = size(tmp_path, {"a.ipynb": [work]}, "--busy=25%")
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
    (result,) = report["notebooks"]
    assert result["cores"] < 0.7
    assert result["cores_wanted"] == pytest.approx(1, abs=0.2)
    assert report["recommendation"]["cpu_guarantee"] == pytest.approx(0.25, abs=0.05)


def test_the_limit_sees_through_a_link_and_does_not_pass_an_unreadable_folder(tmp_path):
    require("size command", "setpriv")
    for folder in ("course/locked", "shelf"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "a.ipynb").write_text(json.dumps(notebook("x = b'x' * (200 << 20)")))
    (tmp_path / "course/linked").symlink_to("../shelf")
    (tmp_path / "course/locked").chmod(0)
    as_a_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.getuid() == 0)
    tight, roomy = (
        resources("size", "course", "--limit", limit, cwd=tmp_path, prefix=as_a_user)
        for limit in ("300M", "2G")
    )
    (tmp_path / "course/locked").chmod(0o700)
    assert (tight.returncode, roomy.returncode) == (1, 3)
    assert "course/linked/a.ipynb would not fit in 300 MiB" in tight.stdout
    assert "this folder cannot be listed (Permission denied)" in roomy.stdout
    assert "Every notebook fits" not in roomy.stdout
