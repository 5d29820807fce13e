"""Launching from the test LMS without a browser, and doing the worker's part in this process."""

import asyncio
import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from sqlalchemy import update

from hakari.models import User
from hakari.server.courier import Courier
from hakari.services.accounts import passwords
from hakari.services.lti import grades
from tests.support.accounts import PASSWORD, hash_cheaply
from tests.support.lms import running_lms
from tests.support.results import FORM, form_items


def log_in(client, lms, user, activity=None):
    """The claims and the state that the LMS would now post."""
    reply = client.post("/lti/login", data=lms.login(user, activity), follow_redirects=False)
    assert reply.headers["location"].startswith(f"{lms.url}/auth?"), reply.text
    asked = dict(parse_qsl(urlsplit(reply.headers["location"]).query))
    return lms.claims(asked), asked["state"]


def post_launch(client, id_token, state, **fields):
    return client.post(
        "/lti/launch",
        data={"id_token": id_token, "state": state, **fields},
        headers={"Sec-Fetch-Site": "cross-site"},
        follow_redirects=True,
    )


def launch(client, lms, user, activity=None):
    claims, state = log_in(client, lms, user, activity)
    return post_launch(client, lms.sign(claims), state)


def submit(client, page, ending="", **fields):
    """Send the page's first form whose address has this ending."""
    action = re.search(f'<form[^>]* action="([^"]*{ending})"', page.text)
    assert action, page.text
    return client.post(action[1], data=fields, follow_redirects=True)


def answer(client, page, picks):
    """Answer choice_items in turn, each by the text of an option."""
    for text in picks:
        options = re.findall(r'name="choice" value="(\w+)".*?>\s*(right|w\d)\s*<', page.text, re.S)
        page = submit(client, page, choice=next(id_ for id_, shown in options if shown == text))
        assert page.status_code == 200, page.text
    return page


def deliver(database, clock):
    """All that the worker would do at this moment."""

    async def run():
        courier = Courier(database, clock)
        await courier.start_due()
        await asyncio.gather(*courier.tasks.values())
        for access in courier.accesses.values():
            await access.client.aclose()

    while grades.collect(database, clock()):
        pass
    asyncio.run(run())


class Course:
    """A teacher's fixed test of four questions, as an activity of a connected LMS."""

    def __init__(self, lms, teacher, database, clock, **settings):
        self.lms, self.teacher, self.database, self.clock = lms, teacher, database, clock
        self.client, self.bank_id = teacher.client, teacher.bank(form_items())
        self.test_id = teacher.test(self.bank_id, form=FORM, access="lti", **settings)
        self.path = f"/tests/{self.test_id}"
        self.activity = lms.add(teacher.post(f"{self.path}/lti-link", {})["custom"])

    def open(self, user, role="student", activity=None):
        activity = activity or self.activity
        if user not in self.lms.members.get(activity.course, ()):
            self.lms.enrol(user, role, activity.course)
        return launch(self.client, self.lms, user, activity)

    def sit(self, user, picks=("right",) * 4, activity=None):
        start_page = self.open(user, activity=activity)
        return answer(self.client, submit(self.client, start_page), picks)

    def deliver(self, **later):
        self.clock.advance(**later)
        deliver(self.database, self.clock)

    def results(self):
        return self.teacher.results(self.test_id)

    def deliveries(self):
        return {row["examinee"]: row for row in self.teacher.get(f"{self.path}/lti-grades")["data"]}


@pytest.fixture
def kind():
    return "moodle"


both_kinds = pytest.mark.parametrize("kind", ["moodle", "canvas"])


@pytest.fixture
def lms(kind, client, clock, admin, monkeypatch):
    monkeypatch.setattr("hakari.services.lti.launches._BETWEEN_FETCHES_SECONDS", 0)
    with running_lms(kind, "http://testserver", clock, client) as running:
        running.id = admin.post("/platforms", running.settings(), status=201)["id"]
        yield running


@pytest.fixture
def course(lms, teacher, database, clock):
    return Course(lms, teacher, database, clock, time_limit_seconds=600)


@pytest.fixture
def with_passwords(database, teacher, colleague, monkeypatch):
    hash_cheaply(monkeypatch)
    with database.writing() as session:
        session.execute(update(User).values(password_hash=passwords.hash_password(PASSWORD)))
