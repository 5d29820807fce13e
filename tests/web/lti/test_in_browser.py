"""The whole job in Chromium, with hakari in the frame of an LMS on another site."""

import asyncio
import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from hakari.web.http.staff import LOGIN_COOKIE
from tests.support.accessibility import faults_on
from tests.support.accounts import PASSWORD
from tests.support.browser import QUIET, press
from tests.support.lms import running_lms
from tests.support.lti import deliver
from tests.support.site import login_secret, on_loopback


def without_cookies_in_frames(app):
    """As older Safaris are. Chromium keeps a partitioned cookie even when it blocks the rest."""

    async def strip(scope, receive, send):
        async def send_without(message):
            kept = [one for one in message.get("headers", ()) if one[0] != b"set-cookie"]
            await send(message | {"headers": kept})

        await app(
            scope,
            receive,
            send_without if (b"sec-fetch-dest", b"iframe") in scope["headers"] else send,
        )

    return strip


def new_context(browser, cookies, folder):
    """Chromium blocks third-party cookies in a private window, and a profile can allow them."""
    if cookies != "allowed":
        return browser.new_context(locale="en")
    (folder / "Default").mkdir(parents=True)
    (folder / "Default" / "Preferences").write_text('{"profile": {"cookie_controls_mode": 0}}')
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    return browser.browser_type.launch_persistent_context(
        folder, executable_path=path, args=QUIET, locale="en"
    )


class Visitor:
    def __init__(self, page, lms):
        self.page, self.lms, self.tool = page, lms, page.frame_locator("[name=tool]")

    def open(self, **query):
        self.page.goto(f"{self.lms.url}/frame?{urlencode(query)}")

    def press(self, name):
        self.tool.get_by_role("button", name=name, exact=True).click()

    def sees(self, text):
        expect(self.tool.locator("body")).to_contain_text(text, timeout=20_000)

    def sit(self):
        self.press("Start")
        for position in range(1, 6):
            self.sees(f"Question {position}")
            self.tool.get_by_label("right", exact=True).check()
            self.press("Send answer")
        self.sees("Your result")

    def check_page(self):
        """axe takes the frame for the page."""
        frame, page = self.page.frame("tool"), self.page
        frame.set_viewport_size, frame.emulate_media = page.set_viewport_size, page.emulate_media
        assert faults_on(frame) == []


@pytest.mark.parametrize(
    ("kind", "cookies"), [("moodle", "allowed"), ("moodle", "blocked"), ("canvas", "none")]
)
@pytest.mark.usefixtures("with_passwords")
def test_register_add_launch_sit_and_see_the_grade(
    kind, cookies, tmp_path, browser, client, admin, teacher, database, clock
):
    teacher.bank()
    app = without_cookies_in_frames(client.app) if cookies == "none" else None
    with (
        on_loopback(client, app) as url,
        running_lms(kind, url, clock) as lms,
        new_context(browser, cookies, tmp_path / "profile") as context,
    ):
        lms.enrol("t", "teacher")
        lms.enrol("s1")
        lms.enrol("absent")
        me = Visitor(context.new_page(), lms)
        check_page = me.check_page if cookies == "allowed" else lambda: None
        login = {"name": LOGIN_COOKIE, "value": login_secret(database, admin.token), "url": url}
        context.add_cookies([login])
        me.page.goto(f"{url}/platforms")
        press(me.page, "Make the link")
        me.open(url=me.page.inner_text("#link"))
        me.press("Connect")
        me.sees("The LMS is connected")
        check_page()
        me.press("Back to the LMS")
        expect(me.page).to_have_title("org.imsglobal.lti.close")
        context.clear_cookies()

        me.open(user="t")
        me.tool.get_by_label("Your name in hakari").fill("teacher")
        me.tool.get_by_label("Your password in hakari").fill(PASSWORD)
        check_page()
        me.press("Link")
        me.tool.get_by_label("Title").fill("Week 1")
        check_page()
        me.press("Make it and add it")
        me.sees("Added: Week 1")

        me.open(user="s1", activity=0)
        me.sit()
        frame = me.page.frame("tool")
        frame.evaluate("document.cookie = 'plain=1; SameSite=None; Secure'")
        assert ("plain" in frame.evaluate("document.cookie")) == (cookies == "allowed")
        assert bool(context.cookies()) == (cookies != "none")
        client.portal.call(asyncio.to_thread, deliver, database, clock)
        [result] = teacher.results(teacher.get("/tests")["data"][0]["id"])
        assert lms.activities[0].grade("s1") == result["score"] > 50

        me.open(user="t", activity=0)
        me.sees(f"{result['score']:.1f}")
        me.sees("Name of absent")
        check_page()


def test_a_launch_waits_for_a_storage_frame_that_loads_late(page, client, admin, teacher, clock):
    app = without_cookies_in_frames(client.app)
    with on_loopback(client, app) as url, running_lms("canvas", url, clock) as lms:
        admin.post("/platforms", lms.settings())
        lms.add(teacher.post(f"/tests/{teacher.test(access='lti')}/lti-link")["custom"])
        lms.enrol("s1")
        held = []
        page.route("**/storage", lambda route: held.append(route))
        page.goto(f"{lms.url}/frame?user=s1&activity=0", wait_until="commit")
        me = Visitor(page, lms)
        me.sees("One moment")
        page.wait_for_timeout(500)  # for its first message, which nobody hears
        held[0].continue_()
        me.press("Start")
        me.sees("Question 1")


def test_with_no_cookies_and_no_storage_it_opens_a_window(page, client, admin, teacher, clock):
    app = without_cookies_in_frames(client.app)
    with on_loopback(client, app) as url, running_lms("moodle", url, clock) as lms:
        admin.post("/platforms", lms.settings())
        lms.add(teacher.post(f"/tests/{teacher.test(access='lti')}/lti-link")["custom"])
        lms.enrol("s1")
        me = Visitor(page, lms)
        me.open(user="s1", activity=0)
        with page.context.expect_page() as opened:
            me.tool.get_by_role("link", name="Open in a new window").click()
        opened.value.get_by_role("button", name="Start").click()
        expect(opened.value.get_by_role("heading", name="Question 1")).to_be_visible()

        me.open(url=f"{url}/sign-in?back=/")
        assert page.frame("tool").url.startswith("chrome-error:")
