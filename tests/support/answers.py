"""Simulated answers, for a bank of spread_items."""

import numpy as np


def chance(item, theta):
    return 1 / (1 + np.exp(-1.7 * item["a"] * (theta - item["b"])))


def response_file(items, persons=300, *, seed=0):
    """A wide CSV of marks, with these items' a and b as the truth."""
    rng = np.random.default_rng(seed)
    theta = rng.normal(size=persons)
    marks = np.array([rng.random(persons) < chance(item, theta) for item in items], int).T
    rows = [[item["code"] for item in items], *marks.astype(str)]
    return "\n".join(map(",".join, rows)).encode()


def take_test(caller, test_id, items, attempts):
    """Examinees from N(0, 1) take the test over REST. Gives their sittings."""
    rng, truth = np.random.default_rng(0), {item["code"]: item for item in items}
    sittings = []
    for number, theta in enumerate(rng.normal(size=attempts)):
        sittings.append(caller.start(test_id, f"Student {number}"))
        sittings[-1].finish(lambda code, theta=theta: rng.random() < chance(truth[code], theta))
    return sittings
