"""Examinees whom one passage suits better than another, through the real rules."""

import numpy as np

from hakari.irt.adaptive.forecast import run_attempts
from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.rules import Rules
from hakari.irt.adaptive.selection import Selector
from hakari.irt.diagnostics import rmse
from hakari.irt.simulate import simulate_bank

# The rule, the length, and the questions that each passage has in a bank of 96.
CASES = [
    ("nearest", 5, 12),
    ("nearest", 20, 12),
    ("precise", 5, 12),
    ("precise", 20, 4),
    ("informative", 10, 6),
    ("random", 20, 12),
    ("fixed", 12, 12),
    ("fixed", 24, 6),
]


def ranges(seed, attempts=400, cases=CASES, sds=(0.0, 0.5, 0.75, 1.0)):
    """How often the 95% range holds the true θ, by the SD of the passages' effect."""
    rng, figures = np.random.default_rng(seed), {}
    bank = simulate_bank(96, rng)
    for selection, length, size in cases:
        pool = Pool.measured(bank, np.arange(96) // size + 1)
        rules = Rules(selection, length, form=range(length) if selection == "fixed" else ())
        for sd in sds:
            theta = rng.normal(size=attempts)
            taken = run_attempts(Selector(pool, rules), theta, rng, passage_sd=sd)
            name, error = f"{selection} {length}, passages of {size}, SD {sd}", taken.theta - theta
            figures[f"{name}: held"] = float(np.mean(np.abs(error) <= 1.96 * taken.se))
            figures[f"{name}: RMSE"] = rmse(error)
    return figures
