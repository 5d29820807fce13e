"""Every change to a result reaches the LMS, once, and never after a newer one."""

import asyncio
import threading
import time
from datetime import datetime

import httpx2
import pytest
from sqlalchemy import func, select

from hakari.models import Test, User
from hakari.models.lti import Watch
from hakari.server.courier import Courier
from hakari.services.corrections import attempts
from hakari.services.lti import grades, outbox
from tests.support.lms import SCORE, Refused, running_lms
from tests.support.lti import Course, answer, both_kinds

ONE_WRONG = ["right", "w1", "right", "right"]


def correct(course, action, body=None, row=0):
    attempt_id = course.results()[row]["attempt_id"]
    course.teacher.post(f"{course.path}/attempts/{attempt_id}/{action}", body)


def correct_key(course):
    item_id = course.teacher.items(course.bank_id)["q1"]["id"]
    course.teacher.post(f"/banks/{course.bank_id}/items/{item_id}/key", {"options": [2]})


def refusing(status, text="No."):
    def interfere(name):
        if name == "items":
            raise Refused(status, text)

    return interfere


@both_kinds
def test_finishing_voiding_restoring_and_a_corrected_key(course, kind):
    course.sit("s1", ONE_WRONG)
    course.sit("under way", ["right"])
    course.deliver()
    first, cell = course.results()[0]["score"], course.activity.cells["s1"]
    assert (cell.value, list(course.activity.cells)) == (first, ["s1"])
    for action, expected in (("void", None), ("restore", first)):
        correct(course, action)
        course.deliver(seconds=1)
        assert cell.value == expected
    correct_key(course)
    course.deliver(seconds=1)
    assert first < cell.value == course.results()[0]["score"]
    course.deliver(seconds=1)
    assert (len(cell.scores), cell.attempts) == (4, kind == "canvas")
    assert course.deliveries()["Name of s1"]["status"] == "arrived"


@both_kinds
def test_expiry_and_reopening(course, client):
    page = course.sit("s1", ["right"])
    course.deliver()
    course.deliver(days=1)
    cell = course.activity.cells["s1"]
    assert (cell.value, "Incomplete" in cell.scores[-1]["comment"]) == (None, True)
    assert course.teacher.post(f"{course.path}/lti-grades/resend") == {"grades": 0}
    correct(course, "reopen", {"minutes": 5})
    course.deliver(seconds=1)
    assert cell.scores[-1]["activityProgress"] == "InProgress"
    answer(client, page, ["right"] * 3)
    course.deliver(seconds=1)
    assert cell.value == course.results()[0]["score"]


def test_an_answer_sent_in_time_and_stored_after_the_expiry_was_seen(course, client, clock):
    page = course.sit("s1", ["right"] * 3)
    course.deliver(seconds=610)
    clock.advance(seconds=-20)
    answer(client, page, ["right"])
    course.deliver(seconds=30)
    assert course.activity.grade("s1") == course.results()[0]["score"]


def test_a_change_that_commits_after_a_reading(course, database, clock):
    course.sit("s1")
    course.deliver()
    attempt_id = course.results()[0]["attempt_id"]
    with database.writing() as session:
        test = session.get_one(Test, course.test_id)
        attempts.void(session, test, attempt_id, user=session.get(User, test.owner_id), now=clock())
        session.flush()
        clock.advance(hours=1)
        assert not grades.collect(database, clock())
    course.deliver()
    assert course.activity.grade("s1") is None


def test_an_attempt_that_the_owner_starts_is_sent_and_then_no_longer_watched(course, database):
    course.open("s1")
    course.deliver()
    examinee_id = course.deliveries()["Name of s1"]["examinee_id"]
    course.teacher.start(course.test_id, None, examinee_id=examinee_id).finish()
    course.deliver()
    assert course.activity.grade("s1") == course.results()[0]["score"]
    with database.reading() as session:
        assert session.scalar(select(func.count()).select_from(Watch)) == 0


def test_the_attempt_that_counts_is_sent(course, teacher):
    teacher.patch(course.path, {"max_attempts": 2})
    course.sit("s1", ONE_WRONG)
    course.sit("s1")
    course.deliver()
    first, second = (row["score"] for row in course.results())
    assert course.activity.grade("s1") == first
    teacher.patch(course.path, {"counting": "best"})
    course.deliver(seconds=1)
    assert course.activity.grade("s1") == second


def test_a_withheld_score_waits(course, teacher, pages_of):
    teacher.patch(course.path, {"feedback": "never"})
    course.sit("s1")
    course.deliver()
    assert teacher.post(f"{course.path}/lti-grades/resend") == {"grades": 0}
    course.deliver(days=1)
    assert course.activity.cells == {}
    assert "held back" in pages_of(teacher).get(f"{course.path}/lms").text
    teacher.patch(course.path, {"feedback": "score"})
    course.deliver()
    assert course.activity.grade("s1") == course.results()[0]["score"]


def test_a_change_within_a_second_waits_for_the_next_second(course, lms):
    course.sit("s1", ONE_WRONG)
    course.deliver()
    correct_key(course)
    course.deliver(seconds=0.4)
    course.deliver(seconds=0.6)
    assert (course.activity.grade("s1"), lms.calls["items"]) == (
        course.results()[0]["score"],
        2,
    )


