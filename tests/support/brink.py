"""Looks inside a kernel that has millions of objects, under a limit that is nearly reached."""

import re

from .gateway import LOAD
from .inspection import MIB, Inside, printed
from .server import API
from .workloads import HELPERS

# The objects are of 48 bytes, since the guest kernel cannot map many more pages for one process.
GARBAGE = """
class Node: __slots__ = ("other",)
for _ in range({}): node = Node(); node.other = node
"""
LIVE = """
from xml.etree.ElementTree import Element
nodes, root = [Node() for _ in range({0})], Element("root")
root.extend([Element("row")] * {0})
small = os.kept = [1]
loop = [allocate(1)]; loop.append(loop)
"""


def start(server, code):
    kernel = server.start_kernel()
    kernel.run(f"{HELPERS}\nimport gc; gc.disable(); answer, held = 42, []\n{code}")
    return kernel, Inside(server, kernel)


def fill(server, kernel):
    """Leaves 12 MiB. The guard is off meanwhile, as it would stop the cell."""
    server.call(API + "guard", "PUT", {"enabled": False})
    room = server.fresh_usage()["memory"]["available"] / MIB
    kernel.run(f"held.append(allocate({room - 12}))")
    server.call(API + "guard", "PUT", {"enabled": True})
    server.fresh_usage()


def inspect_and_delete(server, objects):
    kernel, inside = start(server, GARBAGE.format(objects))
    fill(server, kernel)
    with inside.growing_less_than(6 * MIB):
        assert inside.leftovers()["garbage"]["size"] is None
        assert inside.free(leftovers=["garbage"])["freed"] > objects * 40
    kernel.run(f"held.clear()\n{LIVE.format(objects)}")
    fill(server, kernel)
    with inside.growing_less_than(6 * MIB):
        assert 50 * objects < inside.variables()["nodes"]["size"] < 62 * objects
        assert inside.free("small")["still_held"] == ["small"]
        assert inside.free("loop")["still_held"] == []
    assert kernel.run("answer") == 42


def use_the_magic(server, objects):
    kernel, inside = start(server, GARBAGE.format(objects))
    kernel.run(LOAD)  # Any sooner, its thread's objects would keep some of the garbage's pages.
    kernel.run("words = [{'word': str(n)} for n in range(100_000)]")
    fill(server, kernel)
    with inside.growing_less_than(6 * MIB):
        table = printed(kernel, "%resources")
        freed = re.match(r"Freed (\d+) MiB", printed(kernel, "%resources free"))
    assert re.search(r"about \d\d MiB +words", table)
    assert re.search("unknown +Left over +Objects that nothing uses", table)
    assert int(freed[1]) * MIB > objects * 40, freed
    assert kernel.run("answer") == 42
