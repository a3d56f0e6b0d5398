"""Has the guard stop cell after cell in one kernel, each of which must still get its reply."""

import random
from collections import Counter

from websocket import WebSocketTimeoutException

from tests.support.kernel import CellError, KernelDiedError
from tests.support.waiting import PATIENCE
from tests.support.workloads import HELPERS

RUNAWAYS = {
    "one large request": "held = b'x' * (900 << 20)",
    "small objects": "held = []\nwhile True: held.append('x' * 3000 + str(len(held)))",
    "blocks": "held = []; grow(held, 2000)",
    "growth that is interrupted": "held = []; grow(held, 100, take=reserve_and_fill)",
}
LEFT_FREE = 60


def stop_cells(server, count, seed=0):
    """Returns how many ended in each way. Nothing frees what one cell leaves for the next."""
    chance, outcomes, kernel = random.Random(seed), Counter(), None
    while outcomes.total() < count:
        if kernel is None:
            server.shut_down_kernels()
            kernel = server.start_kernel("stopped.ipynb")
            kernel.run(HELPERS)
            available = server.fresh_usage()["memory"]["available"] >> 20
            kernel.run(f"ballast = allocate({available - LEFT_FREE})")
        name = chance.choice(list(RUNAWAYS))
        try:
            kernel.wait(kernel.send(RUNAWAYS[name]), timeout=PATIENCE)
            raise AssertionError(f"Nothing stopped {name}.")
        except CellError as error:
            outcomes["interrupted" if "KeyboardInterrupt" in str(error) else "refused"] += 1
        except KernelDiedError:
            outcomes[f"died of {name}"] += 1
            kernel = None
        except WebSocketTimeoutException:
            outcomes["no reply"] += 1
            kernel = None
    server.shut_down_kernels()
    return outcomes
