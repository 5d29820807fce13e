"""A file of answers that holds some of what the bank has already."""

import numpy as np
import pytest

from hakari.services.calibration import response_files
from tests.support.banks import export

RNG = np.random.default_rng(0)
MARKS = (RNG.logistic(size=(90, 12)) < RNG.normal(0.5, size=(90, 1))).astype(int)


def sheet(rows, columns=range(12), *, ids="s{}", marks=MARKS):
    lines = [["person", *(f"q{at}" for at in columns)]]
    lines += [[(ids or "").format(row + 1), *marks[row, list(columns)]] for row in rows]
    return "".join(",".join(map(str, line[not ids :])) + "\r\n" for line in lines)


@pytest.fixture
def bank(teacher):
    return teacher.bank()


@pytest.fixture
def send(teacher, bank, clock):
    def send(text):
        clock.advance(days=7)
        return teacher.import_responses(bank, text)

    return send


def test_a_file_that_has_grown_adds_only_its_new_people(teacher, bank, send):
    first = send(sheet(range(10)))["id"]
    assert send(sheet(range(15)))["persons"] == 5
    assert export(teacher, bank, "responses").text == sheet(range(15))
    assert send(sheet(range(15)))["already_imported"]
    teacher.call("DELETE", f"/banks/{bank}/imports/responses/{first}")
    assert send(sheet(range(15)))["persons"] == 10


@pytest.mark.parametrize("ids", ["s{}", "{}", None])
@pytest.mark.parametrize(("rows", "new"), [(range(10, 40), 10), (range(15, 25), 0)])
def test_people_who_are_in_two_files_count_once(teacher, bank, send, ids, rows, new):
    send(sheet(range(30), ids=ids))
    assert send(sheet(rows, ids=ids))["persons"] == new
    assert teacher.items(bank)["q0"]["answer_count"] == 30 + new


def test_one_shared_person_is_enough(send):
    send(sheet(range(3), range(3)))
    assert send(sheet(range(2, 5), range(3)))["persons"] == 2


def test_people_who_have_answered_more_add_only_that(teacher, bank, send):
    for columns in (range(4), range(8), range(12)):
        assert send(sheet(range(30), columns))["answers"] == 30 * 4
    assert {item["answer_count"] for item in teacher.items(bank).values()} == {30}


def test_a_corrected_mark_makes_no_second_person_and_is_pointed_out(send):
    send(sheet(range(30)))
    corrected = MARKS.copy()
    corrected[3, 5] ^= 1
    reply = send(sheet(range(35), marks=corrected))
    assert reply["persons"] == 5
    assert "differ from those in the bank: 1." in reply["notes"][-1]


@pytest.mark.parametrize("columns", [range(2), range(4), range(12)])
def test_another_class_with_the_same_numbers_is_taken_whole(send, columns):
    other = MARKS[30:].copy()
    other[:3] = MARKS[:3]  # as may happen by chance
    send(sheet(range(30), columns, ids="{}"))
    assert send(sheet(range(30), columns, ids="{}", marks=other))["persons"] == 30


def test_a_second_test_keeps_the_questions_that_link_it_to_the_first(send):
    send(sheet(range(30), range(7)))
    assert send(sheet(range(30), range(5, 12)))["answers"] == 30 * 7


def test_two_files_that_are_sent_at_once_count_nobody_twice(teacher, bank, send, monkeypatch):
    pack = response_files.pack

    def meanwhile(*column):
        monkeypatch.setattr(response_files, "pack", pack)
        send(sheet(range(20)))
        return pack(*column)

    monkeypatch.setattr(response_files, "pack", meanwhile)
    assert send(sheet(range(10, 30)))["persons"] == 10
    assert teacher.items(bank)["q0"]["answer_count"] == 30
