import pytest

from tests.support.kernel import CellError
from tests.support.server import API
from tests.support.waiting import eventually
from tests.support.workloads import MIB


def limit_of(server, resource):
    limits = server.fresh_usage()["process_limits"]
    return next((each for each in limits if each["resource"] == resource), None)


@pytest.mark.parametrize(
    ("resource", "name", "line"), [("address_space", "AS", "VmSize"), ("data", "DATA", "VmData")]
)
def test_a_warning_comes_before_the_memory_error(server, kernel, resource, name, line):
    limit = kernel.run(f"""
        import jupyter_resource_monitor as monitor, mmap, resource
        monitor.usage()
        size = int(open("/proc/self/status").read().split("{line}:")[1].split()[0]) << 10
        resource.setrlimit(resource.RLIMIT_{name}, (size * 2, -1))
        size * 2
    """)
    assert limit_of(server, resource)["level"] == "ok"
    assert kernel.run("monitor.limits().process_limits")[resource] == limit
    left = kernel.run("monitor.usage().memory_available")
    assert kernel.run(f"monitor.workers({left + 50 * MIB})") == 1
    with pytest.raises(CellError, match="MemoryError"):
        kernel.run(f"bytes({left + 20 * MIB})")
    kernel.run(f"held = mmap.mmap(-1, {left - 20 * MIB}, mmap.MAP_PRIVATE)")
    found = limit_of(server, resource)
    assert (found["limit"], found["level"]) == (limit, "critical")
    assert (found["consumer"]["kernel_id"], found["pid"]) == (kernel.id, kernel.run("os.getpid()"))
    assert f'level="critical" resource="process_limit" subject="{resource}"' in server.log


def test_a_child_that_runs_out_of_files_is_named(server, kernel):
    (server.root / "leak.py").write_text(
        "import time; held = [open(__file__) for _ in range(90)]; time.sleep(600)"
    )
    kernel.run(
        "child = subprocess.Popen(f'ulimit -n 100; exec {sys.executable} leak.py', shell=True)"
    )
    found = eventually(
        lambda: (now := limit_of(server, "open_files"))["level"] == "critical" and now
    )
    assert (found["used"], found["limit"], found["program"]) == (93, 100, "leak.py")
    assert found["consumer"]["kernel_id"] == kernel.id


@pytest.mark.slow
def test_a_warning_comes_before_the_server_has_too_few_files_to_start_a_kernel(start_server):
    server = start_server(prefix=["sh", "-c", 'ulimit -n 100; exec "$@"', "sh"])
    for number in range(20):
        found = limit_of(server, "open_files")
        if found["level"] != "ok":
            break
        assert server.start_kernel(f"{number}.ipynb").run("1 + 1") == 2
    assert (found["limit"], found["consumer"]["kind"]) == (100, "server")
    assert 0 < number < 19


@pytest.mark.slow
def test_our_own_threads_do_not_use_up_a_limit_on_address_space(start_server):
    server = start_server(prefix=["sh", "-c", 'ulimit -v 1500000; exec "$@"', "sh"])
    server.fresh_usage(), server.call(API + "processes"), server.call(API + "history")
    assert limit_of(server, "address_space")["used"] < 400 * MIB
