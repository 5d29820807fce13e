"""A test's rules in live attempts, and their forecast."""

import json
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from tests.support.api import choice_item, code_of, spread_items
from tests.support.classes import make_class
from tests.support.results import eap


def chance(item, theta):
    return 1 / (1 + np.exp(-1.7 * item["a"] * (theta - item["b"])))


def varied_items():
    rng = np.random.default_rng(0)
    return [
        choice_item(f"q{n}", a=rng.uniform(0.5, 2), b=b, topic="xyz"[n % 3])
        for n, b in enumerate(np.linspace(-2.5, 2.5, 30))
    ]


def sittings(teacher, test_id, count, is_right=lambda code: int(code[1:]) < 15):
    made = [teacher.start(test_id, f"Student {number}") for number in range(count)]
    for sitting in made:
        sitting.finish(is_right)
    return made


@pytest.mark.parametrize(
    ("selection", "merit"),
    [
        ("nearest", lambda item, theta: -abs(item["b"] - theta)),
        ("explore", lambda item, theta: -abs(item["b"] - theta)),  # as nothing is provisional
        (
            "informative",
            lambda it, theta: it["a"] ** 2 * chance(it, theta) * (1 - chance(it, theta)),
        ),
    ],
)
def test_the_next_item_is_the_best_by_the_rule(teacher, selection, merit):
    unseen, asked = {item["code"]: item for item in varied_items()}, []
    sitting = teacher.start(teacher.test(teacher.bank(varied_items()), selection=selection))
    marks = [True, False, True, True]
    for count, right in enumerate(marks, start=1):
        asked.append(unseen.pop(code_of(sitting.state)))
        theta, _ = eap(asked, marks[:count])
        best = max(unseen.values(), key=lambda item, theta=theta: merit(item, theta))
        assert code_of(sitting.answer(right)) == best["code"]


@pytest.mark.parametrize(("right", "step"), [(True, 1), (False, -1)])
def test_up_down_is_a_staircase(teacher, right, step):
    test_id = teacher.test(teacher.bank(spread_items(17, -4, 4)), selection="up-down")
    [sitting] = sittings(teacher, test_id, 1, lambda code: right)
    assert [int(b[1:]) - int(a[1:]) for a, b in pairwise(sitting.codes)] == [step] * 4


@pytest.mark.parametrize(("selection", "scatters"), [("random", True), ("nearest", False)])
def test_random_pays_no_heed_to_difficulty(teacher, selection, scatters):
    test_id = teacher.test(teacher.bank(varied_items()), selection=selection)
    seen = {int(code[1:]) for one in sittings(teacher, test_id, 12) for code in one.codes}
    assert any(abs(place - 15) > 9 for place in seen) == scatters


def test_explore_scatters_over_provisional_items(teacher):
    items = [item | {"provisional": True} for item in varied_items()]
    test_id = teacher.test(teacher.bank(items), selection="explore", length=2)
    assert len({one.codes[1] for one in sittings(teacher, test_id, 30, lambda code: True)}) > 8


def test_the_precision_stop_ends_at_the_first_chance(teacher):
    bank_id = teacher.bank(varied_items())
    test_id = teacher.test(bank_id, length=25, min_length=2, target_se=0.4, feedback="review")
    errors = [step["se"] for step in sittings(teacher, test_id, 1)[0].state["result"]["path"]]
    assert errors[-1] <= 0.4 < min(errors[:-1])
    test_id = teacher.test(bank_id, length=25, min_length=7, target_se=0.9)
    assert len(sittings(teacher, test_id, 1)[0].codes) == 7


def test_every_attempt_keeps_the_topic_shares(teacher):
    test_id = teacher.test(teacher.bank(varied_items()), topic_shares={"x": 0.6, "y": 0.4})
    for sitting in sittings(teacher, test_id, 4):
        assert Counter("xyz"[int(code[1:]) % 3] for code in sitting.codes) == {"x": 3, "y": 2}


@pytest.mark.parametrize(("limit", "kept"), [(0.2, True), (None, False)])
def test_the_exposure_limit_holds(teacher, limit, kept):
    bank_id = teacher.bank(varied_items())
    test_id = teacher.test(bank_id, length=3, selection="informative", exposure_limit=limit)
    seen = Counter(code for one in sittings(teacher, test_id, 25) for code in one.codes)
    assert (max(seen.values()) <= 0.2 * 25 + 1) == kept


