"""A figure that the page repeats from the server must stay the same in both."""

from pathlib import Path

from jupyter_resource_monitor._common.units import MIB
from jupyter_resource_monitor._server import inspector

ROOM = Path(__file__).parents[2] / "labextension/src/alerts/pauses/room.ts"


def test_free_memory_is_offered_during_a_pause_only_where_the_server_allows_it():
    assert f"?? 0) >= {inspector._LEAST_ROOM // MIB} * MIB;" in ROOM.read_text()
