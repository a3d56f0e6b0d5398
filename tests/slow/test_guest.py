"""Runs the guest's slow tests. Only QEMU's kernel has pressure files and several CPUs."""

import pytest

from tests.guest.boot import run_in_guest, user_mode_linux_command
from tests.guest.emulator import qemu_command
from tests.guest.test_guest import PYTEST
from tests.support.tiers import require


@pytest.mark.timeout(3700)
@pytest.mark.parametrize(
    ("machine", "version", "other"),
    [
        (user_mode_linux_command, "v1", "v2"),
        (user_mode_linux_command, "v2", "v1"),
        (qemu_command, "v2", "v1"),
    ],
)
def test_under_real_cgroups(machine, version, other, monkeypatch):
    require("real cgroup", "linux.uml", "busybox", "ip")
    selection = ["-m", f"slow and not only_{other}"]
    if machine is qemu_command:  # It is so slow that it gets one test for each pressure file.
        selection += ["-k", "other_programs or swapping or (one_pass and read)"]
        selection += ["--capture=sys"]  # QEMU's shared folder cannot truncate a deleted file.
        monkeypatch.setenv("TEST_PATIENCE", "280")
    status, output = run_in_guest([*PYTEST, *selection], version, timeout=3600, machine=machine)
    assert status == 0, output
