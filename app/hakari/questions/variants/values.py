"""A variable's or a formula's value, and its digits."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

_LITERAL = re.compile(r"-?(?:[0-9]{1,50}/(?!0)[0-9]{1,50}|[0-9]{1,50}(?:\.[0-9]{1,50})?)")
_MOST_EXACT_DIGITS = 15


class Value(NamedTuple):
    number: Fraction
    decimal: bool = False  # shown as 0.5, not 1/2, because it came from a decimal
    exact: bool = True  # not so after a root or a sine
    places: int | None = None  # decimals to show, zeros too

    @property
    def ends(self) -> bool:
        """Whether a decimal of a length that someone would type gives it exactly."""
        return self.exact and Fraction(self.rounded(_MOST_EXACT_DIGITS)) == self.number

    def rounded(self, digits: int) -> Decimal:
        context = Context(prec=digits, rounding=ROUND_HALF_UP)
        return context.divide(*self.number.as_integer_ratio()).normalize(context)


class Written(NamedTuple):
    """A value without its sign. It is compound if it holds an operator, as 1/2 does."""

    digits: str
    negative: bool
    compound: bool = False


@lru_cache(4096)
def literal(text: str) -> Value | str:
    """An entry of a list or a range: a number, or else words."""
    if not _LITERAL.fullmatch(text):
        return text
    places = len(text.partition(".")[2])
    return Value(Fraction(text), decimal=places > 0, places=places or None)


def with_places(number: Fraction, places: int) -> str:
    return format(Decimal(f"{round(number * 10**places)}e-{places}"), "f")


def written(value: Value, *, latex: bool, digits: int) -> Written:
    """digits is how many are kept of a decimal that does not end."""
    above, below = value.number.as_integer_ratio()
    negative, above = above < 0, abs(above)
    if value.places is not None:
        return Written(with_places(abs(value.number), value.places), negative)
    if value.exact and below == 1 and (not value.decimal or above < 10**15):
        return Written(str(above), negative)
    if value.exact and not value.decimal:
        text = rf"\frac{{{above}}}{{{below}}}" if latex else f"{above}/{below}"
        return Written(text, negative, True)
    whole_digits = min(len(str(above // below)), _MOST_EXACT_DIGITS)
    shown = value.rounded(_MOST_EXACT_DIGITS if value.ends else max(digits, whole_digits))
    if -9 <= shown.adjusted() < 15:
        return Written(format(shown.copy_abs(), "f"), negative)
    shown = value.rounded(_MOST_EXACT_DIGITS if value.ends else digits).copy_abs()
    mantissa, power = format(shown, "e").replace("+", "").split("e")
    times = rf"\times10^{{{power}}}" if latex else f"×10^{power}"
    return Written(mantissa + times, negative, True)
