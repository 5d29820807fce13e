"""A class takes a test with its access codes."""

import asyncio
import re

import httpx2
import pytest
from fastapi.testclient import TestClient

from hakari.web.main import create_app
from tests.support.api import choice_item, spread_items
from tests.support.classes import Device, make_class, options_on, start_by_code
from tests.support.server import serving


@pytest.fixture
def given(teacher):
    """Gives a test to a new class of two."""

    def give(bank_id=None, **settings):
        class_id, people = make_class(teacher, "Student A", "Student B")
        return teacher.test(bank_id, class_id=class_id, **settings), *people

    return give


def shown(page):
    return re.search(r"Item q\d+", page.text)[0], options_on(page)


def test_a_code_lets_in_once_however_it_is_typed(given, client, teacher):
    test_id, first, _ = given()
    device = Device(client, test_id)
    assert device.give_code("CCC-CCC-CCCC").status_code == 401
    assert "Hello" in device.give_code(first["access_code"].lower().replace("-", " ")).text
    page = device.start(first)
    for _ in range(5):
        assert "Student A" in page.text
        page = device.answer(page)
    again = device.start(first)
    assert (again.status_code, again.text.count("no attempts left")) == (409, 1)
    [row] = teacher.results(test_id)
    assert (row["examinee_id"], row["status"], row["correct"]) == (first["id"], "finished", 5)


def test_a_code_fits_only_its_own_class(given, stranger):
    (test_id, _, _), (_, outsider, _) = given(), given()
    code = {"access_code": outsider["access_code"]}
    stranger.post(f"/tests/{test_id}/attempts", code, status=401)


def test_a_new_device_and_a_new_app_resume_at_every_step(given, client, settings, database, clock):
    test_id, first, _ = given()
    device = Device(client, test_id)
    page = device.start(first)
    for position in range(5):
        with TestClient(create_app(settings, database, clock)) as restarted:
            assert shown(Device(restarted, test_id).start(first)) == shown(page)
        assert shown(device.client.get(page.url)) == shown(page)
        page = device.answer(page, "right" if position % 2 else "w1")


@pytest.mark.server
def test_another_process_finds_the_same_question_and_estimate(given, teacher, stranger, settings):
    test_id, first, _ = given()
    attempt = start_by_code(stranger, test_id, first)
    with serving(settings, "--no-worker") as server:
        elsewhere, owner = (type(teacher)(server.client, one.token) for one in (attempt, teacher))
        for position in range(5):
            assert elsewhere.get(f"/attempts/{attempt.id}") == attempt.reload()
            assert owner.results(test_id) == teacher.results(test_id)
            attempt.answer(right=position % 2)


def test_a_class_that_clicks_everything_twice_at_once_gets_one_attempt_each(teacher, client):
    """All of each round share a batch, and with it what was read ahead."""
    class_id, people = make_class(teacher, *(f"Student {number}" for number in range(6)))
    home = f"/t/{teacher.test(class_id=class_id, max_attempts=2)}"

    async def click_twice(browser, path, form):
        pages = await asyncio.gather(*(browser.post(path, data=form) for _ in range(2)))
        assert [page.status_code for page in pages] == [200, 200]
        assert pages[0].text == pages[1].text
        return pages[0]

    async def sit(person, right_answers):
        async with httpx2.AsyncClient(
            transport=httpx2.ASGITransport(client.app), base_url="http://x", follow_redirects=True
        ) as browser:
            await click_twice(browser, f"{home}/code", {"access_code": person["access_code"]})
            page = await click_twice(browser, home, {})
            for position in range(1, 6):
                assert person["name"] in page.text
                choice = dict(options_on(page))["right" if position <= right_answers else "w1"]
                path = f"{page.url}/answers/{position}"
                page = await click_twice(browser, path, {"choice": choice})

    async def all_sit():
        await asyncio.gather(*map(sit, people, range(6)))

    client.portal.call(all_sit)
    results = teacher.results(home.removeprefix("/t/"))
    assert sorted((row["examinee"], row["answered"], row["correct"]) for row in results) == [
        (f"Student {number}", 5, number) for number in range(6)
    ]


def test_an_answer_is_timed_when_its_form_has_arrived_whole(given, client, clock):
    test_id, first, _ = given(time_limit_seconds=60)
    device = Device(client, test_id)
    page = device.start(first)

    def held_back():
        clock.advance(seconds=600)
        yield f"choice={dict(options_on(page))['right']}".encode()

    assert device.client.post(f"{page.url}/answers/1", content=held_back()).status_code == 409


