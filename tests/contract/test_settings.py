"""The server's settings and the user's."""

import pytest
from jupyter_server.extension.manager import ExtensionPackage

from tests.support.browser import store_settings

PLUGIN = "jupyter-resource-monitor:plugin"
SERVER_DEFAULTS = {
    "mem_limit": None,
    "cpu_limit": None,
    "disk_paths": [],
    "disk_quotas": {},
    "deadline": None,
    "max_age": None,
    "allow_user_guard": True,
    "limit_threads": False,
    "ray_dashboard_url": None,
}
SWITCHES = ["showMemory", "showCpu", "showGpu", "warnings", "cellFigures"]


def test_the_servers_settings_keep_their_names_and_defaults():
    package = ExtensionPackage(name="jupyter_resource_monitor", enabled=True)
    app = package.extension_points["resource_monitor"].app
    defaults = app.trait_values(config=True)
    assert "ResourceMonitor" in app.section_names()
    assert {name: defaults[name] for name in SERVER_DEFAULTS} == SERVER_DEFAULTS
    assert "guard" in defaults  # Its default is free to change.


def test_the_users_settings_keep_their_keys_types_and_defaults(server):
    schema = server.call(f"lab/api/settings/{PLUGIN}")["schema"]
    released = dict.fromkeys(SWITCHES, ("boolean", True)) | {"refreshSeconds": ("number", 1)}
    settings = schema["properties"]
    assert {key: (settings[key]["type"], settings[key]["default"]) for key in released} == released


@pytest.mark.parametrize("seconds", [1, 2.5, 60])
def test_a_stored_settings_file_is_still_valid(server, seconds):
    stored = dict.fromkeys(SWITCHES, False) | {"refreshSeconds": seconds}
    store_settings(server, PLUGIN, **stored)
    reply = server.call(f"lab/api/settings/{PLUGIN}")
    assert (reply.get("warning"), reply["settings"]) == (None, stored)
