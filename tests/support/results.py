"""Attempts with known answers, and scores worked out without the product's code."""

import numpy as np

from tests.support.answers import chance
from tests.support.api import choice_item, code_of, option_id

FORM = ["q0", "q1", "q2", "q3"]


def form_items():
    return [
        choice_item(code, a=1.0 + b / 5, b=b - 1.5, topic="xxyy"[b]) for b, code in enumerate(FORM)
    ]


def sit(teacher, test_id, name="Student 01", *, stop_at=None, **picks):
    """Picks the option with the given text for a code, and "right" for the others."""
    attempt = teacher.start(test_id, name)
    while attempt.state["question"] and (code := code_of(attempt.state)) != stop_at:
        pick(attempt, picks.get(code, "right"))
    return attempt


def pick(attempt, text):
    return attempt.reply({"choice": [option_id(attempt.state, text)]} if text else {"skip": True})


def eap(items, marks):
    """θ and se by brute force. items have an a and a b."""
    theta = np.linspace(-8, 8, 3201)
    weight = np.exp(-(theta**2) / 2)
    for item, right in zip(items, marks, strict=True):
        weight *= chance(item, theta) if right else 1 - chance(item, theta)
    mean = np.average(theta, weights=weight)
    return mean, np.sqrt(np.average((theta - mean) ** 2, weights=weight))
