import csv
import io
import re

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq

from hakari.services.tests import domains
from tests.support.answers import chance
from tests.support.api import choice_item
from tests.support.results import FORM, eap, form_items, sit

THETA, SE = eap(form_items(), [1, 1, 0, 1])


def share(items, theta):
    return 100 * np.mean([chance(item, theta) for item in items])


def theta_for(items, score):
    return brentq(lambda theta: share(items, theta) - score, -6, 6)


def scores(row):
    return row["score"], row["score_low"], row["score_high"]


def words(reply):
    return " ".join(re.sub(r"<[^>]+>", " ", reply.text).split())


def sheet(reply):
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))


def change(teacher, test_id, **settings):
    return teacher.send("PATCH", f"/tests/{test_id}", json=settings)


@pytest.fixture
def bank_id(teacher):
    return teacher.bank(form_items())


@pytest.mark.parametrize(
    ("rules", "codes"),
    [({"length": 2}, FORM), ({"length": 2, "topics": ["y"]}, FORM[2:]), ({"form": ["q0"]}, ["q0"])],
)
def test_the_score_is_out_of_what_the_test_can_ask(teacher, bank_id, rules, codes):
    test_id = teacher.test(bank_id, **rules)
    result = sit(teacher, test_id, q2="w1").state["result"]
    items = [item for item in form_items() if item["code"] in codes]
    wanted = [share(items, result["theta"] + z * result["se"]) for z in (0, -1.96, 1.96)]
    [row] = teacher.results(test_id)
    assert scores(result) == scores(row) == approx(wanted, abs=0.01)
    for one in (result, row):
        assert (one["marks"], one["max_marks"]) == (one["correct"], one["answered"])
        assert one["passed"] is one["scaled"] is None


def test_an_issued_score_does_not_drift(teacher, bank_id):
    test_id = teacher.test(bank_id, length=3)
    attempt = sit(teacher, test_id, q2="w1")
    issued = scores(attempt.state["result"])

    now = [{**item, "b": item["b"] + 1} for item in form_items()] + [choice_item("new", a=1, b=3)]
    teacher.post(f"/banks/{bank_id}/items", now)
    teacher.patch(f"/banks/{bank_id}/items/{teacher.items(bank_id)['q0']['id']}", {"retired": True})
    change(teacher, test_id, title="Another", scale={"mean": 50, "sd": 10}).raise_for_status()
    later = sit(teacher, test_id, "Student 02").state["result"]
    domains._curves.clear()

    rows = teacher.get(f"/tests/{test_id}/results?rescore=true")["data"]
    assert scores(rows[0]) == issued
    assert rows[0]["live_score"] == approx(share(now[:4], rows[0]["live_theta"]), abs=0.01)
    assert rows[1]["score"] == approx(share(now[1:], later["theta"]), abs=0.01)


def test_feedback_never_hides_the_score_and_the_decision(teacher, bank_id, client):
    test_id = teacher.test(bank_id, form=["q0"], feedback="never", pass_score=40)
    assert sit(teacher, test_id).state["result"] is None
    question = client.post(f"/t/{test_id}", data={"examinee": "Student 02"})
    page = client.post(f"{question.url.path}/answers/1", data={"skip": "true"})
    assert "Your answers are in" in page.text
    assert not re.search("out of 100|assed|Likely", words(page))
    assert [row["passed"] for row in teacher.results(test_id)] == [True, True]


def test_only_a_full_result_has_a_range_or_a_decision(teacher, bank_id, clock, pages_of):
    test_id = teacher.test(
        bank_id, form=FORM, time_limit_seconds=60, pass_theta=-1, confidence=None
    )
    sit(teacher, test_id, stop_at="q2")
    voided = sit(teacher, test_id, "Student 02")
    teacher.post(f"/tests/{test_id}/attempts/{voided.id}/void", status=200)
    clock.advance(minutes=5)
    assert [(row["score_low"], row["passed"]) for row in teacher.results(test_id)] == [
        (None, None)
    ] * 2
    export = sheet(pages_of(teacher).get(f"/tests/{test_id}/results/export"))
    assert [(row["Score"], row["Pass or fail"]) for row in export] == [("", "")] * 2
    progress = teacher.get(f"/tests/{test_id}/progress")
    assert (progress["mean_score"], progress["passed"]) == (None, 0)


@pytest.mark.parametrize(("mark", "passes"), [(69, True), (70, False)])
def test_a_result_that_shows_the_mark_reaches_it(teacher, bank_id, pages_of, mark, passes):
    assert 68.5 < share(form_items(), THETA) < 69
    levels = [{"name": "Low"}, {"name": "High", "min_score": mark}]
    test_id = teacher.test(bank_id, form=FORM, pass_score=mark, confidence=None, levels=levels)
    attempt, pages = sit(teacher, test_id, q2="w1"), pages_of(teacher)
    [row] = teacher.results(test_id)
    assert (row["passed"], row["level"] == "High", attempt.state["result"]["passed"]) == (
        passes,
    ) * 3
    verdict = "Passed" if passes else "Not passed"
    page = words(pages.get(f"/tests/{test_id}/attempts/{attempt.id}"))
    assert f"69 out of 100 {verdict}" in page and f"Pass mark {mark}" in page
    [line] = sheet(pages.get(f"/tests/{test_id}/results/export"))
    assert (line["Score"], line["Pass or fail"]) == ("69", verdict)
    assert teacher.get(f"/tests/{test_id}/progress")["passed"] == passes

    test, cut = teacher.get(f"/tests/{test_id}"), theta_for(form_items(), mark - 0.5)
    assert (test["pass_theta"], test["levels"][1]["min_theta"]) == approx((cut, cut), abs=1e-3)


