"""A toy model with three categories, which nothing in the package knows, is scored, selected,
judged and calibrated. Its marks are the number right in two tries at one 2PL question.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import binom, norm

from hakari.irt.adaptive.forecast import forecast, run_attempts
from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.rules import SELECTIONS, Rules
from hakari.irt.adaptive.selection import Selector
from hakari.irt.data import Cohorts, Responses
from hakari.irt.estimation.fit import Fit, Method
from hakari.irt.models.base import guessing_table
from hakari.irt.models.parameters import Parameters
from hakari.irt.priors import generic_prior
from hakari.irt.recalibration.evidence import Evidence, Sample
from hakari.irt.recalibration.gate import judge
from hakari.irt.recalibration.screening import Screened
from hakari.irt.scoring import score_paths, score_persons
from tests.support.adaptive import step

THETA = np.linspace(-9, 9, 3601)


# The even items of the bank are right or wrong, and the odd ones are out of two.
A = np.random.default_rng(0).uniform(0.6, 1.4, 24)
B = np.random.default_rng(1).normal(size=24)
TRIES = 1 + np.arange(24) % 2


def mixed(a=A, b=B, tries=TRIES):
    """Independent tries at one item give binomial marks, which is a partial credit model."""
    steps = [
        [own_b + np.log(k / (n + 1 - k)) / (1.7 * own_a) for k in range(1, n + 1)]
        for own_a, own_b, n in zip(a, b, tries, strict=True)
    ]
    return Parameters.of(a, b, np.zeros(24), steps)


def answer_all(n_persons, tries=TRIES):
    rng = np.random.default_rng(2)
    marks = rng.binomial(tries, expit(1.7 * A * (rng.normal(size=(n_persons, 1)) - B)))
    person, item = np.indices(marks.shape).reshape(2, -1)
    return Responses(person, item, marks.ravel(), n_persons, 24)


def by_brute_force(items, marks, a=A):
    chance = expit(1.7 * a[items] * (THETA[:, None] - B[items]))
    weights = binom.pmf(marks, TRIES[items], chance).prod(axis=1) * norm.pdf(THETA)
    theta = np.average(THETA, weights=weights)
    return theta, np.sqrt(np.average((THETA - theta) ** 2, weights=weights))


@pytest.mark.parametrize("a", [A, 6 * A], ids=["stored table", "steep items"])
def test_every_scorer_gives_the_posterior_of_a_mixed_bank(a):
    items, marks = np.array([5, 2, 9, 0, 7]), np.array([1, 1, 2, 0, 0])
    expected = np.array([by_brute_force(items[:n], marks[:n], a) for n in range(1, 6)])
    responses, pool = Responses(np.zeros(5, int), items, marks, 1, 24), Pool.measured(mixed(a))

    live = [pool.ability(items[:n].tolist(), marks[:n].tolist()) for n in range(1, 6)]
    path, whole = score_paths(responses, mixed(a)), score_persons(responses, mixed(a))

    assert_allclose(live, expected, atol=1e-4)
    assert_allclose(np.column_stack([path.theta, path.se]), expected, atol=1e-4)
    assert_allclose([whole.theta[0], whole.se[0]], expected[-1], atol=1e-4)


@pytest.mark.parametrize("marks", [0, 1, 2])
def test_the_most_informative_item_of_either_model_comes_next(marks):
    chosen = step(Pool.measured(mixed()), Rules("informative"), [(5, marks, True)])
    chance = expit(1.7 * A * (by_brute_force([5], [marks])[0] - B))
    assert chosen.item == np.argmax(TRIES * A**2 * chance * (1 - chance) * (np.arange(24) != 5))


@pytest.mark.parametrize("selection", sorted(set(SELECTIONS) - {"fixed"}))
def test_every_rule_takes_attempts_with_partial_marks(selection):
    theta, selector = np.linspace(-2, 2, 20), Selector(Pool.measured(mixed()), Rules(selection, 8))
    taken = run_attempts(selector, theta, np.random.default_rng(0))
    given = {(TRIES[item], marks) for history in taken.histories for item, marks, _ in history}
    assert given == {(1, 0), (1, 1), (2, 0), (2, 1), (2, 2)}
    assert np.corrcoef(taken.theta, theta)[0, 1] > 0.8


@pytest.mark.parametrize("item", [4, 5])
def test_marks_are_drawn_with_the_models_chances(item):
    bank = mixed()
    drawn = [bank.draw(item, 0.3, uniform) for uniform in (np.arange(200) + 0.5) / 200]
    expected = binom.pmf(range(3), TRIES[item], expit(1.7 * A[item] * (0.3 - B[item])))
    assert_allclose(np.bincount(drawn, minlength=3) / 200, expected, atol=0.006)


def test_the_forecast_gains_from_partial_marks():
    every = np.ones(24, bool)
    plain, partial = (
        forecast(Pool.measured(bank), Rules(), available=every, rested=~every, size=600).rmse
        for bank in (Parameters(A, B, np.zeros(24)), mixed(tries=[2] * 24))
    )
    assert partial < 0.85 * plain


@pytest.mark.parametrize("guessing", [None, np.full(24, 0.25)])
@pytest.mark.parametrize("is_true", [True, False])
def test_the_gate_passes_only_the_better_set_of_a_mixed_bank(is_true, guessing):
    wrong = mixed(b=np.where(TRIES == 2, -B, B))
    live, candidate = (wrong, mixed()) if is_true else (mixed(), wrong)
    no, zeros, one = np.zeros(24, bool), np.zeros(100, int), np.ones(1)
    evidence = Evidence(
        answer_all(100), np.full(2400, -1), [], no * 0.0, generic_prior(24), no, live,
        cohort=zeros, group=zeros[:1], seen=no[:1],
    )  # fmt: skip
    fit = Fit(candidate, None, Method(), True, 1, 0 * one, one, 0 * one)
    screened = Screened(Sample.of(evidence), Cohorts(zeros, one > 0), fit, guessing, zeros + 1.0)
    verdict = judge(evidence, screened, candidate, lambda _: candidate, np.random.default_rng(0))
    assert verdict.passed == is_true


def test_a_guesser_has_the_same_chance_at_every_mark():
    chance, max_marks = np.array([0.25, 0.5]), np.array([1, 3])
    expected = binom.pmf(np.arange(4)[:, None], max_marks, chance)
    assert_allclose(guessing_table(chance, max_marks), expected)
