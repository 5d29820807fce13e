"""What a sheet shows beyond its cells' values: number formats, styled text and pictures.

The library that reads the values has none of this. It runs in the workbook's own process, whose
memory and time are capped, so the standard XML parser is safe here.
"""

import io
import posixpath
import re
import struct
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, compress, pairwise
from string import digits
from xml.etree.ElementTree import Element, fromstring, iterparse

import xlrd

from hakari.formats.archive import Archive, is_zip
from hakari.formats.tables.cells import Picture, column_index
from hakari.questions.markup.sources import data_address

# A part of a cell's text, and its styles as letters: ^, _ and the HTML tags u, b, i and s.
Run = tuple[str, str]

# Formats 14 and 22 follow the reader's locale, so they are shown in ISO order.
_SHORT_DATES = {14: "yyyy-mm-dd", 22: "yyyy-mm-dd h:mm"}
_BUILT_IN = xlrd.formatting.std_format_strings | _SHORT_DATES
_SCRIPTS = {
    mark: {
        unicodedata.normalize("NFKC", sign): sign
        for sign in map(chr, chain(range(0xB2, 0xBA), range(0x2B0, 0x2C7E)))
        if unicodedata.decomposition(sign).startswith(tag)
    }
    for mark, tag in (("^", "<super>"), ("_", "<sub>"))
}
_XLSX_STYLES = {"superscript": "^", "subscript": "_", "u": "u", "b": "b", "i": "i", "strike": "s"}
_XLSX_OFF = ("0", "false", "none")
_ODS_STYLES = {
    "^": "text-position=(super|[1-9])",
    "_": "text-position=(sub|-)",
    "u": "text-underline-style=(?!none)",
    "b": "font-weight=(bold|[6-9]00)",
    "i": "font-style=italic",
    "s": "text-line-through-style=(?!none)",
}
_XLSX_NOT_PLAIN = (b"rPr>", b" vm=", b"IMAGE(", b"DISPIMG(")
_ODS_NOT_PLAIN = (b"data-style-name", b"percentage", b"<text:span", b"<draw:")
_IMAGE_FORMULA = re.compile(r"IMAGE\(|DISPIMG\(")
# In XLS, a drawing's corners and then its kind: a group, line, shape, chart or picture.
_XLS_DRAWING = re.compile(
    rb"\x10\xf0\x12\0\0\0..(.{16})\0\0\x11\xf0\0{4}\x5d\0..\x15\0\x12\0[\0-\x05\x08\x09\x1e]", re.S
)


