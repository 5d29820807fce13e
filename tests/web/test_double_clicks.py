"""In Chromium, on a slow network, a double click on any form acts once and ends well.

The forms are those of the application's routes. Each is found on a page, and filled in from
tests/support/page_calls.py.
"""

import asyncio
import re
import threading
from contextlib import suppress
from pathlib import PurePosixPath

import pytest
from sqlalchemy import select

from hakari.models import BankItem, Flag
from tests.support.browser import next_page
from tests.support.calls import API, filled_in, pattern_of, routes_of
from tests.support.page_calls import PAGE_CALLS
from tests.support.site import on_loopback

DELAY_SECONDS = 0.5
NEIGHBOURS = 8
FORMS = {call.pattern: call for call in PAGE_CALLS if call.method == "POST"}
ONLY_FOR_A_SCRIPT = "POST /banks/{}/editor/preview"

# Gives the button that sends the fields to an address that matches.
FILL_IN = """([address, fields]) => {
  for (const fold of document.querySelectorAll("details")) fold.open = true;
  const target = (one) => one.getAttribute("formaction") ?? one.form.getAttribute("action");
  const sends = (one) => one.form?.method === "post" && target(one).match(address);
  const known = (one) => Object.keys(fields).filter((name) => one.form.elements[name]).length;
  const fit = (one) => known(one) + (one.name ? 2 * (fields[one.name] === one.value) : 1) / 3;
  const [button] = [...document.querySelectorAll("button")]
    .filter((one) => one.offsetWidth > 1 && one.checkVisibility() && !one.ariaHidden && sends(one))
    .sort((a, b) => fit(b) - fit(a));
  for (const [name, given] of Object.entries(button ? fields : {})) {
    const values = [given].flat();
    [...button.form.elements].filter((field) => field.name === name).forEach((field, at) => {
      const isFixed = field.readOnly || ["hidden", "file", "submit"].includes(field.type);
      if (["checkbox", "radio"].includes(field.type)) field.checked = values.includes(field.value);
      else if (!isFixed) field.value = values[at] ?? "";
    });
  }
  return button;
}"""

MIDDLE = """(button) => {
  button.scrollIntoView({ block: "center" });
  const { x, y, width, height } = button.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}"""


class SlowNetwork:
    """Holds back the reply to a first click, for half a second and until the second is sent."""

    def __init__(self, school):
        self.school, self.replies, self.first_is_handled = school, None, threading.Event()

    def watch(self):
        self.replies, self._repeated = [], asyncio.Event()
        self.first_is_handled.clear()

    async def __call__(self, scope, receive, send):
        async def send_late(message):
            if message["type"] == "http.response.start":
                status, headers = message["status"], dict(message["headers"])
                onward = headers.get(b"location")
                if status == 200 and b"content-location" in headers:  # it stands for a redirect
                    status, onward = 303, headers[b"content-location"]
                self.replies.append((status, onward, self.school.rows()))
                if len(self.replies) == 1:
                    repeated = self._repeated.wait()
                    self.first_is_handled.set()
                    with suppress(TimeoutError):
                        async with asyncio.timeout(10):
                            await asyncio.gather(asyncio.sleep(DELAY_SECONDS), repeated)
                else:
                    self._repeated.set()
            await send(message)

        is_watched = scope["method"] == "POST" and self.replies is not None
        await self.school.client.app(scope, receive, send_late if is_watched else send)


