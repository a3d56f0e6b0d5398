import asyncio
import json

from jupyter_resource_monitor._history.history import History
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from jupyter_resource_monitor._server.history_replies import HistoryReplies
from tests.support.samples import sample


def test_clients_that_want_the_same_rows_share_one_reply():
    history, builder = History(), SnapshotBuilder()

    def add_row(time):
        now = builder.observe(sample())
        history.observe(now._replace(snapshot=type(now.snapshot)(**vars(now.snapshot) | time)))

    async def ask():
        replies = HistoryReplies(history)
        same = await asyncio.gather(*(replies.get(n, 5000, None, csv=False) for n in range(200)))
        later = await replies.get(1001.5, 5000, None, csv=False)
        as_csv = await replies.get(0, 5000, None, csv=True)
        add_row({"time": 1003})
        newer = await replies.get(0, 5000, None, csv=False)
        replies.close()
        return same, later, as_csv, newer

    for time in (1001, 1002):
        add_row({"time": time})
    same, later, as_csv, newer = asyncio.run(ask())
    assert all(reply is same[0] for reply in same)
    times = [json.loads(reply)["time"] for reply in (same[0], later, newer)]
    assert times == [[1001, 1002], [1002], [1001, 1002, 1003]]
    assert as_csv.startswith(b"time,utc")
