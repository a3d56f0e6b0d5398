"""Links, anchors and pictures, and the names of buttons and settings."""

import json
import re
from pathlib import Path

import pytest

from jupyter_resource_monitor._config.settings import ResourceMonitorSettings

from .pages import PAGES, ROOT, prose

JUPYTERS_OWN_LABELS = {"Kernel", "Change Kernel", "Settings", "Settings Editor"}


def links(page):
    """Yields the file and the anchor of each link and picture within the repository."""
    for target in re.findall(r"\]\(([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        if "://" not in path:
            yield ((ROOT / page).parent / (path or Path(page).name)).resolve(), anchor


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path.relative_to(ROOT.resolve()).as_posix()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_and_pictures_lead_somewhere(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path), path


def test_the_readme_links_to_every_page():
    linked = {path for path, _ in links("README.md")}
    assert [page for page in PAGES if (ROOT / page).resolve() not in linked] == ["README.md"]


def test_every_picture_is_shown_and_described():
    shown = {path.name for page in PAGES for path, _ in links(page) if path.suffix == ".png"}
    assert shown == {path.name for path in (ROOT / "docs/images").iterdir()}
    for page in PAGES:
        assert all(len(alt.split()) > 5 for alt in re.findall(r"!\[(.*?)\]", prose(page), re.S))


@pytest.mark.parametrize("page", [page for page in PAGES if "/notebook/" in page])
def test_what_is_in_bold_is_on_the_screen(page):
    """On these pages, bold text that does not end in punctuation is a label of the interface."""
    sources = [*ROOT.glob("labextension/src/**/*.ts*"), *ROOT.glob("labextension/schema/*.json")]
    interface = "".join(path.read_text("utf-8") for path in sources)
    for bold in re.findall(r"\*\*(.+?)\*\*", " ".join(prose(page).split())):
        if not bold.endswith((".", ":")):
            for label in set(bold.split(" > ")) - JUPYTERS_OWN_LABELS:
                assert f"'{label}'" in interface or f'"{label}"' in interface, label


def test_every_setting_is_described():
    for_admins = prose("docs/admin/settings.md") + prose("docs/admin/guard.md")
    names = ResourceMonitorSettings.class_trait_names(config=True)
    assert [name for name in names if f"`{name}`" not in for_admins] == []
    (schema,) = ROOT.glob("labextension/schema/*.json")
    for key, setting in json.loads(schema.read_text("utf-8"))["properties"].items():
        assert f"`{key}`" in prose("docs/notebook/panel.md")
        assert setting["title"] in prose("docs/notebook/panel.md")