class Appearance:
    """Of one sheet. `formats` and `texts` go by row and then column, both counted from 0."""

    def __init__(self, data: bytes, sheet: str) -> None:
        self.formats: dict[int, dict[int, str]] = defaultdict(dict)
        self.texts: dict[int, dict[int, list[Run]]] = defaultdict(dict)
        self.pictures: list[Picture] = []
        if not is_zip(data):
            self._read_xls(data, sheet)
        elif "content.xml" in (archive := Archive(data)).paths:
            self._read_ods(archive, sheet)
        elif "xl/workbook.xml" in archive.paths:
            self._read_xlsx(archive, sheet)

    def _read_xls(self, data: bytes, name: str) -> None:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
        codes = {key: one.format_str for key, one in book.format_map.items()} | _SHORT_DATES
        sheet = book.sheet_by_name(name)
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                if key := book.xf_list[cell.xf_index].format_key:
                    self.formats[row][column] = codes.get(key, "")
        for (row, column), runs in sheet.rich_text_runlist_map.items():
            units = sheet.cell_value(row, column).encode("utf-16-le")  # what the runs count
            fonts = [book.xf_list[sheet.cell_xf_index(row, column)].font_index]
            fonts += [font for _, font in runs]
            styles = [_xls_styles(book.font_list[font]) for font in fonts]
            cuts = [0, *(2 * start for start, _ in runs), len(units)]
            parts = (units[slice(*span)].decode("utf-16-le", "ignore") for span in pairwise(cuts))
            self.texts[row][column] = _as_shown(zip(parts, styles, strict=True))
        start = book._sh_abs_posn[sheet.number]
        end = min((one for one in book._sh_abs_posn if one > start), default=len(book.mem))
        for corners in _XLS_DRAWING.findall(book.mem, start, end):
            column, _, top, _, _, _, bottom, overhang = struct.unpack("<8H", corners)
            self.pictures.append(Picture(top, bottom - (not overhang), column))

    def _read_xlsx(self, archive: Archive, name: str) -> None:
        sheets = _part(archive, "xl/workbook.xml").iterfind("{*}sheets/*")
        link = next(_attribute(sheet, "id") for sheet in sheets if sheet.get("name") == name)
        path = _links(archive, "xl/workbook.xml")[link]
        for linked in _links(archive, path).values():
            if re.search(r"drawings/[^/]+\.xml$", linked):
                self.pictures += _drawings(archive, linked)
        styles = _part(archive, "xl/styles.xml")
        own = styles.iterfind("{*}numFmts/*")
        codes = _BUILT_IN | {int(one.attrib["numFmtId"]): one.get("formatCode") for one in own}
        formats = {
            str(index): code
            for index, style in enumerate(styles.iterfind("{*}cellXfs/*"))
            if (code := codes.get(int(style.get("numFmtId", 0)))) not in (None, "General", "@")
        }
        strings = enumerate(_part(archive, "xl/sharedStrings.xml"))
        rich = {str(index): text for index, string in strings if (text := _rich_text(string))}
        content, row, formatted = archive.read(path), -1, "|".join(formats)
        is_formatted = re.search(f" s=[\"'](?:{formatted})[\"']".encode(), content)
        if not (rich or is_formatted or any(sign in content for sign in _XLSX_NOT_PLAIN)):
            return
        # Plain cells are most of a large sheet, and cutting them out is far quicker than parsing.
        style = f'(?: s="(?!(?:{formatted})")\\d+")?(?: t="(?:n|inlineStr{"" if rich else "|s"})")?'
        plain = f'<c r="\\w+"{style}(?:/>|><v>[^<]*</v></c>|><is><t[^<]*</t></is></c>)'
        for _, element in iterparse(io.BytesIO(re.sub(plain.encode(), b"", content))):
            if not element.tag.endswith("}row"):
                continue
            # A row or cell that doesn't state its place follows the one before.
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                letters = cell.get("r", "").rstrip(digits)
                column = column_index(letters) if letters else column + 1
                if code := formats.get(cell.get("s", "0")):
                    self.formats[row][column] = code
                if cell.get("t") == "s":
                    self.texts[row][column] = rich.get(cell.findtext("{*}v", ""), [])
                elif cell.get("t") == "inlineStr":
                    self.texts[row][column] = _rich_text(cell.find("{*}is"))
                formula = cell[0].text if len(cell) and cell[0].tag.endswith("}f") else ""
                if cell.get("vm") or _IMAGE_FORMULA.search(formula or ""):
                    self.pictures.append(Picture(row, row, column))
            element.clear()

    def _read_ods(self, archive: Archive, name: str) -> None:
        styles: dict[str, str] = {}
        content, row, inside = archive.read("content.xml"), 0, False
        if not any(sign in content for sign in _ODS_NOT_PLAIN):
            return
        for event, element in iterparse(io.BytesIO(content), ("start", "end")):
            step = event, element.tag.rpartition("}")[2]
            if step == ("start", "table"):
                inside = _attribute(element, "name") == name
            elif step == ("end", "style"):
                said = " ".join("=".join(pair) for part in element for pair in part.items())
                letters = (one for one, sign in _ODS_STYLES.items() if re.search(sign, said))
                styles[_attribute(element, "name")] = "".join(letters)
            elif step == ("end", "shapes") and inside:
                self.pictures += [Picture(-1, -1, 0) for _ in element]
            elif step == ("end", "table-row"):
                if inside:
                    height = int(_attribute(element, "number-rows-repeated") or 1)
                    self._read_ods_row(archive, element, range(row, row + height), styles)
                    row += height
                element.clear()

    def _read_ods_row(
        self, archive: Archive, cells: Element, rows: range, styles: dict[str, str]
    ) -> None:
        column, texts = 0, dict[int, list[Run]]()
        for cell in cells:
            width = int(_attribute(cell, "number-columns-repeated") or 1)
            lines = (part for part in cell if part.tag.endswith("}p"))
            if runs := [run for line in lines for run in [("\n", ""), *_ods_runs(line, styles)]]:
                texts |= dict.fromkeys(range(column, column + width), _as_shown(runs[1:]))
            for shape in (part for part in cell if ":drawing:" in part.tag):
                end = re.search(r"\d+$", _attribute(shape, "end-cell-address"))
                image = shape.find("{*}image") if shape.find("{*}object") is None else None
                source = _image(archive, "" if image is None else _attribute(image, "href"))
                last, alt = int(end[0]) - 1 if end else rows[0], shape.findtext("{*}desc", "")
                self.pictures.append(Picture(rows[0], last, column, source, alt))
            column += width
        self.texts |= dict.fromkeys(rows if texts else (), texts)


