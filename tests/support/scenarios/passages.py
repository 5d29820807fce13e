"""Examinees whom one passage suits better than another, through the real rules."""

import numpy as np

from hakari.irt.adaptive.forecast import run_attempts, take_attempt
from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.rules import Rules
from hakari.irt.adaptive.selection import Selector
from hakari.irt.data import Responses
from hakari.irt.diagnostics import rmse
from hakari.irt.priors import scale_error
from hakari.irt.scoring import Adjustments
from hakari.irt.simulate import simulate_bank
from tests.support.scenarios.simulated_bank import SimulatedBank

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


def learnt(seed, attempts=400, runs=4, length=12, sds=(0.5, 1.0)):
    """The same from no parameters, in passages of six, after a run on each of four cohorts."""
    figures, passage = {}, np.arange(96) // 6 + 1
    for sd in sds:
        bank = SimulatedBank(seed, "nothing")
        for run in range(runs + 1):
            shared = np.array([scale_error(one) for one in bank.b_sd])
            pool = Pool(
                bank.live,
                b_sd=bank.b_sd,
                provisional=~bank.settled,
                topic=0 * passage,
                adjustments=Adjustments(0 * shared, bank.b_sd, shared),
                passage=passage,
            )
            selector, theta = Selector(pool, Rules(length=length)), bank.rng.normal(size=attempts)
            effects = bank.rng.normal(0, sd, (attempts, passage.max() + 1))[:, passage]
            chances = bank.truth.probability(theta[:, None] + effects)
            taken = [
                take_attempt(selector, marks.item, bank.exposure, bank.rng)
                for marks in (bank.rng.random(chances.shape) < chances).astype(int)
            ]
            if run < runs:
                item, marks, _ = np.concatenate([history for history, _ in taken]).T
                bank.add(Responses(np.arange(attempts).repeat(length), item, marks, attempts, 96))
                bank.recalibrate()
        found, se = np.array([path[-1] for _, path in taken]).T
        figures[f"SD {sd}: held"] = np.mean(np.abs(found - theta) <= 1.96 * se)
        figures[f"SD {sd}: RMSE"] = rmse(found, theta)
    return figures
