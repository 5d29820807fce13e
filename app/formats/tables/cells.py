"""What a table's cell holds, and how its text is compared with words that we know."""

import math
import re

from app.questions.characters import normal


class NumberCell(str):
    """A workbook's number, with every digit that it stores."""


class PercentCell(str):
    """A workbook's number that is shown as a percentage, such as 25%."""


class DateCell(str):
    """A workbook's date or time, which may be its reading of a typed 3/4 or 1:2."""


class ErrorCell(str):
    """A formula's failure, such as #DIV/0!."""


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


# What stands first in a row of totals below a table.
SUMMARY_LABELS = words(
    "total, totals, sum, mean, average, overall average, group average, class average, median, sd,"
    "average score, mean score, total score, total correct, number correct,"
    "count, percent correct, p value, difficulty, 合計, 計, 平均, 平均点, 全平均,"
    "正答率, 正解率, 正答数, 正解数, 正答者数, 標準偏差"
)


def to_number(text: str) -> float | None:
    """A finite number with a decimal point or comma, or a percentage as a share of 1."""
    text = plain(text)
    digits = text.removesuffix("%").rstrip()
    if not _NUMBER.fullmatch(digits):
        return None
    value = float(digits.replace(",", ".")) / (1 if digits == text else 100)
    return value if math.isfinite(value) else None


def tidy_id(text: str) -> str:
    """An id as it was before a program wrote 7 as 7.0, or a keyboard made it ７."""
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
