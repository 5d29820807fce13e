import json
import math
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import pytest
from sqlalchemy import func, select

from hakari.models import Step
from tests.support.api import Caller, add_user, choice_item, code_of, option_id, spread_items
from tests.support.server import serving


def test_five_questions_each_nearest_the_running_theta(teacher, stranger):
    items = spread_items(30)
    b = {item["code"]: item["b"] for item in items}
    attempt = stranger.start(teacher.test(teacher.bank(items), feedback="review"))
    marks = iter([True, False, True, True, False])
    result = attempt.finish(lambda _: next(marks))["result"]

    assert attempt.state["status"] == "finished"
    assert result["correct"] == 3
    assert -1 <= b[attempt.codes[0]] <= 0
    for count, before in enumerate(result["path"][:-1], start=1):
        unseen = b.keys() - attempt.codes[:count]
        assert attempt.codes[count] == min(unseen, key=lambda code: abs(b[code] - before["theta"]))


@pytest.mark.parametrize("model", ["2pl", "3pl"])
def test_theta_and_se_agree_with_catr(teacher, reference_dir, model):
    reference = json.loads((reference_dir / "data/ref/catr.json").read_text())["banks"][model]
    columns = zip(*(reference["bank"][name] for name in "abc"), strict=True)
    bank = teacher.bank(
        [choice_item(f"q{i}", a=a, b=b, c=c) for i, (a, b, c) in enumerate(columns)]
    )
    for case in reference["cases"]:
        right = {f"q{i}": mark for i, mark in zip(case["items"], case["answers"], strict=True)}
        result = teacher.start(teacher.test(bank, form=list(right))).finish(right.get)["result"]
        assert (result["theta"], result["se"]) == pytest.approx((case["eap"], case["sd"]), abs=1e-3)


@pytest.mark.parametrize(("low", "high"), [(2, 4), (-4, -2), (-2, 2)])
def test_every_path_moves_theta_the_way_of_the_answer(teacher, low, high):
    test = teacher.test(teacher.bank(spread_items(8, low, high)), feedback="review")
    for marks in product([False, True], repeat=5):
        attempt = teacher.start(test, str(marks))
        for mark in marks:
            attempt.answer(mark)
        thetas = [0, *(step["theta"] for step in attempt.state["result"]["path"])]
        assert len(set(attempt.codes)) == 5
        assert all(map(math.isfinite, thetas))
        assert tuple(after > before for before, after in pairwise(thetas)) == marks


def test_the_first_answer_is_final_and_a_repeat_is_harmless(teacher):
    attempt = teacher.start(teacher.test())
    right, wrong = ({"choice": [option_id(attempt.state, text)]} for text in ("right", "w1"))
    second = attempt.put(1, wrong)
    assert attempt.put(1, wrong) == second
    for position, body in [
        (1, right),
        (1, {"skip": True}),
        (3, right),
        (0, right),
        (10**30, right),
    ]:
        attempt.put(position, body, status=409)
    attempt.put(2, right, status=422)  # an option of the question before
    assert attempt.reload() == second


@pytest.mark.server
def test_one_answer_sent_twenty_times_at_once_is_stored_once(settings, database):
    with serving(settings, "--no-worker", "--workers", "2") as server:
        teacher = Caller(server.client, add_user(database, "teacher"))
        test = teacher.test(teacher.bank([choice_item(f"q{i}") for i in range(40)]))
        attempt = teacher.start(test)
        body = {"choice": [option_id(attempt.state, "right")]}
        with ThreadPoolExecutor(20) as pool:
            replies = list(pool.map(lambda _: attempt.put(1, body), range(20)))
    assert replies == [replies[0]] * 20
    assert replies[0]["question"]["position"] == 2
    with database.reading() as session:
        assert session.scalar(select(func.count(Step.answered_at))) == 1
        assert session.scalar(select(func.count()).select_from(Step)) == 2


@pytest.mark.parametrize(("shuffle", "places"), [(True, {0, 1, 2, 3}), (False, {0})])
def test_options_are_shuffled_for_each_attempt_and_stay_put(teacher, shuffle, places):
    test = teacher.test(teacher.bank([choice_item("q", shuffle=shuffle)]), length=1)
    sittings = [teacher.start(test) for _ in range(60)]
    orders = [[o["html"] for o in one.state["question"]["options"]] for one in sittings]
    assert {order.index("right") for order in orders} == places
    assert sittings[0].state["question"] == sittings[0].reload()["question"]


def test_what_is_no_number_is_asked_again(teacher):
    item = {"code": "n", "kind": "number", "stem": "?", "answers": ["-3/4"], "tolerance": 0.001}
    attempt = teacher.start(teacher.test(teacher.bank([item]), length=1))
    assert "0.001" in attempt.state["question"]["hint"]
    for body in [{"text": "1,500"}, {"text": "abc"}, {"text": " "}, {}, {"text": "1\0"}]:
        attempt.put(1, body, status=422)
    assert attempt.reply({"text": "−０.７５"})["result"]["correct"] == 1


