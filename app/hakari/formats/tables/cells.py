"""A table's cells: their types, their column letters, and their text as a word or number."""

import math
import re
from decimal import Decimal
from functools import cache
from typing import NamedTuple, Self

from hakari.questions.characters import normal


class NumberCell(str):
    """A workbook's number as the sheet shows it. `to_number` gives the value that is stored."""

    value: float

    def __new__(cls, shown: str, value: float = 0) -> Self:
        cell = super().__new__(cls, shown)
        cell.value = value
        return cell

    def __eq__(self, other: object) -> bool:
        """Compares the values too: a mark of 0.5 that is shown as 1 is not a mark of 1."""
        return str.__eq__(self, other) is True and getattr(other, "value", self.value) == self.value

    __hash__ = str.__hash__

    def bare(self) -> str:
        """The number as shown, without its currency, unit or thousands separators."""
        if not (found := _SHOWN_NUMBER.search(self)) or "%" in self:
            return str(self)
        if "/" in found[0]:
            return "-" * (self.value < 0) + found[0]
        digits = Decimal(re.sub(r"\D", "", found[0]))
        # The value tells where the point goes, whichever marks the sheet's language uses.
        places = round((Decimal(abs(self.value)) / digits).log10()) if digits and self.value else 0
        return "-" * (self.value < 0 < digits) + format(digits.scaleb(places), "f")


class DateCell(str):
    """A workbook's date or time in ISO form. It may be its reading of a typed 3/4 or 1:2."""

    shown: str

    def __new__(cls, iso: str, shown: str = "") -> Self:
        cell = super().__new__(cls, iso)
        cell.shown = shown
        return cell


class EmphasisedCell(str):
    """A workbook's text, some of which is underlined, bold, italic or struck out."""

    runs: list[tuple[str, str]]  # each part, with its HTML tags as letters

    def __new__(cls, *runs: tuple[str, str]) -> Self:
        cell = super().__new__(cls, "".join(text for text, _ in runs).strip())
        cell.runs = list(runs)
        return cell


class ErrorCell(str):
    """A formula's failure, such as #DIV/0!."""


class Picture(NamedTuple):
    """Something drawn on a sheet. Rows and columns count from 0, and row -1 is an unknown place."""

    top: int
    bottom: int
    column: int
    source: str | None = None  # a data: address, if it is a plain image
    description: str = ""


_SHOWN_NUMBER = re.compile(r"(\d+ )?\d+/\d+|\d([.,'’ ]?\d)*")
_SCRIPT = re.compile("[²³¹⁰-₟]")
_NUMBER = re.compile(r"[+-]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)
# Separators go, except between digits: Q1.1 is not Q11.
_SEPARATORS = re.compile(r"(?<=\d)([\W_]+)(?=\d)|[\W_]+")
_ROUNDED_ID = re.compile(r"[0-9][.,][0-9]{1,5}E\+[1-9][0-9]")
_NARROW_DIGITS = str.maketrans("０１２３４５６７８９", "0123456789")
_ACCENTS = dict.fromkeys(range(0x300, 0x370))


def plain(text: str) -> str:
    """The text without regard to case, character width or stray spaces."""
    return " ".join(normal("NFKC", text).casefold().replace("−", "-").split())


def fold(text: str) -> str:
    """A heading without regard to case, width, accents, spaces or punctuation."""
    bare = normal("NFKD", text).casefold().translate(_ACCENTS)
    return _SEPARATORS.sub(lambda gap: "." if gap[1] else "", normal("NFC", bare))


def words(listed: str) -> frozenset[str]:
    """The folded forms of headings that are listed with commas between them."""
    return frozenset(map(fold, listed.split(",")))


# The label of a row of totals below a table.
SUMMARY_LABELS = words(
    "total, totals, sum, mean, average, overall average, group average, class average, median, sd,"
    "average score, mean score, total score, total correct, number correct,"
    "count, percent correct, p value, difficulty, 合計, 計, 平均, 平均点, 全平均,"
    "正答率, 正解率, 正答数, 正解数, 正答者数, 標準偏差"
)


def to_number(text: str) -> float | None:
    """A finite number with a decimal point or comma, or a percentage as a share of 1."""
    if isinstance(text, NumberCell):
        return text.value if math.isfinite(text.value) else None
    if _SCRIPT.search(text):  # `plain` would make 10² into 102
        return None
    text = plain(text)
    digits = text.removesuffix("%").rstrip()
    if not _NUMBER.fullmatch(digits):
        return None
    value = float(digits.replace(",", ".")) / (1 if digits == text else 100)
    return value if math.isfinite(value) else None


def tidy_id(text: str) -> str:
    """An id in its usual form: 7 for 7.0 or ７."""
    if not text.isascii():
        text = normal("NFC", text).translate(_NARROW_DIGITS)
    text = text.strip()
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def is_rounded_id(text: str) -> bool:
    """Excel saves an id of twelve digits or more as 1.23457E+11, which many people then share."""
    return "E+" in text and bool(_ROUNDED_ID.fullmatch(text))


def brief(text: str) -> str:
    """Enough of a cell's text to quote in a message."""
    text = " ".join(text.split())
    return text if len(text) <= 40 else text[:39] + "…"


def column_letter(column: int) -> str:
    return (column_letter(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)


@cache
def column_index(letters: str) -> int:
    return sum((ord(one) - 64) * 26**power for power, one in enumerate(letters.upper()[::-1])) - 1
