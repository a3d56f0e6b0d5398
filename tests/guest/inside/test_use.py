"""`used` follows what the OOM killer counts."""

import pytest

from tests.support.kernel import KernelDiedError
from tests.support.server import CROWDED, LiveServer
from tests.support.workloads import HELPERS, MIB

STEP = 200
READ_A_BIG_FILE = f"""
with open("big", "wb") as big:
    big.truncate({STEP} << 20)
big = open("big", "rb", buffering=0)  # The guest drops a file's cache when it is closed.
chunk = bytearray(1 << 20)
for _ in range(3):
    big.seek(0)
    while big.readinto(chunk): pass
"""


def test_used_moves_by_what_cannot_be_reclaimed(server, kernel):
    def change(code):
        before = server.fresh_usage()["memory"]
        kernel.run(code)
        after = server.fresh_usage()["memory"]
        moved = {
            name: (after[name] - before[name]) / MIB for name in ("used", "own", "cache", "shared")
        }
        print(code.strip().splitlines()[0], moved)
        return moved

    def about(mebibytes):
        return pytest.approx(mebibytes, abs=STEP * 0.05)

    moved = change(READ_A_BIG_FILE)
    assert (moved["used"], moved["cache"]) == (about(0), about(STEP))
    moved = change(f"big.close(); held = allocate({STEP})")
    assert (moved["used"], moved["own"]) == (about(STEP), about(STEP))
    moved = change("workers = [fork() for _ in range(2)]")
    assert (moved["used"], moved["own"]) == (about(0), about(0))
    moved = change(
        f"os.posix_fallocate(os.open('/dev/shm/f', os.O_CREAT | os.O_RDWR), 0, {STEP} << 20)"
    )
    assert (moved["used"], moved["shared"], moved["own"]) == (about(STEP), about(STEP), about(0))
    moved = change("os.truncate('/dev/shm/f', 0)")
    assert moved["used"] == about(-STEP)
    moved = change(f"stray = orphan({STEP})")
    assert (moved["used"], moved["own"]) == (about(STEP), about(STEP))
    kernel.run("os.kill(stray, 9)")


@pytest.mark.only_v2
def test_used_stays_fresh_while_the_processes_figures_lag(tmp_path):
    with LiveServer(tmp_path, config=CROWDED, prefix=["confine", "--memory", "1G", "--"]) as server:
        kernel = server.start_kernel()
        kernel.run(HELPERS)
        before = server.fresh_usage()
        kernel.run(f"held = allocate({STEP})")
        after = server.fresh_usage()
    moved = {
        name: (after["memory"][name] - before["memory"][name]) / MIB for name in ("used", "own")
    }
    assert moved == {"used": pytest.approx(STEP, rel=0.05), "own": 0}
    assert after["processes_time"] < before["time"]


def test_used_has_all_but_reached_the_limit_when_the_kill_comes(server, kernel):
    kernel.run(READ_A_BIG_FILE)
    kernel.run(f"held = [allocate({server.fresh_usage()['memory']['available'] // MIB - 40})]")
    readings = []

    def grow_until_killed():
        for _ in range(20):
            readings.append(server.fresh_usage()["memory"])
            kernel.run("held.append(allocate(8))")

    with pytest.raises(KernelDiedError):
        grow_until_killed()
    last = readings[-1]
    print(f"Last reading before the kill: {last['used'] / last['limit']:.1%}")
    assert 0.97 <= last["used"] / last["limit"] <= 1
    assert last["level"] == "critical"
    (death,) = kernel.events("kernel_died")
    assert (death["cause"], death["signal"], death["limit"]) == ("out_of_memory", 9, 800 * MIB)
    assert death["peak_memory"] >= death["last_memory"] > 600 * MIB
    assert kernel.events("process_killed") == []
