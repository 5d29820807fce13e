"""An admin connects an LMS, and a teacher links their account and adds a test."""

import re

import pytest

from hakari.services.lti.calls import may_follow
from tests.support.accounts import OTHER_PASSWORD, PASSWORD
from tests.support.lms import running_lms
from tests.support.lti import launch, submit


def test_an_address_is_https_or_on_loopback(lms, admin):
    for url in (
        "http://lms.example/a",
        "ftp://localhost/",
        "https://a@lms.example",
        "https://",
        "[",
    ):
        reply = admin.post("/platforms", lms.settings() | {"token_url": url}, status=422)
        assert reply["errors"][0]["where"] == "token_url"
    assert not may_follow("https://lms.example/token", "https://127.0.0.1/scores")


def test_a_registration_link_works_once_and_only_for_the_lms_that_answers(admin, client, clock):
    with running_lms("moodle", "http://testserver", clock, client) as lms:
        offer = f"&openid_configuration={lms.url}/openid&registration_token=reg"
        assert client.post(f"/lti/register?invitation=guess{offer}").status_code == 404
        link = admin.post("/registration-links")["url"] + offer
        assert (client.get(link).status_code, lms.calls) == (200, {})
        lms.issuer = "https://lms.example"
        assert "claims to be" in client.post(link).text
        lms.issuer = lms.url
        assert [client.post(link).status_code for _ in range(2)] == [200, 404]
        [added] = admin.get("/platforms")["data"]
        assert added == lms.settings() | {"id": added["id"], "name": added["name"]}
        late = admin.post("/registration-links")["url"] + offer
        clock.advance(days=8)
        assert client.post(late).status_code == 404


def test_disconnecting_keeps_the_results(course, lms, admin, client):
    course.sit("s1")
    admin.call("DELETE", f"/platforms/{lms.id}")
    assert client.post("/lti/login", data=lms.login("s1", course.activity)).status_code == 403
    course.deliver()
    assert (len(course.results()), course.activity.cells) == (1, {})


@pytest.mark.usefixtures("with_passwords")
def test_a_role_alone_gives_nothing(course, lms, client):
    course.sit("s1")
    for page in (course.open("t", "teacher"), launch(client, lms, "t")):
        root = re.search(r'action="(.*)/link"', page.text)[1]
        assert "Name of s1" not in page.text
    shown = [client.get(root), client.post(f"{root}/choice", data={"test_id": course.test_id})]
    assert [(one.status_code, "password" in one.text) for one in shown] == [(403, False)] * 2
    assert submit(client, page, name="teacher", password="a guess").status_code == 401
    assert "/sign-in" in str(client.get("/banks").url)
    student = course.open("s1").url
    sent = {"name": "teacher", "password": PASSWORD}
    assert client.post(f"{student}/link", data=sent).status_code == 403


@pytest.mark.usefixtures("with_passwords")
def test_a_linked_teacher_reaches_only_their_own(course, lms, client, colleague):
    course.sit("s1")
    page = submit(client, course.open("t", "teacher"), name="colleague", password=PASSWORD)
    assert "another teacher" in page.text and "Name of s1" not in page.text
    assert client.post(f"{page.url}/resend").status_code == 404
    choice = launch(client, lms, "t")
    assert submit(client, choice, "/choice", test_id=course.test_id).status_code == 404
    new = {"title": "Mine", "purpose": "check"}
    assert submit(client, choice, "/choice", bank_id=course.bank_id, **new).status_code == 404
    bank_id = colleague.bank()
    assert (
        "Mine"
        in submit(client, choice, "/choice", bank_id=bank_id, **new | {"topics": "none such"}).text
    )
    assert 'name="JWT"' in submit(client, choice, "/choice", bank_id=bank_id, **new).text
    assert [(one["access"], one["selection"]) for one in colleague.get("/tests")["data"]] == [
        ("lti", "precise")
    ]


@pytest.mark.usefixtures("with_passwords")
def test_a_link_lasts_until_it_is_removed_or_the_password_changes(course, client, teacher):
    def remove():
        [linked] = teacher.get("/lti-identities")["data"]
        teacher.call("DELETE", f"/lti-identities/{linked['id']}")

    def change_password():
        teacher.call(
            "PUT", "/me/password", {"current_password": PASSWORD, "password": OTHER_PASSWORD}
        )

    course.sit("s1")
    for undo in (remove, change_password):
        submit(client, course.open("t", "teacher"), name="teacher", password=PASSWORD)
        assert "Name of s1" in course.open("t").text
        undo()
        assert "Link your hakari account" in course.open("t").text
