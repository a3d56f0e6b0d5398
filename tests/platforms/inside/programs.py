import subprocess
from contextlib import contextmanager

from tests.support.waiting import PATIENCE, eventually


def run(*command):
    return subprocess.check_output(command, text=True, timeout=PATIENCE).strip()


@contextmanager
def daemon(*command, ready="true"):
    """Keeps a daemon running, and first waits until the shell command `ready` succeeds."""
    with subprocess.Popen(command) as process:
        try:
            eventually(lambda: subprocess.call(ready, shell=True) == 0, every=1)
            yield
        finally:
            process.kill()
