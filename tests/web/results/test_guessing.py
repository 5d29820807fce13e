"""Scores on questions that did not come measured: the floor, "I don't know" and the range."""

import numpy as np
import pytest
from scipy.special import expit

from hakari.services.calibration.snapshot import take_snapshot
from tests.support.api import choice_item
from tests.support.banks import export, import_items

THETA = np.linspace(-8, 8, 1601)
FORM = [f"q{number}" for number in range(5)]
MEASURED = {"a": 0.8, "b": 0.0}


def new_test(teacher, **values):
    bank = teacher.bank([choice_item(code, **values) for code in FORM])
    return bank, teacher.test(bank, form=FORM)


def sit(teacher, test, answers, name="Pupil"):
    """1 is a right answer, 0 a wrong one and None "I don't know"."""
    attempt = teacher.start(test, name)
    for right in answers:
        attempt.reply({"skip": True}) if right is None else attempt.answer(right)
    return attempt.state["result"]


def posterior(right, c):
    """The mean and SD after five items with a = 0.8 and b = 0, by brute force."""
    chance = c + (1 - c) * expit(1.7 * 0.8 * THETA)
    weights = np.exp(-(THETA**2) / 2) * chance**right * (1 - chance) ** (5 - right)
    mean = np.average(THETA, weights=weights)
    return mean, np.average((THETA - mean) ** 2, weights=weights) ** 0.5


def test_only_an_unmeasured_item_that_can_be_guessed_starts_with_a_floor(teacher):
    typed = {"code": "typed", "kind": "number", "stem": "1 + 1", "answers": ["2"]}
    items = [choice_item("new"), choice_item("measured", b=1.0), choice_item("own", c=0.1), typed]
    found = {code: item["c"] for code, item in teacher.items(teacher.bank(items)).items()}
    assert found == {"new": 0.225, "measured": 0, "own": 0.1, "typed": 0}


def test_a_skip_counts_as_the_chance_of_a_blind_guess(teacher):
    result = sit(teacher, new_test(teacher)[1], [1, None, None, None, None])
    theta, sd = posterior(2, 0.225)
    assert (result["theta"], result["correct"]) == (pytest.approx(theta, abs=1e-6), 1)
    assert result["se"] > sd + 0.01 and result["provisional"]


def test_measured_items_take_a_skip_as_wrong_and_their_values_as_exact(teacher):
    bank, test = new_test(teacher, **MEASURED)
    copy = teacher.post("/banks", {"name": "Copy"})["id"]
    import_items(teacher, copy, export(teacher, bank, format="csv").content, "bank.csv")
    for one in test, teacher.test(copy, form=FORM):
        result = sit(teacher, one, [1, None, None, 0, None])
        assert (result["theta"], result["se"]) == pytest.approx(posterior(1, 0), abs=1e-6)
        assert not result["provisional"]


def test_a_given_standard_error_widens_the_range(teacher):
    result = sit(teacher, new_test(teacher, **MEASURED, se_b=0.4)[1], [1, 1, 1, 0, 0])
    theta, sd = posterior(3, 0)
    assert result["theta"] == pytest.approx(theta, abs=1e-6)
    assert result["se"] ** 2 == pytest.approx(sd**2 + (1 - sd**2) ** 2 * 0.4**2 / 5)


def test_rescoring_and_a_corrected_key_agree_with_answering(teacher):
    bank, test = new_test(teacher)
    issued = sit(teacher, test, [0, None, 1, None, 1], "Corrected")
    wanted = sit(teacher, test, [1, None, 1, None, 1], "Right all along")
    row = teacher.get(f"/tests/{test}/results?rescore=true")["data"][0]
    assert (row["live_theta"], row["live_se"]) == pytest.approx((issued["theta"], issued["se"]))
    teacher.post(f"/banks/{bank}/items/{teacher.items(bank)['q0']['id']}/key", {"options": [2]})
    row = teacher.results(test)[0]
    assert (row["theta"], row["se"]) == pytest.approx((wanted["theta"], wanted["se"]))


@pytest.mark.parametrize(("values", "says"), [({}, True), (MEASURED, False)])
def test_the_pages_say_when_a_result_rests_on_guesses(teacher, pages_of, values, says):
    test = new_test(teacher, **values)[1]
    sit(teacher, test, [1, 0, 1, 0, 1])
    (row,) = teacher.results(test)
    assert row["provisional"] == says
    for path in "results", f"attempts/{row['attempt_id']}":
        assert ("was still a guess" in pages_of(teacher).get(f"/tests/{test}/{path}").text) == says


@pytest.mark.parametrize(("values", "share"), [({}, 0.25), (MEASURED, 0)])
def test_a_calibration_takes_skips_as_scoring_does(teacher, database, calibrate, values, share):
    bank, test = new_test(teacher, **values)
    for number in range(8):
        sit(teacher, test, [None] * 5, f"Pupil {number}")
    calibrate(bank)
    marks = take_snapshot(database, bank).evidence.responses.marks
    assert marks.mean() == pytest.approx(share, abs=0.05)


def test_a_named_model_gets_no_floor_until_one_is_asked_for_again(teacher, calibrate):
    rng, codes = np.random.default_rng(0), [f"q{number}" for number in range(16)]
    bank = teacher.bank([choice_item(code) for code in codes])

    def floors(**choices):
        knows = expit(2.5 * (rng.normal(size=(300, 1)) - np.linspace(-1, 1.5, 16)))
        marks = (rng.random(knows.shape) < 0.25 + 0.75 * knows).astype(int)
        rows = [f"p{row}," + ",".join(map(str, one)) for row, one in enumerate(marks)]
        teacher.import_responses(bank, "\n".join([",".join(["person", *codes]), *rows]).encode())
        run = calibrate(bank, **choices)
        assert run["published"], run["reason"]
        return {item["c"] for item in teacher.items(bank).values()}

    assert floors() == {0.225}
    assert not sit(teacher, teacher.test(bank), [1, 0, 1, 0, 1])["provisional"]
    assert floors(model="2pl") == floors() == {0}
    assert floors(guessing=True) == {0.225}
