"""The record from which the next server learns that this one died."""

import json

from tests.support.waiting import eventually

from .shapes import faults


def test_a_version_1_record_is_reported_whole(server, old_record):
    (event,) = eventually(lambda: server.events("server_died") or None)
    (kernel,), (old_kernel,) = event["kernels"], old_record["kernels"]
    assert (event["recorded_at"], event["certain"]) == (old_record["time"], True)
    assert old_record["memory"].items() <= event["memory"].items()
    assert old_kernel.items() <= kernel.items()


def test_todays_record_has_every_version_1_field(server, kernel):
    def record_with_the_kernel():
        server.usage()
        for path in (server.folder / "data/resource_monitor").glob("server-*.json"):
            if kernel.id in (text := path.read_text()):
                return json.loads(text)
        return None

    eventually(lambda: server.events("server_died") or None)  # The old record is gone by then.
    record = eventually(record_with_the_kernel)
    assert (record["version"], faults("Record", record)) == (1, [])
