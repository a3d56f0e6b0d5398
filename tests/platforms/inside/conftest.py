import os

import pytest

from tests.support.fixtures import kernel, server  # noqa: F401

if not os.environ.get("IN_GUEST"):
    pytest.exit("These tests run only under the guest kernel: see ../test_platforms.py.")

pytest.register_assert_rewrite(f"{__package__}.checks", f"{__package__}.containers")
