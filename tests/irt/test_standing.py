import numpy as np
import pytest
from numpy.testing import assert_allclose

from hakari.irt import standing
from hakari.irt.data import Responses
from hakari.irt.models.parameters import Parameters
from hakari.irt.scoring import Adjustments, Scorer
from hakari.irt.standing import CLEAR_TREND, Readings, read_answers, stand_alone, track


def term(seed, size=300, wander=0.1, gain=0.07, taken=0.85):
    """The truth over eight tests, and readings of it that are 0.6 off."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(size, 1)) + rng.normal(gain, wander, (size, 8)).cumsum(axis=1)
    weight = (rng.random(truth.shape) < taken) / 0.36
    return truth, Readings(rng.normal(truth, 0.6), weight, np.zeros(truth.shape))


def test_the_filter_agrees_with_one_joint_normal_distribution(monkeypatch):
    monkeypatch.setattr(standing, "_JUMPS", ([0.2], [0.0]))
    monkeypatch.setattr(standing, "_spread_and_wander", lambda *_: (0.9, 0.15))
    _, given = term(0, size=5)
    error = np.linspace(0, 0.3, 8)
    found = track(Readings(given.value, given.weight, error * (given.weight > 0)))

    step = np.arange(8)
    walk = np.minimum.outer(step, step)
    level = 0.7**2 + 0.1**2 * np.outer(step, step) + 0.2**2 * walk
    true = np.kron(np.ones((5, 5)), level) + np.kron(np.eye(5), 0.9**2 + 0.15**2 * walk)
    read = true + np.kron(np.ones((5, 5)), np.diag(error**2) + np.outer(error, error))
    seen = given.weight.ravel() > 0
    pull = true[:, seen] @ np.linalg.inv(read[seen][:, seen] + 0.36 * np.eye(seen.sum()))
    assert_allclose(found.theta[:, -1], (pull @ given.value.ravel()[seen])[7::8])
    assert_allclose(found.se[:, -1] ** 2, np.diag(true - pull @ true[seen])[7::8])


@pytest.mark.parametrize(("wander", "gain"), [(0.05, 0), (0.1, 0.07), (0.3, -0.2)])
def test_the_range_holds_however_the_class_moves(wander, gain):
    truth, readings = term(1, 1000, wander, gain)
    found = track(readings)
    assert 0.92 < np.mean(np.abs(found.theta - truth)[:, -1] < 1.96 * found.se[:, -1]) < 0.98
    assert_allclose(found.level, truth.mean(axis=0), atol=0.06)


def test_a_fall_is_told_from_noise_even_when_many_fall():
    _, readings = term(2, 1000, taken=1)
    readings.value[:200] -= 0.3 * np.arange(-1, 7).clip(0)
    named = track(readings).trend < -CLEAR_TREND
    assert named[:200].mean() > 0.75
    assert named[200:].mean() < 0.06


def test_two_results_make_no_trend():
    _, readings = term(3)
    readings.weight[0], readings.value[0, -1] = [3, 0, 0, 0, 0, 0, 0, 3], -9
    assert track(readings).trend[0] == 0


def test_one_reading_gives_back_its_result():
    items = Parameters(np.array([0.8, 1.2, 1.0]), np.array([-1, 0, 0.5]), np.array([0.2, 0, 0]))
    answers = Responses(np.zeros(3, int), np.arange(3), np.array([1, 1, 0]), 1, 3)
    reading = read_answers(answers, items, Adjustments.none(3))
    theta, se = Scorer(items).ability([0, 1, 2], [1, 1, 0])
    variance = 1 / (1 + reading.weight)
    assert_allclose(
        [reading.value * reading.weight * variance, variance], [[theta], [se**2]], atol=1e-5
    )
    assert_allclose(stand_alone(np.array([theta]), np.array([se])), theta)
