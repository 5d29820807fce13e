"""A test's answers as a file, and its attempts that are worth a look."""

import csv
import io
import re
from pathlib import Path

import pytest

from tests.support.api import choice_item, spread_items
from tests.support.classes import make_class, start_by_code
from tests.support.results import pick


def exported(teacher, test_id):
    reply = teacher.send("GET", f"/tests/{test_id}/answers")
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))


def test_the_export_has_each_answer_with_its_person_option_and_seconds(teacher, stranger, clock):
    typed = {"code": "t", "kind": "text", "stem": "Type it.", "answers": ["yes"]}
    bank = teacher.bank([choice_item("q0"), choice_item("q1"), typed])
    class_id, (one, other) = make_class(teacher, "=Pupil 1", "Pupil 2")
    teacher.patch(f"/classes/{class_id}/examinees/{one['id']}", {"group": "A"})
    test = teacher.test(bank, class_id=class_id, selection="fixed", form=["q0", "q1", "t"])
    attempt = start_by_code(stranger, test, one)
    for seconds, option in ((4, "w2"), (30, None)):
        clock.advance(seconds=seconds)
        pick(attempt, option)
    clock.advance(seconds=7)
    attempt.reply({"text": "Yes"})
    voided = start_by_code(stranger, test, other)
    pick(voided, "right")
    teacher.post(f"/tests/{test}/attempts/{voided.id}/void")
    assert [list(row.values()) for row in exported(teacher, test)] == [
        ["'=Pupil 1", "A", "1", "q0", "0", "1", "C", "4.0"],
        ["'=Pupil 1", "A", "1", "q1", "0", "1", "", "30.0"],
        ["'=Pupil 1", "A", "1", "t", "1", "1", "Yes", "7.0"],
    ]


def sit(teacher, clock, test, name, seconds, is_right):
    attempt = teacher.start(test, name)
    while question := attempt.state["question"]:
        clock.advance(seconds=seconds + question["position"] % 3)
        attempt.answer(is_right(question["position"]))
    return attempt


@pytest.mark.parametrize("measured", [True, False])
def test_results_say_what_was_seen(teacher, pages_of, clock, measured):
    items = spread_items(12)
    if not measured:
        items = [choice_item(one["code"], difficulty="easy") for one in items[:6]] + [
            choice_item(one["code"], difficulty="hard") for one in items[6:]
        ]
    test = teacher.test(teacher.bank(items), selection="fixed", form=[one["code"] for one in items])
    for number in range(12):
        sit(teacher, clock, test, f"Pupil {number}", 24 + number, lambda position: position < 7)
    assert teacher.get(f"/tests/{test}/unusual")["data"] == []
    quick = sit(teacher, clock, test, "Quick", 2, lambda position: position < 7)
    sit(teacher, clock, test, "Reversed", 30, lambda position: position > 6)

    found = {one["name"]: one for one in teacher.get(f"/tests/{test}/unusual")["data"]}
    assert set(found) == ({"Quick", "Reversed"} if measured else {"Quick"})
    assert found["Quick"]["speed"] == pytest.approx(10.5, abs=0.5)
    assert not found["Quick"]["unlikely_pattern"]
    page = pages_of(teacher).get(f"/tests/{test}/results").text
    assert "times as fast as is usual" in page
    assert ("Hard questions right and easy ones wrong" in page) == measured
    assert not re.search("cheat|suspect|suspici|dishonest", page, re.IGNORECASE)

    teacher.post(f"/tests/{test}/attempts/{quick.id}/void")
    assert "Quick" not in [one["name"] for one in teacher.get(f"/tests/{test}/unusual")["data"]]


def test_a_test_with_no_answers_has_an_empty_export(teacher):
    test = teacher.test()
    assert exported(teacher, test) == []
    assert teacher.get(f"/tests/{test}/unusual")["data"] == []


def test_hakari_calibrate_reads_the_export_as_answers_and_as_times(teacher, clock, hakari):
    test = teacher.test(length=4)
    for number in range(12):
        seconds = 30 + number if number else 1
        sit(teacher, clock, test, f"Pupil {number}", seconds, lambda at, n=number: at < n % 5)
    Path("a.csv").write_bytes(teacher.send("GET", f"/tests/{test}/answers").content)
    found = hakari("calibrate", "a.csv", "--seconds", "a.csv", "--json").json
    issued = {row["examinee"]: row["correct"] for row in teacher.results(test)}
    assert {one["id"]: one["correct"] for one in found["persons"]} == issued
    assert found["unusual"][0]["id"] == "Pupil 0"
