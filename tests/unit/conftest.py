import pytest

from tests.support.tiers import require
from tests.support.trees import Tree


@pytest.fixture
def tree(tmp_path):
    require("fixture tree")
    tree = Tree(tmp_path)
    yield tree
    if hasattr(tree, "collector"):
        tree.collector.close()
