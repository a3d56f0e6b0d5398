"""A wrapper that cannot be fitted, or that raises, costs only its own feature."""

import asyncio
from contextlib import nullcontext
from types import SimpleNamespace
from unittest.mock import AsyncMock, MagicMock, Mock

from jupyter_client.provisioning import LocalProvisioner

from jupyter_resource_monitor._server.patches import Patches


def fail(*_):
    raise RuntimeError("ours")


def fit_all(serverapp):
    patches = Patches(serverapp)
    patches.around_browser_launch(nullcontext)
    patches.before_launch(fail, "No check")
    patches.on_terminal_output(fail)
    patches.around_culling(fail)
    return patches


def test_a_jupyter_without_those_methods_gets_a_problem_for_each():
    web_app = SimpleNamespace(settings={"terminal_manager": object()})
    patches = fit_all(SimpleNamespace(kernel_manager=object(), web_app=web_app))
    assert ["AttributeError" in each.message for each in patches.problems.values()] == [True] * 4


def test_jupyters_own_work_goes_on_after_an_error_of_ours():
    launch, cull, hook = Mock(), AsyncMock(), Mock()
    manager = Mock(provisioner=LocalProvisioner(), _async_launch_kernel=launch, shutting_down=False)
    kernels = MagicMock(
        pre_start_kernel=lambda *_: [manager, "python3", "k"], cull_kernel_if_idle=cull
    )
    kernels.__contains__.return_value, kernels.get_kernel.return_value = True, manager
    terminals = Mock(pre_pty_read_hook=hook)
    serverapp = Mock(kernel_manager=kernels, web_app=Mock(settings={"terminal_manager": terminals}))
    patches = fit_all(serverapp)
    kernels.pre_start_kernel("python3", {})
    manager._async_launch_kernel(["python"], env={"A": "1"})
    asyncio.run(kernels.cull_kernel_if_idle("k"))
    terminals.pre_pty_read_hook("1")
    launch.assert_called_once_with(["python"], env={"A": "1"})
    assert (cull.await_count, hook.call_count, len(patches.problems)) == (1, 1, 3)
    assert patches.problems["No check"].message == "No check: RuntimeError: ours."
