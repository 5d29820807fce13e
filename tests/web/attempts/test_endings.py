"""Why an attempt ended, and how its teacher lets people go on or start again."""

import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.support.api import Caller, add_user
from tests.support.classes import Device, make_class, start_by_code
from tests.support.results import FORM, form_items, sit


@pytest.fixture
def given(teacher):
    """Gives a test to a new class of three."""

    def give(**settings):
        class_id, people = make_class(teacher, "Student A", "Student B", "Student C")
        return teacher.test(class_id=class_id, **settings), *people

    return give


@pytest.fixture
def close(teacher, clock):
    def close_an_hour_ago(test_id):
        teacher.post(f"/tests/{test_id}/close")
        clock.advance(hours=1)

    return close_an_hour_ago


def allow(teacher, test_id, person, **extra):
    return teacher.call("PUT", f"/tests/{test_id}/allowances/{person['id']}", extra)


def refused(stranger, test_id, person):
    code = {"access_code": person["access_code"]}
    return stranger.post(f"/tests/{test_id}/attempts", code, status=409)["detail"]


@pytest.mark.parametrize(
    ("reason", "heading", "refusal"),
    [
        ("time", "Time ran out", "Time ran out"),
        ("closing", "The test closed", "The test closed"),
        ("voiding", "This attempt was cancelled", "cancelled"),
    ],
)
def test_an_attempt_says_why_it_ended(
    given, teacher, stranger, client, clock, pages_of, reason, heading, refusal
):
    test_id, person, *_ = given(time_limit_seconds=60 if reason == "time" else 6000)
    attempt, device = start_by_code(stranger, test_id, person), Device(client, test_id)
    record = f"/tests/{test_id}/attempts/{attempt.id}"
    assert attempt.state["end_reason"] is None
    if reason != "time":
        teacher.post(f"/tests/{test_id}/close" if reason == "closing" else f"{record}/void")
    clock.advance(minutes=2)
    assert refusal in attempt.put(1, {"skip": True}, status=409)["detail"]
    assert (attempt.reload()["status"], attempt.state["end_reason"]) == ("expired", reason)
    assert teacher.get(record)["end_reason"] == teacher.results(test_id)[0]["end_reason"] == reason
    device.give_code(person["access_code"])
    shown = device.client.get(f"/attempts/{attempt.id}").text
    assert re.search(r"<h1[^>]*>(.*)</h1>", shown)[1] == heading
    if reason == "voiding":
        teacher.post(f"{record}/restore")
    teachers = map(pages_of(teacher).get, (record, f"/tests/{test_id}/results"))
    for page in (device.client.get(f"/attempts/{attempt.id}"), *teachers):
        assert ("Time ran out" in page.text) == (reason == "time")


def test_a_closing_time_is_remembered_as_the_reason(teacher, clock):
    closing = (clock() + timedelta(minutes=1)).isoformat()
    test_id = teacher.test(closes_at=closing, time_limit_seconds=600)
    cut_off, done = teacher.start(test_id), teacher.start(test_id)
    assert done.finish()["end_reason"] == "completed"
    clock.advance(minutes=2)
    teacher.patch(f"/tests/{test_id}", {"closes_at": None})
    assert cut_off.reload()["end_reason"] == "closing"


def test_a_late_answer_is_mentioned_to_both(given, teacher, client, clock, pages_of):
    test_id, person, *_ = given(time_limit_seconds=60)
    device = Device(client, test_id)
    page = device.answer(device.start(person))
    clock.advance(minutes=2)
    assert "arrived after the end" not in device.client.get(page.url).text
    assert device.answer(page).status_code == 409
    assert "question 2 arrived after the end" in device.client.get(page.url).text
    record = f"/tests/{test_id}{page.url.path}"
    assert "arrived after the end" in pages_of(teacher).get(record).text
    teacher.post(f"{record}/reopen", {"minutes": 1})
    assert device.answer(page).status_code == 200
    clock.advance(minutes=2)
    assert "arrived after the end" not in device.client.get(page.url).text


def test_the_review_is_not_promised_for_a_time_that_has_passed(given, teacher, client, close):
    test_id, person, slow, _ = given(feedback="review", length=1, closes_at="2100-01-01T00:00Z")
    allow(teacher, test_id, slow, extra_seconds=7200)
    device = Device(client, test_id)
    result = device.answer(device.start(person))
    assert "once the test has closed" in result.text
    close(test_id)
    assert "once everyone who was given more time" in device.client.get(result.url).text


