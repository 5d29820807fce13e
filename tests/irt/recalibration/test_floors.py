from dataclasses import replace

import numpy as np
import pytest

from hakari.irt.data import Responses
from hakari.irt.estimation.fit import Method
from hakari.irt.priors import FLOOR_SHARE
from hakari.irt.recalibration.floors import guess_for_skips
from tests.support.scenarios.simulated_bank import OPTIONS, SimulatedBank

FLOOR = FLOOR_SHARE / OPTIONS


def answered(seed, start, c):
    bank = SimulatedBank(seed, start, n_items=24)
    bank.truth = replace(bank.truth, c=np.full(24, c))
    bank.add(bank.forms(300))
    return bank


@pytest.mark.parametrize("in_use", [0, FLOOR])
@pytest.mark.parametrize(("true_c", "expected"), [(0, 0), (1 / OPTIONS, FLOOR)])
def test_the_answers_decide_on_the_floor_whichever_is_in_use(true_c, expected, in_use):
    bank = answered(0, "nothing", true_c)
    bank.live.c[:] = in_use
    outcome = bank.recalibrate()
    assert outcome.passed and outcome.parameters.c == pytest.approx(np.full(24, expected))


def test_someone_who_is_always_wrong_does_not_remove_the_floor():
    bank = SimulatedBank(0, "nothing")
    bank.truth = replace(bank.truth, c=np.full(96, 1 / OPTIONS))
    wrecker = Responses(np.zeros(96, int), np.arange(96), np.zeros(96, np.int8), 1, 96)
    bank.add(wrecker, bank.bulk_attempts(100))
    assert bank.recalibrate().parameters.c == pytest.approx(np.full(96, FLOOR))


@pytest.mark.parametrize("seed", [0, 3, 4])
def test_a_wrong_key_below_its_floor_does_not_hold_up_the_bank(seed):
    bank = SimulatedBank(seed, "nothing", 30)
    bank.truth, bank.key[0] = replace(bank.truth, c=bank.truth.c + 1 / OPTIONS), 1
    bank.add(bank.forms(60))
    outcome = bank.recalibrate()
    assert outcome.passed and outcome.parameters.c.all() and outcome.iterations < 50


def test_measured_items_keep_their_model_beside_those_that_get_a_floor():
    bank = answered(1, "guessed", 1 / OPTIONS)
    bank.measured[:3], bank.prior.c[0] = True, 0.1
    assert bank.recalibrate().parameters.c.tolist() == [0.1, 0, 0, *[FLOOR] * 21]


def test_a_run_without_floors_gives_none_and_the_3pl_estimates_its_own():
    assert not answered(2, "nothing", 0.25).recalibrate(floors=False).parameters.c.any()
    assert answered(2, "nothing", 0.25).recalibrate(method=Method("3pl")).parameters.c.std() > 0.005


def test_skips_become_blind_guesses_for_each_item_and_each_person():
    person, item = np.divmod(np.arange(200 * 41), 41)
    skipped, credit = person >= 10, np.array([0, *[0.25] * 40])
    given = Responses(person, item, (~skipped).astype(np.int8), 200, 41)
    marks = guess_for_skips(given, skipped, credit).marks.reshape(200, 41)
    assert marks[:10].all() and not given.marks[skipped].any()
    assert marks[10:].mean(axis=0) == pytest.approx(credit, abs=0.02)
    # Random guesses would give an SD of 0.068.
    assert marks[10:, 1:].mean(axis=1).std() < 0.04
