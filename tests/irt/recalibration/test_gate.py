from dataclasses import replace

import numpy as np
import pytest

from hakari.irt.recalibration.run import recalibrate
from hakari.irt.scoring import score_persons
from tests.support.scenarios import recalibration as scenarios
from tests.support.scenarios.seeds import over_seeds
from tests.support.scenarios.simulated_bank import SimulatedBank


@pytest.mark.parametrize("size", [30, 300])
def test_honest_candidates_pass_and_spoilt_ones_do_not(size):
    figures = over_seeds(scenarios.gate, range(2), sizes=[size])
    assert figures.pop(f"{size} attempts: honest").mean() >= 0.95
    assert not np.any(list(figures.values()))


@pytest.mark.parametrize("spoilt", [np.nan, np.inf])
def test_a_candidate_that_is_not_finite_is_refused(spoilt):
    bank = SimulatedBank(0)
    bank.add(bank.bulk_attempts(100))
    assert not scenarios.passes_gate(bank, lambda p: replace(p, b=p.b + spoilt))


def test_moves_that_no_answer_accounts_for_are_refused():
    bank = SimulatedBank(0)
    bank.add(given := bank.bulk_attempts(30))
    unasked = np.bincount(given.item, minlength=96) == 0
    assert scenarios.passes_gate(bank, lambda p: p)
    assert not scenarios.passes_gate(bank, lambda p: replace(p, b=p.b + 2 * unasked))


def test_enough_answers_overrule_measured_values_that_are_far_off():
    bank = SimulatedBank(0, "measured", 20)
    bank.truth = replace(bank.truth, b=bank.rng.normal(bank.truth.b, 1.5))
    bank.add(bank.forms(200))
    assert bank.recalibrate().passed


def test_an_abler_class_does_not_let_a_worse_candidate_through():
    bank = SimulatedBank(0)
    bank.live = bank.truth
    bank.add(bank.bulk_attempts(1000, mean=1.5))
    noise = bank.rng.normal(-1.5, 0.5, 96)
    assert not scenarios.passes_gate(bank, lambda p: replace(p, b=p.b + noise))


def test_answers_imported_with_their_marks_reversed_are_refused():
    bank = SimulatedBank(0, "measured", 30)
    given = bank.forms(1000)
    bank.add(replace(given, marks=1 - given.marks))
    outcome = bank.recalibrate()
    assert outcome.status == "refused"
    assert "upside down" in outcome.reason


def test_the_live_score_is_the_log_likelihood_an_answer():
    bank = SimulatedBank(0, "measured", 20)
    bank.live = bank.truth
    bank.add(bank.forms(1000))
    evidence = bank.evidence()
    expected = score_persons(evidence.responses, bank.truth).log_likelihood.sum() / 20_000
    assert recalibrate(evidence).scores.live == pytest.approx(expected, abs=3e-4)
