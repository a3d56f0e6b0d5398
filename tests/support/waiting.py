import os
import time

# Generous, since it only bounds how long a failure takes to show.
PATIENCE = int(os.environ.get("TEST_PATIENCE", "60"))


def eventually(check, timeout=PATIENCE, every=0.1):
    """Calls `check` until it raises no AssertionError and returns neither None nor False."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            result = check()
            assert result is not None
            assert result is not False
            return result
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(every)
