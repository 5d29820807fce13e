import csv
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hakari.irt.data import Cohorts, Responses
from hakari.irt.diagnostics import observed_rmse, rmse
from hakari.irt.estimation import em
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Method
from hakari.irt.estimation.standard_errors import standard_errors
from hakari.irt.models.parameters import Parameters
from hakari.irt.priors import generic_prior
from hakari.irt.scoring import score_persons
from hakari.irt.simulate import simulate_form
from tests.support import naive_irt
from tests.support.adaptive import perturb
from tests.support.naive_irt import from_table, simulated, to_table
from tests.support.scenarios.calibration import gaps_to_r, measured_prior, recovery
from tests.support.scenarios.real_answers import agreement_with_r, first_import, read_table
from tests.support.scenarios.seeds import over_seeds

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

REAL_SETS = "lsat6 lsat7 sat12 fraction pisa2009_math_aut timss2011_g4_aut credential"
DEGENERATE = {
    "no answers": [[None, None], [None, None]],
    "no examinees": np.empty((0, 2)),
    "one answer": [[1]],
    "one item": [[1], [0], [1], [1]],
    "all right": np.ones((20, 4)),
    "all wrong": np.zeros((20, 4)),
    "perfectly ordered": np.tri(7, 6, -1),
    "empty row and column": [[1, None, 0], [None, None, None], [0, None, 0], [1, None, 1]],
}


@pytest.mark.parametrize("name", REAL_SETS.split())
def test_with_no_prior_it_agrees_with_r(reference_dir, name):
    gaps = gaps_to_r(reference_dir, name)
    assert gaps["log-likelihood"] < 0.005
    assert max(gaps["a"], gaps["b"]) < 0.002
    assert gaps["standard errors"] < 0.02


def test_provisional_items_find_the_difficulties_of_timss(reference_dir):
    timss = first_import(read_table(reference_dir, "timss2011_g4_aut"))
    fit = calibrate(timss.responses, prior=timss.prior)
    assert agreement_with_r(reference_dir, "timss2011_g4_aut", fit.parameters.b) >= 0.98


@pytest.mark.parametrize("prior", [generic_prior(833), None], ids=["default", "none"])
def test_very_sparse_real_answers_converge(reference_dir, prior):
    _, *rows = csv.reader((reference_dir / "data/mathe_long.csv").read_text().splitlines())
    cells = np.array(list({(person, item): (person, item, x) for person, item, x in rows}.values()))
    person, item, correct = (np.unique(column, return_inverse=True)[1] for column in cells.T)
    responses = Responses(person, item, correct, 372, 833)
    fit = calibrate(responses, prior=prior)
    assert fit.converged
    assert np.abs(fit.parameters.a).max() < (3 if prior else 7)
    assert score_persons(responses, fit.parameters).log_likelihood.sum() > 0.9 * len(item) * np.log(
        0.5
    )


@pytest.mark.parametrize(
    ("model", "length", "c", "adaptive", "has_prior"),
    [
        ("1pl", 4, 0.0, False, True),
        ("1pl", 8, 0.0, False, False),
        ("2pl", 8, 0.0, False, False),
        ("2pl", 3, 0.0, True, True),
        ("2pl", 6, 0.25, False, True),
        ("3pl", 8, 0.2, False, True),
    ],
)
def test_the_fit_and_its_errors_are_those_of_the_plain_posterior(
    model, length, c, adaptive, has_prior
):
    _, responses = simulated(400, 8, length, seed=3, c=c, adaptive=adaptive)
    prior = replace(generic_prior(8), c=np.full(8, c)) if has_prior else None
    # Given a cohort, the prior stays as it is.
    standard = Cohorts(np.zeros(400, int), np.ones(1, bool))
    fit = calibrate(responses, prior=prior, method=Method(model=model), cohorts=standard)
    function, point = naive_irt.as_function(to_table(responses), prior, model, fit.parameters)
    gradient, hessian = naive_irt.derivatives(function, point)
    assert fit.converged
    assert np.abs(np.linalg.solve(hessian, gradient)).max() < 0.003  # the way left to the mode
    errors = standard_errors(responses, fit)
    found = errors.a[: 1 if model == "1pl" else 8] + errors.b + (errors.c if model == "3pl" else [])
    assert_allclose(found, np.sqrt(np.diag(np.linalg.inv(-hessian))), rtol=0.02)


def test_a_long_test_gets_enough_nodes():
    truth, responses = simulated(500, 400)
    found = calibrate(responses, prior=None).parameters
    best = score_persons(responses, found).log_likelihood.sum()
    for stretch, shift in [(1.01, 0), (0.99, 0), (1, 0.01), (1, -0.01)]:
        moved = Parameters(found.a / stretch, found.b * stretch + shift, found.c)
        assert score_persons(responses, moved).log_likelihood.sum() < best
    assert rmse(found.b, truth.b) < 0.2


def test_one_recalibration_repairs_a_rough_bank():
    figures = over_seeds(recovery, range(8))
    assert figures["b RMSE"].mean() <= 0.25
    assert figures["b RMSE with 100 answers or more"].mean() <= 0.15


def test_the_3pl_recovers_a_chance_of_guessing_that_its_prior_did_not_expect():
    truth, responses = simulated(10_000, 20, c=0.35)
    found = calibrate(responses, prior=generic_prior(20), method=Method(model="3pl")).parameters
    assert found.c[truth.b > 0].mean() == pytest.approx(0.35, abs=0.04)


