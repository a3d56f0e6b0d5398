from pathlib import Path

import pytest

from .containers import ContainerChecks, server_in_container

STORAGE = '[storage]\ndriver = "vfs"\ngraphroot = "/run/podman-data"\nrunroot = "/run/podman"\n'
ENGINE = '[engine]\ncgroup_manager = "cgroupfs"\nevents_logger = "file"\n'
# podman's defaults are above what the guest kernel allows.
ULIMITS = ["--ulimit=nofile=1024:1024", "--ulimit=nproc=4096:4096"]


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    Path("/etc/containers/storage.conf").write_text(STORAGE)
    Path("/etc/containers/containers.conf").write_text(ENGINE)
    with server_in_container("podman", tmp_path_factory.mktemp("server"), *ULIMITS) as shared:
        yield shared


class TestPodman(ContainerChecks):
    engine = "podman"