def test_pretest_items_are_asked_and_not_scored(teacher):
    settled = {item["code"]: item for item in varied_items()}
    bank_id = teacher.bank([*settled.values(), *(choice_item(f"n{n}") for n in range(4))])
    test_id = teacher.test(bank_id, length=3, pretest_count=2)
    made = sittings(teacher, test_id, 2, lambda code: code in settled)
    for sitting in made:
        scored = [settled[code] for code in sitting.codes if code in settled]
        assert (len(scored), len(sitting.codes)) == (3, 5)
        assert sitting.state["result"]["theta"] == pytest.approx(
            eap(scored, [True] * 3)[0], abs=1e-4
        )
    assert [teacher.items(bank_id)[f"n{n}"]["answer_count"] for n in range(4)] == [1] * 4


def chapters():
    """Three chapters of eight questions, with no parameters."""
    return [choice_item(f"{topic}{n}", topic=topic) for topic in "xyz" for n in range(8)]


def take(teacher, test_id, person):
    attempt = teacher.start(test_id, examinee_id=person["id"])
    attempt.finish(lambda code: int(code[1:]) % 2)
    return attempt


def test_links_are_unscored_new_to_the_examinee_and_from_the_classs_last_test(teacher, pages_of):
    bank_id, (class_id, people) = teacher.bank(chapters()), make_class(teacher, *"ABCDEF")
    other_class, [other] = make_class(teacher, "G")
    first = teacher.test(bank_id, class_id=class_id, topics=["x"], length=4, selection="random")
    second = teacher.test(bank_id, class_id=class_id, topics=["y"], length=4, link_count=2)
    preview = teacher.start(second, preview=True)
    preview.finish()
    assert [code[0] for code in preview.codes] == ["y"] * 4  # nothing is measured yet

    earlier = [take(teacher, first, person).codes for person in people]
    take(teacher, teacher.test(bank_id, class_id=other_class, topics=["z"]), other)
    for person, seen in zip(people, earlier, strict=True):
        attempt = take(teacher, second, person)
        assert Counter(code[0] for code in attempt.codes) == {"x": 2, "y": 4}
        assert set(attempt.codes).isdisjoint(seen)
        assert attempt.state["result"]["answered"] == 4
    page = pages_of(teacher).get(f"/tests/{second}/attempts/{attempt.id}").text
    assert page.count("Extra question, not scored") == 2 and "Trial question" not in page


def test_links_respect_reserved_questions_and_count_as_shown_keys(teacher):
    bank_id, (class_id, people) = teacher.bank(chapters()), make_class(teacher, "A", "B")
    graded = teacher.test(bank_id, class_id=class_id, form=["x0", "x1", "x2"])
    take(teacher, graded, people[0])
    given = {"class_id": class_id, "link_count": 2}
    practice = teacher.test(bank_id, topics=["y"], feedback="each", **given)
    assert teacher.get(f"/tests/{graded}/key-exposure")["exposed"] == 3
    teacher.post(f"/tests/{graded}/reserve")
    assert {code[0] for code in take(teacher, practice, people[0]).codes} == {"y"}

    later = teacher.test(bank_id, topics=["z"], **given)
    teacher.post(f"/tests/{later}/reserve")
    assert len(take(teacher, later, people[1]).codes) == 7


@pytest.mark.parametrize("right", [True, False])
def test_a_pass_mark_stops_the_attempt_once_it_is_sure(teacher, right):
    bank_id = teacher.bank(varied_items())

    def length(**settings):
        test_id = teacher.test(bank_id, selection="precise", length=12, pass_theta=0, **settings)
        return len(sittings(teacher, test_id, 1, lambda code: right)[0].codes)

    assert length(confidence=0.7) < length() < length(confidence=0.9999) < 12
    assert (length(min_length=9), length(confidence=None)) == (9, 12)


def test_a_fixed_form_with_a_pass_mark_is_sat_whole(teacher):
    form = [f"q{n}" for n in range(10, 22)]
    test_id = teacher.test(teacher.bank(varied_items()), form=form, pass_theta=-1)
    [sitting] = sittings(teacher, test_id, 1, lambda code: True)
    assert sitting.codes == form and sitting.state["result"]["passed"]


def test_neighbours_start_a_precise_test_on_different_questions(teacher):
    test_id = teacher.test(teacher.bank(varied_items()), selection="precise")
    assert len({code_of(teacher.start(test_id, f"Student {n}").state) for n in range(20)}) > 2


