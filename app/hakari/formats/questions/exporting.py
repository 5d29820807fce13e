"""What the writers of quiz files share: HTML that others can show, and a list of losses."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Context
from fractions import Fraction
from functools import partial
from html import escape

from hakari.errors import Problem
from hakari.formats.questions.drafts import PASSAGE_CLASS, QUESTION_CLASS, SLOT, decimal_text, slot
from hakari.formats.questions.markup import Write, as_source, from_base64, to_html
from hakari.messages import Message
from hakari.questions import typed_text
from hakari.questions.item import Content, Item
from hakari.questions.kinds import Choice, Gaps, Match, Multi, Number, Options, Text
from hakari.questions.kinds.gaps import GAP
from hakari.questions.kinds.typed import MAX_ANSWERS
from hakari.questions.markup.rendering import plain_text, render, replace_media
from hakari.questions.markup.sources import EMBEDDED_MEDIA
from hakari.questions.numbers import parse_key

_PARAMETERS = Message(
    "This format has no place for a, b and the other parameters. The JSON export keeps them."
)
NO_SUCH_KIND = Message(
    "This format has no such kind of question, so it was left out. The JSON export keeps it."
)
_BRACKETS = str.maketrans(slot(""), "[]")
ROUNDED = Message("A key with no exact decimal form was rounded, and given a tiny tolerance.")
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

    def __init__(self) -> None:
        self._codes: dict[Message, dict[str, None]] = defaultdict(dict)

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


def writable(items: Sequence[Item], losses: Losses, *more_kinds: str) -> list[Item]:
    """Those that a format can hold, if it has these kinds besides the four that all have."""
    kept = []
    for item in items:
        kinds = {item.kind, *(gap.kind for gap in getattr(item, "gaps", ()))}
        if not kinds <= {"choice", "multi", "number", "text", *more_kinds}:
            losses.add(item, NO_SUCH_KIND)
            continue
        if any(value is not None for value in (item.a, item.b, item.c, item.difficulty)):
            losses.add(item, _PARAMETERS)
        if item.never_with:
            losses.add(item, Message("This format cannot keep questions apart from each other."))
        kept.append(item)
    return kept


def one_variant(item: Item, lose: Lose) -> Item:
    if not item.variables:
        return item
    lose(Message("Only one variant was written. The JSON and spreadsheet exports keep them all."))
    fields = item.variant({}).stored()
    return Item.model_validate(fields | {"code": item.code, "topic": item.topic})


def stem_html(item: Content, write: Write = as_source) -> str:
    """No two systems agree on Markdown, or on $. Each gap is a slot, outside any formula."""
    if not isinstance(item, Gaps):
        return to_html(item.stem, item.text_format, inline=False, write=write)

    def before_its_gaps(formula: str, mathml: str) -> str:
        gaps = "".join(f" {gap[0]}" for gap in SLOT.finditer(formula))
        return write(formula.translate(_BRACKETS), mathml.translate(_BRACKETS)) + gaps

    stem = GAP.sub(lambda gap: slot(int(gap[1])), item.stem.translate(_BRACKETS))
    return to_html(stem, item.text_format, inline=False, write=before_its_gaps)


def below_passage(item: Content, stem: str, html: Callable[..., str], attribute: str) -> str:
    """The passage goes with each question, since other systems may ask any one alone."""
    if not (passage := item.formatted_passage):
        return stem
    text = html(passage.text or "", passage.text_format, inline=False)
    return (
        f'<div class="{PASSAGE_CLASS}" {attribute}="{escape(passage.code)}">{text}</div>'
        f'<div class="{QUESTION_CLASS}">{stem}</div>'
    )


def html_texts(item: Content) -> tuple[str, list[str], str]:
    """The stem below its passage, the options and the explanation."""
    stem = below_passage(item, stem_html(item), to_html, "title")
    options = [option_html(item, text) for text in item.option_texts]
    return stem, options, to_html(item.explanation, item.text_format, inline=False)


def option_html(item: Content, text: str) -> str:
    return to_html(text, item.text_format, inline=True)


def option_words(item: Content, text: str, lose: Lose) -> str:
    """For a drop-down list, which holds plain text."""
    if "<" in render(text, item.text_format, inline=True):
        lose(Message("Formulas, images and formatting in drop-down lists became plain text."))
    return plain_text(text, item.text_format) or "?"


def moodle_pairs(item: Match, lose: Lose) -> list[tuple[str, str]]:
    """Each prompt as HTML and its match as plain text. A decoy has no prompt."""
    pairs = [(option_html(item, pair.left), pair.right) for pair in item.pairs]
    pairs += [("", text) for text in item.decoys]
    return [(left, option_words(item, right, lose)) for left, right in pairs]


def with_media_files(html: str, store: Callable[[str, bytes], str]) -> str:
    """The HTML with each image and sound handed to `store` under a name, to get its address."""

    def replace(address: str) -> str:
        embedded = EMBEDDED_MEDIA.fullmatch(address)
        if not embedded:
            return address
        data = from_base64(embedded["base64"])
        ending = address.partition(";")[0].partition("/")[2].lower().replace("mpeg", "mp3")
        return store(f"{hashlib.sha256(data).hexdigest()[:16]}.{ending}", data)

    return replace_media(html, "html", replace)


def decimal_keys(item: Number, lose: Lose) -> list[tuple[str, str]]:
    """Each right number and its tolerance, as decimals."""
    keys = []
    for answer in item.answers:
        value, tolerance = parse_key(answer, item.tolerance)
        if value.denominator > 1 or "/" in answer:
            lose(_FRACTIONS)
        if Fraction(decimal_text(value)) != value:
            lose(ROUNDED)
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
    """Each option's percentage. Without partial credit, any wrong tick cancels all of it."""
    right = sum(option.correct for option in item.options)
    if item.kind == "choice":
        return ["100" if option.correct else "0" for option in item.options]
    if is_all_or_nothing(item):
        lose(Message("Moodle gives partial credit for some of the right options."))
    if right > 20:
        why = Message('Moodle has no grade for so many right options: import with "nearest grade".')
        lose(why)
    shares = [f"{round(100 / right, 5):.7g}"] * right
    if 10 < right < 20:  # Moodle refuses any share between 5 and 10
        lose(Message("Moodle has no equal share for so many right options: some count double."))
        shares = ["10"] * (20 - right) + ["5"] * (2 * right - 20)
    penalty, left = "-100" if is_all_or_nothing(item) else f"-{shares[0]}", iter(shares)
    return [next(left) if option.correct else penalty for option in item.options]


def is_all_or_nothing(item: Content) -> bool:
    several = isinstance(item, Multi) and sum(option.correct for option in item.options) > 1
    return several and item.max_marks == 1


def true_false_key(item: Content) -> bool | None:
    """The key of a true/false question, or None for any other."""
    if not isinstance(item, Choice) or item.option_texts != ["True", "False"]:
        return None
    true, false = item.options
    return true.correct if true.correct != false.correct else None
