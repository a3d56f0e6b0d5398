"""earlyoom sends SIGTERM when a share of the machine's memory is left, and no counter shows it."""

import os
import subprocess

import pytest

from tests.support.kernel import KernelDiedError
from tests.support.server import NO_GUARD, LiveServer
from tests.support.workloads import HELPERS, MIB

from .programs import daemon, run

# As Debian's service runs it: not as root, but with the right to kill.
EARLYOOM = [
    *["setpriv", "--reuid=65534", "--inh-caps=+kill", "--ambient-caps=+kill"],
    *["earlyoom", "-r", "0"],
]
SWAP = os.environ.get("GUEST_DISKS", "-").split()[0]


@pytest.mark.parametrize("options", [[], ["-m", "80,5", "-M", "2000000"]], ids=["default", "set"])
def test_available_predicts_the_kill(tmp_path, options):
    with daemon(*EARLYOOM, *options), LiveServer(tmp_path, NO_GUARD) as server:
        kernel = server.start_kernel()
        kernel.run(HELPERS)
        # Linux's own figure falls a little faster than memory is taken, so this takes two steps.
        for spare in (200, 20):
            available = server.fresh_usage()["memory"]["available"] // MIB
            kernel.run(f"held_{spare} = allocate({available - spare}); time.sleep(1)")
        memory = server.fresh_usage()["memory"]
        death = kernel.die("more = allocate(40); time.sleep(5)")
    print(f"It lived with {memory['available'] // MIB} MiB available, and died of 40 MiB more.")
    assert (memory["level"], memory["limit"] > 2900 * MIB) == ("critical", True)
    assert (death["cause"], death["signal_name"]) == ("killed", "SIGTERM")
    assert (death["probably_out_of_memory"], death["ended_by_guard"]) == (True, False)


def test_swap_is_usable_down_to_its_threshold(tmp_path):
    run("sh", "-ec", f"busybox mkswap {SWAP}; busybox swapon {SWAP}")
    try:
        with daemon(*EARLYOOM, "-s", "80"), LiveServer(tmp_path, NO_GUARD) as server:
            kernel = server.start_kernel()
            kernel.run(HELPERS)
            memory = server.fresh_usage()["memory"]
            assert memory["swap_available"] == pytest.approx(0.2 * 1024 * MIB, abs=2 * MIB)
            room = (memory["available"] + memory["swap_available"]) // MIB
            kernel.run(f"held = [allocate({room})]; time.sleep(1)")
            with pytest.raises(KernelDiedError):
                kernel.run("grow(held, 40, until=500)")
            assert kernel.events("kernel_died")[0]["signal_name"] in ("SIGTERM", "SIGKILL")
    finally:
        subprocess.run(["busybox", "swapoff", SWAP], check=True)
