from fractions import Fraction

import pytest

from hakari.errors import InvalidError
from hakari.questions.numbers import parse_key, parse_number

READINGS = {
    "3/4": ["0.75", ".75", "3/4", " 3 / 4 ", "0,75", "0,750", "０．７５", "３／４", "¾", "+.75"],
    "-3/4": ["−0.75", "－３/４", "ー0。75", "3/-4", "- 3/4", "–¾", "-75e-2"],
    "3/2": ["1 1/2", "1½", "1 ½", "1,5", "1.500", "1,5000", "١٫٥"],
    "-3/2": ["-1 1/2"],
    "1500": ["1500", "1500.", "1.5e3", "1.5×10³", "1.5 x 10^3", "1,500.0", "1.500,0", "01500"],
    "1500000": ["1,500,000", "1.500.000"],
    "1/1000": ["1×10⁻³", "1E-3"],
}


@pytest.mark.parametrize(
    ("typed", "value"), [(typed, value) for value, forms in READINGS.items() for typed in forms]
)
def test_a_number_is_read_exactly(typed, value):
    assert parse_number(typed) == Fraction(value)


@pytest.mark.parametrize(
    "typed",
    [
        *["", ".", "-", "abc", "nan", "inf", "0x10", "1_000", "--1", "1.2.3", "1/2/3", "3/"],
        *["1 500", "1, 5", "1 3/2", "2²", "2^2", "1₂", "5 cm", "x=5", "1e", "e5", "1+1", "1\x00"],
    ],
)
def test_what_is_no_number_is_refused(typed):
    with pytest.raises(InvalidError, match="is not a number"):
        parse_number(typed)


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("1,500", "Type 1500 or 1.500"),
        ("１，５００", "Type 1500 or 1.500"),
        ("75%", "Leave out the % sign"),
        ("1/0", "cannot have 0"),
        ("1 1/0", "cannot have 0"),
        ("1e999999999", "out of range"),
        ("1e-999999999", "out of range"),
        ("9" * 5000, "too long"),
    ],
)
def test_a_refusal_says_what_to_type(typed, advice):
    with pytest.raises(InvalidError, match=advice):
        parse_number(typed)


def test_a_key_takes_its_own_tolerance_over_the_items():
    assert parse_key("42 ± 0.5", 3) == parse_key("42+/-1/2") == (42, Fraction(1, 2))
    assert parse_key("42", 0.3) == (42, Fraction(3, 10))
