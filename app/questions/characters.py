"""Characters that cannot be stored, and safe ways to quote and compare what someone typed."""

import re
import unicodedata
from typing import Literal

CONTROL = re.compile(r"[\x00-\x1f\x7f]")
# PostgreSQL refuses NUL, and UTF-8 has no form for half of a surrogate pair.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# No script stacks this many marks on one letter.
_RUN_OF_MARKS = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){500}")


def normal(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Sorting a run of combining marks takes quadratic time, so a joiner breaks up long runs."""
    if len(text) > 500:
        text = _RUN_OF_MARKS.sub("\\g<0>\u034f", text)
    return unicodedata.normalize(form, text)


def excerpt(text: str, length: int = 60) -> str:
    """The start of a user's text, fit to stand in a message."""
    start = UNSTORABLE.sub("\ufffd", text[:length])
    return start + "…" if len(text) > length else start
