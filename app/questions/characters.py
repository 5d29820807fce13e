"""Characters that cannot be stored, and safe ways to quote and compare what someone typed."""

import re
import unicodedata
from typing import Literal

CONTROL = re.compile(r"[\x00-\x1f\x7f]")
# PostgreSQL refuses NUL, and UTF-8 has no form for half of a surrogate pair.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# No script stacks this many marks on one letter.
_RUN_OF_MARKS = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){500}")
_DIGITS = re.compile(r"[0-9]+")
_PLAIN_LETTERS = str.maketrans(
    {
        **dict.fromkeys(map(chr, range(0x300, 0x370)), ""),  # accents, once decomposed
        **dict(zip("øłđðħı’‘−–—‐", "olddhi''----", strict=True)),
        **{"æ": "ae", "œ": "oe", "þ": "th"},
        **{chr(kana + 0x60): chr(kana) for kana in range(ord("ぁ"), ord("ゖ") + 1)},
    }
)


def normal(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Sorting a run of combining marks takes quadratic time, so a joiner breaks up long runs."""
    if len(text) > 500:
        text = _RUN_OF_MARKS.sub("\\g<0>\u034f", text)
    return unicodedata.normalize(form, text)


def excerpt(text: str, length: int = 60) -> str:
    """The start of a user's text, fit to stand in a message."""
    start = UNSTORABLE.sub("\ufffd", text[:length])
    return start + "…" if len(text) > length else start


def search_fold(text: str) -> str:
    """The text without case, accents or width, so that "zoe" finds "Zoë"."""
    if not text.isascii():
        text = normal("NFKD", text).casefold().translate(_PLAIN_LETTERS)
    return " ".join(text.lower().split())


def sort_key(text: str) -> tuple[str, str]:
    """Puts Élodie before Fay, and q2 before q10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), search_fold(text)), text
