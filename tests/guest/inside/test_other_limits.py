import ast
import os
import socket
import subprocess
import sys

import pytest

from tests.support.kernel import CellError
from tests.support.server import API
from tests.support.waiting import eventually
from tests.support.workloads import MIB

from .limits import changed, limit_file

pytestmark = pytest.mark.slow

SINK = """
import socket
listener = socket.socket()
print(flush=True)
input()
listener.bind(("10.9.9.2", 9000)), listener.listen(), print(flush=True)
connection = listener.accept()[0]
while connection.recv(1 << 20): pass
connection.sendall(bytes(5 << 20))
connection.close()
input()
"""


def test_a_warning_comes_before_forks_fail_and_the_monitor_answers_at_the_limit(server, kernel):
    limit = server.fresh_usage()["pids"]["used"] + 40
    with changed(limit_file(server, "pids", "pids.max"), limit):
        kernel.run("import threading; done = threading.Event()")
        start = "for _ in range({}): threading.Thread(target=done.wait).start()"
        kernel.run(start.format(35))
        pids = server.fresh_usage()["pids"]
        assert (pids["limit"], pids["biggest_consumer"]["kernel_id"]) == (limit, kernel.id)
        assert pids["level"] != "ok"
        kernel.run(f"try:\n {start.format(40)}\nexcept RuntimeError: pass")
        with pytest.raises(CellError, match="BlockingIOError"):
            kernel.run("subprocess.run('true')")
        pids = server.fresh_usage()["pids"]
        assert (pids["used"], pids["level"]) == (limit, "critical")
        assert server.call(API + "processes")["processes"]
        assert server.call(API + "history")["pids_used"][-1] == limit
        kernel.run("done.set()")


@pytest.mark.only_v1
def test_a_real_tmpfs_fills_with_bytes_and_with_files(server):
    def shm(level):
        (disk,) = [disk for disk in server.usage()["disks"] if disk["path"] == "/dev/shm"]
        assert disk["level"] == level
        return disk

    subprocess.run(["mount", "-n", "-o", "remount,size=20M,nr_inodes=100", "/dev/shm"], check=True)
    try:
        with open("/dev/shm/big", "wb", buffering=0) as big:
            assert big.write(bytes(30 * MIB)) == 20 * MIB
        disk = eventually(lambda: shm("critical"))
        assert (disk["used"], disk["limit"], disk["available"]) == (20 * MIB, 20 * MIB, 0)
        os.unlink("/dev/shm/big")
        for number in range(82):
            os.mknod(f"/dev/shm/{number}")
        assert eventually(lambda: shm("warning"))["used"] == 0
    finally:
        subprocess.run(
            "rm /dev/shm/*; mount -n -o remount,size=400M /dev/shm", shell=True, check=True
        )


@pytest.mark.only_v2
def test_network_rates_add_up_to_the_bytes_sent_over_a_veth_pair(server):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(["unshare", "--net", sys.executable, "-S", "-c", SINK], **pipes) as sink:
        sink.stdout.readline()
        far = f"nsenter -t {sink.pid} --net"
        subprocess.run(
            "busybox insmod $(find /usr/lib/uml/modules -name veth.ko)"
            f" && ip link add name near type veth peer name far netns {sink.pid}"
            " && ip addr add 10.9.9.1/30 dev near && ip link set near up"
            f" && {far} ip addr add 10.9.9.2/30 dev far && {far} ip link set far up",
            shell=True,
            check=True,
        )
        sink.stdin.write(b"\n"), sink.stdout.readline()
        since = server.fresh_usage()["time"]
        with socket.create_connection(("10.9.9.2", 9000)) as connection:
            connection.sendall(bytes(40 * MIB))
            connection.shutdown(socket.SHUT_WR)
            while connection.recv(MIB):
                pass
        server.fresh_usage()
        sink.stdin.write(b"\n")
    server.fresh_usage()  # The pair has gone with the sink's namespace, which must give no spike.
    history = server.call(f"{API}history?since={since}")
    times = history["time"]

    def total(column):
        return sum(
            r * (b - a) for r, a, b in zip(history[column][1:], times, times[1:], strict=False)
        )

    assert total("network_send_rate") / MIB == pytest.approx(40, rel=0.08)
    assert total("network_receive_rate") / MIB == pytest.approx(5, rel=0.08)


UNDER_ULIMIT_U = """
import os, resource, subprocess, threading
from jupyter_resource_monitor import workers
from jupyter_resource_monitor._sampling.single_sample import observe_once
workers()
os.cpu_count, os.sched_getaffinity = lambda: 64, lambda _: range(64)
os.setuid(54321)
resource.setrlimit(resource.RLIMIT_NPROC, (60, 60))
def start(count):
    for _ in range(count): threading.Thread(target=threading.Event().wait, daemon=True).start()
def standing():
    (found,) = [x for x in observe_once().snapshot.process_limits if x.resource == "processes"]
    return found.used, found.level
# It has the same user, and is none of ours.
subprocess.run("sleep 20 &", shell=True, env={}, stdout=subprocess.DEVNULL)
early, count = standing(), workers()
start(45)
late, started = standing(), 0
try:
    while True: start(1); started += 1
except RuntimeError:
    print([early[1], count, late[1], late[0] + started])
"""


@pytest.mark.only_v1
def test_ulimit_u_counts_every_thread_of_the_user():
    output = subprocess.check_output([sys.executable, "-c", UNDER_ULIMIT_U])
    early, workers, late, used_at_failure = ast.literal_eval(output.decode())
    assert (early, late) == ("ok", "warning")
    assert 10 < workers < 30
    assert 60 <= used_at_failure <= 64  # The threads that took the reading have ended since.
