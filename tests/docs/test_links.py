"""The manual's links lead somewhere, and the README leads to every page."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
MANUAL = set(ROOT.glob("docs/*.md"))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def links(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        yield ((page.parent / path).resolve() if path else page), anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


def test_every_link_has_its_file_and_heading():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert MANUAL - {target for target, _ in links(ROOT / "README.md")} == set()
