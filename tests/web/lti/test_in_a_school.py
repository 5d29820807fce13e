"""Where an LMS meets open tests, co-teachers, class changes and a student's home."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from sqlalchemy import select

from hakari.models import Step
from hakari.services.items import flags
from tests.support.accounts import PASSWORD
from tests.support.api import spread_items
from tests.support.classes import make_class
from tests.support.lti import answer, launch, submit
from tests.support.results import FORM, sit


def add_to_course(course, **settings):
    test_id = course.teacher.test(course.bank_id, form=FORM, **settings)
    return test_id, course.lms.add(course.teacher.post(f"/tests/{test_id}/lti-link", {})["custom"])


def only_student(course):
    """Their path, and their row on the roster."""
    [class_id] = course.teacher.get(course.path)["class_ids"]
    [person] = course.teacher.get(f"/classes/{class_id}/examinees")["data"]
    return f"/classes/{class_id}/examinees/{person['id']}", person


@pytest.mark.parametrize("counting", ["first", "best", "last"])
def test_a_guest_with_a_students_name_does_not_touch_their_grade(course, stranger, counting):
    test_id, activity = add_to_course(course, access="open", counting=counting)
    sit(stranger, test_id, "Name of s1")
    course.clock.advance(seconds=1)
    course.sit("s1", ["right", "w1", "w1", "w1"], activity)
    course.clock.advance(seconds=1)
    sit(stranger, test_id, "Name of s1")
    course.deliver()
    [own] = [row for row in course.teacher.results(test_id) if row["correct"] == 1]
    assert activity.grade("s1") == own["score"]


def test_no_page_in_the_frame_leads_to_the_home_which_cannot_be_framed(course, teacher):
    _, activity = add_to_course(course, class_id=make_class(teacher)[0])
    pages = course.sit("s1", activity=activity), course.open("s1", activity=activity)
    assert "Your result" in pages[0].text
    assert not any('href="/home"' in page.text for page in pages)


def test_a_students_code_shows_their_lms_results_and_starts_nothing(course, stranger):
    course.open("s1")
    code = {"access_code": only_student(course)[1]["access_code"]}
    stranger.post(f"{course.path}/attempts", code, status=409)
    course.sit("s1")
    assert [one["score"] for one in stranger.post("/home", code)["results"]] == [
        course.results()[0]["score"]
    ]


def test_a_student_who_is_moved_in_a_test_gets_their_grade_out_of_a_co_teachers_sight(
    course, teacher, colleague, pages_of
):
    question = submit(course.client, course.open("s1"))
    path, _ = only_student(course)
    teacher.post(f"{path.partition('/examinees')[0]}/shares", {"name": "colleague"})

    def seen():
        calls = (f"{course.path}/{end}" for end in ("lti-grades", "answers", "results"))
        texts = [colleague.send("GET", one).text for one in calls]
        return ["Name of s1" in one for one in (*texts, pages.get(f"{course.path}/lms").text)]

    pages = pages_of(colleague)
    question = answer(course.client, question, ["right"])
    assert seen() == [True] * 4
    assert course.activity.custom["hakari_key"] not in pages.get(f"{course.path}/lms").text
    colleague.post(f"{course.path}/lti-link", status=403)
    teacher.post(f"{path}/move", {"class_id": make_class(teacher)[0]})
    answer(course.client, question, ["right"] * 3)
    course.deliver()
    assert course.activity.grade("s1") == course.results()[0]["score"]
    assert seen() == [False] * 4


@pytest.mark.usefixtures("with_passwords")
def test_a_test_that_stayed_with_a_class_is_not_offered_to_its_maker(course, teacher, colleague):
    class_id, _ = make_class(teacher)
    teacher.post(f"/classes/{class_id}/shares", {"name": "colleague"})
    colleague.test(class_id=class_id, title="Left behind")
    course.lms.enrol("t", "teacher")
    signing_in = launch(course.client, course.lms, "t")
    page = submit(course.client, signing_in, name="colleague", password=PASSWORD)
    assert "Left behind" in page.text
    teacher.call("DELETE", f"/classes/{class_id}/shares/{colleague.get('/me')['id']}")
    assert "Left behind" not in course.client.get(page.url).text


def test_the_demo_test_has_no_owner_for_a_courses_class(admin):
    demo = admin.get("/tests")["data"][0]["id"]
    for method in "POST", "DELETE":
        admin.call(method, f"/tests/{demo}/lti-link", status=409)


@pytest.mark.parametrize("way_in", ["lms", "practice"])
def test_a_start_during_a_key_correction_gets_the_new_key(course, teacher, monkeypatch, way_in):
    """These two starts are not in the writer's batches, which a correction pauses."""
    bank_id, code, page = course.bank_id, "q0", course.open("s1")
    if way_in == "practice":
        path, person = only_student(course)
        bank_id, code = teacher.bank(spread_items(6)), "q3"
        teacher.call("PUT", f"{path.partition('/examinees')[0]}/practice/{bank_id}")
        page = course.client.post("/home", data=person)
    sent = {"examinee_id": person["id"], "bank_id": bank_id} if way_in == "practice" else {}
    clear, started = flags.clear, []

    def meanwhile(*arguments):
        ending = "practice" if sent else ""
        started.append(student.submit(submit, course.client, page, ending, **sent))
        wait(started, timeout=0.5)
        return clear(*arguments)

    monkeypatch.setattr(flags, "clear", meanwhile)
    with ThreadPoolExecutor(1) as student:
        item_id = teacher.items(bank_id)[code]["id"]
        teacher.post(f"/banks/{bank_id}/items/{item_id}/key", {"options": [2]})
    answer(course.client, started[0].result(), ["w1"])
    with course.database.reading() as session:
        assert session.scalars(select(Step.marks).filter_by(position=1)).all() == [1]
