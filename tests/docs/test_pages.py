"""The pages' links lead somewhere, and what they say of the code is current."""

import re
from pkgutil import resolve_name

import pytest

from tests.docs import command_reference
from tests.support import ROOT
from tests.test_layers import RANKS

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def local_links(page):
    """Each link's file and anchor."""
    for target in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if not re.match(r"https?:", target):
            name, _, anchor = target.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    """The anchors that GitHub gives the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in local_links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page_and_each_picture_is_shown():
    assert set(ROOT.glob("docs/*.md")) <= {file for file, _ in local_links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*")) <= {file for page in PAGES for file, _ in local_links(page)}


def test_the_command_reference_is_current():
    assert command_reference.PAGE.read_text("utf-8") == command_reference.page(), "run `make docs`"


def test_the_architecture_names_the_packages_in_order_and_only_code_that_exists():
    text = prose(ROOT / "docs/architecture.md")
    assert re.findall(r"^\| `(\w+)` \|", text, flags=re.MULTILINE) == RANKS
    for name in re.findall(rf"`((?:{'|'.join(RANKS)})\.[\w.]+)`", text):
        resolve_name(f"sedtool.{name}")