@pytest.mark.parametrize(("texts", "correct"), [("ab", 1), ("a", 0), ("abc", 0)])
def test_a_multi_needs_exactly_the_right_options(teacher, texts, correct):
    options = [{"text": text, "correct": text != "c"} for text in "abc"]
    bank = teacher.bank([{"code": "m", "kind": "multi", "stem": "?", "options": options}])
    attempt = teacher.start(teacher.test(bank, length=1))
    chosen = [option_id(attempt.state, text) for text in texts]
    assert attempt.reply({"choice": chosen})["result"]["correct"] == correct
    attempt.put(1, {"choice": chosen[::-1]}, status=200)


@pytest.mark.parametrize(
    ("feedback", "keys_during", "score", "keys_after"),
    [
        ("never", False, False, False),
        ("score", False, True, False),
        ("review", False, True, True),
        ("each", True, True, True),
    ],
)
def test_nothing_is_given_away_before_it_is_due(teacher, feedback, keys_during, score, keys_after):
    items = [{**item, "explanation": "BECAUSE"} for item in spread_items()]
    attempt = teacher.start(teacher.test(teacher.bank(items), feedback=feedback))
    assert "BECAUSE" not in json.dumps(attempt.state)
    during = json.dumps(attempt.answer())
    assert "theta" not in during
    assert ("BECAUSE" in during, '"correct"' in during) == (keys_during, keys_during)
    after = json.dumps(attempt.finish())
    assert ("theta" in after, "BECAUSE" in after) == (score, keys_after)


def test_the_review_waits_for_the_test_to_close(teacher, clock):
    test = teacher.test(feedback="review", closes_at="2199-01-01T00:00:00+09:00")
    attempt = teacher.start(test)
    assert attempt.finish()["review"] is None
    teacher.post(f"/tests/{test}/close")
    clock.advance(seconds=5)
    assert len(attempt.reload()["review"]) == 5
    teacher.post(f"/tests/{test}/attempts", {"examinee": "Late"}, status=409)


def test_a_late_answer_is_refused_and_the_attempt_reads_expired(teacher, clock):
    test = teacher.test(time_limit_seconds=60)
    attempt = teacher.start(test)
    clock.advance(seconds=60)
    attempt.answer()
    clock.advance(seconds=5)
    attempt.put(2, {"skip": True}, status=409)
    result = attempt.reload()["result"]
    assert (attempt.state["status"], attempt.state["question"]) == ("expired", None)
    assert (result["complete"], result["grade"], result["answered"]) == (False, None, 1)
    assert teacher.results(test)[0]["status"] == "expired"


def test_an_answer_is_marked_against_the_wording_that_was_shown(teacher):
    bank = teacher.bank()
    attempt = teacher.start(teacher.test(bank, length=1))
    shown, code = attempt.state["question"], code_of(attempt.state)
    swapped = [{"text": "right"}, {"text": "w1", "correct": True}]
    teacher.post(f"/banks/{bank}/items", [choice_item(code, options=swapped)])
    teacher.patch(f"/banks/{bank}/items/{teacher.items(bank)[code]['id']}", {"retired": True})
    assert attempt.reload()["question"] == shown
    assert attempt.answer()["result"]["correct"] == 1


def test_a_retake_avoids_what_was_seen(teacher):
    test = teacher.test()
    first = teacher.start(test)
    first.finish()
    second = teacher.start(test)
    second.finish()
    assert not set(first.codes) & set(second.codes)


def test_an_attempt_opens_only_to_its_own_token(teacher, stranger):
    test = teacher.test()
    one, other = stranger.start(test), stranger.start(test)
    stranger.get(f"/attempts/{one.id}", status=401)
    other.get(f"/attempts/{one.id}", status=404)
    other.call("PUT", f"/attempts/{one.id}/answers/1", {"skip": True}, status=404)
    one.get("/banks", status=401)


def test_a_roster_test_is_shut_to_all_but_its_owner(teacher, colleague, stranger):
    test = teacher.test(access="roster")
    stranger.post(f"/tests/{test}/attempts", {"examinee": "X"}, status=401)
    stranger.post(f"/tests/{test}/attempts", {"access_code": ""}, status=401)
    colleague.post(f"/tests/{test}/attempts", {"examinee": "X"}, status=404)
    assert teacher.start(test).state["status"] == "active"


def test_a_preview_leaves_no_trace(teacher):
    bank = teacher.bank()
    test = teacher.test(bank)
    teacher.start(test, preview=True).finish()
    assert teacher.results(test) == []
    assert not any(item["answer_count"] for item in teacher.items(bank).values())
