"""Every rule that an uploaded item must meet, each with its own words for a teacher."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from difflib import get_close_matches
from typing import Any, Literal, get_args

from hakari.errors import InvalidError, Problem
from hakari.messages import Message
from hakari.questions.characters import CONTROL, UNSTORABLE, excerpt
from hakari.questions.markup.checks import text_faults, too_long
from hakari.questions.markup.rendering import TextFormat, plain_text
from hakari.questions.numbers import parse_key
from hakari.questions.typed_text import is_blank

Kind = Literal["choice", "multi", "number", "text"]
Difficulty = Literal["easy", "medium", "hard"]

OPTION_KINDS = ("choice", "multi")
MAX_CODE_LENGTH = 200
MAX_TOPIC_LENGTH = 200
MAX_OPTIONS = 50
MAX_ANSWERS = 100
MAX_ANSWER_LENGTH = 1000

_WORDS = {
    "kind": get_args(Kind),
    "text_format": get_args(TextFormat),
    "difficulty": get_args(Difficulty),
}
_SWITCHES = ("shuffle", "case_sensitive", "wildcards", "provisional")
_STANDARD_ERROR = (lambda se: 0 < se <= 1000, Message("Give a number above 0 and at most 1000."))
# NaN fails every comparison, so each of these refuses it.
_RANGES: dict[str, tuple[Callable[[float], bool], Message]] = {
    "a": (lambda a: 0 < a <= 10, Message("Give a number above 0 and at most 10, such as 0.8.")),
    "b": (lambda b: -10 <= b <= 10, Message("Give a number from -10 to 10, such as -0.5.")),
    "c": (lambda c: 0 <= c < 1, Message("Give a number from 0 to below 1, such as 0.25.")),
    "se_a": _STANDARD_ERROR,
    "se_b": _STANDARD_ERROR,
    "tolerance": (lambda t: 0 <= t < 1e308, Message("Give a number of 0 or more, such as 0.01.")),
}
_ONLY_FOR_KINDS = {
    "options": OPTION_KINDS,
    "answers": ("number", "text"),
    "tolerance": ("number",),
    "case_sensitive": ("text",),
    "wildcards": ("text",),
}
_STARTS_WITH_WORDS = re.compile(r"(?:<(?:p|div|span)\b[^<>]*>)*[\w\\$]")

_REQUIRED = Message("This is required, and cannot be blank.")
_NOT_TEXT = Message("Give this as text, in quotes.")
_NOT_SWITCH = Message("Give true or false, without quotes.")


def item_problems(fields: Mapping[str, Any], known: Collection[str]) -> Iterator[Problem]:
    """All the faults of one item, whose null fields have been left out."""
    yield from _unknown_fields(fields, known)
    if why := _line_fault(fields.get("code", ""), MAX_CODE_LENGTH, required=True):
        yield Problem("code", why)
    if why := _line_fault(fields.get("topic", ""), MAX_TOPIC_LENGTH, required=False):
        yield Problem("topic", why)
    for name, value in {"kind": None, **fields}.items():
        if why := _setting_fault(name, value):
            yield Problem(name, why)

    text_format = fields.get("text_format", "markdown")
    if text_format not in _WORDS["text_format"]:
        text_format = "plain"
    yield from _text_problems("stem", fields.get("stem", ""), text_format, required=True)
    explanation = fields.get("explanation", "")
    yield from _text_problems("explanation", explanation, text_format, required=False)

    kind = fields.get("kind", "")
    if kind in _WORDS["kind"]:
        yield from _misplaced_fields(fields, kind)
        if kind in OPTION_KINDS:
            yield from _option_problems(fields.get("options", []), text_format)
        else:
            yield from _answer_problems(fields.get("answers", []), numeric=kind == "number")


def _unknown_fields(
    fields: Mapping[str, Any], known: Collection[str], prefix: str = ""
) -> Iterator[Problem]:
    for name in fields:
        if name in known:
            continue
        shown = excerpt(str(name))
        if close := get_close_matches(shown.lower(), known, n=1):
            why = Message('There is no such field. Did you mean "{name}"?', name=close[0])
        else:
            why = Message("There is no such field. Use only: {names}.", names=", ".join(known))
        yield Problem(prefix + shown, why)


def _setting_fault(name: str, value: object) -> Message | None:
    if name in _WORDS and value not in _WORDS[name]:
        return Message("Give one of: {words}.", words=", ".join(_WORDS[name]))
    if name in _SWITCHES and not isinstance(value, bool):
        return _NOT_SWITCH
    if name in _RANGES:
        allows, advice = _RANGES[name]
        if isinstance(value, bool) or not isinstance(value, int | float) or not allows(value):
            return advice
    return None


def _misplaced_fields(fields: Mapping[str, Any], kind: str) -> Iterator[Problem]:
    for name, kinds in _ONLY_FOR_KINDS.items():
        value = fields.get(name, [])
        if kind not in kinds and value not in ([], 0) and not _setting_fault(name, value):
            why = Message(
                'An item of the kind "{kind}" does not take this. Remove it, or change the kind.',
                kind=kind,
            )
            yield Problem(name, why)


def _string_fault(value: object, *, required: bool) -> Message | None:
    if not isinstance(value, str):
        return _NOT_TEXT
    if UNSTORABLE.search(value):
        return Message("This holds a NUL or half of a surrogate pair. Remove that character.")
    return _REQUIRED if required and is_blank(value) else None


def _line_fault(value: Any, limit: int, *, required: bool) -> Message | None:
    if why := _string_fault(value, required=required):
        return why
    if len(value) > limit:
        return too_long(limit)
    if CONTROL.search(value.strip()):
        return Message("Write this on one line, with no tabs or control characters.")
    return None


def _text_problems(
    where: str, value: Any, text_format: TextFormat, *, required: bool
) -> list[Problem]:
    if why := _string_fault(value, required=required):
        return [Problem(where, why)]
    faults = text_faults(value, text_format)
    if required and not faults and text_format == "html" and _shows_nothing(value):
        faults = [_REQUIRED]
    return [Problem(where, why) for why in faults]


def _shows_nothing(html: str) -> bool:
    if _STARTS_WITH_WORDS.match(html) or "<img" in html.lower():
        return False
    return is_blank(plain_text(html, "html"))


def _option_problems(options: object, text_format: TextFormat) -> Iterator[Problem]:
    if not isinstance(options, list | tuple) or not 2 <= len(options) <= MAX_OPTIONS:
        yield Problem("options", Message("Give a list of 2 to {limit} options.", limit=MAX_OPTIONS))
        return
    may_be_right = False
    for index, option in enumerate(options):
        where = f"options[{index}]"
        if not isinstance(option, Mapping):
            yield Problem(where, Message('Give an object with "text" and "correct".'))
            may_be_right = True
            continue
        yield from _unknown_fields(option, ("text", "correct"), f"{where}.")
        text, correct = option.get("text", ""), option.get("correct", False)
        yield from _text_problems(f"{where}.text", text, text_format, required=True)
        if not isinstance(correct, bool):
            yield Problem(f"{where}.correct", _NOT_SWITCH)
        may_be_right |= correct is not False
    if not may_be_right:
        yield Problem("options", Message("No option is right. Mark at least one as correct."))


def _answer_problems(answers: object, *, numeric: bool) -> Iterator[Problem]:
    if not isinstance(answers, list | tuple) or not 1 <= len(answers) <= MAX_ANSWERS:
        why = Message("Give a list of 1 to {limit} right answers.", limit=MAX_ANSWERS)
        yield Problem("answers", why)
        return
    for index, answer in enumerate(answers):
        if fault := _answer_fault(answer, numeric=numeric):
            yield Problem(f"answers[{index}]", fault)


def _answer_fault(answer: Any, *, numeric: bool) -> Message | None:
    if isinstance(answer, int | float) and not isinstance(answer, bool):
        if not abs(answer) < 1e308:
            return Message("Give a finite number.")
        answer = str(answer)
    if why := _string_fault(answer, required=True):
        return why
    if len(answer) > MAX_ANSWER_LENGTH:
        return too_long(MAX_ANSWER_LENGTH)
    if numeric:
        try:
            parse_key(answer)
        except InvalidError as error:
            return error.message
    return None
