import numpy as np
import pytest
from numpy.testing import assert_allclose

from hakari.irt import scoring
from hakari.irt.adaptive.pool import Pool
from hakari.irt.data import Responses
from hakari.irt.diagnostics import completed_matrix, observed_rmse
from hakari.irt.models.parameters import Parameters
from hakari.irt.scoring import score_paths
from tests.support.naive_irt import THETA, chances, from_table, joint, simulated, to_table


@pytest.mark.parametrize(("length", "c"), [(1, 0.0), (5, 0.2), (40, 0.0)])
def test_abilities_are_the_posterior_mean_and_sd(length, c):
    bank, responses = simulated(3000, 40, length, c=c)
    weights = joint(to_table(responses), bank.a, bank.b, bank.c)
    weights /= weights.sum(axis=1, keepdims=True)
    abilities = scoring.score_persons(responses, bank)
    assert_allclose(abilities.theta, weights @ THETA, atol=1e-5)
    assert_allclose(abilities.se**2, weights @ THETA**2 - (weights @ THETA) ** 2, atol=1e-5)


def test_each_person_can_have_their_own_ability_distribution():
    bank, responses = simulated(3000, 20, 8)
    mean, sd = np.linspace(-1, 1.5, 3000), np.linspace(1.2, 0.3, 3000)
    expected = np.log(joint(to_table(responses), bank.a, bank.b, bank.c, mean, sd).sum(axis=1))
    assert_allclose(
        scoring.score_persons(responses, bank, mean, sd).log_likelihood, expected, atol=1e-5
    )


def test_a_very_long_test_does_not_underflow():
    bank, responses = simulated(5, 3000)
    precision = scoring.score_persons(responses, bank).se ** -2
    assert ((precision > 200) & (precision < 2000)).all()
    assert (
        -3000 * 5 * np.log(2) < scoring.score_persons(responses, bank).log_likelihood.sum() < -1000
    )


def test_someone_with_no_answers_keeps_the_prior():
    bank, responses = Parameters(*np.array([[1.0], [0.0], [0.0]])), from_table([[None], [1]])
    abilities = scoring.score_persons(responses, bank)
    assert_allclose([abilities.theta[0], abilities.se[0]], [0, 1], atol=1e-8)
    assert_allclose(
        scoring.score_persons(responses, bank).log_likelihood, [0, np.log(0.5)], atol=1e-8
    )


def test_the_completed_matrix_keeps_the_answers_and_s_sees_only_them():
    bank, responses = simulated(30, 8, 3)
    theta, marks = np.linspace(-2, 2, 30), to_table(responses)
    chance = chances(bank.a, bank.b, bank.c, theta)
    completed = completed_matrix(responses, bank, theta)
    assert_allclose(completed, np.where(np.isnan(marks), chance, marks))
    rmse = np.sqrt(np.nanmean((marks - chance) ** 2))
    assert observed_rmse(responses, bank, theta) == pytest.approx(rmse)


@pytest.mark.parametrize(
    ("most_a", "reach", "c", "longest"),
    [(1.5, 2, 0, 5), (2.5, 3, 0.2, 120), (10, 2, 0, 8), (3, 10, 0, 30)],
)
def test_paths_agree_with_the_scoring_of_live_attempts(most_a, reach, c, longest):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(0.3, most_a, 150), rng.uniform(-reach, reach, 150)
    parameters = Parameters(a, b, np.full(150, float(c)))
    asked = [rng.permutation(150)[:length] for length in (longest, 0, 1, longest // 2, longest)]
    marks = [rng.random(len(items)) < 0.5 for items in asked[:-1]] + [np.ones(longest, bool)]
    person = np.repeat(np.arange(5), [len(items) for items in asked])
    responses = Responses(person, np.concatenate(asked), np.concatenate(marks) * 1, 5, 150)

    found = score_paths(responses, parameters)

    pool = Pool.measured(parameters)
    live = [
        pool.ability(items[:count].tolist(), right[:count].tolist())
        for items, right in zip(asked, marks, strict=True)
        for count in range(1, len(items) + 1)
    ]
    assert_allclose(found.theta, [ability.theta for ability in live], atol=1e-5)
    assert_allclose(found.se, [ability.se for ability in live], atol=1e-5)


@pytest.mark.parametrize("steepest", [1.5, 8.0])  # the second is too steep for the stored nodes
def test_skips_and_rough_items_score_the_same_one_by_one_and_in_bulk(steepest):
    bank = Parameters(np.linspace(0.5, steepest, 6), np.linspace(-1, 1, 6), np.full(6, 0.2))
    adjustments = scoring.Adjustments(np.full(6, 0.25), np.linspace(0, 1, 6), np.full(6, 0.2))
    items, marks = [5, 2, 0, 3], [scoring.SKIPPED, 1, scoring.SKIPPED, 0]
    responses = Responses(np.zeros(4, int), np.array(items), np.array(marks), 1, 6)
    path, scorer = score_paths(responses, bank, adjustments), scoring.Scorer(bank, adjustments)
    one_by_one = [scorer.ability(items[:count], marks[:count]) for count in range(1, 5)]
    assert_allclose(np.column_stack([path.theta, path.se]), one_by_one, atol=1e-4)

    chance, credit = bank[items, None].probability(THETA), np.array([[0.25], [1], [0.25], [0]])
    weights = np.exp(-(THETA**2) / 2) * (chance**credit * (1 - chance) ** (1 - credit)).prod(axis=0)
    assert path.theta[-1] == pytest.approx(np.average(THETA, weights=weights), abs=1e-4)


def test_the_widened_se_is_the_error_when_the_difficulties_are_off():
    rng, b = np.random.default_rng(0), np.zeros(20)
    bank, theta = Parameters(b + 0.8, b, b), rng.normal(size=4000)
    off = (
        rng.normal(0, 0.4, (4000, 20))
        + rng.normal(0, 0.2, (4000, 1)) * np.hypot(1, 0.75 * theta)[:, None]
    )
    marks = rng.random(off.shape) < bank.probability(theta[:, None] - off)
    responses = from_table(marks.astype(int).tolist())

    def ratio(adjustments):
        path = score_paths(responses, bank, adjustments)
        return np.sqrt(np.mean((path.theta[19::20] - theta) ** 2) / np.mean(path.se[19::20] ** 2))

    assert ratio(scoring.Adjustments(b, b + 0.4, b + 0.2)) == pytest.approx(1, abs=0.05)
    assert ratio(None) > 1.12
