import math

import numpy as np
import pytest

from hakari.irt.curve import ScoreCurve
from hakari.irt.models.parameters import Parameters


def made_up(count):
    rng = np.random.default_rng(count)
    return Parameters(
        rng.uniform(0.3, 2, count), rng.normal(0, 1.2, count), rng.choice([0, 0.2], count)
    )


def share_right(items, theta):
    rows = zip(items.a, items.b, items.c, strict=True)
    chances = [c + (1 - c) / (1 + math.exp(-1.7 * a * (theta - b))) for a, b, c in rows]
    return 100 * sum(chances) / len(chances)


@pytest.mark.parametrize("count", [1, 40, 1100])
def test_a_score_and_its_range_are_the_expected_shares(count):
    items, theta, se = made_up(count), np.array([-3.1, -0.4, 0.0, 1.7]), 0.45
    curve = ScoreCurve(items)
    wanted = [[share_right(items, one + z * se) for one in theta] for z in (0, -1.96, 1.96)]
    assert np.array(curve.with_range(theta, se)) == pytest.approx(np.array(wanted), abs=0.01)
    assert curve.with_range(-0.4, se) == pytest.approx(np.array(wanted)[:, 1], abs=0.01)


def test_the_ability_for_a_score_gives_that_score():
    curve = ScoreCurve(made_up(40))
    for score in (20, 59.5, 99.5):
        assert curve.at(curve.theta_at(score)) == pytest.approx(score, abs=1e-9)
    assert curve.theta_at(1) < -15 and curve.theta_at(101) > 15


def test_a_question_that_slopes_downwards_lowers_no_abler_score():
    curve = ScoreCurve(Parameters(np.array([1, -0.5]), np.array([0.0, 2]), np.zeros(2)))
    assert (np.diff(curve.at(np.linspace(-6, 6, 99))) >= 0).all()
