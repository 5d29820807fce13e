from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hakari.irt.data import Cohorts
from hakari.irt.diagnostics import rmse
from hakari.irt.estimation import design
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Method
from hakari.irt.priors import generic_prior
from hakari.irt.scoring import score_persons
from hakari.irt.simulate import simulate_bank, simulate_form, simulate_responses, with_marks
from tests.support.adaptive import perturb
from tests.support.naive_irt import from_table, simulated, with_clickers
from tests.support.scenarios.calibration import measured_prior

ONE_IN_FOUR = np.full(96, 0.25)


def attempts(theta, seed=0):
    """The truth, the prior of a roughly measured bank, and five adaptive answers each."""
    rng = np.random.default_rng(seed)
    truth = simulate_bank(96, rng)
    believed = perturb(truth, rng)
    return truth, measured_prior(believed), simulate_responses(truth, theta, rng, believed=believed)


def abilities(n, mean=0.0, sd=1.0):
    return np.random.default_rng(99).normal(mean, sd, n)


def one_free_cohort(n):
    return Cohorts(np.zeros(n, int), np.array([False]))


def test_an_abler_cohort_does_not_make_the_items_look_easier():
    truth, prior, responses = attempts(abilities(5000, 0.7, 0.8))
    held = calibrate(responses, prior=prior)
    free = calibrate(responses, prior=prior, cohorts=one_free_cohort(5000))
    assert (held.parameters.b - truth.b).mean() < -0.3
    assert abs((free.parameters.b - truth.b).mean()) < 0.1
    assert_allclose([free.cohort_mean[0], free.cohort_sd[0]], [0.7, 0.8], atol=0.12)


def test_hundreds_of_cohorts_each_find_their_mean():
    of_person, means = np.arange(20_000) % 200, np.append(0, np.linspace(-1, 1, 199))
    _, prior, responses = attempts(abilities(20_000) + means[of_person])
    fit = calibrate(responses, prior=prior, cohorts=Cohorts(of_person, np.arange(201) == 0))
    assert fit.converged
    assert rmse(fit.cohort_mean[:200], means) < 0.17
    # The first is fixed, and the last has nobody in it.
    assert_allclose(
        [fit.cohort_mean[[0, 200]], fit.cohort_sd[[0, 200]]], [[0, 0], [1, 1]], atol=1e-3
    )


def test_a_cohort_of_one_is_shrunk_halfway():
    truth, responses = simulated(1, 400, seed=4)
    known = replace(measured_prior(truth), log_a_sd=np.full(400, 1e-3), b_sd=np.full(400, 1e-3))
    alone = calibrate(responses, prior=known, cohorts=one_free_cohort(1))
    assert alone.cohort_mean[0] == pytest.approx(score_persons(responses, truth).theta[0] / 2, 0.02)


def test_a_cohort_of_all_right_and_all_wrong_keeps_a_finite_spread():
    responses = from_table(np.tile([[0], [1]], (200, 8)))
    fit = calibrate(responses, prior=generic_prior(8), cohorts=one_free_cohort(400))
    assert fit.converged
    assert fit.cohort_sd[0] <= 4


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("n", "mean"), [(30, 0), (3000, 0), (500, -1)])
def test_an_honest_cohort_has_no_guessers_even_if_weak(seed, n, mean):
    _, prior, responses = attempts(abilities(n, mean), seed)
    given = {"prior": prior, "cohorts": one_free_cohort(n)}
    mixed, plain = (
        calibrate(responses, guessing=ONE_IN_FOUR, **given),
        calibrate(responses, **given),
    )
    assert mixed.guesser_share[0] < 0.01
    assert rmse(mixed.parameters.b, plain.parameters.b) < 0.02


def test_a_cohort_of_clickers_is_found_and_does_little_harm():
    truth, prior, honest = attempts(abilities(5000))
    is_late = np.arange(5000) >= 2000
    responses = with_clickers(honest, is_late)
    given = {"prior": prior, "cohorts": Cohorts(is_late.astype(int), np.array([True, False]))}
    mixed, plain = (
        calibrate(responses, guessing=ONE_IN_FOUR, **given),
        calibrate(responses, **given),
    )
    assert_allclose(mixed.guesser_share, [0, 1], atol=0.05)
    assert rmse(mixed.parameters.b, truth.b) < 0.7 * rmse(plain.parameters.b, truth.b)


@pytest.mark.parametrize("method", [Method(), Method(fill="point"), Method(estimator="mcmc")])
def test_clickers_within_a_class_are_found_by_every_method(method):
    truth, honest = simulated(300, 40, 36)
    responses, prior = with_clickers(honest, np.arange(300) < 90), generic_prior(40)
    fit = calibrate(responses, prior=prior, method=method, guessing=ONE_IN_FOUR[:40])
    plain = calibrate(responses, prior=prior)
    assert fit.guesser_share[0] == pytest.approx(0.3, abs=0.05)
    assert rmse(fit.parameters.b, truth.b) < 0.5 * rmse(plain.parameters.b, truth.b)


@pytest.mark.parametrize(("length", "adaptive"), [(40, False), (5, False), (5, True)])
def test_a_fit_stops_near_where_it_would_end(monkeypatch, length, adaptive):
    _, responses = simulated(3000, 40, length, adaptive=adaptive)
    found = calibrate(responses, prior=generic_prior(40))
    monkeypatch.setattr(design, "STANDARD", replace(design.STANDARD, tolerance=1e-5))
    closer = calibrate(responses, prior=generic_prior(40))
    assert found.iterations < closer.iterations
    for name in "ab":
        assert_allclose(*(getattr(fit.parameters, name) for fit in (found, closer)), atol=0.005)


def test_with_no_prior_a_complete_table_converges_though_a_score_is_unseen():
    rng = np.random.default_rng(0)
    bank = with_marks(simulate_bank(20, rng), np.full(20, 3), rng)
    responses = simulate_form(bank, rng.normal(size=1500), rng)
    responses = replace(responses, marks=np.maximum(responses.marks, responses.item < 5))
    assert calibrate(responses, prior=None, method=Method("gpcm")).iterations < 60
