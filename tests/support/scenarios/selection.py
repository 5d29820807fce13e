"""How much each selection rule learns from a few answers."""

import os
from pathlib import Path

import numpy as np

from hakari.irt.adaptive.forecast import KnownExaminee, forecast, run_attempts, take_attempt
from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.rules import Rules
from hakari.irt.adaptive.selection import Exposure, Selector
from hakari.irt.data import RANGE_Z
from hakari.irt.diagnostics import rmse
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.models.parameters import Parameters
from hakari.irt.priors import generic_prior, scale_error, with_steps
from hakari.irt.scoring import Adjustments
from hakari.irt.simulate import simulate_bank, with_marks
from tests.support.scenarios.real_answers import first_import, read_table

REPLAYED = [Rules("nearest"), Rules("random"), Rules("precise"), Rules("random", 9)]


def rules(seed, attempts=3000, selections=("nearest", "precise", "informative", "up-down")):
    """θ RMSE after five questions on 96 measured items, and its ratio to random choice's."""
    rng = np.random.default_rng(seed)
    pool, theta = Pool.measured(simulate_bank(96, rng)), rng.normal(size=attempts)
    errors = {
        name: rmse(run_attempts(Selector(pool, Rules(name)), theta, rng).theta, theta)
        for name in ("random", *selections)
    }
    return errors | {f"{name} to random": errors[name] / errors["random"] for name in selections}


def marks(seed, attempts=3000):
    """Five questions of three marks on 96 items, measured or with only their b guessed."""
    rng, three = np.random.default_rng(seed), np.full(96, 3)
    truth, theta = with_marks(simulate_bank(96, rng), three, rng), rng.normal(size=attempts)
    every, ones, figures = np.ones(96, bool), np.ones(96), {}
    measured, b = Pool.measured(truth), rng.normal(truth.b, 0.7)
    guess = with_steps(generic_prior(96), three, graded=False)
    guessed = Pool(
        Parameters(guess.a, b, guess.c, guess.offsets),
        b_sd=ones,
        provisional=every,
        topic=three,
        adjustments=Adjustments(0 * ones, ones, scale_error(1) * ones),
    )
    selectors = {name: Selector(measured, Rules(name)) for name in ("nearest", "precise")}
    for name, selector in (selectors | {"guessed": Selector(guessed, Rules())}).items():
        exposure, found = Exposure.empty(96), []
        for one in theta.tolist():
            _, path = take_attempt(
                selector, lambda item, one=one: truth.draw(item, one, rng.random()), exposure, rng
            )
            found.append(path[-1])
        estimate, se = np.array(found).T
        figures[name] = rmse(estimate, theta)
        figures[f"{name}, in range"] = np.mean(np.abs(estimate - theta) < RANGE_Z * se)
    expected = forecast(measured, Rules(), available=every, rested=~every, abilities=()).rmse
    return figures | {"nearest, forecast": expected}


def decisions(seed, attempts=3000):
    """Pass or fail at −0.5 with precise questions, up to 30 of 96, stopping once 95% sure."""
    rng = np.random.default_rng(seed)
    pool, theta = Pool.measured(simulate_bank(96, rng)), rng.normal(size=attempts)
    run = run_attempts(Selector(pool, Rules("precise", 30, pass_theta=-0.5)), theta, rng)
    return {
        "questions": run.length.mean(),
        "wrong": np.mean((run.theta >= -0.5) != (theta >= -0.5)),
    }


def weeks(seed, pupils=300):
    """The sixth weekly test of 15 from 96 items: its θ RMSE, and what was forecast for it."""
    rng = np.random.default_rng(seed)
    pool, theta = Pool.measured(simulate_bank(96, rng)), rng.normal(size=pupils)
    selector, runs, seen = Selector(pool, Rules(length=15)), [], [()] * pupils
    for _ in range(5):
        theta = theta + rng.normal(0.07, 0.1, pupils)
        runs.append(run_attempts(selector, theta, rng, seen=seen))
        asked = ([item for item, _, _ in history] for history in runs[-1].histories)
        seen = [(*dict.fromkeys([*new, *old]),) for new, old in zip(asked, seen, strict=True)]
    results = np.array([(run.theta, run.se) for run in runs]).transpose(2, 0, 1)
    examinees = [KnownExaminee.after(*past) for past in zip(results, seen, strict=True)]
    every = np.ones(96, bool)
    expected = forecast(
        pool, selector.rules, available=every, rested=~every, abilities=(), examinees=examinees
    ).rmse
    theta = theta + rng.normal(0.07, 0.1, pupils)
    real = rmse(run_attempts(selector, theta, rng, seen=seen).theta, theta)
    return {"real": real, "forecast": expected, "forecast to real": expected / real}


def replay_split(marks, rng, designs=REPLAYED):
    """The correlation of θ under each design with the score on a third of the items, held out.

    The items are calibrated on one half of the examinees, and the other half is replayed.
    """
    marks = rng.permutation(rng.permutation(marks), axis=1)
    half, third = len(marks) // 2, marks.shape[1] // 3
    earlier = first_import(marks[:half, third:])
    pool = Pool.measured(calibrate(earlier.responses, prior=earlier.prior).parameters)
    later = marks[half:] > 0
    correlations = []
    for design in designs:
        selector, exposure = Selector(pool, design), Exposure.empty(pool.n_items)
        theta = [
            take_attempt(selector, row.item, exposure, rng)[1][-1].theta for row in later[:, third:]
        ]
        correlations.append(np.corrcoef(theta, later[:, :third].sum(axis=1))[0, 1])
    return correlations


def replay(seed, splits=5, names=("sat12", "fraction", "credential")):
    """How well a few questions predict real examinees' scores on other items, by correlation."""
    rng, figures = np.random.default_rng(seed), {}
    for name in names:
        marks = read_table(Path(os.environ["HAKARI_REFERENCE_DIR"]), name)
        found = np.transpose([replay_split(marks, rng) for _ in range(splits)])
        for design, correlations in zip(REPLAYED, found, strict=True):
            figures[f"{name}: {design.length} {design.selection}"] = correlations
    return figures
