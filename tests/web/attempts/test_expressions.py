"""Expressions through the service: marked before the commit, and shown as they are read."""

import threading

import pytest
from playwright.sync_api import expect

from hakari.questions.kinds import Expression
from hakari.questions.maths import marking as maths_marking
from hakari.services.attempts import marking
from hakari.web.http.staff import LOGIN_COOKIE
from tests.support.browser import PHONE, press
from tests.support.site import login_secret, on_loopback
from tests.web.test_accessibility import faults_on

ITEM = {"code": "f", "kind": "expression", "stem": "Factorise $x^2+x-2$."}
ITEM |= {"answers": ["(x-1)(x+2)"], "form": "factorised"}
GAPS = {"code": "g", "kind": "gaps", "stem": "The area is [[1]], for [[2]] quarter."}
GAPS["gaps"] = [{"kind": "expression", "answers": ["pi r^2/4"]}, {"kind": "number", "answers": [1]}]


@pytest.mark.parametrize("is_slow", [False, True])
@pytest.mark.parametrize(
    ("item", "body"),
    [(ITEM, {"text": "(2+x)(x−1)"}), (GAPS, {"gaps": [{"text": "¼πr²"}, {"text": "1"}]})],
)
def test_it_is_marked_once_and_if_slow_away_from_the_transaction(
    teacher, monkeypatch, item, body, is_slow
):
    attempt = teacher.start(teacher.test(teacher.bank([item]), length=1))
    threads, is_right = [], Expression.is_right

    def watched(self, text):
        verdict = is_right(self, text)
        threads.append(threading.current_thread().name)
        return verdict

    monkeypatch.setattr(Expression, "is_right", watched)
    monkeypatch.setattr(marking, "QUICK_SECONDS", 0 if is_slow else 60)
    maths_marking.is_right.cache_clear()
    assert attempt.put(1, body)["result"]["correct"] == 1
    assert [name.startswith("marking") for name in threads] == [is_slow]
    attempt.put(1, body, status=200)
    attempt.put(1, {"skip": True}, status=409)


def test_what_cannot_be_read_is_asked_again(teacher):
    attempt = teacher.start(teacher.test(teacher.bank([ITEM]), length=1))
    refusal = attempt.put(1, {"text": "x + 1/2x"}, status=422)
    assert "x + ▸1/2x◂" in refusal["detail"]
    assert attempt.put(1, {"text": "9^9^9^9"})["result"]["correct"] == 0


def test_a_corrected_key_or_form_marks_again(teacher):
    bank = teacher.bank([ITEM])
    test = teacher.test(bank, length=1)
    done, waiting = teacher.start(test), teacher.start(test, "Student 02")
    assert done.put(1, {"text": "x^2+x-2"})["result"]["correct"] == 0
    teacher.post(f"/banks/{bank}/items/{teacher.items(bank)['f']['id']}/key", {"form": "any"})
    assert waiting.put(1, {"text": "x^2+x-2"})["result"]["correct"] == 1
    assert [row["correct"] for row in teacher.results(test)] == [1, 1]


def test_it_is_written_read_and_reviewed(teacher, client, database, clock, page, browser):
    bank = teacher.bank([GAPS])
    with on_loopback(client) as url:
        secret = login_secret(database, teacher.token, clock())
        page.context.add_cookies([{"name": LOGIN_COOKIE, "value": secret, "url": url}])
        page.set_viewport_size(PHONE)
        page.goto(f"{url}/banks/{bank}/items/new")
        page.get_by_label("Type an expression").check()
        page.locator("#stem").fill(ITEM["stem"])
        page.get_by_label("Right answers").fill("(x-1)(x+2)")
        page.get_by_label("Form of the answer").select_option("Fully factorised")
        assert faults_on(page) == []
        press(page, "Save")
        (written,) = (one for one in teacher.items(bank).values() if one["code"] != "g")
        assert written["form"] == "factorised"

        test = teacher.test(bank, form=[written["code"], "g"], feedback="review")
        with browser.new_context(locale="en", java_script_enabled=False) as context:
            plain = context.new_page()
            for one in (plain, page):
                one.goto(f"{url}/t/{test}")
                one.get_by_label("Your name").fill("Student 01")
                press(one, "Start")
                one.get_by_label("Your answer").fill("x²/2<b>")
                if one is plain:
                    press(one, "Show how it is read")
                expect(one.locator(".reading mark")).to_have_text(">")
                one.get_by_label("Your answer").fill("(x+2)(x-1)")
                if one is plain:
                    one.get_by_label("Your answer").press("Enter")
                expect(one.locator(".reading math").first).to_be_visible()
                expect(one.get_by_label("Your answer")).to_have_value("(x+2)(x-1)")
        assert faults_on(page) == []
        page.get_by_label("Your answer").fill("x + 1/2x")
        press(page, "Send answer")
        page.get_by_label("Your answer").fill("(x+2)(x-1)")
        page.get_by_label("Your answer").press("Enter")
        page.get_by_label("Gap 1").fill("πr²/4")
        expect(page.locator(".reading mfrac")).to_be_visible()
        assert faults_on(page) == []
        press(page, "Send answer")
        expect(page.locator("article").first.locator(".tag")).to_have_text("Right")
        expect(page.locator("article dd mfrac")).to_be_visible()
        assert faults_on(page) == []
