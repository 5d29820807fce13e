"""With JavaScript, a form and the page that it leads to are one request."""

import pytest
from playwright.sync_api import expect

from tests.support import kinds
from tests.support.api import spread_items
from tests.support.browser import PHONE, press
from tests.support.classes import make_class
from tests.support.site import on_loopback


@pytest.fixture
def url(client, page):
    page.set_viewport_size(PHONE)
    with on_loopback(client) as url:
        yield url


def start_as_guest(page, url, test):
    page.goto(f"{url}/t/{test}")
    page.get_by_label("Your name").fill("Student 01")
    press(page, "Start")


def test_getting_in_takes_three_requests_and_an_answer_one(teacher, page, url):
    class_id, [person] = make_class(teacher, "Student 01")
    bank = teacher.bank(spread_items())
    test = teacher.test(bank, class_id=class_id, length=2, time_limit_seconds=600)
    sent, focused = [], page.locator(":focus")
    page.on("request", lambda one: "/static/" in one.url or sent.append(one.method))
    page.on("pageerror", sent.append)

    page.goto(f"{url}/t/{test}")
    page.get_by_label("Your access code").fill(person["access_code"])
    press(page, "Continue")
    expect(focused).to_have_text("Hello, Student 01")
    press(page, "Start")
    assert sent == ["GET", "POST", "POST"]

    page.get_by_label("right", exact=True).check()
    press(page, "Send answer")
    assert sent[3:] == ["POST"]
    expect(focused).to_have_text("Question 2 of 2")
    assert page.title().startswith("Question 2 of 2")
    expect(page.get_by_role("timer")).to_contain_text(":")
    assert "when this page was loaded" not in page.inner_text("main")

    for move in (page.go_back, page.reload):
        move()
        expect(page.locator("h1")).to_have_text("Question 2 of 2")
    page.go_back()
    expect(page.get_by_role("link", name="Go on where you left off")).to_be_visible()
    page.go_forward()
    press(page, "I don't know")
    expect(focused).to_have_text("Your result")
    assert page.evaluate("[...document.styleSheets].some((one) => one.href.includes('charts'))")
    assert teacher.results(test)[0]["correct"] == 1


def test_a_wrong_code_is_sent_once_and_gets_the_focus(teacher, page, url):
    class_id, _ = make_class(teacher, "Student 01")
    page.goto(f"{url}/t/{teacher.test(class_id=class_id)}")
    sent = []
    page.on("request", lambda one: one.method == "POST" and sent.append(one))
    page.get_by_label("Your access code").fill("nonsense")
    press(page, "Continue")
    expect(page.locator("[aria-invalid]")).to_be_focused()
    assert len(sent) == 1


def test_feedback_has_its_own_address(teacher, page, url):
    start_as_guest(page, url, teacher.test(length=2, feedback="each"))
    press(page, "I don't know")
    assert page.url.endswith("/answers/1")
    expect(page.get_by_role("link", name="Next question")).to_be_visible()
    page.go_back()
    expect(page.locator("h1")).to_have_text("Question 2 of 2")


def test_a_second_click_does_not_answer_the_next_question(teacher, page, url):
    bank = teacher.bank([kinds.ORDER | {"code": code} for code in "abc"])
    test = teacher.test(bank, length=3)
    start_as_guest(page, url, test)
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))
    press(page, "Send answer")
    page.get_by_role("button", name="Send answer").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert page.locator("form[data-sending]").count() == 0
    expect(page.locator("h1")).to_have_text("Question 2 of 3")
    expect(page.get_by_role("button", name="Move up").first).to_be_visible()


def test_an_answer_whose_reply_is_lost_counts_once(teacher, page, url):
    test = teacher.test(length=2)
    start_as_guest(page, url, test)
    page.route("**/answers/1", lambda route: (route.fetch(), route.abort()), times=1)
    page.get_by_label("right", exact=True).check()
    press(page, "Send answer")
    expect(page.locator("h1")).to_have_text("Question 2 of 2")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert teacher.results(test)[0]["answered"] == 1
