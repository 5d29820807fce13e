import numpy as np
import pytest
from numpy.testing import assert_allclose

from hakari.irt.models.parameters import Parameters

ITEMS = Parameters(np.array([1.0, 0.6, -0.4]), np.array([0.0, 1.5, -1.0]), np.array([0, 0.2, 0]))
COLUMN = ITEMS[:, None]
THETA = np.linspace(-4, 4, 17)


def test_the_curve_is_the_papers():
    chance = COLUMN.probability(np.array([1.0, 1.5]))
    assert chance[0, 0] == pytest.approx(1 / (1 + np.exp(-1.7)))
    assert chance[1, 1] == pytest.approx(0.6)


def test_the_table_holds_the_logs_of_wrong_and_right():
    chance = COLUMN.probability(THETA)
    assert_allclose(np.exp(ITEMS.log_table(THETA)), np.vstack([1 - chance, chance]))


def test_information_is_the_squared_slope_over_the_variance():
    chance = COLUMN.probability(THETA)
    slope = (COLUMN.probability(THETA + 1e-5) - COLUMN.probability(THETA - 1e-5)) / 2e-5
    assert_allclose(COLUMN.information(THETA), slope**2 / (chance * (1 - chance)), rtol=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", [ITEMS.probability, ITEMS.information, ITEMS.log_table])
def test_far_abilities_give_finite_values(method):
    for theta in (-1000.0, 1000.0):
        assert np.isfinite(method(np.array([theta]))).all()


@pytest.mark.parametrize("item", range(3))
def test_a_draw_is_right_with_the_items_chance(item):
    for uniform in np.linspace(0.01, 0.99, 50):
        assert ITEMS.draw(item, 0.7, uniform) == (uniform < ITEMS.probability(0.7)[item])
