from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.special import ndtri

from hakari.irt.data import Cohorts
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Method
from hakari.irt.models.parameters import Parameters
from hakari.irt.recalibration.run import recalibrate
from hakari.irt.recalibration.scale import flattened
from hakari.irt.scoring import score_persons
from hakari.irt.simulate import simulate_form
from tests.support.scenarios.scale import CHAPTER, chapters, first_comers, mean_score, take
from tests.support.scenarios.simulated_bank import SimulatedBank


@pytest.mark.parametrize("first", ["wrecker", "keen", "weak", "strong"])
def test_the_questions_hold_the_scale_whoever_comes_first(first):
    ordinary_mean, shift = first_comers(0, [25], [first], runs=3).values()
    assert ordinary_mean < 0.25 and shift < 0.1


@pytest.mark.parametrize(("length", "most"), [(5, 0.04), (30, 0.02)])
def test_a_bank_whose_first_class_set_its_scale_keeps_it(length, most):
    bank = SimulatedBank(0, "nothing", 30)
    weak = take(bank, bank.rng.normal(-1, 1, 60), length)
    bank.add(weak)
    standard = Cohorts(np.zeros(60, int), np.ones(1, bool))
    bank.live, bank.n_seen = calibrate(weak, prior=bank.prior, cohorts=standard).parameters, 1
    assert bank.live.b.mean() > 0.3
    bank.add(later := bank.forms(300))
    before = np.array([mean_score(bank, one) for one in (weak, later)])
    assert bank.recalibrate().passed
    moves = [mean_score(bank, one) for one in (weak, later)] - before
    assert np.average(moves, weights=[60, 300 / 2]) == approx(0, abs=0.02)
    assert np.abs(moves).max() < most


def test_a_flattened_curve_is_the_mean_of_those_that_its_difficulty_allows():
    theta, rough = np.linspace(-4, 4, 33), Parameters(*np.array([[1.2], [0.5], [0.2]]))
    b = ndtri((np.arange(400) + 0.5) / 400) * 0.7 + 0.5
    each = Parameters(0 * b + 1.2, b, 0 * b + 0.2)
    found = flattened(rough, np.array([0.7])).probability(theta)
    assert found == approx(each.probability(theta[:, None]).mean(axis=1), abs=0.01)


def test_a_bank_keeps_its_unit():
    bank = SimulatedBank(0, "nothing", 30)
    bank.add(first := bank.forms(200))
    bank.recalibrate()
    bank.live = replace(bank.live, a=bank.live.a / 2, b=bank.live.b * 2 + 1)
    before = score_persons(first, bank.live).theta
    bank.add(bank.forms(200))
    outcome = bank.recalibrate()
    assert score_persons(first, outcome.parameters).theta == approx(before, abs=0.25)
    assert (outcome.cohorts[0].mean, outcome.cohorts[0].sd) == approx((1, 2), abs=0.5)


def test_another_model_does_not_move_the_scale():
    bank = SimulatedBank(0, "nothing", 30)
    bank.truth = replace(bank.truth, c=bank.truth.c + 0.25)
    bank.add(first := bank.forms(200))
    bank.recalibrate()
    before = mean_score(bank, first)
    bank.add(bank.forms(200))
    assert bank.recalibrate(method=Method("3pl")).passed
    assert mean_score(bank, first) == approx(before, abs=0.02)


def test_a_harder_chapter_is_placed_by_its_links_and_moves_nothing():
    bank, gain = chapters(0, pupils=300, links=3)
    later = bank.cohorts.pop()
    bank.recalibrate()
    before = bank.live.b[:CHAPTER]
    bank.cohorts.append(later)
    outcome = recalibrate(replace(bank.evidence(), group=np.arange(2)))
    assert outcome.passed
    assert outcome.cohorts[1].mean - outcome.cohorts[0].mean == approx(gain, abs=0.15)
    assert (outcome.parameters.b[:CHAPTER] - before).mean() == approx(0, abs=0.03)


def test_a_set_learnt_from_a_wrong_file_leaves_no_scale_behind():
    bank = SimulatedBank(0, "nothing", 30)
    bank.add(simulate_form(bank.truth[::-1], bank.rng.normal(size=200), bank.rng))
    bank.recalibrate()
    bank.cohorts, bank.n_seen = [], 0
    bank.add(bank.forms(200))
    found = recalibrate(replace(bank.evidence(), outdated=True)).parameters
    assert (found.b.mean(), np.median(found.a / bank.truth.a)) == approx((0, 1), abs=0.15)
