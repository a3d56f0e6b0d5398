"""Suspending a notebook must work when a real limit is nearly reached."""

import subprocess

import pytest

from tests.support.inspection import MIB
from tests.support.kernel import CellError
from tests.support.saving import Saving
from tests.support.server import LiveServer
from tests.support.workloads import HELPERS

from .test_reclaim import DISK

pytestmark = [pytest.mark.slow, pytest.mark.only_v2]


@pytest.fixture
def disk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disk")
    subprocess.run(["sh", "-ec", f"mkfs.ext4 -qF {DISK}; mount {DISK} {folder}"], check=True)
    yield folder
    subprocess.run(["umount", folder], check=True)


def test_at_95_percent_one_notebook_makes_room_for_another_and_comes_back(tmp_path, disk):
    prefix, folder = (
        ["confine", "--memory", "700M", "--"],
        f"--ResourceMonitor.saved_variables_dir={disk}",
    )
    with LiveServer(tmp_path, folder, prefix=prefix) as server:
        old, new = (
            Saving(server, server.start_kernel("old.ipynb")),
            server.start_kernel("new.ipynb"),
        )
        new.run(HELPERS)
        old.run("import numpy as np, pandas as pd; frame = pd.DataFrame({'a': np.arange(10**7)})")
        room = server.fresh_usage()["memory"]["available"] - 35 * MIB
        digest = "int(frame.a.sum()), int(array.sum())"
        before = old.run(f"array = np.arange({room // 8}); {digest}")
        memory = server.fresh_usage()["memory"]
        assert memory["used"] / memory["limit"] > 0.94
        with pytest.raises(CellError, match="emory"):
            new.run("held = allocate(300)")
        save = old.save()
        assert save["skipped"] == []
        server.call(f"api/kernels/{old.kernel.id}", "DELETE")
        new.run("held = allocate(300)")
        old = Saving(server, server.start_kernel("again.ipynb"))
        old.run("pass")
        assert old.restore(save["id"], variables=["array"])["failed"][0]["reason"].startswith(
            "Too little"
        )
        server.call(f"api/kernels/{new.id}", "DELETE")
        server.fresh_usage()
        assert old.restore(save["id"])["failed"] == []
        assert old.run(digest) == before
        changed = old.run("array[0] = 7; int(array.sum())")
        [failure] = old.restore(save["id"], variables=["array"], overwrite=True)["failed"]
        assert failure["reason"].startswith("Too little")
        assert old.run("int(array.sum())") == changed
        assert server.events("kernel_died") == []
