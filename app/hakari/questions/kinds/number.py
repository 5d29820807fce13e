"""Typing a number, which is right if it is within a tolerance of a key."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import ROUND_DOWN, Context
from fractions import Fraction
from functools import cached_property
from typing import Annotated

from pydantic import Field, StrictFloat

from hakari.errors import InvalidError
from hakari.messages import Message
from hakari.questions.content import Content, Form, Json
from hakari.questions.kinds.typed import ANSWERS, KEYS, MathsKey, Typed
from hakari.questions.numbers import (
    PLUS_OR_MINUS,
    NumberKey,
    form_number,
    number_text,
    parse_key,
    parse_number,
)
from hakari.questions.rules import Checking, number, rule

_NOT_NEGATIVE = number(
    lambda t: 0 <= t < 1e308, Message("Give a number of 0 or more, such as 0.01.")
)


def _key_faults(key: str, _: Checking) -> Iterator[Message]:
    try:
        parse_key(key)
    except InvalidError as error:
        yield error.message


class Number(Typed):
    name = "number"
    label = Message("Type a number")

    answers: Annotated[list[Annotated[MathsKey, rule(_key_faults)]], KEYS] = ANSWERS
    tolerance: Annotated[StrictFloat, _NOT_NEGATIVE] = Field(
        default=0.0, description="For `number`: how far from the key an answer may be."
    )

    @property
    def number_keys(self) -> list[NumberKey]:
        """Those that can be read: the editor previews half-typed ones."""
        keys = []
        for answer in self.answers:
            with suppress(InvalidError):
                keys.append(parse_key(answer, self.tolerance))
        return keys

    @property
    def tolerance_text(self) -> str:
        return number_text(self.tolerance).removesuffix(".0") if self.tolerance else ""

    @property
    def key_texts(self) -> list[str]:
        margin = f" ± {self.tolerance_text}" if self.tolerance else ""
        return [key if "±" in key or "+/-" in key else key + margin for key in self.answers]

    def parts(self) -> dict[str, int]:
        return super().parts() | {"tolerance": bool(self.tolerance)}

    @property
    def hint(self) -> Message | None:
        return self._hint

    @cached_property
    def _hint(self) -> Message:
        """How exact the answer must be, in words that do not depend on the key's value."""
        tolerance = min((key.tolerance for key in self.number_keys), default=0)
        if tolerance == 0:
            return Message("Give the exact value, as a whole number, a decimal or a fraction.")
        # One digit only: a tolerance of 1% of the key would spell the key out.
        rounded = Context(prec=1, rounding=ROUND_DOWN).divide(*tolerance.as_integer_ratio())
        return Message(
            "An answer within {tolerance} of the exact value counts as right.",
            tolerance=format(rounded, "f" if abs(rounded.adjusted()) < 10 else "e"),
        )

    def fault_in(self, text: str) -> Message | None:
        if why := super().fault_in(text):
            return why
        try:
            parse_number(text)
        except InvalidError as error:
            return error.message
        return None

    def is_right(self, text: str) -> bool:
        try:
            value = parse_number(text)
        except InvalidError:
            return False
        return any(low <= value <= high for low, high in self._ranges)

    @cached_property
    def _ranges(self) -> list[tuple[Fraction, Fraction]]:
        return [(key.value - key.tolerance, key.value + key.tolerance) for key in self.number_keys]

    def as_key(self, text: str) -> str:
        """With the first key's own tolerance, if it has one."""
        _, *own = PLUS_OR_MINUS.split(self.answers[0], maxsplit=1)
        return " ± ".join([text, *map(str.strip, own)])

    def same_key(self, old: Content) -> bool:
        """By value, so 0.75 is the key 3/4."""
        return isinstance(old, Number) and set(old.number_keys) == set(self.number_keys)

    def to_form(self) -> Form:
        return super().to_form() | {"tolerance": self.tolerance_text}

    @classmethod
    def from_form(cls, form: Form, before: Content | None) -> Json:
        tolerance = form_number(form.get("tolerance", "")) or 0.0
        return super().from_form(form, before) | {"tolerance": tolerance}
