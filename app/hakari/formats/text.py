"""Bytes to text."""

import re
from collections.abc import Iterator
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import NamedTuple

from hakari.errors import InvalidError, TooLargeError

MAX_LINES = 1_500_000

# Left to choose among all that it knows, the detector misreads most short legacy files.
_USUAL_ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "cp1252": "Windows-1252",
    "cp932": "Shift_JIS",
    # Not Windows' superset of it, cp949, in which most Japanese names are valid Korean.
    "euc_kr": "EUC-KR",
}


class Decoded(NamedTuple):
    text: str
    encoding: str


def read_bytes(path: str | PathLike[str]) -> bytes:
    try:
        # Path.expanduser raises on a name such as ~$answers.xlsx, which Excel leaves behind.
        return Path(expanduser(path)).read_bytes()  # noqa: PTH111
    except OSError as error:
        raise InvalidError(
            'Cannot read "{path}": {cause}.', path=str(path), cause=error.strerror
        ) from error


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """The file's text without a byte-order mark, and the name of the encoding it was read in."""
    if not encoding and data.isascii() and b"\0" not in data:
        return Decoded(data.decode(), "UTF-8")
    from charset_normalizer import from_bytes  # it takes longer than a small file's whole fit

    by_name = {name: codec for codec, name in _USUAL_ENCODINGS.items()}
    candidates = [by_name.get(encoding, encoding)] if encoding else list(_USUAL_ENCODINGS)
    matches = from_bytes(data, cp_isolation=candidates, threshold=100)
    # Best first, but a few symbols such as ○ or θ are enough to rank UTF-8 below wrong encodings.
    match = min(matches, key=lambda one: one.encoding != "utf_8", default=None)
    if match is None and encoding:
        raise InvalidError(
            'The file cannot be read as "{encoding}". Name the encoding that it was saved in, '
            "such as utf-8, cp1252 or cp932, or name none.",
            encoding=encoding,
        )
    if match is None or "\0" in (text := str(match)):
        raise InvalidError(
            "The file is not text in UTF-8, UTF-16, Windows-1252 or Shift_JIS. "
            "Save it as UTF-8, or say which text encoding it has."
        )
    return Decoded(
        text.removeprefix("\ufeff"), _USUAL_ENCODINGS.get(match.encoding, match.encoding)
    )


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    if text.count("\n") + text.count("\r") - text.count("\r\n") > MAX_LINES:
        raise TooLargeError(
            "The file has more than {limit} lines. Split it into smaller files.", limit=MAX_LINES
        )
    return enumerate(re.split(r"\r\n?|\n", text), 1)
