import pytest

from tests.support.fixtures import kernel, server  # noqa: F401
from tests.support.server import LiveServer
from tests.support.tiers import require


@pytest.fixture(scope="package")
def shared_server(tmp_path_factory):
    require("live server")
    with LiveServer(tmp_path_factory.mktemp("server"), env={"MEM_LIMIT": "2G"}) as shared:
        yield shared
