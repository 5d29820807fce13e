"""In a browser, nothing that was typed is lost or dropped unseen."""

import pytest

from hakari.web.http.staff import LOGIN_COOKIE
from tests.support.accounts import PASSWORD
from tests.support.api import Caller, spread_items
from tests.support.browser import press
from tests.support.classes import make_class
from tests.support.site import login_secret, on_loopback

PUT_BACK = "What you typed earlier has been put back"


@pytest.fixture
def owner(member, admin, client):
    return Caller(client, admin.post("/tokens", {"user_id": member["id"]})["token"])


@pytest.fixture
def page(browser, client, database, owner):
    with on_loopback(client) as url, browser.new_context(locale="en", base_url=url) as context:
        secret = login_secret(database, owner.token)
        context.add_cookies([{"name": LOGIN_COOKIE, "value": secret, "url": url}])
        context.set_default_timeout(10_000)
        yield context.new_page()


def held(page):
    return page.evaluate("JSON.stringify(sessionStorage)")


def test_a_question_outlasts_a_reload_a_language_and_an_ended_sign_in(page, owner, clock):
    bank = f"/banks/{owner.post('/banks', {'name': 'Empty'})['id']}"
    typed = {"stem": "Which?", **{f"option-{number}": f"n{number}" for number in range(1, 7)}}

    def shown():
        return {name: page.locator(f"#{name}").input_value() for name in typed}

    page.goto(f"{bank}/items/new")
    for name, text in typed.items():
        if not page.locator(f"#{name}").count():
            press(page, "Add an option")
        page.locator(f"#{name}").fill(text)
    press(page, "Save")  # refused, as nothing is ticked
    page.get_by_label("Right: option 6").check()
    for language in ("日本語", "English"):
        press(page, language)
        page.locator("#option-6").wait_for()
        page.wait_for_load_state()
        assert shown() == typed
    clock.advance(hours=13)
    press(page, "Save")
    page.get_by_label("Name").fill("Member")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    page.locator("#option-6").wait_for()
    page.reload()
    assert PUT_BACK in page.inner_text("main")
    press(page, "Save and write another")
    assert page.locator("#stem").input_value() == ""
    [item] = owner.get(f"{bank}/items")["data"]
    assert [one["text"] for one in item["options"] if one["correct"]] == ["n6"]
    assert (item["stem"], len(item["options"])) == ("Which?", 6)

    page.locator("#stem").fill("Unsaved")
    page.reload()
    press(page, "Discard it")
    assert page.locator("#stem").input_value() == ""
    page.locator("#stem").fill("Unsaved")
    press(page, "Sign out")
    assert "Unsaved" not in held(page)


def test_going_back_after_saving_edits_the_question(page, owner):
    bank = owner.post("/banks", {"name": "Empty"})["id"]
    page.goto(f"/banks/{bank}/items/new")
    page.get_by_label("Type a number").check()
    page.locator("#answers").fill("5")
    for stem in ("2 + 2?", "2 + 3?"):
        page.locator("#stem").fill(stem)
        press(page, "Save")
        page.go_back()
        assert page.locator("h1").inner_text() == "Edit a question"
    assert [item["stem"] for item in owner.items(bank).values()] == ["2 + 3?"]


def test_half_typed_settings_are_not_sent_and_an_old_draft_overwrites_nothing(page, owner):
    test = f"/tests/{owner.test(owner.bank(spread_items()))}"
    page.goto(f"{test}/settings")
    fold, save = page.get_by_text("When it is open"), page.get_by_role("button", name="Save")
    fold.click()
    for name, keys in ("opens_at", "01052100"), ("minutes", "30-40"):
        field = page.locator(f"#{name}")
        field.press_sequentially(keys)
        fold.click()
        save.click()
        assert field.evaluate("field => field === document.activeElement"), name
        field.fill("2100-01-05T09:00" if name == "opens_at" else "30")
    owner.patch(test, {"time_limit_seconds": 60})
    page.reload()
    press(page, "Save")
    assert page.locator("#minutes-error").inner_text() == 'This was changed meanwhile, to "1".'
    press(page, "Save")
    assert owner.get(test)["time_limit_seconds"] == 1800


def test_an_answer_outlasts_a_language_and_a_new_code_and_is_not_left_behind(page, owner):
    item = {"kind": "text", "stem": "Which shape?", "answers": ["square"]}
    class_id, [person] = make_class(owner, "Student 01")
    bank = owner.bank([item | {"code": code} for code in "ab"])
    entrance = f"/t/{owner.test(bank, class_id=class_id, length=2)}"

    def give_code(code):
        page.goto(entrance)
        page.get_by_label("Your access code").fill(code)
        press(page, "Continue")

    give_code(person["access_code"])
    press(page, "Start")
    attempt, answer = page.url, page.locator("#text")
    answer.fill("hexagon")
    press(page, "日本語")
    press(page, "English")
    give_code(owner.post(f"/classes/{class_id}/examinees/{person['id']}/renew-code")["access_code"])
    page.goto(attempt)
    assert answer.input_value() == "hexagon"
    press(page, "Send answer")
    assert answer.input_value() == ""
    answer.fill("octagon")
    press(page, "Send answer")
    assert "agon" not in held(page)


def test_live_results_go_on_while_they_are_used(page, owner):
    test_id = owner.test(owner.bank(spread_items()))
    owner.start(test_id, "Student 02")
    page.clock.install()
    page.goto(f"/tests/{test_id}/results")
    page.locator("#follow").check()
    page.locator("#search").fill("half typ")
    page.get_by_role("link", name="Student 02").focus()
    owner.start(test_id, "Student 01")
    page.clock.fast_forward(5000)
    page.get_by_role("link", name="Student 01").wait_for()
    assert page.locator("#search").input_value() == "half typ"
    assert page.locator(":focus").inner_text() == "Student 02"