def test_a_pass_mark_stays_at_its_score_when_the_questions_are_recalibrated(teacher, bank_id):
    test_id = teacher.test(bank_id, form=FORM, pass_score=70, confidence=None)
    teacher.post(f"/banks/{bank_id}/items", [{**one, "b": one["b"] + 3} for one in form_items()])
    result = sit(teacher, test_id, q3="w1").state["result"]
    assert result["theta"] > teacher.get(f"/tests/{test_id}")["pass_theta"]
    assert result["score"] < 69 and result["passed"] is False


def test_a_program_that_changes_a_theta_is_not_overruled_by_the_score(teacher, bank_id):
    levels = [{"name": "Low"}, {"name": "High", "min_score": 90}]
    test_id = teacher.test(bank_id, form=FORM, pass_score=90, confidence=None, levels=levels)
    levels = teacher.get(f"/tests/{test_id}")["levels"]
    levels[1]["min_theta"] = 0
    change(teacher, test_id, pass_theta=0, levels=levels).raise_for_status()
    result = sit(teacher, test_id, q3="w1").state["result"]
    assert (result["passed"], result["grade"]["level"]) == (True, "High")


@pytest.mark.parametrize(("theta", "status"), [(-3, 200), (3, 422)])
def test_one_level_s_new_theta_must_fit_the_others(teacher, bank_id, theta, status):
    levels = [{"name": "Low"}, {"name": "Mid", "min_score": 30}, {"name": "High", "min_score": 60}]
    test_id = teacher.test(bank_id, form=FORM, levels=levels)
    high = teacher.get(f"/tests/{test_id}")["levels"][2]["min_theta"]
    levels[1]["min_theta"] = theta
    assert change(teacher, test_id, levels=levels).status_code == status
    _, mid, top = teacher.get(f"/tests/{test_id}")["levels"]
    assert (mid["min_theta"] == theta, top["min_theta"]) == (status == 200, high)


def test_a_level_that_nobody_reaches_can_be_shown_on_a_linear_scale(teacher, bank_id, pages_of):
    levels = [{"name": "All"}, {"name": "Nobody", "min_theta": 1e307}]
    test_id = teacher.test(bank_id, form=FORM, levels=levels, scale={"mean": 500, "sd": 100})
    assert pages_of(teacher).get(f"/tests/{test_id}/settings").status_code == 200


def test_a_linear_scale_is_shown_and_the_score_stays(teacher, bank_id, pages_of):
    test_id = teacher.test(bank_id, form=FORM, scale={"mean": 500, "sd": 100})
    attempt, pages = sit(teacher, test_id, q2="w1"), pages_of(teacher)
    [row] = teacher.results(test_id)
    wanted = [500 + 100 * (THETA + z * SE) for z in (0, -1.96, 1.96)]
    assert [row["scaled"], row["scaled_low"], row["scaled_high"]] == approx(wanted, abs=0.1)
    assert row["score"] == approx(share(form_items(), THETA), abs=0.01)
    score, low, high = map(round, wanted)
    table = words(pages.get(f"/tests/{test_id}/results"))
    assert f"Average score {score}" in table and f"{score} {low} to {high}" in table
    assert f"{score} points" in words(pages.get(f"/tests/{test_id}/attempts/{attempt.id}"))
    assert sheet(pages.get(f"/tests/{test_id}/results/export"))[0]["Score"] == str(score)
    assert change(teacher, test_id, scale={"mean": 50, "sd": 0}).status_code == 422


def test_a_change_is_given_in_the_later_test_s_score(teacher, bank_id, pages_of):
    earlier, later = (teacher.test(bank_id, form=codes) for codes in (FORM[:3], FORM[1:]))
    thetas = [
        sit(teacher, test_id, **picks).state["result"]["theta"]
        for test_id, picks in ((earlier, {"q1": "w1", "q2": "w1"}), (later, {}))
    ]
    before, after = (share(form_items()[1:], theta) for theta in thetas)
    path = f"/tests/{later}/change?earlier={earlier}"
    [pair] = teacher.get(path)["pairs"]
    issued = (share(form_items()[:3], thetas[0]), after)
    assert (pair["earlier_score"], pair["score"]) == approx(issued, abs=0.01)
    row = f"Student 01 {before:.0f} {after:.0f} +{after - before:.0f} ±"
    assert row in words(pages_of(teacher).get(path))


def test_a_corrected_key_is_scored_out_of_the_same_questions(teacher, bank_id):
    test_id = teacher.test(bank_id, length=4)
    attempt = sit(teacher, test_id, q3="w1")
    teacher.post(f"/banks/{bank_id}/items", [choice_item("new", a=1, b=3)])
    item = teacher.items(bank_id)["q3"]
    key = {"options": [[option["text"] for option in item["options"]].index("w1") + 1]}
    effect = teacher.post(f"/banks/{bank_id}/items/{item['id']}/key", key, status=200)
    before, after = (share(form_items(), eap(form_items(), [1, 1, 1, last])[0]) for last in (0, 1))
    [one], detail = effect["affected"], teacher.get(f"/tests/{test_id}/attempts/{attempt.id}")
    for old, new in ((one["before"], one["after"]), (*detail["former_results"], detail["result"])):
        assert (old["score"], new["score"]) == approx((before, after), abs=0.01)
