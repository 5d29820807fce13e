import re

import pytest

from tests.support.browser import PHONE

KANA = re.compile("[ぁ-ん]")


def language(reply):
    return re.search(r'<html lang="(\w+)"', reply.text)[1]


@pytest.mark.parametrize(
    ("accepted", "shown"),
    [
        *[("ja-JP,en;q=0.8", "ja"), ("fr, ja;q=0.5", "ja"), ("en-GB,ja;q=0.9", "en"), ("fr", "en")],
        *[("ja;q=0.1, en;q=0.9", "en"), ("en;q=0.2, JA", "ja"), ("ja;q=0", "en"), ("jam", "en")],
    ],
)
def test_the_browser_chooses_the_language(client, accepted, shown):
    reply = client.get("/sign-in", headers={"Accept-Language": accepted})
    assert language(reply) == shown
    assert ("パスワード" in reply.text) == (shown == "ja")


def test_the_switch_outranks_the_browser_and_ignores_an_unknown_language(client):
    for chosen, accepted, shown in [("ja", "en", "ja"), ("xx", "en", "ja"), ("en", "ja", "en")]:
        form = {"language": chosen, "back": "/sign-in"}
        client.post("/language", data=form)
        assert language(client.get("/sign-in", headers={"Accept-Language": accepted})) == shown


def test_the_japanese_demo_and_right_to_left_text(server, browser, teacher):
    options = [{"text": "נכון $a - b$", "correct": True}, {"text": "שגוי", "correct": False}]
    item = {"code": "q", "kind": "choice", "stem": "כמה זה $x - y$?", "options": options}
    test_id = teacher.test(teacher.bank([item]), length=1)
    with browser.new_context(viewport=PHONE, locale="ja") as context:
        page = context.new_page()

        def start(address):
            page.goto(address)
            page.get_by_label("あなたの名前").fill("Student 01")
            page.get_by_role("button", name="始める").click()

        start(server.url)
        assert KANA.search(page.locator(".stem").inner_text())
        context.clear_cookies()
        start(f"{server.url}/t/{test_id}")
        for text in (page.locator(".stem"), page.locator(".option .question-text:has(math)")):
            assert text.evaluate("one => getComputedStyle(one).direction") == "rtl"
            first, last = (text.locator("mi").nth(at).bounding_box()["x"] for at in (0, 1))
            assert first < last
