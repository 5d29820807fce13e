"""What the writers of quiz files share: HTML that others can show, and a list of losses."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Context
from fractions import Fraction
from functools import partial

from hakari.errors import Problem
from hakari.formats.questions.drafts import decimal_text
from hakari.formats.questions.markup import from_base64, to_html
from hakari.messages import Message
from hakari.questions import typed_text
from hakari.questions.item import Content, Item
from hakari.questions.kinds import Choice, Number, Options, Text
from hakari.questions.kinds.typed import MAX_ANSWERS
from hakari.questions.markup.rendering import replace_images
from hakari.questions.markup.sources import EMBEDDED_IMAGE
from hakari.questions.numbers import parse_key

_PARAMETERS = Message(
    "This format has no place for a, b and the other parameters. The JSON export keeps them."
)
_ROUNDED = Message("A key with no exact decimal form was rounded, and given a tiny tolerance.")
_FRACTIONS = Message("Other systems take no fractions: 1/2 must be typed there as 0.5.")
_SPELLINGS = Message(
    "Other systems compare typed text letter for letter. The usual spellings were added, but "
    "other spacing or punctuation will count as wrong there."
)
_KEYBOARD = str.maketrans("‘’“”−–—", "''\"\"---")
_FLOAT_DIGITS = Context(prec=15)

Lose = Callable[[Message], None]  # notes a loss of the item that is being written


class Losses:
    """Says each kind of loss once, with the questions that it affects."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._codes: dict[Message, dict[str, None]] = defaultdict(dict)
        for item in items:
            if any(value is not None for value in (item.a, item.b, item.c, item.difficulty)):
                self.add(item, _PARAMETERS)

    def add(self, item: Item, why: Message) -> None:
        self._codes[why][item.code] = None

    def of(self, item: Item) -> Lose:
        return partial(self.add, item)

    def problems(self) -> list[Problem]:
        return [Problem(_places(list(codes)), why) for why, codes in self._codes.items()]


def _places(codes: list[str]) -> str:
    first = ", ".join(codes[:5])
    if len(codes) <= 5:
        return first
    return Message("{codes} and {count} more", codes=first, count=len(codes) - 5)


def html_texts(item: Item) -> tuple[str, list[str], str]:
    """The stem, options and explanation. No two systems agree on Markdown, or on $."""
    format = item.text_format
    options = [to_html(text, format, inline=True) for text in item.option_texts]
    stem, explanation = (
        to_html(one, format, inline=False) for one in (item.stem, item.explanation)
    )
    return stem, options, explanation


def with_image_files(html: str, store: Callable[[str, bytes], str]) -> str:
    """The HTML with each image handed to `store` under a file name, to get its address."""

    def replace(address: str) -> str:
        embedded = EMBEDDED_IMAGE.fullmatch(address)
        if not embedded:
            return address
        data = from_base64(embedded["base64"])
        ending = address.partition(";")[0].partition("/")[2].lower()
        return store(f"{hashlib.sha256(data).hexdigest()[:16]}.{ending}", data)

    return replace_images(html, "html", replace)


def decimal_keys(item: Number, lose: Lose) -> list[tuple[str, str]]:
    """Each right number and its tolerance, as decimals."""
    keys = []
    for answer in item.answers:
        value, tolerance = parse_key(answer, item.tolerance)
        if value.denominator > 1 or "/" in answer:
            lose(_FRACTIONS)
        if Fraction(decimal_text(value)) != value:
            lose(_ROUNDED)
            rounded = _FLOAT_DIGITS.divide(value.numerator, value.denominator)
            value = Fraction(rounded)
            tolerance = tolerance or Fraction(10) ** (rounded.adjusted() - 14)
        keys.append((decimal_text(value), decimal_text(tolerance)))
    return keys


def spellings(item: Text, lose: Lose) -> list[str]:
    """The right answers, then the usual ways to type them, for systems that compare letters."""
    keys = [" ".join(answer.split()) for answer in item.answers]
    found = dict.fromkeys(keys)
    for key in keys:
        if not key.replace(" ", "").isalnum():
            lose(_SPELLINGS)
        for one in (key.translate(_KEYBOARD), typed_text.meaning(key, case_sensitive=True)):
            for other in (one, one.replace("'", "’"), one.rstrip(".。")):
                same_stars = other.count("*") == key.count("*") or not item.wildcards
                if other and same_stars and typed_text.matches(other, key, **item.switches):
                    found[other] = None
    return list(found)[:MAX_ANSWERS]


def moodle_patterns(item: Text, lose: Lose) -> list[str]:
    """To Moodle, a * in a typed answer is always a wildcard."""
    return [one if item.wildcards else one.replace("*", r"\*") for one in spellings(item, lose)]


def moodle_fractions(item: Options, lose: Lose) -> list[str]:
    """Each option's percentage. In a multi, any wrong option cancels all of the credit."""
    right = sum(option.correct for option in item.options)
    if item.kind == "choice":
        return ["100" if option.correct else "0" for option in item.options]
    if right > 1:
        lose(Message("Moodle gives partial credit for some of the right options."))
    if right > 10 and right != 20:
        why = Message('Moodle has no grade for so many right options: import with "nearest grade".')
        lose(why)
    return [f"{round(100 / right, 5):.7g}" if option.correct else "-100" for option in item.options]


def true_false_key(item: Content) -> bool | None:
    """The key of a true/false question, or None for any other."""
    if not isinstance(item, Choice) or item.option_texts != ["True", "False"]:
        return None
    true, false = item.options
    return true.correct if true.correct != false.correct else None
