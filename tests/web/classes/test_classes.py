"""Classes, rosters and access codes, and exporting or erasing one examinee."""

import re

import pytest
from sqlalchemy import select

from hakari.models import Bank, Base, User, WaitingFile
from tests.support.classes import make_class, start_by_code
from tests.support.results import pick


def roster(teacher, class_id):
    listed = teacher.get(f"/classes/{class_id}/examinees")["data"]
    return sorted((one["name"], one["student_number"]) for one in listed)


def everything_stored(database):
    with database.reading() as session:
        return str([session.execute(select(table)).all() for table in Base.metadata.sorted_tables])


def marks_version(database, bank_id):
    with database.reading() as session:
        return session.get(Bank, bank_id).marks_version


def test_codes_are_distinct_and_have_no_look_alikes(teacher):
    _, people = make_class(teacher, *(f"Student {number}" for number in range(300)))
    codes = {person["access_code"] for person in people}
    assert len(codes) == 300
    assert all(re.fullmatch(r"\w{3}-\w{3}-\w{4}", code) for code in codes)
    assert not set("".join(codes)) & set("0O1IL5S2Z8BU")


@pytest.mark.parametrize(
    ("number", "again", "expected"),
    [
        ("", {"repeat": "same"}, [("Student A", "")]),
        ("", {"repeat": "different"}, [("Student A", ""), ("student  a (2)", "")]),
        ("", {"student_number": "7", "repeat": "same"}, [("Student A", "7")]),
        ("7", {"student_number": "7"}, [("Student A", "7")]),
        ("7", {"student_number": "8"}, [("Student A", "7"), ("student a", "8")]),
    ],
)
@pytest.mark.parametrize("at_once", [True, False])
def test_a_name_that_comes_again(teacher, number, again, expected, at_once):
    class_id, _ = make_class(teacher)
    people = [{"name": "Student A", "student_number": number}, {"name": "student  a", **again}]
    for listed in [people] if at_once else [people[:1], people[1:]]:
        teacher.post(f"/classes/{class_id}/examinees", listed)
    assert roster(teacher, class_id) == [(" ".join(name.split()), n) for name, n in expected]


@pytest.mark.parametrize(
    "people",
    [
        [{"name": "New"}, {"name": "Student A"}],
        [{"name": "New", "student_number": "1"}, {"name": "Other", "student_number": "1"}],
        [{"name": "New"}, {"name": " "}],
        [{"name": "New"}, {"name": "a\x00b"}],
    ],
)
def test_a_doubtful_or_faulty_list_adds_nobody(teacher, people):
    class_id, _ = make_class(teacher, "Student A")
    assert teacher.post(f"/classes/{class_id}/examinees", people, status=422)["errors"]
    assert roster(teacher, class_id) == [("Student A", "")]


def test_a_roster_file_can_be_sent_twice(teacher):
    class_id, _ = make_class(teacher)
    files = {"file": ("roster.csv", b"ID,Name,Room\n01,Student A,x\n02,Student A,y\n")}
    first = teacher.post(f"/classes/{class_id}/imports/roster", files=files)
    assert "Room" in first["notes"][0]
    assert teacher.post(f"/classes/{class_id}/imports/roster", files=files)["known"] == 2
    assert roster(teacher, class_id) == [("Student A", "01"), ("Student A", "02")]


def test_the_page_asks_about_a_repeated_name(teacher, pages_of):
    pages, (class_id, _) = pages_of(teacher), make_class(teacher)
    path = f"/classes/{class_id}/roster"
    asked = pages.post(path, {"names": "Student A\n<b>\nStudent A\n=1+1"})
    assert "is on the list again" in asked.text
    assert "<b>" not in asked.text
    assert roster(teacher, class_id) == []
    assert "is on the list again" in pages.post(asked.url.path).text
    added = pages.post(asked.url.path, {"repeat-2": "different"})
    assert "People added: 4." in added.text
    assert "<b>" not in added.text + pages.get(f"/classes/{class_id}/slips").text
    names = [name for name, _ in roster(teacher, class_id)]
    assert names == ["<b>", "=1+1", "Student A", "Student A (2)"]


def test_a_file_is_shown_first_and_a_faulty_paste_is_kept(teacher, pages_of):
    pages, (class_id, _) = pages_of(teacher), make_class(teacher)
    path = f"/classes/{class_id}/roster"
    assert "Student A" in pages.post(path, files={"file": ("a.txt", b"Student A\n")}).text
    faulty = pages.post(path, {"names": "ID\tName\n1\tStudent A\n1\tStudent B"})
    assert "also in row 2" in faulty.text
    assert "1\tStudent B</textarea>" in faulty.text
    assert pages.post(path).status_code == 422
    assert roster(teacher, class_id) == []


