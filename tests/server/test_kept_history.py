"""History, events and runs outlive their server."""

import os
import stat
import zipfile

import psutil
import pytest

from tests.support.server import API
from tests.support.waiting import eventually


def files_of(server):
    return list(server.folder.glob("data/resource_monitor_history/*"))


def restart(server, *arguments):
    server.stop()
    server.command += arguments
    server.start()


def test_they_survive_a_stop_and_a_damaged_file_costs_only_them(start_server):
    server = start_server()
    kernel = server.start_kernel("a.ipynb")
    death = kernel.die("import os; os.abort()  # hunter2")
    runs, history = kernel.runs(), server.call(f"{API}history?kernel_id={kernel.id}")

    restart(server)
    eventually(lambda: server.events("kernel_died") == [death])
    assert death["time"] < server.usage()["started_at"]
    assert kernel.runs() == runs == server.call(f"{API}runs?path=a.ipynb")["runs"]
    server.fresh_usage()
    kept = server.call(f"{API}history?kernel_id={kernel.id}")
    assert kept["memory_used"][: len(history["time"])] == history["memory_used"]
    (file,) = files_of(server)
    assert [stat.S_IMODE(each.stat().st_mode) for each in (file, file.parent)] == [0o600, 0o700]

    server.stop()
    file.write_bytes(file.read_bytes()[:-200])
    server.start()
    eventually(lambda: "its file is damaged" in server.log)
    assert server.events("kernel_died") == []
    server.stop()
    with zipfile.ZipFile(file.with_name(f"other{file.name}"), "w") as expired:
        expired.comment = b"1"
    server.command.append("--ResourceMonitor.keep_history=0")
    server.start()
    eventually(lambda: files_of(server) == [])
    server.stop()
    assert (files_of(server), server.our_tracebacks) == ([], [])


@pytest.mark.slow
def test_they_survive_a_kill_and_an_idle_server_writes_nothing(start_server):
    server = start_server()
    kernel = server.start_kernel("a.ipynb")
    death = kernel.die("import os; os.abort()")
    server.shut_down_kernels()
    (file,) = eventually(lambda: files_of(server) or None)
    began = server.usage()["time"]
    eventually(lambda: server.usage()["time"] > began + 75, timeout=200, every=5)
    written = file.stat().st_mtime
    eventually(lambda: server.usage()["time"] > began + 145, timeout=200, every=5)
    assert file.stat().st_mtime == written
    psutil.Process(server.process.pid).kill()
    restart(server)
    eventually(lambda: server.events("kernel_died") == [death])


@pytest.mark.slow
def test_a_folder_that_cannot_be_written_costs_only_the_history(start_server):
    server = start_server()
    server.stop()
    (file,) = files_of(server)
    file.unlink()
    file.parent.rmdir()
    os.symlink("/dev/full", file.parent)
    server.start()
    assert server.start_kernel().run("1") == 1
    server.stop()
    assert "may not outlive this server" in server.log
    assert server.our_tracebacks == []
