from dataclasses import replace

import numpy as np
import pytest

from hakari.errors import InvalidError
from hakari.irt.adaptive.forecast import (
    GRADING_RMSE,
    LEVEL_CUTS,
    KnownExaminee,
    forecast,
    run_attempts,
)
from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.rules import Rules
from hakari.irt.adaptive.selection import Selector
from hakari.irt.scoring import score_persons
from hakari.irt.simulate import simulate_bank, simulate_responses
from tests.support.adaptive import make_pool
from tests.support.scenarios.selection import weeks

POOL = Pool.measured(simulate_bank(96, np.random.default_rng(0)))


def run(pool, rules, **given):
    everything = np.ones(pool.n_items, bool)
    return forecast(pool, rules, available=everything, rested=~everything, **given)


def observed(theta, length):
    """Abilities from the bulk simulator and the batch scorer, which the forecast does not use."""
    rng, bank = np.random.default_rng(1), POOL.parameters
    return score_persons(simulate_responses(bank, theta, rng, length=length), bank).theta


def test_the_forecast_matches_what_many_examinees_get():
    theta = np.random.default_rng(2).normal(size=10_000)
    found, expected = observed(theta, 5), run(POOL, Rules())
    wrong = np.digitize(found, LEVEL_CUTS) != np.digitize(theta, LEVEL_CUTS)
    assert expected.rmse == pytest.approx(np.std(found - theta), abs=0.02)
    assert expected.wrong_level == pytest.approx(100 * wrong.mean(), abs=3)
    assert sum(expected.exposure) == pytest.approx(5)
    for row in expected.by_ability:
        bias = observed(np.full(500, row.theta), 5).mean() - row.theta
        assert row.bias == pytest.approx(bias, abs=0.25)

    errors = [np.std(observed(theta, expected.suggestion.length + n) - theta) for n in (-2, 1)]
    assert errors[0] > GRADING_RMSE > errors[1]
    cuts, graded = [-1.5, -0.5, 0.5, 1.5], observed(theta, expected.suggestion.length)
    wrong = 100 * np.mean(np.digitize(graded, cuts) != np.digitize(theta, cuts))
    assert expected.suggestion.wrong_level == pytest.approx(wrong, abs=3)


def test_a_single_pass_mark_is_missed_as_often_as_normal_theory_says():
    result = run(POOL, Rules(), cuts=[0])
    assert result.wrong_level == pytest.approx(100 * np.arcsin(result.rmse) / np.pi, abs=3)
    assert run(POOL, Rules(), cuts=[], size=1000).wrong_level == 0


def test_wrong_decisions_are_forecast_as_often_as_they_happen():
    rng, rules = np.random.default_rng(0), Rules("precise", 10, pass_theta=-0.5, confidence=0.9)
    theta = rng.normal(size=2000)
    real = run_attempts(Selector(POOL, rules), theta, rng)
    expected, wrong = run(POOL, rules, abilities=()), (real.theta >= -0.5) != (theta >= -0.5)
    assert expected.wrong_decision == pytest.approx(100 * wrong.mean(), abs=2)
    assert expected.mean_length == pytest.approx(real.length.mean(), abs=0.5)
    assert run(POOL, Rules(), size=500).wrong_decision is None


def test_a_strong_class_is_forecast_with_the_bias_of_its_scores():
    theta = np.random.default_rng(0).normal(1.5, 0.5, 5000)
    expected = run(POOL, Rules(), abilities=(), examinees=[KnownExaminee(1.5, 0.5, ())])
    real = np.sqrt(np.mean((observed(theta, 5) - theta) ** 2))
    assert expected.rmse == pytest.approx(real, abs=0.03)


def test_the_sixth_weekly_test_is_forecast_from_what_the_class_has_seen():
    assert weeks(0)["forecast to real"] == pytest.approx(1, abs=0.15)


def test_an_easy_bank_is_told_to_add_hard_items():
    result = run(make_pool(np.linspace(-2.4, 0.4, 30)), Rules(), size=2000)
    assert [(gap.b, gap.items, gap.needed) for gap in result.gaps] == [(1, 0, 3), (2, 0, 3)]
    assert result.by_ability[-1].rmse > result.by_ability[0].rmse


def test_a_bank_of_five_has_no_length_fit_for_grading():
    result = run(make_pool(np.zeros(5)), Rules("fixed", form=range(5)), size=500)
    assert result.suggestion is None
    assert result.exposure == [1] * 5


def test_lengths_and_exposure_follow_the_rules():
    rules = Rules("informative", length=12, min_length=6, target_se=0.4, exposure_limit=0.3)
    result = run(POOL, rules)
    assert 6 <= result.shortest < result.mean_length < result.longest <= 12
    assert max(result.exposure) <= 0.3 + 1 / result.attempts


def test_leaving_out_the_errors_by_ability_changes_nothing_else():
    whole = run(POOL, Rules(), size=500)
    assert run(POOL, Rules(), size=500, abilities=()) == replace(whole, by_ability=[])


def test_a_long_test_is_told_how_short_it_could_be():
    from_short, from_long = (run(POOL, Rules(length=n), size=2000).suggestion for n in (5, 30))
    assert from_long.length == pytest.approx(from_short.length, abs=1)


def test_settings_that_cannot_be_met_are_refused():
    with pytest.raises(InvalidError, match="more questions"):
        run(POOL, Rules(length=97))


def test_a_test_that_goes_on_until_it_is_precise_is_not_told_to_be_longer():
    """The bank has little for the ablest, whose error is large though their level is plain."""
    pool, rules = make_pool(np.linspace(-2.5, 0.0, 80)), Rules(length=30, target_se=0.3)
    results = [run(pool, rules, cuts=[-0.5], abilities=(), seed=seed) for seed in range(4)]
    imprecise = [one for one in results if one.rmse > GRADING_RMSE]
    assert any(one.long_enough for one in imprecise)
    assert all(one.suggestion is None for one in imprecise)
    assert np.ptp([one.wrong_level for one in results]) <= 1
