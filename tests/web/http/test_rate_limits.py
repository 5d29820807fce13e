import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from hakari.models import Examinee, SchoolClass, Throttle
from hakari.web.http import rate_limits
from tests.support.accounts import PASSWORD

CODES = ("ABCDEFGHJK", "MNPQRSTUVW")


def guess(browser, times, name="Member"):
    return [browser.sign_in(name, "a guess").status_code for _ in range(times)]


@pytest.mark.parametrize("name", ["Member", "Nobody"])
def test_guessing_stops_whether_or_not_the_name_exists(visit, member, name):
    assert guess(visit(), 12, name) == [401] * 10 + [429] * 2


def test_guesses_sent_together_are_all_counted(visit, member):
    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(lambda _: guess(visit(), 1)[0], range(16)))
    assert sorted(statuses) == [401] * 10 + [429] * 6


def test_pages_and_rest_share_one_count(visit, member):
    browser = visit()
    guess(browser, 10)
    right = {"name": "member", "password": PASSWORD}
    assert browser.post("/api/v1/sign-in", json=right).status_code == 429


def test_a_pupil_cannot_keep_their_teacher_out(visit, member, clock):
    own_laptop, pupil = visit(), visit()
    own_laptop.sign_in("Member")
    own_laptop.send_form("/sign-out")
    guess(pupil, 35)
    assert own_laptop.sign_in("Member").status_code == 303
    assert visit("192.0.2.2").sign_in("Member").status_code == 303
    forger = visit()
    forger.cookies.set("hakari_browser", "nonce." + "0" * 64)
    assert forger.sign_in("Member").status_code == 429
    clock.advance(minutes=4)
    guess(pupil, 1)
    clock.advance(minutes=1)
    assert visit().sign_in("Member").status_code == 303


def test_many_addresses_share_the_count_of_a_name(visit, member):
    for number in range(3):
        assert guess(visit(f"192.0.2.{number}"), 10) == [401] * 10
    assert guess(visit("192.0.2.9"), 1) == [429]


def test_right_passwords_are_not_counted(visit, member):
    assert {visit().sign_in("Member").status_code for _ in range(12)} == {303}


def test_old_counts_are_swept_away(visit, database, clock):
    for number in range(5):
        guess(visit(), 1, f"name {number}")
    clock.advance(minutes=5)
    guess(visit(), 1)
    with database.reading() as session:
        assert session.scalar(select(func.count()).select_from(Throttle)) == 3


@pytest.fixture
def roster_test(teacher, database, clock, monkeypatch):
    monkeypatch.setattr(rate_limits, "PAUSE_SECONDS", 0)
    owner_id = teacher.get("/me")["id"]
    with database.writing() as session:
        session.add(SchoolClass(id="class", owner_id=owner_id, name="1A", created_at=clock()))
        session.flush()
        for number, code in enumerate(CODES, 1):
            name = f"Student 0{number}"
            session.add(Examinee(class_id="class", name=name, access_code=code, created_at=clock()))
    return teacher.test(class_id="class")


def on_the_page(browser, test_id, code):
    return browser.post(f"/t/{test_id}/code", data={"access_code": code}).status_code


def over_rest(browser, test_id, code):
    path = f"/api/v1/tests/{test_id}/attempts"
    return browser.post(path, json={"access_code": code}).status_code


@pytest.mark.parametrize("give", [on_the_page, over_rest])
def test_a_guesser_slows_their_class_and_never_shuts_it_out(visit, roster_test, give, monkeypatch):
    statuses = [give(visit(), roster_test, f"{number:04}XXXXXX") for number in range(23)]
    assert statuses == [401] * 20 + [429] * 3
    monkeypatch.setattr(rate_limits, "PAUSE_SECONDS", 0.1)
    began = time.monotonic()
    assert all(give(visit(), roster_test, code) < 400 for code in CODES)
    assert time.monotonic() - began >= 0.2


def test_a_code_half_seen_cannot_be_completed_by_trying(visit, roster_test, clock):
    seated = visit()
    on_the_page(seated, roster_test, CODES[0])
    for number in range(10):
        over_rest(visit(f"192.0.2.{number}"), roster_test, f"abcd-{number:06}")
    assert [on_the_page(visit(), roster_test, code) for code in CODES] == [429, 303]
    assert seated.post(f"/t/{roster_test}").status_code == 303
    clock.advance(minutes=5)
    assert on_the_page(visit(), roster_test, CODES[0]) == 303


def test_a_cookie_is_no_way_to_try_codes(visit, roster_test):
    def replies(code):
        browser = visit()
        on_the_page(browser, roster_test, CODES[1])
        held = browser.cookies.pop("hakari_pass")
        browser.cookies.set("hakari_pass", held.replace(CODES[1], code))
        sent = (browser.get(f"/t/{roster_test}"), browser.post(f"/t/{roster_test}"))
        return [(reply.status_code, reply.text) for reply in sent]

    assert replies(CODES[0]) == replies("XXXXXXXXXX") != replies(CODES[1])
