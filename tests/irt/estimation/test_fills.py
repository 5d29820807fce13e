from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from hakari.errors import TooLargeError
from hakari.irt.diagnostics import completed_matrix, observed_rmse, rmse
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Method
from hakari.irt.priors import generic_prior
from tests.support import naive_irt
from tests.support.naive_irt import THETA, from_table, simulated, to_table

POINT = Method(fill="point")


def printed_round(completed, marks, prior):
    """One M-step and E-step of §4.1.2 by a general optimiser: the next matrix, S and log L."""
    n_items = marks.shape[1]

    def loss(values):
        log_a, b = np.split(values, 2)
        return -naive_irt.log_posterior(completed, prior, "2pl", np.exp(log_a), b, 0)

    log_a, b = np.split(minimize(loss, np.zeros(2 * n_items)).x, 2)
    weights = naive_irt.joint(completed, np.exp(log_a), b, 0)
    chance = naive_irt.chances(np.exp(log_a), b, 0, weights @ THETA / weights.sum(axis=1))
    log_l = np.nansum(marks * np.log(chance) + (1 - marks) * np.log1p(-chance))
    return np.where(np.isnan(marks), chance, marks), np.nanmean((marks - chance) ** 2) ** 0.5, log_l


@pytest.mark.parametrize(("first_fill", "axis"), [("item-mean", 0), ("person-mean", 1)])
def test_the_rounds_are_those_of_the_paper(first_fill, axis):
    _, responses = simulated(60, 6, 4)
    marks, prior = to_table(responses), generic_prior(6)
    fit = calibrate(responses, prior=prior, method=replace(POINT, first_fill=first_fill))
    completed = np.where(np.isnan(marks), np.nanmean(marks, axis, keepdims=True), marks)
    for k in range(3):
        completed, s, log_l = printed_round(completed, marks, prior)
        assert fit.rmse_trace[k] == pytest.approx(s, abs=1e-4)
        assert fit.log_likelihood_trace[k] == pytest.approx(log_l, rel=1e-3)


def test_it_stops_at_a_fixed_point_as_soon_as_s_settles():
    _, responses = simulated(60, 6, 4)
    prior = generic_prior(6)
    fit = calibrate(responses, prior=prior, method=POINT)
    changes = np.abs(np.diff(fit.rmse_trace))
    assert fit.converged
    assert changes[-1] < 1e-8 <= changes[:-1].min()
    assert fit.rmse_trace[-1] == pytest.approx(observed_rmse(responses, fit.parameters, fit.theta))
    completed = completed_matrix(responses, fit.parameters, fit.theta)
    assert_allclose(printed_round(completed, to_table(responses), prior)[0], completed, atol=1e-3)


@pytest.mark.parametrize("model", ["1pl", "2pl", "3pl"])
def test_on_a_full_table_the_two_fills_agree(model):
    _, responses = simulated(200, 15)
    point, posterior = (
        calibrate(responses, prior=generic_prior(15), method=Method(model, fill)).parameters
        for fill in ("point", "posterior")
    )
    assert_allclose(
        [point.a, point.b, point.c], [posterior.a, posterior.b, posterior.c], atol=0.005
    )


def test_empty_rows_and_columns_change_nothing():
    _, responses = simulated(50, 8, 5)
    padded = from_table(np.pad(to_table(responses), (0, 3), constant_values=np.nan))
    plain = calibrate(responses, prior=generic_prior(8), method=POINT)
    fit = calibrate(padded, prior=generic_prior(11), method=POINT)
    assert_allclose(fit.parameters.b[:8], plain.parameters.b, atol=1e-4)
    assert_allclose(fit.theta, np.append(plain.theta, [0, 0, 0]), atol=1e-4)


def test_an_mcmc_m_step_ends_near_the_two_stage_one():
    _, responses = simulated(150, 12, 10)
    two_stage, mcmc = (
        calibrate(responses, prior=generic_prior(12), method=replace(POINT, estimator=estimator))
        for estimator in ("two-stage", "mcmc")
    )
    assert mcmc.converged
    assert mcmc.rmse_trace[-1] == pytest.approx(two_stage.rmse_trace[-1], abs=0.003)
    assert rmse(mcmc.theta, two_stage.theta) < 0.06


def test_a_matrix_too_large_to_build_is_refused():
    responses = replace(from_table([[1]]), n_persons=100_000, n_items=500)
    with pytest.raises(TooLargeError, match="Use the posterior fill"):
        calibrate(responses, prior=None, method=POINT)
