import csv
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

from hakari.errors import InvalidError
from hakari.irt.data import Cohorts, Prior
from hakari.irt.estimation import standard_errors as errors_module
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Method
from hakari.irt.estimation.standard_errors import standard_errors
from hakari.irt.models.parameters import Parameters
from hakari.irt.priors import generic_prior, with_steps
from hakari.irt.simulate import simulate_bank, simulate_form, simulate_responses, with_marks
from tests.support.naive_irt import from_table, to_table
from tests.support.scenarios.real_answers import read_table

both_models = pytest.mark.parametrize("model", ["gpcm", "graded"])
NODES = np.linspace(-6, 6, 61)


def simulated(model, marks, n_persons, seed=0):
    rng = np.random.default_rng(seed)
    bank = replace(simulate_bank(len(marks), rng), graded=model == "graded")
    truth = with_marks(bank, np.array(marks), rng)
    return truth, simulate_form(truth, rng.normal(size=n_persons), rng)


def all_steps(parameters):
    return [own or [b] for own, b in zip(parameters.steps, parameters.b, strict=True)]


def log_likelihood(table, a, steps, model):
    """Straight from the textbook's formulas."""
    likelihood = np.ones((len(table), len(NODES)))
    for marks, own_a, own in zip(table.T, a, steps, strict=True):
        logits = 1.7 * own_a * (NODES - np.array(own)[:, None])
        if model == "gpcm":
            chances = softmax(np.vstack([0 * NODES, logits.cumsum(axis=0)]), axis=0)
        else:
            chances = -np.diff(expit(logits), axis=0, prepend=1, append=0)
        given = ~np.isnan(marks)
        likelihood[given] *= chances[marks[given].astype(int)]
    return np.log(likelihood @ softmax(-(NODES**2) / 2)).sum()


@both_models
@pytest.mark.parametrize("name", ["timss2011_marks", "bfi_n"])
def test_with_no_prior_the_fit_is_that_of_r(reference_dir, name, model):
    def rows(file):
        return list(csv.reader((reference_dir / "data/ref" / file).read_text().splitlines()))[1:]

    items = rows(f"{name}_{model}.csv")
    table = read_table(reference_dir, name)[:, : len(items)]
    table -= np.nanmin(table)
    found = calibrate(from_table(table), prior=None, method=Method(model)).parameters

    (expected,) = (float(row[2]) for row in rows("loglik_marks.csv") if row[:2] == [name, model])
    assert log_likelihood(table, found.a, all_steps(found), model) == pytest.approx(
        expected, abs=0.05
    )
    assert_allclose(found.a, [float(row[2]) for row in items], atol=0.02)
    steps = [float(step) for row in items for step in row[3:] if step]
    assert_allclose(np.concatenate(all_steps(found)), steps, atol=0.02)


@both_models
def test_the_fit_is_the_likelihoods_peak_and_its_errors_are_the_curvature(model):
    responses = simulated(model, [1, 3, 2, 1, 2], 600, seed=3)[1]
    fit, table = calibrate(responses, prior=None, method=Method(model)), to_table(responses)
    ends = fit.parameters.max_marks.cumsum()[:-1]
    peak = np.concatenate([fit.parameters.a, *all_steps(fit.parameters)])

    def at(move):
        point = peak + move
        return log_likelihood(table, point[:5], np.split(point[5:], ends), model)

    moves = 1e-4 * np.eye(len(peak))

    def gradient(start):
        return np.array([at(start + move) - at(start - move) for move in moves]) / 2e-4

    covariance = np.linalg.inv([(gradient(-move) - gradient(move)) / 2e-4 for move in moves])
    assert np.abs(covariance @ gradient(0)).max() < 0.003

    errors = standard_errors(responses, fit)
    steps = [own or [b] for own, b in zip(errors.steps, errors.b, strict=True)]
    assert_allclose(np.concatenate([errors.a, *steps]), covariance.diagonal() ** 0.5, rtol=0.01)
    assert errors.b[1] == pytest.approx(covariance[6:9, 6:9].mean() ** 0.5, rel=0.02)