def test_an_attempt_keeps_its_questions_when_their_topic_is_renamed(teacher):
    bank_id = teacher.bank(varied_items())
    test_id = teacher.test(bank_id, topics=["x"], length=6)
    sitting = teacher.start(test_id)
    sitting.answer()
    own = [item | {"topic": "renamed"} for item in varied_items() if item["topic"] == "x"]
    teacher.post(f"/banks/{bank_id}/items", own)
    sitting.finish()
    assert len(sitting.codes) == 6 and set(sitting.codes) <= {item["code"] for item in own}


def test_a_useful_repeat_comes_before_a_useless_new_question(teacher):
    near = [choice_item(f"q{n}", a=1.0, b=n / 20) for n in range(9)]
    far = [choice_item(f"far{n}", a=1.5, b=5.0) for n in range(9)]
    class_id, [person] = make_class(teacher, "A")
    test_id = teacher.test(teacher.bank([*near, *far]), class_id=class_id, length=3)
    made = []
    for _ in range(4):
        made.append(teacher.start(test_id, examinee_id=person["id"]))
        for right in (False, True, False):
            made[-1].answer(right)
    first, second, third, fourth = (set(one.codes) for one in made)
    assert first | second | third == {item["code"] for item in near}
    assert fourth <= first | second


def test_settings_that_cannot_be_met_are_refused_when_saved(teacher):
    bank_id = teacher.bank(varied_items())
    test_id = teacher.test(bank_id)
    before = teacher.get(f"/tests/{test_id}")
    for field, settings in [
        ("length", {"length": 31}),
        ("pretest_count", {"pretest_count": 26}),
        ("min_length", {"min_length": 6, "target_se": 0.3}),
        ("exposure_limit", {"exposure_limit": 0.16}),
        ("topic_shares", {"topic_shares": {"x": 0.1, "y": 0.9}}),
        ("topic_shares", {"topic_shares": {"x": 1}, "length": 11}),
        ("topic_shares", {"topic_shares": {"missing": 1}}),
        ("form", {"form": ["q1", "q1"]}),
        ("form", {"selection": "fixed"}),
        ("topics", {"topics": ["missing"]}),
        ("topics", {"topics": ["x"], "length": 11}),
        ("topics", {"topics": ["x"], "form": ["q0"]}),
        ("topic_shares", {"topics": ["x"], "topic_shares": {"y": 0.4}}),
        ("link_count", {"link_count": -1}),
        ("pass_theta", {"pass_theta": 60}),
        ("pass_score", {"pass_score": 0}),
        ("confidence", {"pass_theta": 0, "confidence": 1}),
        ("confidence", {"pass_theta": 0, "confidence": 0.5}),
    ]:
        refusals = [
            teacher.post("/tests", {"bank_id": bank_id, "title": "Quiz", **settings}, status=422),
            teacher.patch(f"/tests/{test_id}", settings, status=422),
            teacher.post(f"/banks/{bank_id}/forecasts", settings, status=422),
        ]
        assert [refusal["errors"][0]["where"] for refusal in refusals] == [field] * 3
    assert teacher.get("/tests")["data"] == [before]


def test_a_fixed_form_puts_its_new_items_on_the_banks_scale(teacher, calibrate):
    """The class is 1 abler than the bank's scale, which only the common items can reveal."""
    rng = np.random.default_rng(0)
    common = [choice_item(f"q{n}", a=1.3, b=b, se_b=0.1) for n, b in enumerate([0, 0.6, 1.2, 1.8])]
    new = {f"n{n}": {"a": 1.3, "b": b} for n, b in enumerate([0.4, 1.0, 1.6])}
    truth = {item["code"]: item for item in common} | new
    bank_id = teacher.bank([*common, *map(choice_item, new)])
    test_id = teacher.test(bank_id, form=list(truth))
    for number, theta in enumerate(rng.normal(1, 1, 120)):
        sitting = teacher.start(test_id, f"Student {number}")
        sitting.finish(lambda code, theta=theta: rng.random() < chance(truth[code], theta))
        assert sitting.codes == list(truth)
    assert calibrate(bank_id)["published"]
    errors = [teacher.items(bank_id)[code]["b"] - new[code]["b"] for code in new]
    assert abs(np.mean(errors)) < 0.25
    assert np.abs(errors).max() < 0.5


