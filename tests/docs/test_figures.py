import pytest

from benchmarks import figures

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
python -c "print('| 2 |')"
```

older
"""


@pytest.fixture
def page(tmp_path):
    return tmp_path / "figures.md"


def test_only_the_named_section_is_rewritten(page):
    page.write_text(before := PAGE.format("print(6 * 7)"))
    figures.main(["first-one", "first-one"], page)
    head, tail = before.split("old\n")
    stamp, printed = page.read_text().removeprefix(head).removesuffix(tail).split("\n\n")
    assert stamp.startswith("*Printed on ")
    assert printed == "```text\n42\n```\n"


def test_a_missed_target_is_shown_and_a_table_stays_a_table(page):
    page.write_text(PAGE.format("print(1); exit(1)"))
    figures.main([], page)
    assert "a figure fell short" in page.read_text()
    assert page.read_text().endswith("*\n\n| 2 |\n")


@pytest.mark.parametrize("name", ["first-one", "by-hand"])
def test_a_crash_or_an_unknown_name_changes_nothing(page, name):
    page.write_text(before := PAGE.format("print(1); 1 / 0"))
    with pytest.raises(SystemExit, match=r"ZeroDivisionError|are: first-one, second"):
        figures.main([name], page)
    assert page.read_text() == before


def test_every_command_on_the_page_belongs_to_a_section():
    text = figures.PAGE.read_text("utf-8")
    assert len(figures.sections(text)) == text.count("```sh")
