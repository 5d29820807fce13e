"""The files that the manual names exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = ("app", "benchmarks", "migrations", "tests", "tools")
SOURCES = [f"/{path.as_posix()}" for top in FOLDERS for path in (ROOT / top).rglob("*.py")]


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/*.md")), ids=lambda page: page.name)
def test_every_source_file_that_a_page_names_exists(page):
    text = page.read_text()
    named = re.findall(r"`([\w/]+\.py)`", text)
    commands = re.findall(r"-m ((?:benchmarks|tools)\.[\w.]*\w)", text)
    named += [f"{command.replace('.', '/')}.py" for command in commands if command.islower()]
    modules = [path.replace("/__main__", "") for path in SOURCES]
    assert [name for name in named if not any(one.endswith(f"/{name}") for one in modules)] == []
