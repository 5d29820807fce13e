"""A student's home: what one code opens, and what it must not."""

from datetime import timedelta

import pytest

from hakari.services.home import access
from hakari.web.attempts.passes import HOME_COOKIE, HOME_SECONDS
from hakari.web.home import api
from tests.support.browser import PHONE, follow, go, press
from tests.support.classes import Device, make_class, start_by_code
from tests.support.site import on_loopback

ASKS_FOR_CODE = 'name="access_code"'


def home(caller, person):
    return caller.post("/home", {"access_code": person["access_code"]})


def signed_in(client, person):
    browser = Device(client, "").client
    assert person["name"] in browser.post("/home", data=person).text
    return browser


def test_the_tests_to_do(teacher, stranger, clock):
    class_id, [person] = make_class(teacher, "Student 01")
    bank, day = teacher.bank(), lambda days: (clock() + timedelta(days)).isoformat()

    def give(title, **settings):
        return teacher.test(bank, title=title, **{"class_id": class_id} | settings)

    give("Later", closes_at=day(9)), give("Sooner", closes_at=day(2))
    for week in range(1, 6):
        give(f"Week {week}", opens_at=day(7 * week))
    give("Another class's", class_id=make_class(teacher)[0])
    teacher.post(f"/tests/{give('Closed')}/close")
    for test_id in (give("Done"), give("Twice", max_attempts=2)):
        start_by_code(stranger, test_id, person).finish()
    voided = start_by_code(stranger, test_id := give("Voided"), person)
    teacher.post(f"/tests/{test_id}/attempts/{voided.id}/void")
    begun = start_by_code(stranger, give("Begun"), person)

    found = home(stranger, person)
    assert [(one["title"], one["state"]) for one in found["tests"]] == [
        *[("Begun", "under_way"), ("Sooner", "open"), ("Later", "open"), ("Voided", "open")],
        *[("Twice", "again"), *((f"Week {week}", "scheduled") for week in (1, 2, 3))],
    ]
    assert found["tests"][0]["attempt_id"] == begun.id
    assert [one["title"] for one in found["results"]] == ["Twice", "Done"]


def test_results_are_their_own_and_go_only_as_far_as_feedback(teacher, stranger, client):
    class_id, [person, classmate] = make_class(teacher, "Student 01", "Student 02")
    told, untold = (teacher.test(class_id=class_id, feedback=one) for one in ("score", "never"))
    score = start_by_code(stranger, told, person).finish()["result"]["score"]
    start_by_code(stranger, untold, person).finish()
    others = start_by_code(stranger, told, classmate)
    others.finish()
    stranger.start(teacher.test(class_id=class_id, access="open"), "Student 01").finish()

    results = home(stranger, person)["results"]
    assert [(one["test_id"], one["score"]) for one in results] == [(untold, None), (told, score)]
    assert [results[0][name] for name in ("shown", "level", "passed")] == [None] * 3
    browser = signed_in(client, person)
    assert "Handed in" in browser.get("/home").text
    assert "Your result" in browser.get(f"/attempts/{results[1]['attempt_id']}").text
    assert browser.get(f"/attempts/{others.id}").status_code == 404


def test_the_code_of_one_who_has_left_opens_no_attempt(teacher, client):
    class_id, [person] = make_class(teacher, "Student 01")
    device = Device(client, teacher.test(class_id=class_id))
    address, theirs = device.start(person).url, f"/classes/{class_id}/examinees/{person['id']}"
    teacher.post(f"{theirs}/mark-left")
    assert device.client.get(address).status_code == 404
    no_code = {"Cookie": f"hakari_pass={person['id']}.None"}
    assert client.get(address, headers=no_code).status_code == 404
    teacher.post(f"{theirs}/bring-back")
    assert device.client.get(address).status_code == 200


@pytest.mark.parametrize("then", ["signs out", "walks away", "gets a new code", "is erased"])
def test_a_browser_loses_the_home_and_its_results(teacher, stranger, client, then):
    class_id, [person] = make_class(teacher, "Student 01")
    attempt = start_by_code(stranger, teacher.test(class_id=class_id), person)
    attempt.finish()
    browser, theirs = signed_in(client, person), f"/classes/{class_id}/examinees/{person['id']}"
    opened = browser.get("/home")
    if then == "signs out":
        assert browser.post("/t/home/leave").url.path == "/home"
    elif then == "walks away":
        assert f"Max-Age={HOME_SECONDS};" in opened.headers["set-cookie"]
        assert int(opened.headers["refresh"].split(";")[0]) > HOME_SECONDS
        del browser.cookies[HOME_COOKIE]
    else:
        teacher.call(*("DELETE", theirs) if "erased" in then else ("POST", f"{theirs}/renew-code"))
        stranger.post("/home", {"access_code": person["access_code"]}, status=401)
    assert ASKS_FOR_CODE in browser.get("/home").text
    assert browser.get(f"/attempts/{attempt.id}").status_code == 404


