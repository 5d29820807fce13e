from dataclasses import replace

import pytest

from tests.support.scenarios import recalibration as scenarios
from tests.support.scenarios.simulated_bank import SimulatedBank


def test_clickers_after_honest_attempts_do_not_blunt_the_bank():
    assert max(scenarios.clickers_after_honest(0).values()) <= 1.1


@pytest.mark.parametrize("size", [100, 1000])
def test_clickers_within_a_class_are_counted_and_do_not_blunt_the_bank(size):
    figures = scenarios.clickers_in_class(0, [size])
    assert figures[f"class of {size}"] <= 1.1
    assert figures[f"class of {size}: set aside"] == pytest.approx(0.3 * size, rel=0.15)


@pytest.mark.parametrize("start", ["measured", "guessed", "nothing"])
@pytest.mark.parametrize("chance", [0.25, 0.5])
@pytest.mark.parametrize(("give", "n"), [("forms", 30), ("forms", 2000), ("bulk_attempts", 1000)])
def test_clickers_alone_publish_nothing(start, chance, give, n):
    bank = SimulatedBank(0, start, 40)
    curves = replace(bank.guessing, c=bank.guessing.c * 4 * chance)
    bank.add(getattr(bank, give)(n, curves=curves))
    outcome = bank.recalibrate()
    assert not outcome.passed
    assert "random clicking" in outcome.reason
    assert f": {n}." in outcome.set_aside[0]


@pytest.mark.parametrize(("names", "aside"), [(0, 0), (150, 150)])
def test_a_crowd_with_nothing_right_is_set_aside_and_leaves_the_floors(names, aside):
    bank = SimulatedBank(0, "nothing", 24)
    bank.truth = replace(bank.truth, c=bank.truth.c + 0.25)
    wrong = bank.bulk_attempts(150, mean=-100, curves=replace(bank.truth, c=0 * bank.truth.c))
    bank.add(bank.forms(60), *[wrong][:names])
    outcome = bank.recalibrate()
    assert outcome.cohorts[0].set_aside == aside and outcome.parameters.c.all()


@pytest.mark.parametrize("floors", [False, True])
def test_clickers_who_came_first_do_not_hold_the_scale(floors):
    # The model fits the class: five answers each cannot tell a floor from a lower origin.
    bank = SimulatedBank(0, "guessed")
    bank.live.c[:] *= floors
    bank.truth = replace(bank.truth, c=bank.truth.c + 0.25 * floors)
    bank.add(bank.bulk_attempts(500, curves=bank.guessing))
    bank.add(bank.bulk_attempts(500))
    outcome = bank.recalibrate(floors=floors)
    assert outcome.passed
    assert [(c.set_aside, c.mean) for c in outcome.cohorts] == [
        (500, None),
        (0, pytest.approx(0, abs=0.2)),
    ]


@pytest.mark.parametrize("start", ["measured", "guessed"])
@pytest.mark.parametrize(("mean", "c"), [(-1.3, 0), (0, 0.25), (1.5, 0)])
def test_weak_classes_and_honest_guesses_are_not_clicking(start, mean, c):
    bank = SimulatedBank(0, start)
    bank.add(bank.bulk_attempts(500, mean=mean, curves=replace(bank.truth, c=bank.truth.c + c)))
    outcome = bank.recalibrate()
    assert outcome.passed
    assert not outcome.set_aside
