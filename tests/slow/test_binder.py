"""Follows repo2docker's plan for this repository, and runs the demo in what that builds.

No image is built. The plan's steps that use our files run in a conda environment instead.
"""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.browser import visit
from tests.support.server import API, LiveServer
from tests.support.tiers import require
from tests.support.workloads import GIB

from .demo_tour import ENFORCED, LAST_RESORT, MYBINDER_LIMITS, Tour

CHECKOUT = Path(__file__).parents[2]
REPO2DOCKER = CHECKOUT / ".tools/repo2docker"
MAMBA = shutil.which("micromamba") or str(CHECKOUT / ".tools/micromamba/bin/micromamba")
QUIET_NPM = {"NPM_CONFIG_AUDIT": "false", "NPM_CONFIG_UPDATE_NOTIFIER": "false"}

pytestmark = pytest.mark.timeout(1800)


def copy_checkout(source):
    """Copies the files as they are now, committed or not, and nothing that was built."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, source / name)


def plan_build(source):
    """Returns the version of Python that repo2docker chooses, and its Dockerfile."""
    command = [REPO2DOCKER / "bin/repo2docker", "--no-build", "--user-id=1000", "--user-name=user"]
    planned = subprocess.run([*command, source], check=True, capture_output=True, text=True)
    return re.search(r"environment for python=(\d+\.\d+)", planned.stderr)[1], planned.stdout


def write_mamba(path):
    """The plan empties the package cache, which here is the developer's own."""
    mamba = shlex.quote(MAMBA)
    path.write_text(f'#!/bin/sh\n[ "$1" = clean ] || MAMBA_ALWAYS_YES=true exec {mamba} "$@"\n')
    path.chmod(0o700)


def create_base_environment(python, env):
    """Solves the list behind repo2docker's lock file, since a mirror may lack the locked builds."""
    (path,) = REPO2DOCKER.glob(f"lib/*/*/repo2docker/buildpacks/conda/environment.py-{python}.yml")
    packages = yaml.safe_load(path.read_text())["dependencies"]
    # A mirror may lack this one altogether. It only adds buttons that save a notebook.
    packages = [name for name in packages if not name.startswith("jupyter-offlinenotebook")]
    create = [env["MAMBA_EXE"], "create", "--prefix", env["NB_PYTHON_PREFIX"]]
    subprocess.run([*create, "--override-channels", "-c", "conda-forge", *packages], check=True)


def follow(dockerfile, source, env):
    """Runs each COPY and RUN, from the first that takes a file of ours."""
    steps = re.findall(r"^(COPY|RUN) (.*)", dockerfile.replace("\\\n", ""), re.MULTILINE)
    first = next(index for index, (_, step) in enumerate(steps) if " src/" in step)
    repository = Path(env["REPO_DIR"])
    for kind, step in steps[first:]:
        print(kind, step, flush=True)
        if kind == "RUN":
            subprocess.run(step, shell=True, check=True, cwd=repository, env=env)
        elif copied := re.search(r" src/(\S*) \$\{REPO_DIR\}/(\S*)", step):
            origin, target = source / copied[1], repository / copied[2]
            target.parent.mkdir(parents=True, exist_ok=True)
            if origin.is_dir():
                shutil.copytree(origin, target, dirs_exist_ok=True)
            else:
                shutil.copy(origin, target)


@pytest.fixture(scope="module")
def binder(tmp_path_factory):
    require("Binder", "git", "prlimit", MAMBA, str(REPO2DOCKER / "bin/repo2docker"))
    folder = tmp_path_factory.mktemp("binder")
    source, prefix, mamba = folder / "source", folder / "env", folder / "mamba"
    server = LiveServer(folder, app="jupyterlab", config=ENFORCED, env=MYBINDER_LIMITS)
    # With `python -m`, the server would import the repository's code, and not what was installed.
    server.command[:3] = [*LAST_RESORT, prefix / "bin/jupyter-lab"]
    server.env["PATH"] = f"{prefix / 'bin'}:/usr/bin:/bin"
    places = {"REPO_DIR": server.root, "NB_PYTHON_PREFIX": prefix, "MAMBA_EXE": mamba}
    env = server.env | QUIET_NPM | places
    copy_checkout(source)
    python, dockerfile = plan_build(source)
    write_mamba(mamba)
    create_base_environment(python, env)
    follow(dockerfile, source, env)
    with server:
        yield server
        assert server.our_tracebacks == []


def test_binders_limits_apply_and_the_base_images_monitor_is_off(binder):
    usage = binder.fresh_usage()
    assert (usage["memory"]["limit"], usage["cpu"]["limit"]) == (2 * GIB, 1)
    assert usage["problems"] == []
    assert binder.call(API + "guard")["refuse_allocations"] is True
    assert list(binder.folder.glob("env/lib/*/site-packages/jupyter_resource_usage"))
    assert "jupyter_resource_usage | extension was successfully" not in binder.log


def test_the_demo_opens_and_its_cells_do_what_it_says(binder, page):
    tour = Tour(visit(page, binder, "lab"), binder)
    plugins = page.evaluate("jupyterapp.listPlugins()")
    assert [name for name in plugins if name.startswith("@jupyter-server/resource-usage")] == []
    tour.take_cell_by_cell()