def _as_shown(runs: Iterable[Run]) -> list[Run]:
    """With raised and lowered text written out, and only the emphasis that sets a part apart."""
    runs = [run for run in runs if run[0]]
    if not any(styles for _, styles in runs):
        return runs
    visible = [styles for text, styles in runs if text.strip()]
    partial = [tag for tag in "ubis" if not all(tag in styles for styles in visible)]
    return [
        (
            _in_script(text, next((mark for mark in "^_" if mark in styles), None)),
            "".join(tag for tag in partial if tag in styles and (tag == "u" or text.strip())),
        )
        for text, styles in runs
    ]


def _in_script(text: str, mark: str | None) -> str:
    """Raised or lowered text in Unicode's own signs, or else written as in 2^(1.5)."""
    if not mark or not (core := text.strip()):
        return text
    signs = [_SCRIPTS[mark].get(one, "") for one in core.replace("-", "−")]
    if core in "°′″*®™" or set(core) <= set(_SCRIPTS[mark].values()):
        return text
    written = f"{mark}({core})" if len(core) > 1 else mark + core
    return text.replace(core, "".join(signs) if all(signs) else written)


def _xls_styles(font: xlrd.formatting.Font) -> str:
    flags = (font.underline_type, font.weight > 500, font.italic, font.struck_out)
    return "".join(compress("^_ubis", (font.escapement == 1, font.escapement == 2, *flags)))


def _rich_text(string: Element | None) -> list[Run]:
    """The runs of an XLSX string. A plain one has none."""
    runs = []
    for run in () if string is None else string.iterfind("{*}r"):
        on = (one for one in run.iterfind("{*}rPr/*") if one.get("val") not in _XLSX_OFF)
        names = (name for one in on for name in (one.tag.rpartition("}")[2], one.get("val", "")))
        styles = "".join(_XLSX_STYLES.get(name, "") for name in names)
        runs.append((run.findtext("{*}t", "").replace("_x000D_", ""), styles))
    return _as_shown(runs)


def _ods_runs(element: Element, styles: dict[str, str], outer: str = "") -> Iterator[Run]:
    own = outer + styles.get(_attribute(element, "style-name"), "")
    blank = {"s": " ", "tab": "\t", "line-break": "\n"}.get(element.tag.rpartition("}")[2], "")
    yield blank * int(_attribute(element, "c") or 1) + (element.text or ""), own
    for part in element:
        yield from _ods_runs(part, styles, own)
        yield part.tail or "", own


def _drawings(archive: Archive, path: str) -> Iterator[Picture]:
    links = _links(archive, path)
    for anchor in _part(archive, path).iterfind(".//{*}from/.."):
        corners = ("from/{*}row", "from/{*}col", "to/{*}row", "to/{*}rowOff")
        top, column, last, overhang = (int(anchor.findtext("{*}" + one, 0)) for one in corners)
        blip, about = anchor.find("{*}pic/*/{*}blip"), anchor.find(".//{*}cNvPr")
        # The file of a picture that was cropped or turned is not what the sheet shows.
        changes = chain(anchor.iterfind(".//{*}srcRect"), anchor.iterfind(".//{*}xfrm"))
        is_changed = any(value != "0" for one in changes for value in one.attrib.values())
        link = "" if blip is None or is_changed else links.get(_attribute(blip, "embed"), "")
        source = _image(archive, link)
        if about is not None and about.get("hidden") != "1":
            yield Picture(top, last - (not overhang), column, source, about.get("descr", ""))


def _image(archive: Archive, path: str) -> str | None:
    return data_address(archive.read(path)) if path in archive.paths else None


def _part(archive: Archive, path: str) -> Element:
    return fromstring(archive.read(path) if path in archive.paths else "<none/>")


def _links(archive: Archive, path: str) -> dict[str, str]:
    """The paths that a part of an XLSX refers to, by their ids."""
    folder, name = posixpath.split(path)
    links = _part(archive, f"{folder}/_rels/{name}.rels")
    paths = {one.attrib["Id"]: posixpath.join("/", folder, one.attrib["Target"]) for one in links}
    return {link: posixpath.normpath(path)[1:] for link, path in paths.items()}


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith("}" + name)), "")
