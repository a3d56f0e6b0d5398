import shlex

import pytest

from jupyter_resource_monitor._processes.command_lines import identify
from jupyter_resource_monitor._processes.roles import roles
from tests.support.samples import use
from tests.support.workloads import MIB

LOKY = "python -m joblib.externals.loky.backend.popen_loky_posix --process-name LokyProcess-1"
SPAWN = "python -c 'from multiprocessing.spawn import spawn_main' --multiprocessing-fork"
TRACKER = "python -c 'from multiprocessing.resource_tracker import main;main(5)'"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("/usr/bin/python3.11 -u /home/user1/hog.py --fast", "hog.py"),
        ("python -W ignore job.py", "job.py"),
        ("python -uWignore -X importtime job.py", "job.py"),
        ("python 'My Project/fit model.py'", "fit model.py"),
        ("'/opt/my env/bin/python' -um http.server 8000", "http.server"),
        ("python -c 'print(1)' data.py", "python"),
        (r"'C:\Python 3\python.exe' 'D:\work\job.py'", "job.py"),
        ("java -Xmx2g -cp '/opt/jars/*' Main input.txt", "Main"),
        ("java -jar /opt/tool.jar", "tool.jar"),
        ("/bin/bash -euo pipefail ./run.sh -c", "run.sh"),
        ("bash -lc 'python job.py'", "bash"),
        ("-bash", "bash"),
        ("node --token hunter2 server.js", "server.js"),
        ("node --token hunter2", "node"),
        ("/usr/lib/R/bin/exec/R --no-echo --file=fit.R", "fit.R"),
        ("/bin/sleep 600", "sleep"),
        (LOKY, "joblib worker"),
        ("python -m pyspark.daemon pyspark.worker", "Spark worker"),
        ("'worker: user1 hunter2/db'", "short name"),
    ],
)
def test_a_programs_name(command, name):
    assert identify(shlex.split(command), "short name").name == name


@pytest.mark.parametrize(
    ("short", "command", "name"),
    [
        ("pt_data_worker", "python -m ipykernel_launcher -f kernel-1.json", "DataLoader worker"),
        ("ray::IDLE", "ray::IDLE", "Ray worker"),
        ("python", "python /env/ray/_private/workers/default_worker.py --node", "Ray worker"),
        ("python", "python -u /env/ray/_private/log_monitor.py", "Ray service"),
        ("raylet", "/env/ray/core/raylet --worker=/env/ray/default_worker.py x", "Ray service"),
        ("java", "java -cp x org.apache.spark.deploy.SparkSubmit pyspark-shell", "Spark driver"),
    ],
)
def test_a_librarys_process_is_named_for_its_role(short, command, name):
    assert identify(shlex.split(command), short).name == name


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        (LOKY, "worker"),
        (SPAWN, "worker"),
        (TRACKER, "helper"),
        ("python -m ipykernel_launcher -f /run/kernel-3f2a-11.json", "kernel"),
        ("sh -c 'python train.py'", "shell_command"),
        ("bash run.sh", "shell"),
        ("python train.py", "program"),
    ],
)
def test_a_programs_kind(command, kind):
    assert identify(shlex.split(command), "").kind == kind


@pytest.mark.parametrize(("mebibytes", "kinds"), [(1, ["helper", "kernel"]), (60, ["kernel"] * 2)])
def test_the_launcher_of_a_virtual_environment_on_windows_is_not_the_kernel(mebibytes, kinds):
    processes = [use(200, mebibytes * MIB), use(201, 60 * MIB, parent=200)]
    command = r"C:\env\Scripts\python.exe -m ipykernel_launcher -f C:\run\kernel-1a.json"
    program = identify(command.split(), "python.exe")
    assert list(roles(processes, {200: program, 201: program}).values()) == kinds
