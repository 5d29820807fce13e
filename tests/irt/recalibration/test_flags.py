from dataclasses import replace

import numpy as np

from hakari.irt.recalibration.run import recalibrate
from tests.support.scenarios import flags as scenarios
from tests.support.scenarios.real_answers import sat12_with_options
from tests.support.scenarios.seeds import over_seeds
from tests.support.scenarios.simulated_bank import SimulatedBank


def share(figures):
    return np.hstack(list(figures.values())).mean()


def miskeyed_form():
    bank = SimulatedBank(0, "guessed", 30)
    item = int(abs(bank.truth.b).argmin())
    bank.key[item] = 2
    bank.add(bank.forms(200))
    return bank.evidence(), item


def test_only_item_32_of_sat12_is_wrongly_keyed(reference_dir):
    flags = recalibrate(sat12_with_options(reference_dir)).flags
    (flag,) = [flag for flag in flags if flag.kind == "wrong_key"]
    assert (flag.item, flag.rival.answer) == (31, 2)
    assert "option 3" in flag.detail


def test_a_wrong_key_on_a_form_is_caught_by_60_answers():
    assert share(scenarios.wrong_key_on_form(0, banks=10)) >= 0.9


def test_a_wrong_key_in_adaptive_attempts_is_caught_by_60_answers():
    assert share(over_seeds(scenarios.wrong_key_in_attempts, range(2), banks=1)) >= 0.75


def test_sound_banks_are_seldom_flagged():
    assert share(scenarios.false_flags(0, runs=5)) < 0.2


def test_guessers_neither_hide_a_wrong_key_nor_get_hard_items_flagged():
    found = []
    for seed in range(5):
        bank = SimulatedBank(seed, "guessed", 30)
        bank.truth.c[:] = 0.25
        bank.key[item := int(abs(bank.truth.b).argmin())] = 2
        bank.add(bank.forms(200))
        found.append([flag.item for flag in bank.recalibrate().flags if flag.rival] == [item])
    assert all(found)


def test_a_wrong_typed_key_is_caught_by_60_answers():
    typed = {"kind": scenarios.TypedBank, "starts": ["nothing"]}
    assert share(scenarios.wrong_key_on_form(0, banks=10, **typed)) >= 0.9
    assert share(scenarios.wrong_key_in_attempts(0, banks=2, **typed)) >= 0.9
    assert share(scenarios.false_flags(0, runs=5, **typed)) < 0.2


def test_a_missing_spelling_is_named_as_a_second_right_answer():
    assert share(scenarios.missing_spelling(0, banks=5, sizes=[200])) >= 0.8


def test_a_hard_item_with_a_popular_misconception_is_seldom_flagged():
    assert share(scenarios.misconceptions(0)) <= 0.1


def test_drift_and_flat_items_are_caught():
    assert share(over_seeds(scenarios.drift_and_flat_items, range(3))) == 1


def test_drift_names_its_direction_and_outlasts_a_publication():
    bank = SimulatedBank(0, "guessed", 30)
    item = int(abs(bank.truth.b).argmin())
    bank.add(bank.forms(300))
    bank.truth.b[item] += 1.5
    for _ in range(2):
        bank.add(bank.forms(150))
        (flag,) = bank.recalibrate().flags
        assert (flag.item, flag.kind) == (item, "drift")
        assert "harder" in flag.detail


def test_an_item_far_from_its_measured_value_has_drifted():
    bank = SimulatedBank(1, "measured", 30)
    item = int(abs(bank.prior.b - 1).argmin())
    bank.truth.b[item] = bank.prior.b[item] - 2
    bank.add(bank.forms(300))
    assert scenarios.is_flagged(bank.recalibrate(), item, "drift")


def test_flags_come_even_when_nothing_is_published():
    evidence, item = miskeyed_form()
    outcome = recalibrate(replace(evidence, seen=~evidence.seen))
    assert outcome.status == "too_few"
    assert scenarios.is_flagged(outcome, item, "wrong_key", 0)


def test_a_wrong_key_behind_bare_marks_shows_as_no_discrimination():
    evidence, item = miskeyed_form()
    outcome = recalibrate(replace(evidence, chosen=np.full_like(evidence.chosen, -1)))
    assert [(flag.item, flag.kind) for flag in outcome.flags] == [(item, "no_discrimination")]


def test_a_key_that_also_accepts_the_right_option_is_left_alone():
    evidence, item = miskeyed_form()
    given = evidence.responses
    marks = given.marks | ((given.item == item) & (evidence.chosen == 0))
    listed = [replace(one, right=list({0, *one.right})) for one in evidence.listed]
    outcome = recalibrate(replace(evidence, listed=listed, responses=replace(given, marks=marks)))
    assert not outcome.flags
