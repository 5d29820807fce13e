import numpy as np
import pytest
from numpy.testing import assert_allclose

from hakari.irt.data import Parameters
from hakari.irt.model import information, log_curves, probability

ITEMS = Parameters(np.array([1.0, 0.6, -0.4]), np.array([0.0, 1.5, -1.0]), np.array([0, 0.2, 0]))
COLUMN = ITEMS[:, None]
THETA = np.linspace(-4, 4, 17)


def test_the_curve_is_the_papers():
    chance = probability(COLUMN, np.array([1.0, 1.5]))
    assert chance[0, 0] == pytest.approx(1 / (1 + np.exp(-1.7)))
    assert chance[1, 1] == pytest.approx(0.6)


def test_log_curves_are_the_logs_of_wrong_and_right():
    chance = probability(COLUMN, THETA)
    assert_allclose(np.exp(log_curves(ITEMS, THETA)), np.stack([1 - chance, chance], axis=1))


def test_information_is_the_squared_slope_over_the_variance():
    chance = probability(COLUMN, THETA)
    slope = (probability(COLUMN, THETA + 1e-5) - probability(COLUMN, THETA - 1e-5)) / 2e-5
    assert_allclose(information(COLUMN, THETA), slope**2 / (chance * (1 - chance)), rtol=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("function", [probability, information, log_curves])
def test_far_abilities_give_finite_values(function):
    for theta in (-1000.0, 1000.0):
        assert np.isfinite(function(ITEMS, np.array([theta]))).all()