def test_a_form_left_open_by_the_last_person_is_refused(given, client, teacher):
    test_id, first, second = given()
    laptop = Device(client, test_id)
    left_open = laptop.start(first)
    laptop.give_code(second["access_code"])
    assert laptop.answer(left_open).status_code == 404
    assert laptop.client.post(laptop.home, data={"examinee_id": first["id"]}).status_code == 409
    assert [(row["examinee"], row["answered"]) for row in teacher.results(test_id)] == [
        ("Student A", 0)
    ]
    laptop.client.post(f"{laptop.home}/leave")
    assert "Student" not in laptop.client.get(laptop.home).text


@pytest.mark.parametrize("in_time", ["before the start", "during the attempt"])
def test_the_limit_holds_and_only_one_gets_extra_time(given, client, teacher, clock, in_time):
    test_id, *people = given(time_limit_seconds=600)

    def allow():
        path = f"/tests/{test_id}/allowances/{people[0]['id']}"
        teacher.call("PUT", path, {"extra_seconds": 300})

    if in_time == "before the start":
        allow()
    devices = [Device(client, test_id) for _ in people]
    for _ in range(3):  # coming in again gains nothing
        pages = [device.start(person) for device, person in zip(devices, people, strict=True)]
        clock.advance(seconds=190)
    if in_time == "during the attempt":
        allow()
    clock.advance(seconds=36)
    replies = [device.answer(page) for device, page in zip(devices, pages, strict=True)]
    assert [reply.status_code for reply in replies] == [200, 409]
    assert [row["status"] for row in teacher.results(test_id)] == ["active", "expired"]
    clock.advance(seconds=300)
    assert devices[0].answer(replies[0]).status_code == 409


def test_an_extra_attempt_is_given_and_taken_away_on_the_page(given, teacher, stranger, pages_of):
    test_id, first, second = given(length=1)
    pages, path = pages_of(teacher), f"/tests/{test_id}/allowances"
    for person in (first, second):
        start_by_code(stranger, test_id, person).finish()
    assert pages.post(path, {"examinee_id": first["id"], "extra_minutes": "-1"}).status_code == 422
    sent = {"examinee_id": first["id"], "extra_attempts": "1", "extra_minutes": "1.5"}
    assert "Extra time: 1 min 30 s" in pages.post(path, sent).text
    start_by_code(stranger, test_id, first)
    stranger.post(f"/tests/{test_id}/attempts", {"access_code": second["access_code"]}, status=409)
    pages.post(path, {"examinee_id": first["id"]})
    assert teacher.get(path)["data"] == []


def test_the_window_is_kept_and_closing_ends_attempts(given, teacher, client, clock, pages_of):
    test_id, first, second = given(opens_at="2200-01-01T00:00:00Z")
    device = Device(client, test_id)
    assert "not opened yet" in device.start(first).text
    teacher.patch(f"/tests/{test_id}", {"opens_at": None})
    page = device.start(first)
    pages_of(teacher).post(f"/tests/{test_id}/close")
    clock.advance(seconds=5)
    assert device.answer(page).status_code == 409
    assert "has closed" in device.start(second).text
    assert teacher.get(f"/tests/{test_id}")["state"] == "closed"


def test_the_timer_is_no_live_region(given, client):
    test_id, first, _ = given(time_limit_seconds=600)
    [timer] = re.findall(r'<[^>]*role="timer"[^>]*>', Device(client, test_id).start(first).text)
    assert not re.search(r'aria-live="(polite|assertive)"', timer)


@pytest.mark.parametrize(
    ("feedback", "during", "score", "keys"),
    [("never", 0, 0, 0), ("score", 0, 1, 0), ("review", 0, 1, 1), ("each", 1, 1, 1)],
)
def test_the_pages_obey_the_feedback_timing(given, client, feedback, during, score, keys):
    test_id, first, _ = given(feedback=feedback, length=2)
    device = Device(client, test_id)
    page = device.start(first)
    assert ("Right answer<" in device.answer(page, "w1").text) == during
    device.answer(device.client.get(page.url), "w1")
    end = device.client.get(page.url).text
    assert ("Likely range" in end, "Right answer<" in end) == (score, keys)