def test_a_student_who_moves_keeps_their_results_and_gets_the_new_tests(teacher, stranger):
    (old, [person]), (new, _) = make_class(teacher, "Student 01"), make_class(teacher)
    start_by_code(stranger, taken := teacher.test(class_id=old), person).finish()
    _, due = teacher.test(class_id=old), teacher.test(class_id=new)
    teacher.post(f"/classes/{old}/examinees/{person['id']}/move", {"class_id": new})
    found = home(stranger, person)
    assert [one["test_id"] for one in found["results"] + found["tests"]] == [taken, due]


def test_a_home_that_closes_does_not_end_a_test_in_another_tab(teacher, client):
    class_id, [person] = make_class(teacher, "Student 01")
    device = Device(client, teacher.test(class_id=class_id))
    question = device.start(person)
    assert "Student 01" in device.client.get("/home").text
    del device.client.cookies[HOME_COOKIE]
    assert ASKS_FOR_CODE in device.client.get("/home").text
    assert "Question 2" in device.answer(question).text


def test_a_cookie_is_no_place_to_try_codes(teacher, client):
    _, [person] = make_class(teacher, "Student 01")
    cookie = f"hakari_pass=x.{person['access_code'].replace('-', '')}; {HOME_COOKIE}=x"
    assert ASKS_FOR_CODE in client.get("/home", headers={"Cookie": cookie}).text


@pytest.mark.parametrize("like_theirs", [True, False])
def test_guessing_is_stopped_and_locks_nobody_out_of_a_test(
    teacher, stranger, clock, monkeypatch, like_theirs
):
    monkeypatch.setattr(access, "_MOST_WRONG_PER_ADDRESS", 100 if like_theirs else 10)
    monkeypatch.setattr(api, "PAUSE_SECONDS", 0)
    class_id, [person] = make_class(teacher, "Student 01")
    for number in range(10):
        guess = (person["access_code"][:5] if like_theirs else "") + f"{number}AAAAA"
        stranger.post("/home", {"access_code": guess}, status=401)
    stranger.post("/home", {"access_code": person["access_code"]}, status=429)
    assert start_by_code(stranger, teacher.test(class_id=class_id), person).state["question"]
    clock.advance(minutes=6)
    assert home(stranger, person)["name"] == "Student 01"


@pytest.mark.parametrize("scripts", [True, False])
def test_on_a_shared_phone_back_shows_nothing_after_signing_out(teacher, client, browser, scripts):
    class_id, [person] = make_class(teacher, "Student 01")
    bank = teacher.bank()
    teacher.call("PUT", f"/classes/{class_id}/practice/{bank}")
    teacher.test(bank, class_id=class_id, length=1)
    with (
        on_loopback(client) as url,
        browser.new_context(viewport=PHONE, locale="en", java_script_enabled=scripts) as context,
    ):
        page = context.new_page()
        page.goto(f"{url}/home")
        page.get_by_label("Your access code").fill(person["access_code"].lower())
        press(page, "Continue")
        follow(page, "Take it")
        press(page, "Start")
        press(page, "I don't know")
        follow(page, "Your tests and results")
        assert "/ 100" in page.inner_text("main")
        go(page.locator(".topics button"))
        press(page, "I don't know")
        assert "Right answer" in page.inner_text("main")
        follow(page, "Your tests and results")
        press(page, "Sign out")
        while page.url != "about:blank":
            # Back over a page that was shown in place empties it, and loads it anew.
            assert "Student 01" not in page.locator("html:has(main)").inner_html()
            assert not any(one.input_value() for one in page.locator("#access_code").all())
            page.go_back()


def test_closing_their_last_tab_signs_a_student_out(teacher, client, browser):
    class_id, [person] = make_class(teacher, "Student 01")
    test_id = teacher.test(class_id=class_id, length=2)

    def opened(path):
        page = context.new_page()
        page.goto(f"{url}{path}")
        return page

    def give_code(page):
        page.get_by_label("Your access code").fill(person["access_code"])
        press(page, "Continue")

    def close_and_walk_away(page):
        watcher = opened("/healthz")
        page.close()
        while "hakari_just_left" not in {one["name"] for one in context.cookies()}:
            assert next(waits, None), "the closed page left no word"
            watcher.wait_for_timeout(20)
        context.clear_cookies(name="hakari_just_left")  # as its few seconds do

    with on_loopback(client) as url, browser.new_context(locale="en") as context:
        waits = iter(range(1, 500))
        give_code(home_tab := opened("/home"))
        press(test_tab := opened(f"/t/{test_id}"), "Start")
        close_and_walk_away(home_tab)
        press(test_tab, "I don't know")
        assert "Question 2" in test_tab.inner_text("main")
        attempt = test_tab.url.removeprefix(url)

        close_and_walk_away(test_tab)
        for path in ("/home", attempt, f"/t/{test_id}"):
            test_tab = opened(path)
            test_tab.reload()
            assert "Student 01" not in test_tab.content()
        give_code(test_tab)
        follow(test_tab, "Go on where you left off")
        assert "Question 2" in test_tab.inner_text("main")
