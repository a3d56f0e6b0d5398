import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import AT_CELL, MESSAGE, TOAST, button, open_notebook, run_cell, visit
from tests.support.gpus import CUDA_ERROR, Driver
from tests.support.workloads import GIB

pytestmark = pytest.mark.slow

# The stand-in driver shows the tensor for as long as it lives.
TRAIN = """
import os, pathlib

class Tensor:
    def __init__(self): self.show({held})
    def __del__(self): self.show({rest})
    def show(self, size):
        state = pathlib.Path(os.environ["NVML_STATE"])
        lines = [each for each in state.read_text().splitlines() if not each.startswith({keys})]
        lines += [f"0.used {{size}}", f"0.compute {{os.getpid()}}:{{size}}"]
        state.write_text("\\n".join(lines))

def train():
    batch = Tensor()
    raise RuntimeError({error!r})
"""


def test_a_gpus_error_gets_one_note_and_one_click_frees_what_it_held(start_server, page, tmp_path):
    driver = Driver(tmp_path)
    driver.set(0, used=0, utilization=0)
    server = start_server(app="jupyterlab", env=driver.env)
    visit(page, server)
    kernel = open_notebook(page, server, "train.ipynb", "epochs = 3\ntrain()")
    keys = ("0.used", "0.compute")
    kernel.run(TRAIN.format(held=14 * GIB, rest=GIB, keys=keys, error=CUDA_ERROR))
    run_cell(page, 0)
    said = "Line 2 asked the GPU for 6 GiB, and 1 GiB was free. Your variables are safe."
    expect(page.locator(MESSAGE)).to_have_text([re.compile(f"{said}.*notebook holds 14 GiB")])
    button(page.locator(AT_CELL), "Free GPU memory").click()
    expect(page.locator(TOAST)).to_contain_text("Freed 13 GiB of GPU memory.")
    expect(page.locator(AT_CELL)).to_contain_text("The GPU has 14 GiB free now.")
    expect(button(page.locator(AT_CELL), "Run again")).to_be_visible()
