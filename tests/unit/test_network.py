import pytest

from jupyter_resource_monitor._os.network import Counters, LinuxNetwork, NetworkReading
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from tests.support.samples import SERVER, sample, use


@pytest.mark.parametrize(
    ("interfaces", "counted"),
    [
        ({"lo": [], "eth0": []}, ["eth0"]),
        (
            {"eth0": ["device"], "docker0": ["lower_veth1"], "veth1": ["brport"], "tun0": []},
            ["eth0"],
        ),
        ({"eth0": ["device"], "eth1": ["device"], "bond0": ["lower_eth0"]}, ["eth0", "eth1"]),
        ({f"eth{number}": [] for number in range(300)}, [f"eth{number}" for number in range(300)]),
    ],
    ids=["container", "docker host with a tunnel", "bond", "many"],
)
def test_each_byte_is_counted_once(tree, interfaces, counted):
    tree.write(
        "/proc/self/net",
        {"dev": "\n\n" + "".join(f"{name}:{' 100000' * 16}\n" for name in interfaces)},
    )
    for name, files in interfaces.items():
        tree.write(
            f"/sys/class/net/{name}",
            dict.fromkeys(files, "") | {"addr_len": 0 if name == "tun0" else 6},
        )
    network = LinuxNetwork(str(tree.root))
    assert list(network.read().interfaces) == counted
    network.close()


def observe(builder, clock, sent, scope="namespace", cpu=0):
    reading = NetworkReading(scope, {name: Counters(count, 0) for name, count in sent.items()})
    return builder.observe(
        sample(clock, network=reading, processes=[use(SERVER, 1, cpu=cpu)])
    ).snapshot.network


def test_a_reset_counter_and_an_interface_that_comes_or_goes_give_no_spike():
    builder = SnapshotBuilder()
    counters = [{"a": 900}, {"a": 950}, {"a": 5}, {"a": 15, "b": 10**9}, {"b": 10**9 + 7}]
    assert [observe(builder, *each).send_rate for each in enumerate(counters)] == [
        None,
        50,
        0,
        10,
        7,
    ]


@pytest.mark.parametrize(
    ("rate", "scope", "cpu", "expected"),
    [
        (5e6, "namespace", 0, (True, "warning")),
        (5e6, "host", 0, (True, "ok")),
        (2e5, "namespace", 0, (True, "ok")),
        (5e6, "namespace", 0.5, (False, "ok")),
    ],
)
def test_lasting_traffic_on_an_idle_server_is_unexplained(rate, scope, cpu, expected):
    builder = SnapshotBuilder()
    seen = [
        observe(builder, clock, {"a": int(rate * clock)}, scope, cpu) for clock in range(0, 50, 10)
    ]
    assert (seen[-2].unexplained, (seen[-1].unexplained, seen[-1].level)) == (False, expected)
