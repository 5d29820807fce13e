"""Characters that cannot be stored, and a safe way to quote what someone typed."""

import re

# PostgreSQL refuses NUL, and UTF-8 has no form for half of a surrogate pair.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def excerpt(text: str, length: int = 60) -> str:
    """The start of a user's text, fit to stand in a message."""
    start = UNSTORABLE.sub("\ufffd", text[:length])
    return start + "…" if len(text) > length else start
