"""Free memory and Delete must not get a kernel killed when its real limit is nearly reached."""

import pytest

from tests.support import brink
from tests.support.inspection import MIB, Inside
from tests.support.server import API, LiveServer

pytestmark = [pytest.mark.slow, pytest.mark.only_v2]


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    prefix = ["confine", "--memory", "600M", "--"]
    with LiveServer(tmp_path_factory.mktemp("server"), prefix=prefix) as shared:
        yield shared


@pytest.mark.parametrize("refusing", [False, True])
@pytest.mark.parametrize("scene", [brink.inspect_and_delete, brink.use_the_magic])
def test_it_works_within_what_is_left(server, scene, refusing):
    server.call(API + "guard", "PUT", {"refuse_allocations": refusing})
    scene(server, objects=3_500_000)


def test_with_next_to_nothing_left_it_says_so_and_does_nothing(server, kernel):
    inside = Inside(server, kernel)
    inside.run("x = 1")
    server.call(API + "guard", "PUT", {"enabled": False})
    inside.run(f"held = allocate({server.fresh_usage()['memory']['available'] / MIB - 3})")
    assert [inside.request(action, variables=["x"])[0] for action in ("inspect", "free")] == [
        507
    ] * 2
    assert inside.run("del held; x") == 1
