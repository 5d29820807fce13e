"""What one cell of a response file can mean."""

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
_WORDS = dict.fromkeys(_RIGHT.split(), 1.0) | dict.fromkeys(_WRONG.split(), 0.0)
_POINTS_OUT_OF = re.compile(r"(\S+) / [0-9.,]+")


def is_no_answer(text: str) -> bool:
    return plain(text) in _NO_ANSWER or to_number(text) in _NO_ANSWER_NUMBERS


def to_mark(text: str) -> int | None:
    """1 or 0, however it is written."""
    value = _WORDS.get(plain(text).removesuffix("\ufe0f"), to_number(text))
    return int(value) if value in (0, 1) else None


def to_points(text: str) -> float | None:
    """The 0.5 of "0.5" or of "0.50 / 1"."""
    out_of = _POINTS_OUT_OF.fullmatch(plain(text))
    points = to_number(out_of[1] if out_of else text)
    return to_mark(text) if points is None else points