class Clicker:
    def __init__(self, school, page, url, network):
        self.school, self.page, self.url, self.network = school, page, url, network
        self.things, self._seen = school.things["owner"], {}

    def double_click(self, button):
        """Gives each reply's status and address, and the database's rows at that moment."""
        x, y = button.evaluate(MIDDLE)
        self.network.watch()
        with next_page(self.page):
            self.page.mouse.click(x, y)
            assert self.network.first_is_handled.wait(10), "the browser did not send the form"
            self.page.mouse.click(x, y)
        return self.network.replies

    def be(self, who):
        self.who, self.person = who, self.school.people[who]
        self.page.context.clear_cookies()
        for name, value in (cookie.split("=") for cookie in self.person.cookie.values()):
            self.page.context.add_cookies([{"name": name, "value": value, "url": self.url}])

    def button(self, call):
        """On a page that has the form, or else on one that a form just before it leads to."""
        if found := self._on_a_page(call):
            return found
        calls = list(FORMS.values())
        for other in reversed(calls[: calls.index(call)][-NEIGHBOURS:]):
            if other.user == call.user and (leading := self._on_a_page(other)):
                with next_page(self.page):
                    leading.click()
                if found := self._filled_in(call):
                    return found
                self.school.put_back()
        return None

    def _on_a_page(self, call):
        above = map(str, PurePosixPath(call.path).parents)
        listed = (one.path for one in PAGE_CALLS if one.method == "GET")
        near = [one for one in listed if one.split("/")[1] == call.path.split("/")[1]]
        for path in (filled_in(one, self.things) for one in (call.path, *above, *near)):
            if any(re.search(_address(call), action) for action in self._actions(path)):
                self.page.goto(path)
                if found := self._filled_in(call):
                    return found
        return None

    def _actions(self, path):
        if (key := (path, self.who)) not in self._seen:
            self.school.client.cookies.clear()
            reply = self.school.client.get(path, headers=self.person.cookie)
            is_page = reply.status_code == 200 and "html" in reply.headers["content-type"]
            self._seen[key] = re.findall(r'action="(.*?)"', reply.text) if is_page else []
        return self._seen[key]

    def _filled_in(self, call):
        fields = call.request(self.person, self.things)["data"]
        button = self.page.evaluate_handle(FILL_IN, [_address(call), fields]).as_element()
        for name, (file, data) in ((button and call.files) or {}).items():
            chosen = {"name": file, "mimeType": "text/plain", "buffer": data}
            self.page.locator(f"[type=file][name={name}]").set_input_files(chosen)
        return button


def _address(call):
    """Of the call's route. A fixed word such as {=items} is kept, unless it stands for an id."""
    path = re.sub(r"\{=(items|responses)\}", r"\1", call.path)
    return f"^{pattern_of('', path).strip().replace('{}', '[^/]+')}($|[?#])"


def flag_the_item(school):
    """No form can, and one is shown only then."""
    with school.database.writing() as session:
        item_pk = session.scalar(select(BankItem.pk).filter_by(id=school.things["owner"]["item"]))
        session.merge(Flag(item_pk=item_pk, kind="drift", detail="", raised_at=school.clock()))


@pytest.fixture(scope="module")
def clicker(_school, browser):
    network = SlowNetwork(_school)
    with on_loopback(_school.client, network) as url, browser.new_context(base_url=url) as context:
        context.set_default_timeout(10_000)
        yield Clicker(_school, context.new_page(), url, network)


def test_no_route_is_left_out(school):
    posted_to = {one for one in routes_of(school.client.app) if one.startswith("POST ")}
    assert {one for one in posted_to if API not in one} == FORMS.keys()


@pytest.mark.parametrize("route", [route for route in FORMS if route != ONLY_FOR_A_SCRIPT])
def test_a_double_click_acts_once_and_ends_on_the_success_page(school, clicker, route):
    call, page = FORMS[route], clicker.page
    try:
        flag_the_item(school)
        clicker.be(call.user)
        button = clicker.button(call)
        assert button, "no page has this form"
        first, second = clicker.double_click(button)
    finally:
        clicker.network.replies = None
        school.put_back()
    assert first[:2] == second[:2]
    assert [str(table) for table, rows in first[2].items() if rows != second[2][table]] == []
    status = page.evaluate("performance.getEntriesByType('navigation')[0].responseStatus")
    assert (first[0], status) == (call.status, 200), page.inner_text("main")
    assert "/sign-in?" not in page.url
    assert page.locator(".error, .bad[role=alert]").all_inner_texts() == []
