"""Items of several marks: their steps, their results, and a change in their number of marks."""

import numpy as np
import pytest
from pytest import approx

from tests.support.api import choice_item, option_id
from tests.support.banks import export
from tests.support.kinds import GAPS, PARTIAL, options

STEPS = [-0.9, 0.2, 1.0]
MEASURED = PARTIAL | {"a": 0.7, "steps": STEPS}
PLAIN = choice_item("plain", a=1.0, b=0.0)
NODES = np.linspace(-8, 8, 801)


def eap(*answers):
    """Each answer is a, the steps, and marks that need not be whole."""
    log_posterior = -(NODES**2) / 2
    for a, steps, marks in answers:
        logits = np.cumsum([0 * NODES, *(1.7 * a * (NODES - step) for step in steps)], axis=0)
        log_posterior += marks * 1.7 * a * NODES - np.logaddexp.reduce(logits)
    return np.average(NODES, weights=np.exp(log_posterior - log_posterior.max()))


def tick(attempt, texts):
    return attempt.reply({"choice": [option_id(attempt.state, text) for text in texts]})


@pytest.fixture
def bank(teacher):
    return teacher.bank([MEASURED, PLAIN])


@pytest.fixture
def test_id(teacher, bank):
    return teacher.test(bank, form=["primes", "plain"], feedback="review")


def sit(teacher, test_id, ticks, name="Student 01"):
    tick(attempt := teacher.start(test_id, name), ticks)
    attempt.answer(True)
    return attempt


def test_steps_come_back_with_their_mean_and_survive_a_copy(teacher, bank):
    read = teacher.items(bank)["primes"]
    assert (read["steps"], read["b"], read["provisional"]) == (STEPS, approx(0.1), False)
    live = teacher.get(f"/banks/{bank}")["live_set_id"]
    teacher.post(f"/banks/{bank}/items", [read])
    assert teacher.get(f"/banks/{bank}")["live_set_id"] == live
    exported = export(teacher, bank, format="json").json()
    again = teacher.items(teacher.bank(exported))["primes"]
    assert (again["steps"], again["prior"]) == (STEPS, read["prior"])


@pytest.mark.parametrize(("given", "b"), [({}, 0), ({"difficulty": "hard"}, 1), ({"b": -2}, -2)])
def test_an_item_with_no_steps_gets_them_around_its_b(teacher, given, b):
    read = teacher.items(teacher.bank([PARTIAL | given]))["primes"]
    low, middle, high = read["steps"]
    assert low < middle < high
    assert (np.mean(read["steps"]), read["b"], read["c"]) == (approx(b), b, 0)


def test_a_new_b_moves_the_steps_together(teacher, bank):
    teacher.post(f"/banks/{bank}/items", [PARTIAL | {"a": 0.7, "b": 1.1}])
    assert teacher.items(bank)["primes"]["steps"] == approx(np.add(STEPS, 1))


@pytest.mark.parametrize(
    ("fields", "where"),
    [
        ({"steps": [0, 1]}, "steps"),
        ({"steps": []}, "steps"),
        ({"steps": [0, 1, "2"]}, "steps"),
        ({"steps": [0, 1, 99]}, "steps"),
        ({"steps": [0, 1, 2], "b": 0}, "b"),
    ],
)
def test_steps_that_do_not_fit_name_the_item_and_field(teacher, bank, fields, where):
    refusal = teacher.post(f"/banks/{bank}/items", [GAPS | fields], status=422)
    assert [one["where"] for one in refusal["errors"]] == [f"item 1 (cube), {where}"]


