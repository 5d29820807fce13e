"""Every route under /lti/, as each kind of person who comes from an LMS."""

import re

import pytest

from tests.support.accounts import PASSWORD
from tests.support.calls import pattern_of, routes_of
from tests.support.lti import answer, submit

# An LMS calls these, with no visit yet: see test_launches.py and test_connecting.py.
BEFORE_A_VISIT = {
    *("GET /lti/jwks", "GET /lti/login", "POST /lti/login", "POST /lti/launch"),
    *("GET /lti/register", "POST /lti/register"),
}
WHO = ("student", "classmate", "test student", "unlinked", "colleague", "teacher", "address alone")
# Each goes to the caller's own visit. The attempt is the student's, and the test the teacher's.
STATUSES = {
    "GET ": (200, 200, 200, 403, 200, 200, 404),
    "GET /attempts/{id}": (200, 404, 404, 404, 404, 404, 404),
    "GET /attempts/{id}/answers/{at}": (303, 404, 404, 404, 404, 404, 404),
    "POST /attempts/{id}/answers/{at}": (303, 404, 404, 404, 404, 404, 404),
    "POST ": (303, 303, 403, 403, 403, 403, 404),
    "POST /resend": (403, 403, 403, 403, 404, 303, 404),
    "POST /choice": (403, 403, 403, 403, 403, 403, 404),  # only a launch to pick a test may
    "POST /link": (403, 403, 403, 401, 401, 401, 404),  # with a wrong password
}


def test_the_table_has_every_route(client):
    found = routes_of(client.app, in_lms=True)
    listed = (line.split(" ") for line in STATUSES)
    assert found - BEFORE_A_VISIT == {pattern_of(m, f"/lti/visits/{{key}}{p}") for m, p in listed}


@pytest.mark.usefixtures("with_passwords")
def test_a_visit_gives_each_role_only_its_own(course, client):
    question = answer(client, submit(client, course.open("student")), ["right"])
    root, _, attempt_id = question.url.path.partition("/attempts/")
    sent = {"skip": "1", "test_id": course.test_id, "name": "teacher", "password": "a guess"}
    found = dict.fromkeys(STATUSES, ())
    for who in WHO:
        if who == "address alone":
            client.cookies.clear()
        elif who != "student":
            role = {"classmate": "student", "test student": who}.get(who, "teacher")
            page = course.open(who, role)
            if who in ("colleague", "teacher"):
                page = submit(client, page, name=who, password=PASSWORD)
            root = re.search(r"/lti/visits/\w+", f"{page.url} {page.text}")[0]
        for line in STATUSES:
            method, path = line.format(id=attempt_id, at=2).split(" ")
            data = sent if method == "POST" else None
            reply = client.request(method, root + path, data=data, follow_redirects=False)
            found[line] += (reply.status_code,)
            assert who in ("student", "teacher") or "Name of student" not in reply.text
    assert found == STATUSES