def test_pasted_columns_are_shown_first_and_can_be_named(teacher, pages_of):
    pages, (class_id, _) = pages_of(teacher), make_class(teacher)
    shown = pages.post(f"/classes/{class_id}/roster", {"names": "Pupil A\t12\ts1\nPupil B\t13\ts2"})
    layout = "header=none,turned=no,A=name,B=id,C=ignore"
    assert f'value="{layout}"' in shown.text
    form = {"shown_layout": layout, "layout_header": "none", "layout_turned": "no"}
    # A change that comes with the main button is shown before it is acted on.
    again = pages.post(shown.url.path, form | {"layout_B": "ignore", "layout_C": "id"})
    assert roster(teacher, class_id) == []
    form["shown_layout"] = "header=none,turned=no,A=name,B=ignore,C=id"
    assert "People added: 2." in pages.post(str(again.url), form).text
    assert roster(teacher, class_id) == [("Pupil A", "s1"), ("Pupil B", "s2")]
    assert pages.get(shown.url.path).status_code == 404


def test_ids_become_names_only_when_that_is_said(teacher):
    class_id, _ = make_class(teacher)
    path, files = f"/classes/{class_id}/imports/roster", {"file": ("r.csv", "student id\n2001\n")}
    assert "A=id" in teacher.post(path, files=files, status=422)["errors"][-1]["why"]
    assert teacher.post(f"{path}?layout=A=name", files=files)["layout"].endswith("A=name")
    assert roster(teacher, class_id) == [("2001", "")]


def test_a_new_name_reaches_the_results(teacher, stranger, pages_of):
    class_id, [person] = make_class(teacher, "Studnet A")
    test_id = teacher.test(class_id=class_id)
    start_by_code(stranger, test_id, person)
    path = f"/classes/{class_id}/examinees/{person['id']}"
    refused = pages_of(teacher).post(path, {"name": " ", "student_number": "x9"})
    assert refused.status_code == 422
    assert 'value="x9"' in refused.text
    pages_of(teacher).post(path, {"name": "Student A"})
    assert [row["examinee"] for row in teacher.results(test_id)] == ["Student A"]


def test_a_renewed_code_shuts_out_the_old_one_and_resumes(teacher, stranger):
    class_id, [person] = make_class(teacher, "Student A")
    test_id = teacher.test(class_id=class_id)
    sitting = start_by_code(stranger, test_id, person)
    renewed = teacher.post(f"/classes/{class_id}/examinees/{person['id']}/renew-code")
    sitting.get(f"/attempts/{sitting.id}", status=404)
    stranger.post(f"/tests/{test_id}/attempts", {"access_code": person["access_code"]}, status=401)
    assert start_by_code(stranger, test_id, renewed).id == sitting.id


def test_an_export_holds_one_persons_answers_and_no_code(teacher, stranger, pages_of):
    class_id, people = make_class(teacher, "Student A", "Student B")
    test_id = teacher.test(class_id=class_id, length=2)
    for person in people:
        start_by_code(stranger, test_id, person).finish(lambda code: False)
    path = f"/classes/{class_id}/examinees/{people[0]['id']}/export"
    record, file = teacher.get(path), pages_of(teacher).get(path)
    [attempt] = record["attempts"]
    assert [answer["chosen_html"] for answer in attempt["answers"]] == [["w1"], ["w1"]]
    assert attempt["result"]["theta"] == teacher.results(test_id)[0]["theta"]
    assert file.json() == record
    assert "Student B" not in file.text
    assert people[0]["access_code"] not in file.text


def test_an_export_gives_each_attempt_its_own_answers_and_former_results(teacher, stranger, clock):
    class_id, [person] = make_class(teacher, "Student A")
    bank_id = teacher.bank()
    first, second = (
        teacher.test(bank_id, title=code, class_id=class_id, form=[code], max_attempts=2)
        for code in ("q0", "q1")
    )
    for test_id, text in ((first, "w1"), (second, "w2"), (first, "w3")):
        pick(start_by_code(stranger, test_id, person), text)
        clock.advance(minutes=1)
    teacher.post(
        f"/banks/{bank_id}/items/{teacher.items(bank_id)['q0']['id']}/key", {"options": [2]}
    )
    record = teacher.get(f"/classes/{class_id}/examinees/{person['id']}/export")
    assert [
        (one["test"], answer["chosen_html"], answer["correct"], len(one["former_results"]))
        for one in record["attempts"]
        for answer in one["answers"]
    ] == [("q0", ["w1"], True, 1), ("q1", ["w2"], False, 0), ("q0", ["w3"], False, 0)]


