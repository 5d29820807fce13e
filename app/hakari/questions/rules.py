"""Rules for an item's fields, as pydantic annotations whose faults a teacher can read.

They apply only when validation is given a `Checking` context. A stored revision is loaded without
one, so it still loads after a rule has been tightened.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, NamedTuple

from pydantic import Strict, ValidationError, ValidationInfo, WrapValidator

from hakari.errors import Problem
from hakari.messages import Message
from hakari.questions.characters import CONTROL, UNSTORABLE, excerpt
from hakari.questions.markup.checks import text_faults, too_long
from hakari.questions.markup.rendering import TextFormat, plain_text
from hakari.questions.typed_text import is_blank

_REQUIRED = Message("This is required, and cannot be blank.")
_UNSTORABLE = Message("This holds a NUL or half of a surrogate pair. Remove that character.")
_PLAIN_WORDS = {
    "missing": _REQUIRED,
    "string_type": Message("Give this as text, in quotes."),
    "string_unicode": _UNSTORABLE,
    "bool_type": Message("Give true or false, without quotes."),
}
_STARTS_WITH_WORDS = re.compile(r"(?:<(?:p|div|span)\b[^<>]*>)*[\w\\$]")


class Checking(NamedTuple):
    """The validation context that turns the rules on."""

    text_format: TextFormat
    markup: bool = True  # false for an item's later variants, which differ only in their values


def rule(
    check: Callable[[Any, Checking], Iterable[Message]] = lambda *_: (),
    *,
    mistyped: Message | None = None,
) -> WrapValidator:
    """check yields the faults of a value. mistyped replaces pydantic's words for a wrong type."""

    def validate(raw: Any, handler: Callable[[Any], Any], info: ValidationInfo) -> Any:
        if info.context is None:
            return handler(raw)
        try:
            value = handler(raw)
        except ValidationError:
            if mistyped:
                raise ValueError(mistyped) from None
            raise
        if value is not None and (faults := list(check(value, info.context))):
            raise ValueError(*faults)
        return value

    return WrapValidator(validate)


def one_of(words: Collection[str]) -> WrapValidator:
    def validate(raw: Any, handler: Callable[[Any], Any]) -> Any:
        if raw is not None and not (isinstance(raw, str) and raw in words):
            raise ValueError(Message("Give one of: {words}.", words=", ".join(words)))
        return handler(raw)

    return WrapValidator(validate)


def number(allows: Callable[[float], bool], advice: Message) -> WrapValidator:
    """NaN fails every comparison, so any range refuses it."""
    return rule(lambda value, _: () if allows(value) else [advice], mistyped=advice)


def listing(
    least: int,
    most: int,
    advice: Message,
    check: Callable[[list[Any]], Iterable[Message]] = lambda _: (),
    *,
    fields: Collection[str] = (),
) -> WrapValidator:
    """A list of limited length. fields are its entries', if they are objects.

    check gets the list as it was sent, so that its faults are reported with those of the entries.
    """

    def validate(raw: Any, handler: Callable[[Any], Any], info: ValidationInfo) -> Any:
        if info.context is None:
            return handler(raw)
        if not isinstance(raw, list | tuple) or not least <= len(raw) <= most:
            raise ValueError(advice)
        faults = list(check(list(raw)))
        try:
            value = handler(raw)
        except ValidationError as error:
            raise ValueError(*problems_of(error, fields), *faults) from None
        if faults:
            raise ValueError(*faults)
        return value

    return WrapValidator(validate)


def line(limit: int, *, required: bool) -> WrapValidator:
    def faults(text: str, _: Checking) -> Iterator[Message]:
        if why := string_fault(text, required=required, limit=limit):
            yield why
        elif CONTROL.search(text.strip()):
            yield Message("Write this on one line, with no tabs or control characters.")

    return rule(faults)


def string_fault(text: str, *, required: bool, limit: int | None = None) -> Message | None:
    if UNSTORABLE.search(text):
        return _UNSTORABLE
    if required and is_blank(text):
        return _REQUIRED
    return too_long(limit) if limit and len(text) > limit else None


def _markup(*, required: bool) -> WrapValidator:
    def faults(text: str, checking: Checking) -> list[Message]:
        if why := string_fault(text, required=required):
            return [why]
        if not checking.markup:
            return []
        found = text_faults(text, checking.text_format)
        if required and not found and checking.text_format == "html" and _shows_nothing(text):
            return [_REQUIRED]
        return found

    return rule(faults)


def _shows_nothing(html: str) -> bool:
    if _STARTS_WITH_WORDS.match(html) or re.search("<img|<audio", html, re.I):
        return False
    return is_blank(plain_text(html, "html"))


Markup = Annotated[str, Strict(), _markup(required=True)]
OptionalMarkup = Annotated[str, Strict(), _markup(required=False)]


def problems_of(error: ValidationError, fields: Collection[str]) -> Iterator[Problem]:
    """Every fault, placed as in `options[2].text`. fields are the names that may be used."""
    for fault in error.errors(include_url=False):
        steps = (f"[{at}]" if isinstance(at, int) else f".{excerpt(at)}" for at in fault["loc"])
        where = "".join(steps).removeprefix(".")
        if fault["type"] != "value_error":
            yield Problem(where, _plain_words(fault, fields))
            continue
        for why in fault["ctx"]["error"].args:  # a list's rule raises its entries' Problems too
            is_placed = isinstance(why, Problem)
            yield Problem(where + why.where, why.why) if is_placed else Problem(where, why)


def _plain_words(fault: Mapping[str, Any], fields: Collection[str]) -> str:
    if fault["type"] not in ("extra_forbidden", "invalid_key"):
        return _PLAIN_WORDS.get(fault["type"]) or str(fault["msg"])
    return no_such_field(str(fault["loc"][-1]), fields)


def no_such_field(name: str, fields: Collection[str]) -> Message:
    if close := get_close_matches(excerpt(name).lower(), fields, n=1):
        return Message('There is no such field. Did you mean "{name}"?', name=close[0])
    return Message("There is no such field. Use only: {names}.", names=", ".join(fields))
