import os
import subprocess

import pytest

from tests.support.command import RESOURCES


@pytest.mark.parametrize("arguments", ["top --json", "top --once", "--help"])
def test_a_reader_that_has_gone_gets_no_traceback(tmp_path, arguments):
    env = os.environ | {"JUPYTER_RUNTIME_DIR": str(tmp_path), "PYTHONUNBUFFERED": ""}
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        command = [*RESOURCES, *arguments.split()]
        done = subprocess.run(command, env=env, stdout=pipe, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (141, "")
