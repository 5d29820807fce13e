import datetime
import io
import random
from itertools import chain
from pathlib import Path

import pytest
import xlsxwriter

from hakari.errors import InvalidError, TooLargeError
from hakari.formats.tables import delimited
from hakari.formats.tables.cells import DateCell, column_letter, to_number
from hakari.formats.tables.reading import read_table
from tests.support.tables import Percent, as_ods, as_xlsx, ods_of

CELLS = [[], ["", "分数", Percent(0.25), datetime.date(2026, 3, 4)], [], ["", 7, "TRUE", 0.5]]
XLS = Path(__file__).parents[2] / "fixtures" / "cells.xls"


def rows_of(data, **options):
    table = read_table(data.encode() if isinstance(data, str) else data, "t", **options)
    return [table.row(index) for index in range(len(table))]


@pytest.mark.parametrize("data", [as_xlsx(CELLS), as_ods(CELLS), XLS.read_bytes()], ids=len)
def test_a_workbook_keeps_places_percents_and_dates(data):
    table = read_table(data, "misnamed.csv")
    percent = "25%" if data == XLS.read_bytes() else "25.0%"
    assert table.top == [["", "分数", percent, "2026-03-04"], ["", "7", "TRUE", "0.5"]]
    assert (to_number(table.row(0)[2]), type(table.row(0)[3])) == (0.25, DateCell)
    assert table.where(1, 3) == "row 4, column D (cell D4)"


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("0,5;1,5\n2,5;3,5\n", [["0,5", "1,5"], ["2,5", "3,5"]]),
        ("q,o\nx,a;b;c\ny,d;e;f\n", [["q", "o"], ["x", "a;b;c"], ["y", "d;e;f"]]),
        ("sep=;\na;b,c\n", [["a", "b,c"]]),
        ('a, "b, c"\r1,"x\ny"\r', [["a", "b, c"], ["1", "x\ny"]]),
        ('"To be" is from\tHamlet\n', [['"To be" is from', "Hamlet"]]),
        ("a|b\n1|2\n", [["a", "b"], ["1", "2"]]),
        ("a,b,,\n , ,\n1\n", [["a", "b"], ["1", ""]]),
        ("two words\nthree more words\n", [["two words"], ["three more words"]]),
    ],
)
def test_the_delimiter_is_found(text, rows):
    assert rows_of(text) == rows


def test_numbers_may_be_lined_up_with_spaces():
    assert rows_of("  1   0\n 10   1 \n", spaces=True) == [["1", "0"], ["10", "1"]]


def test_an_unclosed_quote_is_an_error_and_swallows_no_rows():
    with pytest.raises(InvalidError, match="Row 2 has a quotation mark"):
        rows_of('a,b\n"open,1\nnext,2\n"last",3\n')


def test_sheets_that_were_not_read_are_named():
    data = as_xlsx([["second"]], before={"blank": [], "cover": [["first"]]})
    assert "also has: table." in read_table(data, "t").notes[0]
    assert rows_of(data, prefer=lambda table: table.top == [["second"]]) == [["second"]]
    assert rows_of(data, sheet="table") == [["second"]]
    with pytest.raises(InvalidError, match="blank, cover, table"):
        rows_of(data, sheet="other")


def far_apart(row, column, sheets=1):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as workbook:
        for _ in range(sheets):
            sheet = workbook.add_worksheet()
            sheet.write(0, 0, 1)
            sheet.write(row, column, 1)
    return out.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        far_apart(1_000_000, 16_000),
        far_apart(1_000_000, 90),
        far_apart(300, 16_000, sheets=20),
        ods_of(
            '<table:table-row table:number-rows-repeated="90000"><table:table-cell '
            'table:number-columns-repeated="1000" office:value-type="float" office:value="1"/>'
            "</table:table-row>"
        ),
        b"," * 20_000 + b"1",
        b"," * 16_000 + b"1" + b"\n1" * 20_000,
    ],
    ids=range(6),
)
def test_a_tiny_file_that_spans_a_huge_range_is_refused(data):
    with pytest.raises(TooLargeError):
        rows_of(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n,,\n", "empty"),
        (b"<html><table>", "web page"),
        (as_xlsx([[1]])[:900], "damaged"),
        (XLS.read_bytes()[:2000], "damaged"),
    ],
    ids=range(4),
)
def test_what_is_no_table_is_refused(data, cause):
    with pytest.raises(InvalidError, match=cause):
        rows_of(data)


def test_column_letters():
    assert [column_letter(n) for n in (0, 25, 26, 701, 16_383)] == ["A", "Z", "AA", "ZZ", "XFD"]


def test_text_that_needs_no_parser_is_split_as_the_parser_would(monkeypatch):
    monkeypatch.setattr(delimited, "_CELLS_AT_ONCE", 2)
    rng, taken = random.Random(0), 0
    for _ in range(500):
        text = "".join(rng.choices(["a", "語", ",", "\n", "\r\n", "b c", " ", "\r", "\x0b"], k=12))
        if delimited.needs_no_parser(text, ","):
            taken += 1
            expected = [row or [""] for rows in delimited.split_rows(text, ",") for row in rows]
            cells, lengths = zip(*delimited.split_cells(text, ","), strict=True)
            assert list(chain(*cells)) == list(chain(*expected))
            assert list(chain(*lengths)) == list(map(len, expected))
    assert taken > 50