def test_a_result_that_a_corrected_key_changed_says_so(teacher, client):
    bank_id = teacher.bank(form_items())
    test_id = teacher.test(bank_id, form=FORM)
    changed, same = sit(teacher, test_id, q1="w1"), sit(teacher, test_id, "Other", q1="w2")
    item_id = teacher.items(bank_id)["q1"]["id"]
    teacher.post(f"/banks/{bank_id}/items/{item_id}/key", {"options": [2]})
    for attempt, corrected in ((changed, True), (same, False)):
        assert attempt.reload()["result"]["corrected"] == corrected
        cookie = {"Cookie": f"hakari_attempt={attempt.token}"}
        page = client.get(f"/attempts/{attempt.id}", headers=cookie)
        assert ("has corrected the key" in page.text) == corrected


@pytest.mark.parametrize("before", [600, None])
def test_a_shorter_limit_is_for_those_who_start_later(teacher, clock, before):
    test_id = teacher.test(time_limit_seconds=before)
    early = teacher.start(test_id)
    clock.advance(minutes=5)
    teacher.patch(f"/tests/{test_id}", {"time_limit_seconds": 60})
    late = teacher.start(test_id)
    clock.advance(minutes=2)
    assert [one.reload()["status"] for one in (early, late)] == ["active", "expired"]
    teacher.post(f"/tests/{test_id}/close")
    clock.advance(seconds=5)
    assert early.reload()["end_reason"] == "closing"


def test_everyone_who_was_cut_off_goes_on(given, teacher, stranger, clock, close):
    test_id, *people = given()
    *cut_off, done = (start_by_code(stranger, test_id, person) for person in people)
    done.finish()
    close(test_id)
    listed = teacher.get(f"/tests/{test_id}/cut-off")["data"]
    assert [(one["examinee"], one["end_reason"]) for one in listed] == [
        ("Student A", "closing"),
        ("Student B", "closing"),
    ]
    with_a_finished_one = {"minutes": 5, "attempt_ids": [cut_off[0].id, done.id]}
    teacher.post(f"/tests/{test_id}/reopen", with_a_finished_one, status=409)
    assert cut_off[0].reload()["status"] == "expired"
    teacher.post(f"/tests/{test_id}/reopen", {"minutes": 5})
    clock.advance(minutes=4)
    assert [one.reload()["status"] for one in cut_off] == ["active", "active"]


def test_the_page_acts_on_those_who_are_ticked(given, teacher, stranger, close, pages_of):
    test_id, *people = given()
    ids = [start_by_code(stranger, test_id, person).id for person in people]
    close(test_id)
    pages, home = pages_of(teacher), f"/tests/{test_id}"
    assert re.findall(r'value="(\w+)" checked', pages.get(f"{home}/cut-off").text) == ids
    assert "Tick at least one" in pages.post(f"{home}/restart").text
    half_filled = pages.post(f"{home}/reopen", {"attempt_ids": ids[0]})
    assert re.findall(r'value="(\w+)" checked', half_filled.text) == ids[:1]
    pages.post(f"{home}/reopen", {"attempt_ids": ids[0], "minutes": "5"})
    pages.post(f"{home}/restart", {"attempt_ids": ids[1]})
    assert start_by_code(stranger, test_id, people[0]).id == ids[0]
    assert start_by_code(stranger, test_id, people[1]).id not in ids
    assert "no attempts left" in refused(stranger, test_id, people[2])


@pytest.mark.parametrize("limit", [600, None])
def test_a_retake_starts_after_the_closing(given, teacher, client, clock, close, pages_of, limit):
    test_id, person, other, _ = given(time_limit_seconds=limit, feedback="review", length=1)
    device, classmate = Device(client, test_id), Device(client, test_id)
    record = f"/tests/{test_id}{device.start(person).url.path}"
    result = classmate.answer(classmate.start(other), "w1").url
    close(test_id)
    assert "may take the test again" not in pages_of(teacher).get(f"{record}/void").text
    pages_of(teacher).post(f"{record}/restart")
    clock.advance(hours=23)
    assert "your teacher lets you start" in device.client.get(device.home).text
    assert "Right answer<" not in classmate.client.get(result).text
    question = device.start(person)
    teacher.patch(f"/tests/{test_id}", {"time_limit_seconds": 601})
    clock.advance(minutes=9)
    assert "Your result" in device.answer(question).text
    assert "Right answer<" in classmate.client.get(result).text
    assert device.start(person).status_code == 409


def test_a_retake_lapses_after_a_day_or_when_taken_away(given, teacher, stranger, clock, close):
    test_id, *people = given()
    for person in people:
        start_by_code(stranger, test_id, person)
    close(test_id)
    teacher.post(f"/tests/{test_id}/restart", {})
    allow(teacher, test_id, people[0])
    assert "has closed" in refused(stranger, test_id, people[0])
    attempt = start_by_code(stranger, test_id, people[1])
    clock.advance(hours=25)
    assert "has closed" in refused(stranger, test_id, people[2])
    assert attempt.reload()["status"] == "expired"


