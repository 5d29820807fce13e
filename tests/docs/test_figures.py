import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = """# Figures

### By hand

No command.

### First one

How it is measured.

```sh
python -c "{}"
```

old

## Others

### Second

```sh
python -c "print('Two:', '', '| 2 |', sep=chr(10))"
```

older
"""


@pytest.fixture
def page(tmp_path):
    """The page of a tree that holds only the command."""
    for folder in ("benchmarks", "docs"):
        (tmp_path / folder).mkdir()
    shutil.copy(ROOT / "benchmarks/figures.py", tmp_path / "benchmarks")
    return tmp_path / "docs/figures.md"


def run(page, *names):
    command = [sys.executable, page.parents[1] / "benchmarks/figures.py", *names]
    return subprocess.run(command, capture_output=True, text=True)


def test_only_the_named_section_is_rewritten(page):
    page.write_text(before := PAGE.format("print(6 * 7)"))
    run(page, "first-one", "first-one")
    head, tail = before.split("old\n")
    stamp, printed = page.read_text().removeprefix(head).removesuffix(tail).split("\n\n")
    assert stamp.startswith("*Printed on ")
    assert printed == "```text\n42\n```\n"


def test_a_missed_target_is_shown_and_a_table_stays_a_table(page):
    page.write_text(PAGE.format("print(1); exit(1)"))
    run(page)
    assert "a figure fell short" in page.read_text()
    assert page.read_text().endswith("*\n\nTwo:\n\n| 2 |\n")


@pytest.mark.parametrize(
    ("name", "said"), [("first-one", "ZeroDivisionError"), ("by-hand", "are: first-one, second")]
)
def test_a_crash_or_an_unknown_name_changes_nothing(page, name, said):
    page.write_text(before := PAGE.format("print(1); 1 / 0"))
    done = run(page, name)
    assert done.returncode == 1
    assert said in done.stderr
    assert page.read_text() == before


def test_every_command_on_the_page_belongs_to_a_section(page):
    shutil.copy(ROOT / "docs/figures.md", page)
    names = run(page, "unknown").stderr.split("The sections are: ")[1].split(", ")
    assert len(names) == page.read_text("utf-8").count("```sh")
