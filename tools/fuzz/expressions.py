"""Typed maths: a key and an answer on a line each, which must be marked quickly or refused."""

import time
from fractions import Fraction
from random import Random
from typing import get_args

from hakari.messages import Message
from hakari.questions.kinds.expression import Expression, FormName
from hakari.questions.maths import formulas, marking
from hakari.questions.maths.tokens import FUNCTIONS

SECONDS = 0.05
SAMPLES = [
    text.encode()
    for text in (
        "2(x-1)(x+1)\n2x²-2", "2sqrt(3)/3\n2/√3", "sin(2x)\n2 sin x cos x", "ln|x| + C\nln(x^2)/2",
        "y = 2x+1\n2y-2 = 4x", "x^2+y^2=1\ny=±√(1-x²)", "-1 < x <= 3\nx>-1 and 2^x≤8",
        "{1/2, 3+4i}\nx=0,5 or x=(2+i)^2", "(1, e^2)\nx=1, y=exp(2)", "(n+1)!\n(n+1)n!",
        "x<1 or x>=3\n(-inf, 1) U [3, ∞)", "f(x) = a cos x\nf'(x) = acosx",
    )
]  # fmt: skip
_PIECES = [
    *"xyeiπ0123456789+-*/^()|,.;=<>≠±∓√²½!°{}[]∞∪_ \n", " or ", " and ", "^9^9", "10^-900",
    "^(1/3)", "^x", "e^", "1e99", "^999", "(x+i)", "(x, 2)",
    *FUNCTIONS, *(name + "(" for name in FUNCTIONS),
]  # fmt: skip


def mutate(rng: Random, data: bytes, other: bytes) -> bytes:
    text = data.decode()
    start = rng.randint(0, len(text))
    end = min(len(text), start + rng.choice([0, 0, 1, 1, 3, 8]))
    part = text[start:end]
    function = rng.choice(list(FUNCTIONS))
    choices = [
        rng.choice(_PIECES),
        rng.choice(_PIECES),
        (part + rng.choice(_PIECES)) * rng.choice([2, 10, 40]),
        f"{function}({', '.join([part or 'x'] * FUNCTIONS[function][0])})",
        f"({rng.choice(other.decode().splitlines() or [''])})",
    ]
    return (text[:start] + rng.choice(choices) + text[end:])[:700].encode()


def read(rng: Random, data: bytes) -> list[Message]:
    key, _, typed = data.decode().partition("\n")
    form = rng.choice(get_args(FormName))
    faults = [marking.key_fault(key), marking.reading_fault(typed)]
    assert not any("broken-formula" in one for one in Expression.reading(typed).formulas)
    assert faults[0] or marking.is_right(key, (key,)), "a key is a right answer"
    start = time.process_time()
    marking.is_right(typed, (key,), form)
    if time.process_time() - start > SECONDS:  # once more, in case it was a garbage collection
        start = time.process_time()
        marking.is_right.__wrapped__(typed, (key,), form)
        assert time.process_time() - start < SECONDS
    if rng.random() < 0.2:
        values = {"x": Fraction(rng.randint(-3, 3), 2), "y": Fraction(10**9)}
        formulas.value(formulas.parse(typed, values), values)
    return [why for why in faults if why]
