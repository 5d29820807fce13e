import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

from hakari.irt.estimation import mcmc
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Method
from hakari.irt.estimation.mcmc import summarise
from hakari.irt.estimation.standard_errors import standard_errors
from hakari.irt.priors import C_WEIGHT, GENERIC_C, generic_prior
from tests.support.naive_irt import simulated, to_table
from tests.support.scenarios import calibration
from tests.support.scenarios.seeds import over_seeds


def test_means_agree_with_two_stage_and_intervals_cover_the_truth():
    figures = over_seeds(calibration.mcmc, range(3))
    assert figures["converged"].all()
    assert figures["largest gap to two-stage, in posterior SDs"].max() < 1
    assert figures["true values inside the 95% intervals"].mean() >= 0.9


@pytest.mark.parametrize("model", ["1pl", "2pl", "3pl"])
def test_the_posterior_is_the_one_that_importance_sampling_finds(monkeypatch, model):
    """So few answers leave it skewed, and far from its mode, which tests the Jacobians."""
    monkeypatch.setattr(mcmc, "KEPT_DRAWS", 500)
    _, responses = simulated(10, 2, seed=1)
    prior, rng, n = generic_prior(2), np.random.default_rng(0), 50_000
    a = rng.lognormal(np.log(0.8), 0.5, (n, 1 if model == "1pl" else 2)) * np.ones(2)
    b, c = rng.normal(0, 2, (n, 2)), np.zeros((n, 2))
    unit = rng.lognormal(0, mcmc.LOG_UNIT_SD, (n, 1))
    a, b = a / unit, b * unit
    if model == "3pl":
        c = rng.beta(C_WEIGHT * GENERIC_C + 1, C_WEIGHT * (1 - GENERIC_C) + 1, (n, 2))
    theta, density = np.polynomial.hermite_e.hermegauss(15)
    chance = c + (1 - c) / (1 + np.exp(-1.7 * a * (theta[:, None, None] - b)))
    weight = np.ones(n)
    for row, count in zip(*np.unique(to_table(responses), axis=0, return_counts=True), strict=True):
        weight *= (density @ np.where(row, chance, 1 - chance).prod(axis=2)) ** count

    fit = calibrate(responses, prior=prior, method=Method(model, estimator="mcmc"))
    for name, values in {"a": a, "b": b, "c": c}.items():
        if summary := getattr(fit.posterior, name):
            mean = np.average(values, axis=0, weights=weight)
            sd = np.average((values - mean) ** 2, axis=0, weights=weight) ** 0.5
            assert (np.abs(getattr(fit.parameters, name) - mean) < 0.15 * sd).all()
            is_inside = (summary.low <= values) & (values <= summary.high)
            mass = np.average(is_inside, axis=0, weights=weight)
            monte_carlo_error = np.sqrt(0.95 * 0.05 / summary.effective_size)
            assert (np.abs(mass - 0.95) < 3 * monte_carlo_error).all()


def test_a_run_is_repeated_by_its_seed_and_says_when_it_was_too_short(monkeypatch):
    for name, value in {"WARM_UP": 2, "KEPT_DRAWS": 10, "MOST_DOUBLINGS": 1}.items():
        monkeypatch.setattr(mcmc, name, value)
    _, responses = simulated(2000, 30)
    first, again, other = (
        calibrate(
            responses, prior=None, method=Method(estimator="mcmc", seed=seed, threads=threads)
        )
        for seed, threads in [(1, 1), (1, 2), (2, 1)]
    )
    assert_array_equal(first.parameters.b, again.parameters.b)
    assert (first.parameters.b != other.parameters.b).all()
    assert not first.converged
    assert standard_errors(responses, first).b == pytest.approx(first.posterior.b.sd)


def chains(correlation):
    """Autoregressive chains whose stationary distribution is N(0, 1)."""
    noise = np.random.default_rng(0).normal(size=(20, 4, 2000))
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise)


@pytest.mark.parametrize("correlation", [0.0, 0.5, 0.9])
def test_well_mixed_chains_match_the_theory(correlation):
    summary = summarise(chains(correlation))
    size = 8000 * (1 - correlation) / (1 + correlation)
    assert summary.effective_size.mean() == pytest.approx(size, rel=0.1)
    assert summary.r_hat.max() < 1.03
    found = [summary.sd.mean(), summary.low.mean(), summary.high.mean()]
    assert_allclose(found, [1, -1.96, 1.96], rtol=0.03)


@pytest.mark.parametrize(
    "fault", [np.array([[0], [0], [0], [1.5]]), np.linspace(0, 3, 2000)], ids=["apart", "drifting"]
)
def test_chains_that_have_not_mixed_are_seen(fault):
    summary = summarise(chains(0.0) + fault)
    assert summary.r_hat.min() > 1.1
    assert summary.effective_size.max() < 100