def test_a_reversed_item_gets_a_negative_slope_only_with_no_prior():
    _, responses = simulated(2000, 15)
    slope = calibrate(responses, prior=None).parameters.a[0]
    reversed_ = replace(responses, marks=responses.marks ^ (responses.item == 0))
    assert calibrate(reversed_, prior=None).parameters.a[0] == pytest.approx(-slope, abs=1e-3)
    fit = calibrate(reversed_, prior=generic_prior(15))
    assert fit.converged
    assert 0 < fit.parameters.a[0] < 0.2


@pytest.mark.parametrize("model", ["1pl", "2pl", "3pl"])
@pytest.mark.parametrize("has_prior", [True, False])
@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_tables_give_finite_estimates(name, has_prior, model):
    responses = from_table(DEGENERATE[name])
    prior = generic_prior(responses.n_items) if has_prior else None
    fit = calibrate(responses, prior=prior, method=Method(model=model))
    found, errors = fit.parameters, standard_errors(responses, fit)
    assert fit.converged or not has_prior
    assert np.isfinite([found.a, found.b, found.c]).all()
    assert np.isfinite(score_persons(responses, found).theta).all()
    assert all(error is None or 0 < error < np.inf for error in errors.a + errors.b + errors.c)


@pytest.mark.parametrize(
    "method", [Method(), Method(fill="point"), Method(estimator="mcmc"), Method(model="3pl")]
)
def test_an_item_with_no_answers_keeps_its_prior_exactly(method):
    truth, responses = simulated(60, 6, 4)
    bank = Parameters(np.append(truth.a, 1.23), np.append(truth.b, 0.37), np.full(7, 0.1))
    start = perturb(bank, np.random.default_rng(0))
    found = calibrate(
        replace(responses, n_items=7), prior=measured_prior(bank), method=method, start=start
    ).parameters
    assert (found.a[6], found.b[6], found.c[6]) == (1.23, 0.37, 0.1)


def test_the_start_changes_the_time_and_not_the_result():
    truth, responses = simulated(3000, 40, 5, adaptive=True)
    prior = measured_prior(perturb(truth, np.random.default_rng(0)))
    cold = calibrate(responses, prior=prior)
    assert calibrate(responses, prior=prior, start=cold.parameters).iterations < cold.iterations / 2
    unusable = Parameters(np.where(truth.b > 0, -1.0, 4.0), -truth.b, truth.c)
    found = calibrate(responses, prior=prior, start=unusable).parameters
    assert_allclose([found.a, found.b], [cold.parameters.a, cold.parameters.b], atol=0.01)


def test_neither_threads_nor_the_order_of_answers_change_the_result():
    _, responses = simulated(20_000, 60, 5)
    prior = generic_prior(60)
    one, three = (calibrate(responses, prior=prior, method=Method(threads=n)) for n in (1, 3))
    assert_array_equal(one.parameters.b, three.parameters.b)
    order = np.random.default_rng(0).permutation(len(responses.item))
    cells = (part[order] for part in (responses.person, responses.item, responses.marks))
    shuffled = calibrate(Responses(*cells, 20_000, 60), prior=prior)
    assert_allclose(shuffled.parameters.b, one.parameters.b, atol=1e-3)


def test_traces_are_kept_on_request_and_end_at_the_fit():
    _, responses = simulated(300, 12, 6)
    assert calibrate(responses, prior=None).rmse_trace == ()
    fit = calibrate(responses, prior=None, method=Method(trace=True))
    theta = score_persons(responses, fit.parameters).theta
    assert fit.log_likelihood_trace[0] < fit.log_likelihood_trace[-1]
    assert fit.log_likelihood_trace[-1] == pytest.approx(
        score_persons(responses, fit.parameters).log_likelihood.sum()
    )
    assert fit.rmse_trace[-1] == pytest.approx(
        observed_rmse(responses, fit.parameters, theta), 1e-4
    )


@pytest.mark.parametrize("method", [Method(), Method(fill="point"), Method(estimator="mcmc")])
def test_progress_rises_to_one(method):
    seen = []
    calibrate(simulated(80, 8, 5)[1], prior=generic_prior(8), method=method, progress=seen.append)
    assert seen == sorted(seen)
    assert 0 <= seen[0] < seen[-2] < seen[-1] == 1


def test_a_fit_that_runs_out_of_iterations_says_so(monkeypatch):
    monkeypatch.setattr(em, "MOST_ITERATIONS", 2)
    fit = calibrate(simulated(300, 12, 4)[1], prior=generic_prior(12))
    assert (fit.converged, fit.iterations) == (False, 2)


@pytest.mark.parametrize("fill", ["posterior", "point"])
def test_the_default_prior_does_not_stretch_a_long_test_of_flat_items(fill):
    rng = np.random.default_rng(0)
    truth = Parameters(rng.uniform(0.25, 0.45, 120), rng.normal(-1.5, 1, 120), np.zeros(120))
    responses = simulate_form(truth, rng.normal(size=1000), rng)
    found = calibrate(responses, prior=generic_prior(120), method=Method(fill=fill)).parameters
    assert np.median(found.a / truth.a) == pytest.approx(1, abs=0.1)


def test_the_default_prior_keeps_the_slopes_of_a_real_test_near_those_of_r(reference_dir):
    responses = from_table(read_table(reference_dir, "credential"))
    found = calibrate(responses, prior=generic_prior(responses.n_items)).parameters
    in_r = read_table(reference_dir, "ref/credential_mirt")[:, 2]
    assert np.median(found.a / in_r) == pytest.approx(1, abs=0.1)
