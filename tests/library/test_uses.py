"""score, equate, evaluate, forecast and AdaptiveTest."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import hakari
from tests.library.test_calibrate import marks

pytestmark = pytest.mark.filterwarnings("ignore::hakari.InputWarning")
ITEMS = {"code": [f"q{n}" for n in range(30)], "a": [1.2] * 30, "b": np.linspace(-2.5, 2.5, 30)}


def test_a_score_is_the_posterior_mean_whatever_the_order_of_the_columns():
    theta = np.linspace(-8, 8, 2001)
    chance = expit(1.7 * 1.2 * (theta[:, None] - ITEMS["b"][[20, 3]]))
    weight = np.exp(-(theta**2) / 2) * (1 - chance[:, 0]) * chance[:, 1]
    for items in (ITEMS, pd.DataFrame(ITEMS), pd.DataFrame(ITEMS).set_index("code")):
        found = hakari.score({"id": ["Ann"], "q20": [0], "q3": [1]}, items)
        assert (found["id"], found["correct"]) == (["Ann"], [1])
        assert_allclose(found["theta"], theta @ weight / weight.sum(), atol=1e-5)


def test_new_ratings_count_from_the_lowest_of_the_calibration():
    ratings = marks(300, [4] * 6) + 1
    fit, high = hakari.calibrate(ratings, "graded"), ratings.min(axis=1) > 2
    assert_allclose(hakari.score(ratings[high], fit)["theta"], fit.persons["theta"][high])
    with pytest.raises(ValueError, match='"item1" has a number below 1'):
        hakari.score(np.zeros((1, 6)), fit)


@pytest.mark.parametrize(
    ("answers", "why"),
    [({"q1": [1], "other": [0]}, '"other"'), ({"q1": [2]}, '"q1"'), ([[1, 0]], "2 columns")],
)
def test_answers_that_do_not_fit_the_items_are_refused(answers, why):
    with pytest.raises(ValueError, match=why):
        hakari.score(answers, ITEMS)


def test_equating_takes_tables_frames_and_fits():
    moved = ITEMS | {"a": [2.4] * 30, "b": (ITEMS["b"] - 1) / 2}
    answers = pd.DataFrame(marks(200, [1] * 8), columns=ITEMS["code"][:8])
    found = hakari.equate(ITEMS, moved, answers, hakari.calibrate(answers))
    assert_allclose([found.links["A"][0], found.links["B"][0]], [2, 1])
    assert found.links["A"][1] == found.links["A"][2]
    assert_allclose(found.items["b"], ITEMS["b"])
    with pytest.raises(ValueError, match="no codes"):
        hakari.equate(ITEMS, answers.to_numpy())


def test_marks_are_evaluated_in_shares():
    found = hakari.evaluate(marks(150, [3] * 8), "gpcm", splits=1)
    errors = dict(zip(found.table["method"], found.table["test_rmse"], strict=True))
    assert "em-point" not in errors and "item-mean" in repr(found)
    assert max(errors["em-posterior"], errors["md"]) < errors["item-mean"] < errors["random"] < 0.6


def test_attempts_have_the_error_that_was_forecast():
    settings, rng = {"length": 8, "selection": "precise"}, np.random.default_rng(0)
    test, errors = hakari.AdaptiveTest(ITEMS, seed=0, **settings), []
    b = dict(zip(ITEMS["code"], ITEMS["b"], strict=True))
    for theta in rng.normal(size=200):
        attempt = test.start()
        while attempt.item:
            attempt.answer(rng.random() < expit(1.7 * 1.2 * (theta - b[attempt.item])))
        errors.append(attempt.theta - theta)
    assert (attempt.stop, len(set(attempt.answers["code"]))) == ("length", 8)
    found = hakari.forecast(ITEMS, answers=4000, **settings)
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(found.rmse, abs=0.05)
    assert "by_ability" in found._repr_html_()
    with pytest.raises(ValueError, match="over"):
        attempt.answer(1)


def test_a_test_keeps_to_its_topics_and_its_marks():
    items = ITEMS | {"topic": ["x", "y"] * 15}
    attempt = hakari.AdaptiveTest(items, topics=["y"], length=15, pass_theta=0).start()
    with pytest.raises(ValueError, match="from 0 to 1"):
        attempt.answer(0.5)
    while attempt.item:
        attempt.answer(1)
    assert (attempt.stop, attempt.passed) == ("decided", True)
    assert set(attempt.answers["code"]) <= set(ITEMS["code"][1::2])
    with pytest.raises(ValueError, match="more questions"):
        hakari.AdaptiveTest(items, length=31)
