"""Rows of text with commas, semicolons, tabs or bars between their cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from hakari.errors import InvalidError

# On a tie the first wins: a file of "0,5;1,5" splits as evenly at its decimal commas.
_DELIMITERS = "\t;,|"
_SAMPLE_CHARACTERS = 2**20
_SAMPLE_ROWS = 200
# Small batches let other threads run, and are freed before the garbage collector scans them.
_CELLS_AT_ONCE = 2**16
_EXCEL_HINT = re.compile(r'"?sep=([\t;,|])"?[\r\n]')
_STARTS_FORMULA = re.compile(r"'*[=+\-@\s]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")

csv.field_size_limit(2**27)  # a cell may hold an image


def escape_formula(text: str) -> str:
    """Text that a spreadsheet would run gets the apostrophe that marks it as text."""
    risky = _STARTS_FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text)
    return "'" + text if risky else text


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _STARTS_FORMULA.match(text) else text


def split_rows(text: str, delimiter: str) -> Iterator[list[list[str]]]:
    """Every row, empty ones too, in batches."""
    rows, done, size = _reader(text, delimiter), 0, 1
    while True:
        batch: list[list[str]] = []
        try:
            batch.extend(islice(rows, size))
        except csv.Error as error:
            raise InvalidError(
                "Row {row} has a quotation mark that is not closed at the end of its cell. Put the "
                "whole cell in quotation marks, and double those inside it.",
                row=done + len(batch) + 1,
            ) from error
        if not batch:
            return
        yield [[]] if not done and _EXCEL_HINT.match(text) else batch
        done += len(batch)
        size = 1 + _CELLS_AT_ONCE // (max(map(len, batch)) + 30)


def needs_no_parser(text: str, delimiter: str) -> bool:
    """Whether each cell is just what stands between two delimiters or ends of lines."""
    if delimiter == " " or '"' in text or _EXCEL_HINT.match(text):
        return False
    is_padded = " " in text and (text[0] == " " or "\n " in text or f"{delimiter} " in text)
    return not is_padded and ("\r" not in text or text.count("\r") == text.count("\r\n"))


def split_cells(text: str, delimiter: str) -> Iterator[tuple[list[str], NDArray[np.intp]]]:
    """Of a text that needs no parser, in batches: the cells, and how many each row has.

    With no list for each row, a long file is read in half the time.
    """
    start = 0
    while start < len(text):
        end = text.find("\n", start + 4 * _CELLS_AT_ONCE) + 1 or len(text)
        part, start = text[start:end].replace("\r", "").removesuffix("\n"), end
        codes = np.frombuffer(part.encode() + b"\n", np.uint8)
        ends = codes[(codes == ord("\n")) | (codes == ord(delimiter))]
        lengths = np.diff(np.flatnonzero(ends == ord("\n")), prepend=-1)
        yield part.replace("\n", delimiter).split(delimiter), lengths


def _reader(text: str, delimiter: str, *, quoted: bool = False) -> Iterator[list[str]]:
    # Programs that write tabs often quote nothing, so that a cell may begin with a bare quote.
    quoted = quoted or delimiter != "\t" or _quotes_pair_up(text)
    # StringIO would hold four bytes for every character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    return csv.reader(
        map(str.strip, lines) if delimiter == " " else lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )


def _quotes_pair_up(text: str) -> bool:
    try:
        return '"' not in text or all(True for _ in _reader(text, "\t", quoted=True))
    except csv.Error:
        return False


def find_delimiter(text: str, *, spaces: bool) -> str:
    """With `spaces`, it may be a run of spaces as well."""
    if hint := _EXCEL_HINT.match(text):
        return hint[1]
    sample = text[:_SAMPLE_CHARACTERS]
    lines = [line for line in sample.splitlines()[:_SAMPLE_ROWS] if line.strip()]
    scores = {one: _delimiter_score(sample, one) for one in _DELIMITERS if one in sample}
    best = max(scores, key=scores.__getitem__, default="\t")
    if spaces and 2 * sum(best in line for line in lines) < len(lines):
        return " " if _delimiter_score(sample, " ") > scores.get(best, 0) else best
    return best


def _delimiter_score(sample: str, delimiter: str) -> int:
    """How many rows the delimiter splits, plus how many of those have the usual width."""
    widths: Counter[int] = Counter()
    # The sample may end inside a quoted cell, and a wrong delimiter trips on the first one.
    with suppress(csv.Error):
        for row in islice(_reader(sample, delimiter), _SAMPLE_ROWS):
            widths[len(row)] += len(row) > 1
    return widths.total() + max(widths.values(), default=0)
