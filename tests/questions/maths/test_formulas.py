from fractions import Fraction

import pytest

from hakari.errors import InvalidError
from hakari.questions.maths import formulas

VALUES = {"p": Fraction(3), "q": Fraction(-4), "s": Fraction(5, 2), "rate1": Fraction(1, 8)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("p*q", -12), ("2pq", -24), ("-q^2", -16), ("p/q", "-3/4"), ("round(rate1, 2)", "0.13"),
        ("round(-s)", -3), ("sqrt(p^2+q^2)", 5), ("floor(log10(1000))", 3), ("sin(pi/6)", "1/2"),
        ("max(p,q,1)", 3), ("mod(q, p)", 2), ("gcd(12,q)", 4), ("p!", 6), ("|q|", 4),
        ("2e-3", "0.002"), ("round(pi*s, 3)", "7.854"), ("cbrt(2q)", -2), ("ln(e)", 1),
        ("sig(1234.5, 2)", 1200), ("rad2deg(atan2(p, p))", 45), ("pow(p, 2)", 9),
    ],
)  # fmt: skip
def test_a_formula_has_its_value(text, expected):
    assert formulas.value(formulas.parse(text, VALUES), VALUES)[0] == Fraction(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("p ≠ q", True), ("p != 3", False), ("q < s <= p", True), ("p = 1 or q < 0 and s > 2", True)],
)
def test_a_condition_holds_or_not(text, expected):
    assert formulas.holds(formulas.parse(text, VALUES), VALUES) is expected


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("p*speed", '"speed"'), ("1/(p-3)", "no value"), ("sqrt(q)", "no value"),
        ("p*theta", "theta"), ("inf", "no variable"),
        ("9^9^9^9", "too large"), ("p*", "missing"), ("p < q", "no value"), ("p, q", "no value"),
    ],
)  # fmt: skip
def test_a_bad_formula_says_why(text, why):
    with pytest.raises(InvalidError, match=why):
        formulas.value(formulas.parse(text, VALUES), VALUES)
