import pytest

from .containers import ContainerChecks, server_in_container
from .programs import daemon

DOCKER = "/usr/bin/docker"  # The package's, since the PATH may lead to another version.
DOCKERD = [
    *["dockerd", "--storage-driver=vfs", "--data-root=/run/docker-data", "--log-level=error"],
    *["--bridge=none", "--iptables=false", "--ip-forward=false"],
]


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with (
        daemon(*DOCKERD, ready=f"{DOCKER} ps"),
        server_in_container(DOCKER, tmp_path_factory.mktemp("server")) as shared,
    ):
        yield shared


class TestDocker(ContainerChecks):
    engine = DOCKER
