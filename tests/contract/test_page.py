"""In one visit: what the page offers to other extensions, and what a browser has stored."""

import json

from playwright.sync_api import expect

from tests.support.browser import STATUS, chromium, open_notebook, store_settings, visit
from tests.support.tiers import require

PLUGIN = "jupyter-resource-monitor:plugin"
PLUGINS = (
    "plugin status panel cluster warnings deaths cell-figures guard pauses refusals free-memory"
)
SETTINGS = dict.fromkeys(["showCpu", "showGpu", "warnings", "cellFigures"], False)
MESSAGES = ".Toastify__toast:visible, .jp-ResourceMessage:visible, .jp-Dialog:visible"
LACKS = """([plugins, commands]) => [
    ...plugins.filter(id => !jupyterapp.hasPlugin(`jupyter-resource-monitor:${id}`)),
    ...commands.filter(id => !jupyterapp.commands.hasCommand(`jupyter-resource-monitor:${id}`)),
]"""
# Takes the token from the package's exports, as another extension does.
RESOLVE_TOKEN = """async () => {
    const exports = (await _JUPYTERLAB['jupyter-resource-monitor'].get('./index'))();
    window.monitor = await jupyterapp.resolveRequiredService(exports.IResourceMonitor);
    monitor.changed.connect(({ usage }) => { window.available = usage.memory.available; });
    monitor.eventAdded.connect((_, event) => { window.added = event; });
}"""


def test_the_token_the_ids_and_the_stored_settings_and_events(server, death):
    require("browser", "chromium")
    store_settings(server, PLUGIN, showMemory=True, refreshSeconds=2.5, **SETTINGS)
    seen = json.dumps([event["id"] for event in server.events()])
    stored = [
        {"name": f"jupyter-resource-monitor:{name}:{server.url}", "value": seen}
        for name in ("announced", "dismissed")
    ]
    origin = {"origin": server.url.rstrip("/"), "localStorage": stored}
    unseen = server.start_kernel("unseen.ipynb")
    with chromium() as browser:
        page = visit(browser.new_page(storage_state={"origins": [origin]}), server)
        assert page.evaluate(LACKS, [PLUGINS.split(), ["show", "free-memory"]]) == []
        expect(page.locator(f"{STATUS} [data-resource=memory]")).to_be_visible()
        expect(page.locator(f"{STATUS} [data-resource=cpu]")).to_have_count(0)

        page.evaluate(RESOLVE_TOKEN)
        page.wait_for_function("id => monitor.events.some(each => each.id === id)", arg=death["id"])
        open_notebook(page, server, "train.ipynb", "")
        unseen.die("import os; os._exit(3)")
        expect(page.locator(MESSAGES).filter(has_text="unseen.ipynb").first).to_be_visible()
        # By now the code that shows messages has run, and has had the death that was seen before.
        expect(page.locator(MESSAGES).filter(has_not_text="unseen.ipynb")).to_have_count(0)
        page.wait_for_function(
            "monitor.connection === 'live' && available >= 0 && monitor.events.includes(added)"
        )
