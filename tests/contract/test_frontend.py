"""What other extensions and a returning browser rely on, in one visit to JupyterLab."""

import json

from playwright.sync_api import expect

from tests.support.browser import STATUS, chromium, open_notebook, store_settings, visit
from tests.support.tiers import require

from .shapes import faults

PLUGIN = "jupyter-resource-monitor:plugin"
COMMANDS = [f"jupyter-resource-monitor:{name}" for name in ("show", "toggle-guard", "free-memory")]
MESSAGES = ".Toastify__toast:visible, .jp-ResourceBanner:visible, .jp-Dialog:visible"

# Takes the token from the package's exports, as another extension does.
RESOLVE_TOKEN = """async id => {
    const exports = (await _JUPYTERLAB['jupyter-resource-monitor'].get('./index'))();
    const token = exports.IResourceMonitor;
    window.monitor = await jupyterapp.resolveRequiredService(token);
    return [token.name, [exports.default].flat().find(each => each.id === id).provides === token];
}"""
THREE_POLLS = """() => new Promise(resolve => {
    let polls = 0;
    monitor.changed.connect(() => ++polls === 3 && resolve());
})"""


def test_the_plugin_its_token_and_what_the_browser_has_stored(server, death):
    require("browser", "chromium")
    # Without warnings, only deaths bring up a message.
    store_settings(server, PLUGIN, warnings=False, showCpu=False)
    seen = json.dumps([event["id"] for event in server.events()])
    stored = [
        {"name": f"jupyter-resource-monitor:{name}:{server.url}", "value": seen}
        for name in ("announced", "dismissed")
    ]
    origin = {"origin": server.url.rstrip("/"), "localStorage": stored}
    unseen = server.start_kernel("unseen.ipynb")
    with chromium() as browser:
        page = visit(browser.new_page(storage_state={"origins": [origin]}), server)
        check_ids(page)
        check_stored_settings(page)
        check_a_seen_death_shows_nothing(page, server, death)
        page.evaluate("monitor.eventAdded.connect((_, event) => { window.added = event; })")
        unseen.die("import os; os._exit(3)")
        expect(page.locator(MESSAGES).filter(has_text="unseen.ipynb").first).to_be_visible()
        # By now the code that shows messages has certainly loaded and run.
        expect(page.locator(MESSAGES).filter(has_not_text="unseen.ipynb")).to_have_count(0)
        check_members(page)


def check_ids(page):
    assert page.evaluate("id => jupyterapp.hasPlugin(id)", PLUGIN)
    assert (
        page.evaluate("ids => ids.filter(id => !jupyterapp.commands.hasCommand(id))", COMMANDS)
        == []
    )
    token = page.evaluate(RESOLVE_TOKEN, PLUGIN)
    assert token == ["jupyter-resource-monitor:IResourceMonitor", True]


def check_stored_settings(page):
    expect(page.locator(f"{STATUS} [data-resource=memory]")).to_be_visible()
    expect(page.locator(f"{STATUS} [data-resource=cpu]")).to_have_count(0)


def check_a_seen_death_shows_nothing(page, server, death):
    page.wait_for_function("id => monitor.events.some(event => event.id === id)", arg=death["id"])
    page.evaluate(THREE_POLLS)
    assert page.locator(MESSAGES).all_inner_texts() == []
    open_notebook(page, server, "train.ipynb", "")
    page.evaluate(THREE_POLLS)
    assert page.locator(MESSAGES).all_inner_texts() == []


def check_members(page):
    page.wait_for_function("monitor.connection === 'live'")
    assert faults("Usage", page.evaluate("monitor.usage")) == []
    assert page.evaluate("monitor.events.includes(added)")
