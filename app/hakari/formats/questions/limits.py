"""Limits, far above real use, that keep reading a file in proportion to its size."""

import re
from collections.abc import Iterator, Sized

from hakari.errors import InvalidError, TooLargeError
from hakari.questions.checks import MAX_ANSWERS
from hakari.questions.markup.checks import MAX_TEXT_LENGTH, too_long

MAX_LINES = 1_500_000

_BASE64 = re.compile(r"[A-Za-z0-9+/]{60,}+")


def check_count(answers: Sized) -> None:
    if len(answers) > 2 * MAX_ANSWERS:
        raise InvalidError(
            "The question has more than {limit} answers or rules. Use fewer.", limit=2 * MAX_ANSWERS
        )


def check_length(text: str) -> None:
    """Refuse early what could never be an item, even without its images."""
    limit = 4 * MAX_TEXT_LENGTH
    if len(text) > limit and len(_BASE64.sub("", text)) > limit:
        raise InvalidError(too_long(MAX_TEXT_LENGTH))


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    if text.count("\n") + text.count("\r") - text.count("\r\n") > MAX_LINES:
        raise TooLargeError(
            "The file has more than {limit} lines. Split it into smaller files.", limit=MAX_LINES
        )
    return enumerate(re.split(r"\r\n?|\n", text), 1)
