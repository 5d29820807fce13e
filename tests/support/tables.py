"""Small tables, saved in the ways that people save them."""

import csv
import datetime
import io
import re
import zipfile
from xml.sax.saxutils import escape

import xlsxwriter


class Percent(float):
    """A number that the workbook shows as a percentage."""


def as_csv(rows, *, delimiter=",", encoding="utf-8", newline="\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=newline).writerows(rows)
    return out.getvalue().encode(encoding)


def as_xlsx(rows, *, at=(0, 0), before=None):
    """`before` has the rows of sheets that come first, by name."""
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as workbook:
        styles = {
            Percent: workbook.add_format({"num_format": "0.0%"}),
            datetime.date: workbook.add_format({"num_format": "d-mmm"}),
        }
        for name, cells in {**(before or {}), "table": rows}.items():
            sheet = workbook.add_worksheet(name)
            for down, row in enumerate(cells, at[0]):
                for across, value in enumerate(row, at[1]):
                    sheet.write(down, across, value, styles.get(type(value)))
    return out.getvalue()


def as_ods(rows):
    cells = ("".join(map(_ods_cell, row)) or "<table:table-cell/>" for row in rows)
    return ods_of("".join(f"<table:table-row>{row}</table:table-row>" for row in cells))


def _ods_cell(value):
    if isinstance(value, datetime.date):
        return f'<table:table-cell office:value-type="date" office:date-value="{value}"/>'
    if not isinstance(value, str):
        kind = "percentage" if isinstance(value, Percent) else "float"
        shown = f"<text:p>{value:.1%}</text:p>" if isinstance(value, Percent) else ""
        start = f'<table:table-cell office:value-type="{kind}" office:value="{value}">'
        return f"{start}{shown}</table:table-cell>"
    text = f"<text:p>{escape(value)}</text:p>"
    return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'


def ods_of(row_elements):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="table">{row_elements}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return out.getvalue()


def _with_decimal_commas(rows):
    return [[re.sub(r"^(-?\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows]


# Each takes rows of text, the first of which is the header.
SAVINGS = {
    "semicolons": lambda rows: as_csv(_with_decimal_commas(rows), delimiter=";"),
    "tabs": lambda rows: as_csv(rows, delimiter="\t"),
    "bom": lambda rows: as_csv(rows, encoding="utf-8-sig"),
    "utf-16": lambda rows: as_csv(rows, delimiter="\t", encoding="utf-16"),
    "crlf": lambda rows: as_csv(rows, newline="\r\n"),
    "title": lambda rows: as_csv([["Term 2, week 5"], [], *rows]),
    "empty rows": lambda rows: as_csv([one for row in rows for one in (row, [""] * len(row), [])]),
    "untidy header": lambda rows: as_csv([[f" {one.upper()} " for one in rows[0]], *rows[1:]]),
    "xlsx": as_xlsx,
    "ods": as_ods,
}