def test_two_marks_of_three_count_everywhere(teacher, bank, test_id, pages_of):
    attempt, pages = sit(teacher, test_id, "23"), pages_of(teacher)
    for result in attempt.state["result"], teacher.results(test_id)[0]:
        assert (result["marks"], result["max_marks"], result["correct"]) == (3, 4, 1)
        assert result["theta"] == approx(eap((0.7, STEPS, 2), (1, [0], 1)), abs=1e-4)
    assert [(one["marks"], one["max_marks"]) for one in attempt.state["review"]] == [(2, 3), (1, 1)]
    [topic] = teacher.get(f"/tests/{test_id}/figures")["topics"]
    assert (topic["right"], topic["marks"], topic["max_marks"]) == (1, 3, 4)
    home = f"/tests/{test_id}"
    assert "2 of 3 marks" in pages.get(f"{home}/attempts/{attempt.id}").text
    assert "3 of 4" in pages.get(f"{home}/results").text
    assert "3 of 4" in pages.get(f"{home}/figures").text
    assert "Marks,Out of" in pages.get(f"{home}/results/export").text
    item = pages.get(f"/banks/{bank}/items/{teacher.items(bank)['primes']['id']}").text
    assert "2 of 3 marks" in item
    assert pages.get(f"{home}/forecast").status_code == 200


def test_answers_go_out_and_come_into_another_bank(teacher, bank, test_id):
    for name, ticks in ("a", "235"), ("b", "25"), ("c", "46"):
        sit(teacher, test_id, ticks, name)
    data, other = export(teacher, bank, "responses").content, teacher.bank([MEASURED, PLAIN])
    assert [line.split(",")[1] for line in data.decode().splitlines()] == ["primes", *"320"]
    assert teacher.import_responses(other, data)["answers"] == 6
    assert export(teacher, other, "responses").content == data


def test_a_corrected_key_with_more_marks_marks_again(teacher, bank, test_id, calibrate):
    finished, on_screen = sit(teacher, test_id, "235", "a"), teacher.start(test_id, "b")
    tick(half_way := teacher.start(test_id, "c"), "235")
    teacher.import_responses(bank, b"person,primes,plain\nx,3,1\ny,0,0\n")
    path = f"/banks/{bank}/items/{teacher.items(bank)['primes']['id']}/key"
    effect = teacher.post(path, {"options": [1, 2, 3, 4], "keep_imported_marks": True})
    assert (effect["now_right"], effect["now_wrong"], effect["imported_set_aside"]) == (0, 2, 2)
    tick(on_screen, "235")
    on_screen.answer(True), half_way.answer(True), finished.reload()
    # They stay on a set in which the item has three marks, and have three quarters of them.
    for attempt in finished, on_screen, half_way:
        result = attempt.state["result"]
        assert (result["marks"], result["max_marks"]) == (4, 5)
        assert result["theta"] == approx(eap((0.7, STEPS, 2.25), (1, [0], 1)), abs=1e-4)
    item = teacher.items(bank)["primes"]
    assert (len(item["steps"]), len(item["prior"]["steps"]), item["answer_count"]) == (4, 4, 3)
    assert calibrate(bank)["status"] == "succeeded"
    assert sit(teacher, test_id, "2345", "d").state["result"]["correct"] == 2


@pytest.mark.parametrize(
    "edit", [{"partial_credit": False}, {"options": options(*"234567", right="2357")}]
)
def test_an_edit_of_the_marks_never_keeps_answers(teacher, bank, test_id, calibrate, edit):
    before = sit(teacher, test_id, "23", "a").state["result"]["theta"]
    pinned = teacher.test(bank, form=["plain", "primes"])
    under_way = teacher.start(pinned, "b")
    teacher.post(f"/banks/{bank}/items", [PARTIAL | edit], params={"earlier_answers": "keep"})
    item = teacher.items(bank)["primes"]
    assert (item["answer_count"], item["provisional"], item["b"]) == (0, True, approx(0.1))
    under_way.answer(True)
    right = [one["text"] for one in item["options"] if one["correct"]]
    result = tick(under_way, right)["result"]
    assert result["theta"] == approx(eap((0.7, STEPS, 3), (1, [0], 1)), abs=1e-4)
    [row] = teacher.get(f"/tests/{test_id}/results?rescore=true")["data"]
    assert (row["theta"], row["live_theta"]) == (before, approx(before, abs=1e-4))
    assert calibrate(bank)["status"] == "succeeded"
    assert teacher.get(f"/tests/{pinned}/figures")["topics"][0]["right"] == 2
