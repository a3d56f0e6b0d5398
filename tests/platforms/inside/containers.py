"""What Docker and podman have in common, which is nearly all of their command lines."""

import json
import sys
from pathlib import Path

from tests.support.server import LiveServer

from .checks import ResizeChecks
from .programs import run

CHECKOUT = Path(__file__).parents[3]


def server_in_container(engine, folder, *flags):
    """The image is all but empty. The container borrows this machine's Python and libraries."""
    print(run(engine, "version"))
    image = folder / "image.tar"
    run("tar", "-cf", image, "-C", "/", "bin", "lib", "lib64", "etc/passwd")
    run(engine, "import", image, "localhost/empty")
    borrowed = {"/usr", sys.base_prefix, sys.prefix, str(CHECKOUT)}
    server = LiveServer(folder)
    server.command[:0] = [
        *[engine, "run", "--name=jupyter", "--pull=never", "--network=host", *flags],
        *["--memory=600m", "--cpus=0.9", "--pids-limit=300", "--shm-size=100m"],
        *[f"--volume={path}:{path}:ro" for path in borrowed],
        *[f"--volume={folder}:{folder}", f"--workdir={server.root}"],
        *[f"--env={name}" for name in server.env if name.startswith(("JUPYTER", "IPYTHON"))],
        "localhost/empty",
    ]
    return server


class ContainerChecks(ResizeChecks):
    engine = None

    def inspect(self):
        return json.loads(run(self.engine, "inspect", "jupyter"))[0]["HostConfig"]

    def reported(self):
        limits = self.inspect()
        return {
            "memory": limits["Memory"],
            "cpu": limits["NanoCpus"] / 1e9,
            "pids": limits["PidsLimit"],
        }

    def resize(self, mebibytes, cores):
        run(self.engine, "update", f"--memory={mebibytes}m", f"--cpus={cores}", "jupyter")

    def test_the_size_of_dev_shm_is_found(self, server):
        sizes = {disk["path"]: disk["limit"] for disk in server.usage()["disks"]}
        assert sizes["/dev/shm"] == self.inspect()["ShmSize"]