def test_groups_of_items_give_nearly_the_errors_of_the_whole_bank(monkeypatch):
    responses = simulated("gpcm", [1, 2, 3] * 16, 400)[1]
    fit = calibrate(responses, prior=generic_prior(48), method=Method("gpcm"))
    whole = standard_errors(responses, fit)
    monkeypatch.setattr(errors_module, "LARGEST_WHOLE_BANK", 30)
    monkeypatch.setattr(errors_module, "GROUP_SIZE", 30)
    grouped = standard_errors(responses, fit)
    assert_allclose(grouped.a + grouped.b, whole.a + whole.b, rtol=0.1)


@both_models
@pytest.mark.parametrize("prior", [None, generic_prior(8)], ids=["no prior", "prior"])
@pytest.mark.filterwarnings("error")
def test_scores_that_nobody_got_keep_finite_steps(model, prior):
    truth, responses = simulated(model, [3] * 8, 500)
    table = to_table(responses)
    table[table[:, 0] == 1, 0], table[table[:, 1] == 0, 1] = 2, 1
    table[:, 2], table[:, 3] = 3, np.nan
    responses = from_table(table)
    fit = calibrate(responses, prior=prior, method=Method(model))
    assert fit.converged
    assert np.isfinite(np.concatenate([fit.parameters.a, *all_steps(fit.parameters)])).all()
    assert_allclose(fit.parameters.b[4:], truth.b[4:], atol=0.35)
    assert None not in standard_errors(responses, fit).b[4:]


@pytest.mark.parametrize("model", ["1pl", "2pl", "3pl"])
def test_a_bank_mixes_floors_marks_cohorts_topics_and_guessers(model):
    rng, marks = np.random.default_rng(1), np.array([1, 1, 2, 4] * 9 + [1, 1, 1, 30])
    bank = replace(simulate_bank(40, rng), c=np.full(40, 0.2))
    truth = with_marks(replace(bank, a=np.where(marks > 4, 0.3, bank.a)), marks, rng)
    cohort, ones = np.arange(4000) % 2, np.ones(40)
    responses = simulate_responses(truth, rng.normal(0.6 * cohort), rng, length=12, adaptive=False)
    clicks = responses.person >= 3400
    responses.marks[clicks] = rng.binomial(marks[responses.item[clicks]], 0.25)
    guess = Prior(0.8 * ones, 0.5 * ones, 0 * ones, ones, truth.c, np.arange(40) % 3)
    fit = calibrate(
        responses,
        prior=with_steps(guess, marks, graded=False),
        method=Method(model),
        cohorts=Cohorts(cohort, np.array([True, False])),
        guessing=0.25 * ones,
    )
    found, several = fit.parameters, marks > 1
    assert fit.converged
    assert found.max_marks.tolist() == marks.tolist()
    assert fit.cohort_mean[1] == pytest.approx(0.6, abs=0.1)
    assert_allclose(fit.guesser_share, 0.15, atol=0.04)
    assert_allclose(found.a[several], truth.a[several], rtol=0.25)
    assert np.sqrt(np.nanmean((found.offsets - truth.offsets)[marks == 4] ** 2)) < 0.2
    assert np.corrcoef(found.b, truth.b)[0, 1] > 0.97
    assert not found.c[several].any()
    assert model == "3pl" or (found.c == truth.c).all()


def test_an_item_with_no_answers_keeps_its_steps_and_a_start_saves_time():
    truth, responses = simulated("gpcm", [1, 2, 3] * 4, 400)
    given = Parameters.of(
        *np.array([[*x, 0.5] for x in (truth.a, truth.b, truth.c)]), [*truth.steps, [1, -2]]
    )
    spread = np.full(13, 0.4)
    prior = Prior(given.a, spread, given.b, spread, given.c, offsets=given.offsets)
    responses = replace(responses, n_items=13)
    cold = calibrate(responses, prior=prior)
    assert cold.parameters.steps[12] == pytest.approx([1, -2])
    assert calibrate(responses, prior=prior, start=cold.parameters).iterations < cold.iterations


@pytest.mark.parametrize("method", [Method("gpcm", "point"), Method("graded", estimator="mcmc")])
def test_methods_for_right_or_wrong_refuse_several_marks(method):
    with pytest.raises(InvalidError, match="several marks"):
        calibrate(simulated("gpcm", [1, 2, 3], 50)[1], prior=None, method=method)
