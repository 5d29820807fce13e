"""What a table's cell holds: a number, a known word, a mark, or the label of an option."""

import math
import re
from decimal import Decimal
from typing import NamedTuple, Self

from hakari.questions.characters import normal

_NO_ANSWER = {
    *("", "na", "n/a", "#n/a", "<na>", "nan", "null", ".", "-", "--", "–", "—", "―", "‐", "ー"),
    *("blank", "omit", "omitted", "missing", "skipped", "未回答", "無回答", "未解答", "無解答"),
    *("無答", "欠席"),
}
_NO_ANSWER_NUMBERS = {-99, -999}
_RIGHT = "true correct right vrai wahr verdadero verdadeiro vero ○ ◯ 〇 ◎ ⭕ o ✓ ✔ ✅ 正 正解 正答"
_WRONG = "false incorrect wrong faux falsch falso × ✕ ✖ ✗ ✘ ❌ ☓ x 誤 不正解 誤答"
_MARK_WORDS = dict.fromkeys(_RIGHT.split(), 1.0) | dict.fromkeys(_WRONG.split(), 0.0)
_POINTS_OUT_OF = re.compile(r"(\S+) / [0-9.,]+")

_KANA = "アイウエオカキクケコ"
_POSITIONS = {
    letter: position
    for alphabet in ("abcdefghijklmnopqrstuvwxyz", _KANA, "あいうえおかきくけこ")
    for position, letter in enumerate(alphabet)
}
_LABEL_WORDS = re.compile(r"\b(option|choice|answer|and)(?![a-z]{2})|選択肢|番目?|と")
_GAPS = re.compile(r"[\s,;|/&+、・()\[\]_]+|\.(?![0-9])")
_WHOLE_NUMBER = re.compile(r"([0-9]{1,3})(\.0+)?")
CIRCLED = re.compile(r"[①-⑳]")


class NumberCell(str):
    """A workbook's number as the sheet shows it. `to_number` gives the value that is stored."""

    value: float

    def __new__(cls, shown: str, value: float = 0) -> Self:
        cell = super().__new__(cls, shown)
        cell.value = value
        return cell

    def __eq__(self, other: object) -> bool:
        """So that no set or cache takes a mark of 0.5, shown as 1, for a mark of 1."""
        return str.__eq__(self, other) is True and getattr(other, "value", self.value) == self.value

    __hash__ = str.__hash__

    def bare(self) -> str:
        """As it is rounded, without a currency, a unit or marks between its thousands."""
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


# What stands first in a row of totals below a table.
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


def is_no_answer(text: str) -> bool:
    return plain(text) in _NO_ANSWER or to_number(text) in _NO_ANSWER_NUMBERS


def to_mark(text: str) -> int | None:
    """1 or 0, however it is written."""
    value = _MARK_WORDS.get(plain(text).removesuffix("\ufe0f"), to_number(text))
    return int(value) if value in (0, 1) else None


def to_points(text: str) -> float | None:
    """The 0.5 of "0.5" or of "0.50 / 1"."""
    out_of = _POINTS_OUT_OF.fullmatch(plain(text))
    points = to_number(out_of[1] if out_of else text)
    return to_mark(text) if points is None else points


def _label_parts(text: str) -> list[str]:
    spaced = CIRCLED.sub(r" \g<0> ", text)
    return _GAPS.sub(" ", _LABEL_WORDS.sub(" ", plain(spaced))).split() if len(text) < 250 else []


def letter_positions(text: str) -> list[int] | None:
    """The positions, from 0, if the text is letters of which none is repeated."""
    letters = "".join(_label_parts(text))
    if letters and len(set(letters)) == len(letters) and set(letters) <= _POSITIONS.keys():
        return [_POSITIONS[letter] for letter in letters]
    return None


def whole_numbers(text: str) -> list[int] | None:
    """The numbers as written, if the text is whole numbers of which none is repeated."""
    matches = [_WHOLE_NUMBER.fullmatch(part) for part in _label_parts(text)]
    numbers = [int(match[1]) for match in matches if match]
    return numbers if numbers and len(set(numbers)) == len(matches) else None


def is_label(text: str) -> bool:
    """Whether the text is one letter or one digit."""
    numbers = whole_numbers(text) or [10]
    return len(letter_positions(text) or ()) == 1 or (len(numbers) == 1 and numbers[0] < 10)