def test_a_guest_starts_again_once_after_the_closing(teacher, stranger, client, close):
    test_id = teacher.test()
    client.post(f"/t/{test_id}", data={"examinee": "Student 01"})
    close(test_id)
    assert "Your name" not in client.get(f"/t/{test_id}").text
    teacher.post(f"/tests/{test_id}/restart", {})
    assert "Your name" in client.get(f"/t/{test_id}").text
    for name, status in (("Student 02", 409), ("Student 01", 201), ("Student 01", 409)):
        stranger.post(f"/tests/{test_id}/attempts", {"examinee": name}, status=status)


@pytest.mark.parametrize("extra", [{"extra_seconds": 600}, {"extra_attempts": 1}])
def test_an_allowance_given_after_the_closing_lets_in(given, teacher, stranger, close, extra):
    test_id, voided, absent, earlier = given()
    allow(teacher, test_id, earlier, **extra)
    attempt = start_by_code(stranger, test_id, voided)
    close(test_id)
    teacher.post(f"/tests/{test_id}/attempts/{attempt.id}/void")
    for person in (voided, absent):
        assert "has closed" in refused(stranger, test_id, person)
        assert allow(teacher, test_id, person, **extra)["effect"] == "let_in"
        assert start_by_code(stranger, test_id, person).finish()["status"] == "finished"
    assert "has closed" in refused(stranger, test_id, earlier)


def test_extra_time_reopens_an_attempt_that_ran_out(given, teacher, stranger, clock, pages_of):
    test_id, person, done, _ = given(time_limit_seconds=60)
    attempt = start_by_code(stranger, test_id, person)
    start_by_code(stranger, test_id, done).finish()
    clock.advance(hours=1)
    for one, said in ((person, "can now go on"), (done, "does not let them go on")):
        sent = {"examinee_id": one["id"], "extra_minutes": "10"}
        assert said in pages_of(teacher).post(f"/tests/{test_id}/allowances", sent).text
    clock.advance(minutes=9)
    assert attempt.reload()["status"] == "active"
    clock.advance(minutes=2)
    assert attempt.reload()["status"] == "expired"


def test_taking_extra_time_away_throws_nobody_out(given, teacher, stranger, clock):
    test_id, *people, _ = given(time_limit_seconds=60)
    for person, seconds in zip(people, (600, 6000), strict=True):
        allow(teacher, test_id, person, extra_seconds=seconds)
    sittings = [start_by_code(stranger, test_id, person) for person in people]
    clock.advance(minutes=20)
    teacher.post(f"/tests/{test_id}/attempts/{sittings[0].id}/reopen", {"minutes": 5})
    for person in people:
        allow(teacher, test_id, person)
    clock.advance(seconds=50)
    assert [one.reload()["status"] for one in sittings] == ["active", "active"]
    clock.advance(minutes=4)
    assert [one.reload()["status"] for one in sittings] == ["active", "expired"]


def test_restoring_says_that_it_displaces_the_retake(given, teacher, stranger, pages_of):
    test_id, person, *_ = given(length=1)
    first, pages = start_by_code(stranger, test_id, person), pages_of(teacher)
    first.finish()
    record = f"/tests/{test_id}/attempts/{first.id}"
    teacher.post(f"{record}/void")
    start_by_code(stranger, test_id, person).finish()
    assert f'href="{record}/restore"' in pages.get(record).text
    assert "can displace a later one" in pages.get(f"{record}/restore").text
    assert "in place of their later one" in pages.post(f"{record}/restore").text


def test_the_timer_waits_out_a_network_cut(server, database, page):
    teacher = Caller(server.client, add_user(database, "teacher"))
    test = teacher.test(length=1, time_limit_seconds=1)
    page.goto(f"{server.url}/t/{test}")
    page.get_by_label("Your name").fill("Student 01")
    page.keyboard.press("Enter")
    page.get_by_label("right", exact=True).check()
    page.context.set_offline(True)
    page.get_by_role("button", name="Send answer").click()
    expect(page.get_by_role("status")).to_contain_text("cannot be reached", timeout=15_000)
    page.context.set_offline(False)
    expect(page.get_by_text("question 1 arrived after the end")).to_be_visible(timeout=15_000)
    teacher.post(f"/tests/{test}/reopen", {"minutes": 5})
    page.get_by_role("link", name="Check whether you can go on").click()
    expect(page.get_by_label("right", exact=True)).to_be_checked()
