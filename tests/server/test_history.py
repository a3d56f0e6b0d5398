import csv
import io

import pytest

from tests.support import openapi
from tests.support.server import API
from tests.support.workloads import GIB, MIB


def test_a_spike_between_samples_shows_in_the_peak(server, kernel):
    since = server.fresh_usage()["time"]
    kernel.run("allocate(300).close()")
    server.fresh_usage()
    for query in ("", f"&kernel_id={kernel.id}", "&points=1"):
        history = openapi.check("History", server.call(f"{API}history?since={since}{query}"))
        assert len({len(column) for column in history.values()}) == 1
        assert min(history["time"]) >= since
        usual = (
            history["memory_used"][-1]
            if "points" not in query
            else server.usage()["memory"]["used"]
        )
        assert (max(history["memory_peak"]) - usual) / MIB == pytest.approx(300, rel=0.05)


def test_csv_has_a_column_for_each_notebook(server):
    server.start_kernel("charted.ipynb").run("")
    server.fresh_usage()
    rows = list(csv.DictReader(io.StringIO(server.call(API + "history?format=csv"))))
    assert int(rows[-1]["memory_limit"]) == 2 * GIB
    assert 0 < int(rows[-1]["charted.ipynb memory_used"]) < int(rows[-1]["memory_used"])


def test_an_unknown_kernel_is_named(server):
    status, reply = server.request(API + "history?kernel_id=nobody")
    assert (status, reply["message"].split()[0]) == (404, "kernel_id")