def test_a_class_stays_on_one_set_until_it_is_moved_on(given, teacher, stranger):
    bank_id = teacher.bank()
    test_id, first, second = given(bank_id, form=["q0"], max_attempts=2)

    def theta_of(person):
        return start_by_code(stranger, test_id, person).finish()["result"]["theta"]

    before = theta_of(first)
    teacher.post(f"/banks/{bank_id}/items", [choice_item("q0", a=1.0, b=2.0)])
    assert theta_of(second) == before
    teacher.post(f"/tests/{test_id}/move-to-live-set")
    assert theta_of(second) > before + 0.5


def test_a_bank_too_small_is_told_to_the_teacher(given, teacher, client, pages_of):
    too_small = {"bank_id": teacher.bank(spread_items(4)), "title": "Quiz"}
    assert (
        "(5) than the bank has in use (4)"
        in teacher.post("/tests", too_small, status=422)["detail"]
    )
    bank_id = teacher.bank(spread_items(5))
    test_id, first, _ = given(bank_id)
    retired = teacher.items(bank_id)["q0"]["id"]
    teacher.patch(f"/banks/{bank_id}/items/{retired}", {"retired": True})
    assert "than the bank has in use (4)" in pages_of(teacher).get(f"/tests/{test_id}").text
    refused = Device(client, test_id).start(first)
    assert (refused.status_code, "tell its teacher" in refused.text) == (409, True)


def test_a_voided_attempt_shows_no_keys_before_its_retake(given, client, teacher):
    test_id, first, _ = given(feedback="review")
    device = Device(client, test_id)
    page = device.answer(device.start(first), "w1")
    path = f"/tests/{test_id}/attempts/{teacher.results(test_id)[0]['attempt_id']}"
    teacher.post(path + "/void")
    voided = device.client.get(page.url).text
    assert "cancelled" in voided and "right answer" not in voided.lower()
    teacher.post(path + "/restore")
    assert "Right answer<" in device.client.get(page.url).text


def test_the_review_waits_for_a_classmate_who_was_reopened(given, teacher, stranger, clock):
    test_id, *people = given(feedback="review", length=1)
    done, late = (start_by_code(stranger, test_id, person) for person in people)
    done.finish()
    teacher.post(f"/tests/{test_id}/close")
    clock.advance(minutes=1)
    teacher.post(f"/tests/{test_id}/attempts/{late.id}/reopen", {"minutes": 5})
    assert done.reload()["review"] is None
    late.finish()
    assert done.reload()["review"]


def test_extra_time_moves_the_end_of_a_reopened_attempt(given, teacher, stranger, clock):
    test_id, *people = given(time_limit_seconds=60)
    allowance = f"/tests/{test_id}/allowances/{people[0]['id']}"
    teacher.call("PUT", allowance, {"extra_seconds": 60})
    sittings = [start_by_code(stranger, test_id, person) for person in people]
    clock.advance(minutes=10)
    for attempt in sittings:
        teacher.post(f"/tests/{test_id}/attempts/{attempt.id}/reopen", {"minutes": 5})
    for seconds in (6000, 180, 180):
        teacher.call("PUT", allowance, {"extra_seconds": seconds})
    clock.advance(minutes=7)
    assert [attempt.reload()["status"] for attempt in sittings] == ["active", "expired"]
    clock.advance(seconds=5)
    assert sittings[0].reload()["status"] == "expired"


def test_a_test_remade_after_its_attempts_were_erased_has_the_new_questions(teacher, stranger):
    bank_id, (class_id, [trial, pupil]) = teacher.bank(), make_class(teacher, "Trial", "Pupil")
    test_id = teacher.test(bank_id, class_id=class_id, form=["q0"])
    start_by_code(stranger, test_id, trial)
    teacher.call("DELETE", f"/classes/{class_id}/examinees/{trial['id']}")
    teacher.post(f"/banks/{bank_id}/items", [choice_item("new")])
    teacher.patch(f"/tests/{test_id}", {"form": ["q0", "new"]})
    attempt = start_by_code(stranger, test_id, pupil)
    attempt.finish()
    assert attempt.codes == ["q0", "new"]


def test_whatever_a_keyboard_gives_for_a_hyphen_is_taken(given, stranger):
    test_id, first, _ = given()
    full_width = first["access_code"].translate({code: code + 0xFEE0 for code in range(48, 91)})
    for hyphen in "ーｰ一－‐−―・〜\u3000":
        for code in (first["access_code"], full_width):
            stranger.start(test_id, None, access_code=code.replace("-", hyphen))
