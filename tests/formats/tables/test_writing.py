import csv
import io
import zipfile
from datetime import UTC, datetime
from xml.etree import ElementTree

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from hakari.errors import TooLargeError
from hakari.formats.tables.reading import read_table
from hakari.formats.tables.writing import write_csv, write_xlsx

TEXTS = ["=1+1", "+1", "-x", "@a", "'=1", "'tis", " =1", "\t=1", "<r>x</r>", "a\r\nb", "007", "語"]
WRITERS = [write_csv, lambda header, rows: write_xlsx({"a/b": (header, rows)})]


@pytest.mark.parametrize("write", WRITERS)
def test_text_and_every_digit_come_back(write):
    numbers = [0.1 + 0.2, np.float64(-1 / 3), np.int8(3), 1e-300, None, float("nan"), -2]
    table = read_table(write(TEXTS, [TEXTS, numbers]), "t")
    assert table.top[:2] == [TEXTS, TEXTS]
    read = [float(cell) if cell else None for cell in table.row(2)[:7]]
    assert read == [0.1 + 0.2, -1 / 3, 3, 1e-300, None, None, -2]


def test_no_csv_cell_starts_a_formula():
    data = write_csv(["name"], [[text] for text in TEXTS])
    cells = [row[0] for row in csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_no_xlsx_cell_is_a_formula_or_markup():
    data = write_xlsx({"s": (["=1+1"], [["<r><t>x</t></r>"], ["{=1}"]])})
    sheet = zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet
    assert b"<t>x</t>" not in sheet


def test_equal_values_of_different_kinds_are_each_written_as_their_own():
    rows = [[1, "a,b"], [True, 'say "b"'], [1.0, "a\rb"], [float("nan"), None]]
    written = b'n,text\r\n1,"a,b"\r\nTRUE,"say ""b"""\r\n1.0,"a\rb"\r\n,\r\n'
    assert write_csv(["n", "text"], rows) == written
    assert write_csv(["n"], [[1], [True], [None]]) == b'n\r\n1\r\nTRUE\r\n""\r\n'


def test_only_a_csv_that_needs_it_has_a_byte_order_mark():
    assert write_csv(["a"], [[-0.5]]) == b"a\r\n-0.5\r\n"
    assert write_csv(["é"], []).startswith(b"\xef\xbb\xbf")


def test_text_is_never_cut_to_fit_a_cell():
    with pytest.raises(TooLargeError, match="CSV"):
        write_xlsx({"s": (["a"], [["x" * 40_000]])})


def test_a_workbook_is_sound_xml_and_keeps_times_gaps_and_odd_characters():
    time, odd = datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC), ["a\x01&b", "_x0041_", " x\n"]
    rows = [[n, odd[n % 3], time if n % 2 else None, n % 2 == 0] for n in range(8)]
    many = [[None] * 999 + [n] for n in range(300)]  # more than one batch
    data = write_xlsx({'a<"b': (list("nots"), rows), "c": (["h"] * 1000, many), "d": ([], [])})
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        assert all(len(ElementTree.fromstring(archive.read(one))) for one in archive.namelist())
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    assert book.sheet_names == ['a<"b', "c", "d"]
    first, second = (book.get_sheet_by_index(at, load_merged_cells=False) for at in (0, 1))
    assert first.to_python()[1:4] == [
        [0, odd[0], "", "TRUE"],
        [1, odd[1], time.replace(tzinfo=None), "FALSE"],
        [2, odd[2], "", "TRUE"],
    ]
    assert [row[-1] for row in second.to_python()] == ["h", *range(300)]