def test_erasing_leaves_nothing_of_a_person(teacher, stranger, database):
    class_id, [gone, stays] = make_class(teacher, "Student Gone", "Student Stays")
    bank_id = teacher.bank()
    test_id = teacher.test(bank_id, class_id=class_id)
    practice = teacher.test(bank_id, class_id=class_id, access="open")
    stranger.start(practice, "Student Gone").finish()
    sittings = [start_by_code(stranger, test_id, person) for person in (gone, stays)]
    for sitting in sittings:
        sitting.finish()
    teacher.post(f"/tests/{test_id}/attempts/{sittings[0].id}/void")
    teacher.call("PUT", f"/tests/{test_id}/allowances/{gone['id']}", {"extra_attempts": 1})
    version = marks_version(database, bank_id)
    assert "Student Gone" in everything_stored(database)

    teacher.call("DELETE", f"/classes/{class_id}/examinees/{gone['id']}", status=204)
    stored = everything_stored(database)
    assert "Student Gone" not in stored
    assert gone["id"] not in stored
    assert marks_version(database, bank_id) == version + 1
    assert [row["examinee"] for row in teacher.results(test_id)] == ["Student Stays"]
    assert sum(item["answer_count"] for item in teacher.items(bank_id).values()) == 5


def test_a_guest_is_exported_and_erased_by_name(teacher, stranger, pages_of, database):
    pages, test_id = pages_of(teacher), teacher.test()
    first, _, _ = (stranger.start(test_id, name) for name in ("Guest A", "Guest A", "Guest B"))
    path = f"/tests/{test_id}/attempts/{first.id}/examinee"
    assert f"{path}/erase" in pages.get(path.removesuffix("/examinee")).text
    assert len(teacher.get(f"{path}/export")["attempts"]) == 2
    assert "will be erased: 2" in pages.get(f"{path}/erase").text
    pages.post(f"{path}/erase")
    assert "Guest A" not in everything_stored(database)
    assert [row["examinee"] for row in teacher.results(test_id)] == ["Guest B"]


def test_a_class_is_deleted_only_without_tests(teacher):
    class_id, _ = make_class(teacher, "Student A")
    test_id = teacher.test(class_id=class_id)
    teacher.call("DELETE", f"/classes/{class_id}", status=409)
    teacher.call("DELETE", f"/tests/{test_id}", status=204)
    teacher.call("DELETE", f"/classes/{class_id}", status=204)
    assert teacher.get("/classes")["data"] == []


def test_a_class_is_its_owners_and_an_admins(teacher, colleague, admin, pages_of):
    class_id, [person] = make_class(teacher, "Student A")
    own_class, _ = make_class(colleague)
    pages = pages_of(colleague)
    assert pages.get(f"/classes/{class_id}/slips").status_code == 404
    for via in (class_id, own_class):
        path = f"/classes/{via}/examinees/{person['id']}"
        colleague.get(f"{path}/export", status=404)
        colleague.post(f"{path}/renew-code", status=404)
        colleague.call("DELETE", path, status=404)
        assert pages.get(path).status_code == pages.post(f"{path}/erase").status_code == 404
    test_id = colleague.test()
    for caller in (colleague, admin):
        caller.patch(f"/tests/{test_id}", {"class_id": class_id}, status=404)
    assert roster(admin, class_id) == [("Student A", "")]


def test_at_an_open_test_a_class_is_known_by_the_names_it_types(teacher, stranger):
    class_id, [came, _] = make_class(teacher, "Came", "Away")
    bank_id = teacher.bank()
    earlier = teacher.test(bank_id, class_id=class_id, length=1)
    later = teacher.test(bank_id, class_id=class_id, length=1, access="open")
    start_by_code(stranger, earlier, came).finish()
    stranger.start(later, "Came").finish()
    absent = teacher.get(f"/tests/{later}/progress")["not_taken"]
    assert [one["examinee"] for one in absent] == ["Away"]
    pairs = teacher.get(f"/tests/{later}/change?earlier={earlier}")["pairs"]
    assert [pair["examinee"] for pair in pairs] == ["Came"]


@pytest.mark.parametrize("erased", ["examinee", "class"])
def test_an_erasure_clears_abandoned_previews(
    teacher, colleague, admin, pages_of, database, erased
):
    class_id, [person] = make_class(teacher, "Student Leaves")
    other_id, _ = make_class(colleague, "Student Stays")
    for caller, into in ((teacher, class_id), (admin, class_id), (colleague, other_id)):
        pages_of(caller).post(f"/classes/{into}/roster", {"names": "Student Leaves\n" * 2})

    def senders():
        with database.reading() as session:
            return sorted(session.scalars(select(User.name).join(WaitingFile)))

    assert senders() == ["admin", "colleague", "teacher"]
    whom = f"/examinees/{person['id']}" if erased == "examinee" else ""
    teacher.call("DELETE", f"/classes/{class_id}{whom}", status=204)
    assert senders() == ["colleague"]
