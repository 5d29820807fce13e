import datetime
import io
from pathlib import Path

import PIL.Image
import pytest
import xlsxwriter

from hakari.formats.questions.files import read_items
from hakari.formats.tables.cells import NumberCell, to_number
from hakari.formats.tables.reading import read_table
from hakari.questions.markup.rendering import render

FIXTURES = Path(__file__).parents[2] / "fixtures"


def shown(item):
    return item.option_texts or item.answers


def picture():
    out = io.BytesIO()
    PIL.Image.new("RGB", (30, 12), "red").save(out, "PNG")
    return {"image_data": out}


def workbook(rows, draw=lambda sheet: None):
    """A cell may be a value and its number format."""
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        for down, row in enumerate([["question", "option A", "option B", "answer"], *rows]):
            for across, cell in enumerate(row):
                value, code = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.write(down, across, value, book.add_format({"num_format": code}))
        draw(sheet)
    return out.getvalue()


def test_fractions_rounding_currency_and_scripts_are_as_shown():
    file = read_items((FIXTURES / "formatted-cells.xlsx").read_bytes(), "q.xlsx")
    assert list(map(shown, file.items)) == [
        ["1/3"],
        ["3/4", "2/3", "1/2"],
        ["3.14"],
        ["2.50", "2.49", "2.5"],
        ["108"],
        ["H₂O", "CO₂", "NaCl"],
        ["£3.50", "£4.50", "£2.50"],
    ]
    assert file.items[4].stem == "What is 10² + 2³?"
    assert [(note.where, "3.142857" in note.why) for note in file.notes] == [("row 4", True)]


@pytest.mark.parametrize("ending", ["xlsx", "ods", "xls"])
def test_each_kind_of_workbook_shows_the_same(ending):
    """LibreOffice saved the other two from the XLSX."""
    file = read_items((FIXTURES / f"shown.{ending}").read_bytes(), f"q.{ending}")
    assert list(map(shown, file.items[:4])) == [
        ["1/3"],
        ["£1,234.50", "2.50"],
        ["H₂O", "2^(1.5)"],
        ["20 July 1969", "26%"],
    ]
    assert file.items[0].b == 0.126  # shown as 0.1
    assert (file.items[2].stem, file.items[-1].stem) == ("😀 What is 10⁻²?", "Two and two?")
    if ending == "xls":
        assert [(one.where, "picture" in one.why) for one in file.skipped] == [("row 6", True)]
    else:
        assert 'alt="A bar"' in render(file.items[4].stem, file.items[4].text_format)


@pytest.mark.parametrize(
    ("cell", "key"),
    [
        ((1234.5, '"£"#,##0.00'), "1234.50"),
        ((-3.5, "0.00;(0.00)"), "-3.50"),
        ((-1.5, "# ?/?"), "-1 1/2"),
        ((5.04, '0.0" m2"'), "5.0"),
        ((0.00012345, "0.0E+00"), "0.00012"),
        ((0.004, "0.00"), "0"),
        ((7, ";;;"), "7"),
    ],
)
def test_a_formatted_key_stays_a_number(cell, key):
    [item] = read_items(workbook([["How much?", "", "", cell]]), "q.xlsx").items
    assert (item.kind, item.answers) == ("number", [key])


def test_a_key_is_found_whatever_marks_its_language_uses():
    assert NumberCell("1.234,57 €", 1234.567).bare() == "1234.57"


def test_a_plain_key_finds_its_formatted_option():
    money = '"£"0.00'
    rows = [["p", (2, money), (9, money), 2], ["q", (1.5, money), (7.5, money), 7.5]]
    items = read_items(workbook(rows), "q.xlsx").items
    assert [one.text for item in items for one in item.options if one.correct] == ["£2.00", "£7.50"]


def test_marks_keep_their_stored_value():
    row = read_table(workbook([[(0.5, "0"), (0, '0;-0;"-"'), (7, "000")]]), "t").row(1)
    assert (row[:3], list(map(to_number, row[:3]))) == (["1", "0", "007"], [0.5, 0, 7])
    assert len({NumberCell("1", 0.5), NumberCell("1", 1)}) == 2


def test_a_duration_is_read_as_shown():
    row = read_table(workbook([[(1.5, "[h]:mm"), (754 / 86400, "[mm]:ss")]]), "t").row(1)
    assert [cell.shown for cell in row[:2]] == ["36:00", "12:34"]


def test_a_failed_formula_is_an_error():
    data = workbook(ROWS, lambda sheet: sheet.write_formula("B2", "=1/0", None, "#DIV/0!"))
    assert ["#DIV/0!" in error.why for error in read_items(data, "q.xlsx").errors] == [True]


def test_a_raised_digit_is_not_a_further_digit():
    assert to_number("10²") is None


def test_a_time_is_taken_unless_it_may_be_a_typed_ratio():
    rows = [["When?", (datetime.time(10, m), "h:mm"), "never", "A"] for m in (30, 2)]
    file = read_items(workbook(rows), "q.xlsx")
    assert (shown(file.items[0])[0], '"10:02"' in file.errors[0].why) == ("10:30", True)


ROWS = [[stem, "x", "y", "A"] for stem in ("first", "second", "third")]


def test_pictures_may_be_options_or_stand_beside_the_table():
    def draw(sheet):
        for cell in ("B2", "C2", "F3"):
            sheet.insert_image(cell, "p.png", picture())

    data = workbook([["first", "", "", "B"], *ROWS[1:]], draw)
    first, second, third = read_items(data, "q.xlsx").items
    assert all("<img" in render(option.text, first.text_format) for option in first.options)
    assert ["<img" in render(one.stem, one.text_format) for one in (first, second, third)] == [
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("draw", "skipped"),
    [
        (lambda sheet: sheet.embed_image("B3", "p.png", picture()), [3]),
        (lambda sheet: sheet.write_formula("B3", '=IMAGE("p.png")', None, ""), [3]),
        (lambda sheet: sheet.insert_image("A3", "p.png", picture() | {"y_scale": 3}), [3, 4]),
        (lambda sheet: sheet.insert_image("D3", "p.png", picture()), [3]),
        (lambda sheet: sheet.insert_textbox("A3", "x²", {"height": 10}), [3]),
        (lambda sheet: sheet.insert_textbox("J2", "Fill in a row for each question."), []),
    ],
)
def test_a_picture_that_cannot_be_taken_skips_its_question(draw, skipped):
    file = read_items(workbook(ROWS, draw), "q.xlsx")
    assert [one.where for one in file.skipped] == [f"row {row}" for row in skipped]
    assert (len(file.items), file.errors) == (3 - len(skipped), [])


@pytest.mark.parametrize("ending", ["xlsx", "ods", "xls"])
def test_an_underlined_word_stays_underlined(ending):
    """LibreOffice saved the other two from the XLSX."""
    file = read_items((FIXTURES / f"emphasis.{ending}").read_bytes(), f"q.{ending}")
    word, stress, marked_key, whole = file.items
    assert word.stem == r"<p>Is \(x^2\) &lt; 5 <u>well</u> put, or <i><b>not</b></i>?</p>"
    assert (word.text_format, word.right_options) == ("html", stress.right_options)
    assert stress.option_texts == ["<u>re</u>cord", "re<u>cord</u>"]
    assert (marked_key.option_texts, whole.stem) == (["in Rome", "in Oslo"], "Is H₂O wet?")
    assert marked_key.text_format == whole.text_format == "plain"
    assert [one.where for one in file.notes if "give the key away" in one.why] == ["row 4"]
    assert len(file.notes) == 1