def test_the_command_and_rest_forecast_alike(teacher, colleague, hakari, tmp_path):
    (tmp_path / "bank.json").write_text(json.dumps(varied_items()))
    bank_id = teacher.bank(varied_items())
    settings = {"length": 6, "topic_shares": {"x": 0.5}, "exposure_limit": 0.5}
    found = teacher.post(f"/banks/{bank_id}/forecasts", settings)
    assert sum(found["exposure"].values()) == pytest.approx(6)
    assert teacher.get(f"/tests/{teacher.test(bank_id, **settings)}/forecast") == found
    colleague.post(f"/banks/{bank_id}/forecasts", settings, status=404)
    given = "bank.json --length 6 --topic-share x=0.5 --exposure-limit 0.5 --answers 4000 --json"
    assert hakari("simulate", "attempts", *given.split()).json == found


@pytest.mark.parametrize("field", ["topics", "form"])
def test_a_forecast_refuses_a_name_that_is_not_unicode(teacher, field):
    path, body = f"/banks/{teacher.bank()}/forecasts", json.dumps({field: ["\ud800"]})
    reply = teacher.send("POST", path, content=body, headers={"content-type": "application/json"})
    assert (reply.status_code, reply.json()["errors"][0]["where"]) == (422, field)


def test_the_command_and_rest_forecast_decisions_alike(teacher, hakari, tmp_path):
    (tmp_path / "bank.json").write_text(json.dumps(varied_items()))
    settings = {"selection": "precise", "topics": ["x"], "pass_theta": -0.5, "confidence": 0.9}
    found = teacher.post(f"/banks/{teacher.bank(varied_items())}/forecasts", settings)
    assert {int(code[1:]) % 3 for code in found["exposure"]} == {0}
    given = "bank.json --selection precise --topic x --pass-theta -0.5 --confidence 0.9"
    run = hakari("simulate", "attempts", *given.split(), "--answers", 4000)
    assert f"Wrongly passed or failed: {found['wrong_decision']} in 100" in run.out


def test_the_forecast_allows_for_what_the_class_has_seen(teacher, colleague):
    bank_id, (class_id, people) = teacher.bank(varied_items()), make_class(teacher, "A", "B", "C")
    settings = {"length": 12, "class_id": class_id}
    middle = [f"q{n}" for n in range(9, 21)]
    first, second = (
        teacher.test(bank_id, form=middle, **settings),
        teacher.test(bank_id, **settings),
    )
    of_first = teacher.get(f"/tests/{first}/forecast")
    before = teacher.get(f"/tests/{second}/forecast")
    for person in people:
        teacher.start(first, examinee_id=person["id"]).finish(lambda code: int(code[1:]) < 15)
    after = teacher.get(f"/tests/{second}/forecast")
    assert (before["already_seen"], after["already_seen"]) == (0, 12)
    assert after["exposure"].keys().isdisjoint(middle)
    assert after["rmse"] > before["rmse"]
    assert teacher.post(f"/banks/{bank_id}/forecasts", settings) == after
    assert teacher.get(f"/tests/{first}/forecast") == of_first
    colleague.post(f"/banks/{colleague.bank()}/forecasts", settings, status=404)


def test_the_command_reads_parameters_and_names_a_gap(hakari, tmp_path):
    rows = (f"q{n},1.2,{-2 + n / 15}" for n in range(30))
    (tmp_path / "easy.csv").write_text("\n".join(["code,a,b", *rows]))
    run = hakari("simulate", "attempts", "easy.csv", "--answers", 2000)
    assert [line.split() for line in run.out.splitlines()[-2:]] == [
        ["1", "0", "3"],
        ["2", "0", "3"],
    ]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("--items 4", "more questions (5)"),
        ("--items 300 --length 101", "up to 100"),
        ("--topic-share x", "algebra=0.4"),
        ("--cuts 1,0", "must begin higher"),
        ("--target-se nan", "Enter a precision"),
        ("missing.csv", "Cannot read"),
    ],
)
def test_the_command_refuses_bad_input(hakari, given, said):
    run = hakari("simulate", "attempts", *given.split())
    assert (run.status, run.out) == (1, "")
    assert said in run.err


def test_a_quick_forecast_on_a_large_bank_simulates_less_and_says_the_same(teacher, monkeypatch):
    path = f"/banks/{teacher.bank(spread_items(40))}/forecasts"
    whole = teacher.post(path, {"length": 5})
    monkeypatch.setattr("hakari.services.tests.forecasts._LARGE_BANK", 16)
    less = teacher.post(path, {"length": 5, "min_length": 5})  # not the one that is cached
    assert less["attempts"] < whole["attempts"] / 2
    assert less["rmse"] == pytest.approx(whole["rmse"], abs=0.02)
