"""Calibration against R's mirt and against known truths."""

import csv

import numpy as np

from hakari.irt import priors
from hakari.irt.data import Prior
from hakari.irt.diagnostics import rmse
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Method
from hakari.irt.estimation.standard_errors import standard_errors
from hakari.irt.scoring import score_persons
from hakari.irt.simulate import simulate_bank, simulate_form, simulate_responses
from tests.support.adaptive import perturb
from tests.support.scenarios.real_answers import first_import, read_table


def log_likelihoods_in_r(folder):
    rows = csv.DictReader((folder / "data/ref/loglik.csv").read_text().splitlines())
    return {row["name"]: float(row["loglik"]) for row in rows}


def gaps_to_r(folder, name):
    """The largest gaps with no prior, over items whose a is 0.3 or more; relative for the SEs."""
    responses = first_import(read_table(folder, name)).responses
    fit = calibrate(responses, prior=None)
    errors, found = standard_errors(responses, fit), fit.parameters
    a, b, se_a, se_b = read_table(folder, f"ref/{name}_mirt")[:, 2:].T
    ratios = np.array([errors.a, errors.b], float) / [se_a, se_b]
    in_r = log_likelihoods_in_r(folder)[name]
    return {
        "log-likelihood": abs(score_persons(responses, found).log_likelihood.sum() - in_r),
        "a": np.abs(found.a - a)[a >= 0.3].max(),
        "b": np.abs(found.b - b)[a >= 0.3].max(),
        "standard errors": np.abs(ratios - 1)[:, a >= 0.3].max(),
    }


def measured_prior(bank):
    ones = np.ones(len(bank.a))
    log_a_sd, b_sd = priors.MEASURED_LOG_A_SD * ones, priors.MEASURED_B_SD * ones
    return Prior(bank.a, log_a_sd, bank.b, b_sd, bank.c)


def recovery(seed):
    """One fit to 5,000 five-answer attempts on 96 measured items whose b start 0.4 off."""
    rng = np.random.default_rng(seed)
    truth = simulate_bank(96, rng)
    believed = perturb(truth, rng)
    responses = simulate_responses(truth, rng.normal(size=5000), rng, believed=believed)
    errors = calibrate(responses, prior=measured_prior(believed)).parameters.b - truth.b
    is_known = np.bincount(responses.item, minlength=96) >= 100
    return {
        "b RMSE": rmse(errors),
        "b RMSE with 100 answers or more": rmse(errors[is_known]),
    }


def mcmc(seed, n_persons=300, n_items=30):
    """MCMC on 300 x 30 answers, beside the two-stage fit and the truth."""
    rng = np.random.default_rng(seed)
    truth = simulate_bank(n_items, rng)
    responses = simulate_form(truth, rng.normal(size=n_persons), rng)
    prior = priors.generic_prior(n_items)
    mode = calibrate(responses, prior=prior).parameters
    fit = calibrate(responses, prior=prior, method=Method(estimator="mcmc", seed=seed))
    gaps, covered = [], []
    for name in "ab":
        summary, true = getattr(fit.posterior, name), getattr(truth, name)
        gaps.append(np.abs(getattr(fit.parameters, name) - getattr(mode, name)) / summary.sd)
        covered.append((summary.low <= true) & (true <= summary.high))
    return {
        "converged": fit.converged,
        "largest gap to two-stage, in posterior SDs": np.max(gaps),
        "true values inside the 95% intervals": np.mean(covered),
    }
