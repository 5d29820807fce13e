"""An answer or a key in a cell: a mark, nothing, or options' labels such as B, ウ, ACD or 1;3."""

import re

from hakari.formats.tables.cells import plain, to_number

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


def is_no_answer(text: str) -> bool:
    return plain(text) in _NO_ANSWER or to_number(text) in _NO_ANSWER_NUMBERS


def to_mark(text: str, most: int = 1) -> int | None:
    """1 or 0, however it is written, or a whole number up to the most."""
    value = _MARK_WORDS.get(plain(text).removesuffix("\ufe0f"), to_number(text))
    return int(value) if value is not None and value in range(most + 1) else None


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


def option_positions(text: str, first: int = 1) -> list[int]:
    """The positions, from 0, that the text names by letters, or by numbers from `first`."""
    return letter_positions(text) or [number - first for number in whole_numbers(text) or ()]
