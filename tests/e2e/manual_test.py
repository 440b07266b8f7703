"""The manual's links lead somewhere, and the source files that it names exist."""

import re

import pytest
from daemon import ROOT

PAGES = sorted(
    str(page.relative_to(ROOT))
    for pattern in ("*.md", "docs/**/*.md", "proto/**/*.md", "clients/*.md")
    for page in ROOT.glob(pattern)
)


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """Returns the anchors that GitHub makes from headings, and those that the page sets."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    made = {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}
    return made | set(re.findall(r'<a id="([^"]+)">', prose(page)))


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if not re.match(r"\w+:", link):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    assert broken_links(ROOT / page) == []


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# Gaea's `range`\n[a](#gaeas-range) [b](a.md#other) ![c](c.svg) [d](https://example.org)\n"
        "```sh\n# other\n```\n"
    )
    assert broken_links(page) == ["a.md#other", "c.svg"]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in PAGES if page.startswith("docs/") and f"({page})" not in readme] == []


def test_the_architecture_page_names_real_files():
    paths = re.findall(r"`((?:\w+/)+(?:\w+\.\w+)?)`", prose(ROOT / "docs/architecture.md"))
    assert len(paths) > 20
    assert [path for path in paths if not (ROOT / "src" / path).exists()] == []
