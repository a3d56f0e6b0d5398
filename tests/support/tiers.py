import shutil
import sys

import pytest


def require(tier, *programs):
    """Skips, naming the tier and the reason, unless this is Linux and has the programs."""
    if sys.platform != "linux":
        pytest.skip(f"The {tier} tier needs Linux.")
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"The {tier} tier needs {program}, which is not on the PATH.")
