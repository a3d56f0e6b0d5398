import subprocess
from pathlib import Path

from tests.support.tiers import require


def test_actionlint_accepts_the_workflow():
    require("workflow", "actionlint")
    workflow = Path(__file__).parents[2] / ".github/workflows/test.yml"
    assert subprocess.run(["actionlint", workflow]).returncode == 0
