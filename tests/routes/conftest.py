# Not a plugin of the whole run: its automatic fixtures would start a server for every test.
from pytest_jupyter.jupyter_server import *  # noqa: F403
