"""Numbers as people type them, read exactly."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from hakari.errors import InvalidError
from hakari.questions.characters import INVISIBLE, RAISED, VULGAR_FRACTION, excerpt

MAX_NUMBER_LENGTH = 200
MAX_EXPONENT = 400

_LOWERED = re.compile("[₀-₉]")
# A Japanese keyboard gives ー for the minus key and 。 for the full stop.
_SIGNS = str.maketrans({**dict.fromkeys("−‐‒–—ー", "-"), "⁄": "/", "∕": "/", "。": ".", "٫": "."})

_FULL_STOP = re.compile(r"(?<=\d)\.$")
_MIXED = re.compile(r"(\d+) (\d+) ?/ ?(\d+)")
_SCIENTIFIC = re.compile(r"(.+?)(?:[eE]| ?[x×*·] ?10 ?\^ ?)([+-]?\d+)")
_DECIMAL = re.compile(r"\d+\.?|\d*[.,]\d+")
_THOUSANDS_OR_DECIMAL = re.compile(r"(?!0)\d{1,3},\d{3}")
_GROUPED_BY_COMMAS = re.compile(r"(?!0)\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_GROUPED_BY_POINTS = re.compile(r"(?!0)\d{1,3}(?:\.\d{3})+(?:,\d+)?")
PLUS_OR_MINUS = re.compile(r"±|\+/-")


class NumberKey(NamedTuple):
    value: Fraction
    tolerance: Fraction


@lru_cache(4096)
def is_number_key(text: str) -> bool:
    try:
        parse_key(text)
    except InvalidError:
        return False
    return True


@lru_cache(4096)
def parse_key(text: str, tolerance: float = 0.0) -> NumberKey:
    """A right answer such as "3/4", or "42 ± 0.5" to replace the item's tolerance."""
    value, *own = PLUS_OR_MINUS.split(text, maxsplit=1)
    # Through its digits: the float 0.3 itself is a little under three tenths.
    margin = parse_number(own[0]) if own else Fraction(str(tolerance))
    if margin < 0:
        raise InvalidError("A tolerance cannot be negative. Write it as in 42 ± 0.5.")
    return NumberKey(parse_number(value), margin)


@lru_cache(16)  # an answer is read to check it, and again to mark it
def parse_number(text: str) -> Fraction:
    """The one number that the text means, or an InvalidError that says what to type."""
    if len(text) > MAX_NUMBER_LENGTH:
        raise InvalidError(
            "That number is too long. Use at most {limit} characters.", limit=MAX_NUMBER_LENGTH
        )
    spaced = RAISED.sub(r"^\g<0>", VULGAR_FRACTION.sub(" ", INVISIBLE.sub("", text)))
    typed = " ".join(unicodedata.normalize("NFKC", spaced).translate(_SIGNS).split())
    typed = _FULL_STOP.sub("", typed)
    if typed.endswith("%"):
        raise InvalidError(
            "A percentage could mean two numbers. Leave out the % sign: type 12.5 if the "
            "question asks for a percentage, and 0.125 if it does not."
        )
    try:
        value = None if _LOWERED.search(text) else _read_quotient(typed)
    except ZeroDivisionError:
        raise InvalidError(
            "A fraction cannot have 0 below the line. Type a number such as 12, -0.5 or 2/7."
        ) from None
    if value is None:
        raise InvalidError(
            '"{text}" is not a number. Type one number with no units, such as 12, -0.5 or 2/7.',
            text=excerpt(text.strip()),
        )
    return value


def number_text(value: float) -> str:
    """As a teacher writes it: 0.00001, not 1e-05."""
    exact = Decimal(repr(value))
    return format(exact, "f") if abs(exact.adjusted()) < 20 else repr(value)


def form_number(text: str) -> float | str | None:
    """A form's field. Text that is no number is passed on, for the field's rule to refuse."""
    try:
        return float(parse_number(text)) if text.strip() else None
    except (InvalidError, OverflowError):
        return text


def _read_quotient(typed: str) -> Fraction | None:
    sign, unsigned = _split_sign(typed)
    if mixed := _MIXED.fullmatch(unsigned):
        part = Fraction(int(mixed[2]), int(mixed[3]))
        return sign * (int(mixed[1]) + part) if part < 1 else None
    above, line, below = unsigned.partition("/")
    below_sign, below = _split_sign(below.strip())
    numerator = _read_scientific(above.strip())
    denominator = _read_scientific(below) if line else Fraction(1)
    if numerator is None or denominator is None:
        return None
    return sign * below_sign * numerator / denominator


def _split_sign(typed: str) -> tuple[int, str]:
    if typed.startswith(("+", "-")):
        return -1 if typed[0] == "-" else 1, typed[1:].lstrip()
    return 1, typed


def _read_scientific(typed: str) -> Fraction | None:
    scientific = _SCIENTIFIC.fullmatch(typed)
    if not scientific:
        return _read_decimal(typed)
    mantissa, exponent = _read_decimal(scientific[1]), int(scientific[2])
    if abs(exponent) > MAX_EXPONENT:
        raise InvalidError(
            "That power of ten is out of range. Use one from -{limit} to {limit}.",
            limit=MAX_EXPONENT,
        )
    return None if mantissa is None else mantissa * Fraction(10) ** exponent


def _read_decimal(typed: str) -> Fraction | None:
    if _THOUSANDS_OR_DECIMAL.fullmatch(typed):
        raise InvalidError(
            '"{text}" could mean two numbers. Type {whole} or {decimal}.',
            text=typed,
            whole=typed.replace(",", ""),
            decimal=typed.replace(",", "."),
        )
    if _DECIMAL.fullmatch(typed):
        return Fraction(typed.replace(",", "."))
    if _GROUPED_BY_COMMAS.fullmatch(typed):
        return Fraction(typed.replace(",", ""))
    if _GROUPED_BY_POINTS.fullmatch(typed):
        return Fraction(typed.replace(".", "").replace(",", "."))
    return None
