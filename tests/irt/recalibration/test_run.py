from dataclasses import replace

import numpy as np
import pytest

from hakari.irt.data import Responses
from hakari.irt.diagnostics import rmse
from hakari.irt.estimation import em
from hakari.irt.estimation.fit import Method
from hakari.irt.recalibration.run import recalibrate
from tests.support.scenarios import recalibration as scenarios
from tests.support.scenarios.real_answers import agreement_with_r, first_import, read_table
from tests.support.scenarios.seeds import over_seeds
from tests.support.scenarios.simulated_bank import SimulatedBank


def test_one_run_sharpens_a_measured_bank():
    figures = over_seeds(scenarios.one_run, range(8))
    assert figures["b RMSE"].mean() <= 0.25
    assert figures["with 100 answers"].mean() <= 0.15


def test_the_closed_loop_improves_without_drifting_after_abler_cohorts():
    figures = over_seeds(scenarios.closed_loop, range(1))
    assert figures["of its start"].mean() <= 0.65
    assert figures["of its start, with 100 answers"].mean() <= 0.4
    assert abs(figures["bias"]).max() <= 0.1


@pytest.mark.parametrize("selection", ["nearest", "explore"])
def test_a_bank_without_parameters_learns_them(selection):
    figures = scenarios.cold_start(0, [selection])
    assert figures[f"{selection}: θ RMSE to that of the truth"] <= 1.15
    assert figures[f"{selection}: fewest answers to an item"] > 0
    assert figures[f"{selection}: share settled"] > 0.8


def test_no_seed_gives_a_mirrored_scale():
    for seed in range(20):
        bank = SimulatedBank(seed, "nothing", 30)
        bank.add(bank.bulk_attempts(300))
        assert bank.recalibrate().passed
        assert bank.live.a.min() > 0
        assert np.corrcoef(bank.live.b, bank.truth.b)[0, 1] > 0.7


@pytest.mark.parametrize(
    "name", ["timss2011_g4_aut", "sat12", "lsat6", "lsat7", "fraction", "credential"]
)
@pytest.mark.parametrize("chance", [0, 0.25])
def test_a_first_import_of_real_answers_is_published(reference_dir, name, chance):
    evidence = first_import(read_table(reference_dir, name), chance)
    outcome = recalibrate(evidence)
    assert outcome.passed
    assert outcome.scores.candidate > outcome.scores.live
    assert not outcome.set_aside
    if outcome.parameters.c.any():  # R's values are the 2PL's
        outcome = recalibrate(evidence, floors=False)
    assert agreement_with_r(reference_dir, name, outcome.parameters.b) >= 0.98


def test_no_answers_change_nothing():
    evidence = first_import(np.full((3, 4), np.nan))
    nobody = replace(first_import(np.empty((0, 4))), group=np.zeros(0, int), seen=np.zeros(0, bool))
    for outcome in (recalibrate(evidence), recalibrate(nobody)):
        assert (outcome.status, outcome.passed, outcome.flags) == ("no_answers", False, [])
        assert outcome.parameters.b.tolist() == [0] * 4


@pytest.mark.parametrize("right", [0, 1])
@pytest.mark.parametrize("length", [1, 5, 40])
def test_one_attempt_is_too_few_whatever_it_holds(right, length):
    outcome = recalibrate(first_import(np.full((1, length), float(right))))
    assert outcome.status == "too_few"
    assert "of the 20 needed" in outcome.reason


def test_attempts_that_the_live_set_has_seen_do_not_count_as_new():
    bank = SimulatedBank(0)
    bank.add(bank.bulk_attempts(30))
    assert bank.recalibrate().passed
    bank.add(bank.bulk_attempts(7))
    assert "until there are 13 more" in bank.recalibrate().reason


def test_a_fit_that_does_not_converge_is_not_published(monkeypatch):
    monkeypatch.setattr(em, "MOST_ITERATIONS", 2)
    bank = SimulatedBank(0)
    bank.add(bank.bulk_attempts(500))
    assert bank.recalibrate().status == "not_converged"


@pytest.mark.parametrize("method", [Method(fill="point"), Method("1pl"), Method("3pl")])
def test_the_other_methods_make_the_candidate(method):
    bank = SimulatedBank(0, "guessed", 20)
    bank.add(bank.forms(300), bank.bulk_attempts(100))
    default = recalibrate(bank.evidence())
    outcome = bank.recalibrate(method=method)
    assert outcome.passed
    assert rmse(outcome.parameters.b, default.parameters.b) > 0.002
    assert rmse(outcome.parameters.b, bank.truth.b) < rmse(bank.prior.b, bank.truth.b)


def test_the_outcome_tells_what_moved_and_what_has_settled():
    bank = SimulatedBank(0, "guessed")
    bank.live.c[:] = 0
    bank.add(bank.bulk_attempts(1500))
    before, told = bank.live.b, []
    outcome = bank.recalibrate(progress=told.append)
    shift, unanswered = outcome.parameters.b - before, outcome.answers == 0
    assert outcome.movers[0].item == abs(shift).argmax()
    assert outcome.mean_shift == pytest.approx(shift[~unanswered].mean())
    assert unanswered.any()
    assert not shift[unanswered].any()
    assert not outcome.settled[unanswered].any()
    assert outcome.b_sd[unanswered] == pytest.approx(1)
    assert outcome.settled[outcome.answers > 150].all()
    assert told == sorted(told)
    assert told[-1] == 1


def test_the_sd_of_b_is_near_the_standard_error_from_r(reference_dir):
    outcome = recalibrate(first_import(read_table(reference_dir, "credential")))
    a, _, _, se_b = read_table(reference_dir, "ref/credential_mirt")[:, 2:].T
    # The priors of 170 easy, flat items shrink the whole scale, so compare in logits.
    ratio = outcome.b_sd * outcome.parameters.a / (se_b * a)
    assert np.median(ratio[a > 0.5]) == pytest.approx(1, abs=0.15)


def test_the_order_of_the_answers_does_not_matter():
    bank = SimulatedBank(0)
    bank.add(bank.bulk_attempts(300))
    evidence, order = bank.evidence(), bank.rng.permutation(1500)
    given = evidence.responses
    shuffled = Responses(given.person[order], given.item[order], given.marks[order], 300, 96)
    first = recalibrate(evidence)
    second = recalibrate(replace(evidence, responses=shuffled, chosen=evidence.chosen[order]))
    assert second.parameters.b == pytest.approx(first.parameters.b, abs=1e-3)
    assert second.b_sd == pytest.approx(first.b_sd, abs=1e-3)
