"""A passage with a sound, in Chromium: written in the editor, sat on a phone and reviewed."""

import pytest

from hakari.web.http.staff import LOGIN_COOKIE
from tests.support import sounds
from tests.support.accessibility import faults_on
from tests.support.api import choice_item
from tests.support.browser import DESKTOP, PHONE, press
from tests.support.site import login_secret, on_loopback

TEXT = "\n\n".join(
    f"Paragraph {n}. " + "A hive has one queen and many workers. " * 6 for n in range(6)
)
PLAYS = """async audio => {
    await audio.play();
    audio.currentTime = 1;
    await new Promise(done => audio.onseeked = done);
    return [audio.currentTime, audio.duration];
}"""


def test_a_passage_is_written_heard_and_reviewed(teacher, client, database, clock, page):
    heard = f"Item q1 ![]({sounds.address(sounds.ogg(b'TITLE=x'), 'ogg')})"
    bank = teacher.bank([choice_item("q0"), choice_item("q1", stem=heard)])
    with on_loopback(client) as url:
        secret = login_secret(database, teacher.token, clock())
        page.context.add_cookies([{"name": LOGIN_COOKIE, "value": secret, "url": url}])
        items = teacher.items(bank)
        for code, chosen in ("q0", "Write a new passage"), ("q1", "bees"):
            page.goto(f"{url}/banks/{bank}/items/{items[code]['id']}/edit")
            page.get_by_text("Passage, and questions to keep apart").click()
            page.locator("select#passage").select_option(label=chosen)
            if code == "q0":
                page.get_by_label("Name of the passage").fill("bees")
                page.get_by_label("Text of the passage").fill(TEXT)
                page.get_by_text("Add an image or a sound").click()
                file = {"name": "a.mp3", "mimeType": "audio/mpeg", "buffer": sounds.mp3()}
                page.get_by_label("Image or sound").set_input_files(file)
                page.get_by_label("Where it goes").select_option("Passage")
                press(page, "Add the file")
                assert faults_on(page) == []
            else:
                assert page.get_by_label("Text of the passage").is_hidden()
            press(page, "Save")

        page.goto(f"{url}/t/{teacher.test(bank, form=['q1', 'q0'], feedback='review')}")
        page.get_by_label("Your name").fill("Student 01")
        press(page, "Start")
        assert faults_on(page) == []
        passage = page.locator(".passage")
        page.set_viewport_size(DESKTOP)
        assert passage.bounding_box()["y"] == page.locator("form.card").bounding_box()["y"]
        page.set_viewport_size(PHONE)
        assert page.locator(".stem").bounding_box()["y"] < PHONE["height"] - 150
        passage.press("End")
        page.wait_for_function("() => document.querySelector('.passage').scrollTop > 300")
        for player in (passage.locator("audio"), page.locator(".stem audio")):
            assert player.evaluate(PLAYS) == pytest.approx([1, 2], abs=0.3)

        press(page, "I don't know")
        press(page, "I don't know")
        assert (page.locator("article").count(), passage.count()) == (2, 1)
        assert faults_on(page) == []