@both_kinds
def test_a_dead_workers_request_cannot_overwrite_a_newer_grade(course, lms, database, clock):
    course.sit("s1", ONE_WRONG)
    grades.collect(database, clock())
    [old] = outbox._lease(database, lms.id, clock())
    correct_key(course)
    course.deliver(seconds=5)
    assert course.activity.cells == {}
    course.deliver(seconds=30)
    [token] = [token for token, scopes in lms.tokens.items() if SCORE in scopes]
    headers = {"Authorization": token, "Content-Type": "application/vnd.ims.lis.v1.score+json"}
    late = httpx2.post(old.url, json=old.score, headers=headers, trust_env=False)
    assert "timestamp" in late.text
    assert course.activity.grade("s1") == course.results()[0]["score"]


def test_a_change_while_a_grade_is_on_its_way_is_sent_after_it(course, lms, database, clock):
    def change(name):
        if name == "items" and lms.calls[name] == 1:
            correct_key(course)
            grades.collect(database, clock())

    course.sit("s1", ONE_WRONG)
    lms.interfere = change
    course.deliver()
    assert course.deliveries()["Name of s1"]["status"] == "waiting"
    course.deliver(seconds=1)
    assert course.activity.grade("s1") == course.results()[0]["score"]


@pytest.mark.parametrize("kind", ["canvas"])
def test_an_outage_is_retried_with_growing_waits(course, lms, clock, teacher, pages_of):
    course.sit("s1")
    lms.interfere, waits = refusing(503, "<i>Maintenance</i>"), []
    for _ in range(5):
        course.deliver(seconds=waits[-1] if waits else 0)
        next_try = datetime.fromisoformat(course.deliveries()["Name of s1"]["next_try_at"])
        waits.append((next_try - clock()).total_seconds())
    assert (waits, lms.calls["items"]) == (sorted(set(waits)), 5)
    assert "&lt;i&gt;Maintenance" in pages_of(teacher).get(f"{course.path}/lms").text
    lms.interfere = lambda name: None
    course.deliver(minutes=1)
    assert course.activity.cells["s1"].attempts == 1


@both_kinds
def test_a_refusal_is_shown_given_up_and_can_be_sent_again(course, lms, teacher, monkeypatch):
    monkeypatch.setattr(outbox, "_MOST_REFUSALS", 2)
    course.sit("s1")
    course.deliver()
    course.sit("dropped")
    del lms.members["c1"]["dropped"]
    for _ in range(3):
        course.deliver(days=1)
    row = course.deliveries()["Name of dropped"]
    assert (row["status"], "not a student" in row["failure"]) == ("refused", True)
    lms.enrol("dropped")
    teacher.post(f"{course.path}/lti-grades/resend")
    course.deliver()
    assert {row["status"] for row in course.deliveries().values()} == {"arrived"}


def test_nonsense_is_no_delivery(course, lms, monkeypatch):
    monkeypatch.setattr("hakari.services.lti.calls.MOST_BYTES", 10_000)
    course.sit("s1")
    course.deliver()

    def only(wanted, reply):
        return lambda name: reply() if name == wanted else None

    for why, interfere in [
        ("web page", only("items", lambda: "<p>Please sign in</p>")),
        ("too large", only("items", lambda: {"padding": "x" * 20_000})),
        ("302", refusing(302)),
        ("access_token", only("token", lambda: {"access_token": "a\r\nb"})),
        ("in time", only("items", lambda: time.sleep(1))),
    ]:
        if why == "in time":
            monkeypatch.setattr("hakari.services.lti.calls.SECONDS", 0.5)
        lms.interfere = interfere
        course.teacher.post(f"{course.path}/lti-grades/resend")
        course.deliver(seconds=1)
        row = course.deliveries()["Name of s1"]
        assert (row["status"], why in row["failure"]) == ("waiting", True), row
    assert "elsewhere" not in lms.calls


def test_a_platform_that_hangs_holds_up_no_other(course, lms, admin, client, database, clock):
    released = threading.Event()

    async def run():
        courier = Courier(database, clock)
        await courier.start_due()
        await courier.tasks[other_id, SCORE]
        seen = [course.activity.grade("s1"), theirs.activity.grade("s1") is not None]
        released.set()
        await asyncio.gather(*courier.tasks.values())
        return seen

    with running_lms("canvas", lms.tool_url, clock, client) as other:
        other_id = admin.post("/platforms", other.settings())["id"]
        theirs = Course(other, course.teacher, database, clock)
        course.sit("s1")
        theirs.sit("s1")
        grades.collect(database, clock())
        lms.interfere = lambda name: released.wait(10) and None
        assert asyncio.run(run()) == [None, True]


@both_kinds
def test_grades_go_without_the_rosters_scope_and_after_a_new_key(course, lms, admin, client, clock):
    lms.granted = {SCORE}
    [old] = client.get("/lti/jwks").json()["keys"]
    admin.post("/lti-keys")
    new, kept = client.get("/lti/jwks").json()["keys"]
    assert (kept, set(new)) == (old, {"kty", "n", "e", "kid", "alg", "use"})
    course.sit("s1")
    course.deliver(hours=2)
    assert client.get("/lti/jwks").json()["keys"] == [new]
    assert course.activity.grade("s1") == course.results()[0]["score"]
