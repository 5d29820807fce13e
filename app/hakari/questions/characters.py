"""Characters that cannot be stored, and safe ways to quote and compare what someone typed."""

import html
import re
import unicodedata
from typing import Literal

CONTROL = re.compile(r"[\x00-\x1f\x7f]")
# PostgreSQL refuses NUL, and UTF-8 has no form for half of a surrogate pair.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# Pasted text and right-to-left keyboards bring these along.
INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
    "\U000e0000-\U000e01ef]"
)
# Compatibility normalisation alone would turn 2² into 22 and 1½ into 11/2.
RAISED = re.compile("[⁰¹²³⁴-ⁿⁱᵃᵇᶜᵈᵉʰᵏᵐᵖʳˢᵗˣʸᶻ]+")
VULGAR_FRACTION = re.compile("(?=[¼-¾⅐-⅞])")
# No script stacks this many marks on one letter.
_RUN_OF_MARKS = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){500}")
_DIGITS = re.compile(r"[0-9]+")
# Spaces, what stands between the parts of a name, and characters that cannot be seen.
_NOT_OF_A_NAME = re.compile(
    r"[\s.,'`ʼ_()=・·、。\-\xad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
    r"\U000e0100-\U000e01ef]"
)
_LONGEST_NAME_KEY = 500  # what fits in a PostgreSQL index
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


def name_key(name: str) -> str:
    """Equal for two spellings of one person's name, and in the order in which names are listed.

    It is stored, so a change to it or to search_fold needs a migration.
    """
    padded = sort_key(name)[0]
    return (_NOT_OF_A_NAME.sub("", padded) or padded)[:_LONGEST_NAME_KEY]


def unescape(text: str) -> str:
    """As html.unescape, which raises an error for a reference of thousands of digits."""
    return html.unescape(re.sub(r"&#[0-9]{100,};?", "\ufffd", text) if "&#" in text else text)
