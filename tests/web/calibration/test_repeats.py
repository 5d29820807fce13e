"""A person's repeated attempts count once in a calibration."""

import re

import pytest

from hakari.services.calibration.snapshot import take_snapshot
from tests.support.api import choice_item


@pytest.fixture
def bank(teacher):
    return teacher.bank([choice_item(f"q{number}") for number in range(8)])


def counted(run):
    return run["report"]["attempts"], run["report"]["answers"]


def test_attempts_under_one_name_are_one_person(teacher, bank, calibrate):
    test = teacher.test(bank)
    for number in range(21):
        teacher.start(test, "Same" if number % 2 else " same").finish(lambda code: False)
    teacher.start(test, "Other").finish()
    run = calibrate(bank)
    assert (counted(run), run["published"]) == ((2, 8 + 5), False)


def test_a_roster_tells_namesakes_apart(teacher, bank, calibrate):
    class_id = teacher.post("/classes", {"name": "Class"})["id"]
    twins = [{"name": "Twin", "student_number": number} for number in "12"]
    one, other = teacher.post(f"/classes/{class_id}/examinees", twins)["added"]
    test = teacher.test(bank, class_id=class_id, max_attempts=3)
    for person in (one, one, one, other):
        teacher.start(test, None, examinee_id=person["id"]).finish()
    assert counted(calibrate(bank)) == (2, 8 + 5)


def test_a_question_met_again_after_a_run_does_not_count(teacher, bank, calibrate, database):
    test = teacher.test(bank, form=["q0", "q1"])
    for right in (False, True):
        teacher.start(test).finish(lambda code, right=right: right)
        calibrate(bank)
    assert take_snapshot(database, bank).evidence.responses.marks.tolist() == [0, 0]


def test_a_browser_is_one_person_until_the_next_class_comes(
    teacher, bank, calibrate, client, clock
):
    test = teacher.test(bank, form=["q0"], access="open")
    for name, minutes in (("First", 0), ("Renamed", 1), ("Next class", 50)):
        clock.advance(minutes=minutes)
        page = client.post(f"/t/{test}", data={"examinee": name})
        client.post(re.findall(r'action="(/attempts/[^"]+)"', page.text)[0], data={"skip": "true"})
    assert counted(calibrate(bank)) == (2, 2)
