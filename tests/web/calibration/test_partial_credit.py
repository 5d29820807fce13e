"""Recalibration of a bank that mixes items of one mark and of three."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

from hakari.irt.adaptive.rules import Selection
from hakari.irt.diagnostics import rmse
from tests.support.scenarios.partial_credit import SteppedQuestion, pupils, write_stepped
from tests.support.scenarios.simulated_school import School, write_questions


@pytest.fixture
def school(database, teacher):
    return School(database, teacher.token, seed=1)


def test_steps_are_learnt_and_each_fault_is_named(school, teacher, pages_of):
    stepped = write_stepped(school.rng, 4)
    wrong = [
        SteppedQuestion(kind, 0.8, (-0.8, 0, 0.8), kind, miskeyed=True)
        for kind in ("gaps", "match")
    ]
    flat = SteppedQuestion("flat", 0.001, (0, 0, 0))
    school.upload(everything := [*stepped, *wrong, flat, *write_questions(school.rng, 3)])
    school.sit(school.set_test(form=[one.code for one in everything]), pupils(school, 120))

    items = teacher.items(school.bank_id)
    errors = np.ravel([np.subtract(items[one.code]["steps"], one.steps) for one in stepped])
    assert errors.std() < 0.4
    assert school.flags() == {
        ("gaps", "wrong_key"),
        ("match", "wrong_key"),
        ("flat", "no_discrimination"),
    }
    [gap], [pair] = items["gaps"]["flags"], items["match"]["flags"]
    assert gap["detail"].startswith("Gap 2: The key may be wrong: the answer “b”")
    assert gap["suggested_key"] == {"gaps": [{}, {"answers": ["b"]}, {}]}
    assert [one["right"] for one in pair["suggested_key"]["pairs"]] == list("abc")
    for code, flag in ("gaps", gap), ("match", pair):
        path = f"/banks/{school.bank_id}/items/{items[code]['id']}"
        assert "Make the answer “b” the key" in pages_of(teacher).get(path).text
        assert "Gain marks" in pages_of(teacher).get(f"{path}/key?suggested=replace").text
        effect = teacher.post(f"{path}/key", flag["suggested_key"])
        assert effect["now_right"] > 2 * effect["now_wrong"]

    # What was read, with its learnt steps, can be sent back without becoming a prior.
    read = teacher.items(school.bank_id)
    teacher.post(f"/banks/{school.bank_id}/items", list(read.values()))
    assert teacher.items(school.bank_id) == read


@pytest.mark.parametrize("selection", [one for one in get_args(Selection) if one != "fixed"])
def test_every_rule_measures_a_mixed_bank_as_well_as_was_forecast(school, selection):
    plain = write_questions(school.rng, 6, start="measured")
    school.upload([*write_stepped(school.rng, 12, measured=True), *plain])
    test_id = school.set_test(selection=selection)
    sitting = school.sit(test_id, pupils(school, 40, when_stuck="errs"), then_work=False)
    errors, se = sitting.column("theta") - sitting.truth, sitting.column("se")
    assert sitting.column("max_marks").mean() > 8
    assert rmse(errors / se) == pytest.approx(1, abs=0.3)
    assert school.forecast(test_id).rmse == pytest.approx(rmse(se), rel=0.1)


def test_a_class_of_clickers_is_set_aside(school, teacher, calibrate):
    questions = write_stepped(school.rng, 8, kinds=("match", "order", "multi"))
    school.upload([replace(one, measured=True) for one in questions])
    for habits in {}, {"rushes_after": 0}:
        school.sit(school.set_test(), pupils(school, 50, **habits), then_work=False)
    run = calibrate(school.bank_id)
    assert run["published"]
    assert sorted(cohort["set_aside"] for cohort in run["report"]["cohorts"]) == [0, 50]
