"""Every route, as each kind of person. The table is in tests/support/{rest,page}_calls.py."""

import pytest
from sqlalchemy import select

from hakari.models import ClassShare, User
from hakari.web.attempts.passes import PASS_COOKIE
from tests.support.calls import (
    ADMIN,
    ANYONE,
    API,
    EXAMINEE,
    OWNER,
    OWNER_ALONE,
    ROLES,
    STAFF,
    pattern_of,
    routes_of,
)
from tests.support.co_teacher_calls import CO_TEACHER_EXCEPTIONS
from tests.support.page_calls import NOTHING_STORED, PAGE_CALLS
from tests.support.rest_calls import REST_CALLS
from tests.support.school import Person

CALLS = REST_CALLS + PAGE_CALLS
FORMS = [call for call in PAGE_CALLS if call.method == "POST"]
SIGN_IN = "sent to sign in"


def outcome(reply):
    return (
        SIGN_IN if reply.headers.get("location", "").startswith("/sign-in?") else reply.status_code
    )


def refusal(call, who):
    if call.allowed == EXAMINEE:
        return 401 if who == "stranger" and not call.is_page else 404
    if who not in STAFF:
        return SIGN_IN if call.is_page else 401
    return 403 if call.allowed == ADMIN else 404


def test_the_table_has_every_route_once(school):
    assert sorted(call.pattern for call in CALLS) == sorted(routes_of(school.client.app))


def test_every_form_has_a_rest_call(school):
    twins = (call.twin.split() for call in FORMS if call.twin != NOTHING_STORED)
    documented = {
        pattern_of(method.upper(), path)
        for path, methods in school.client.app.openapi()["paths"].items()
        for method in methods
    }
    assert {pattern_of(method, API + path) for method, path in twins} <= documented


@pytest.mark.parametrize("call", CALLS, ids=str)
def test_a_route_serves_those_it_is_for(school, call):
    for who in call.allowed:
        try:
            reply = school.send(call, who)
        finally:
            if call.method != "GET":
                school.put_back()
        signed_in_already = call.line == "GET /sign-in" and who in STAFF
        assert outcome(reply) == (303 if signed_in_already else call.status), (who, reply.text)


@pytest.mark.parametrize("who", ROLES)
def test_everyone_else_is_refused_and_changes_nothing(school, who):
    calls = [call for call in CALLS if who not in call.allowed]
    found = {call.line: outcome(school.send(call, who)) for call in calls}
    assert found == {call.line: refusal(call, who) for call in calls}
    assert school.rows() == school.as_built


def test_a_student_who_is_signed_in_has_no_more_than_a_stranger(school, monkeypatch):
    """Their own attempts and their home are in tests/web/home."""
    code = {"access_code": school.things["owner"]["access_code"]}
    cookies = school.client.post("/home", data=code).cookies
    held = {"Cookie": "; ".join(map("=".join, cookies.items()))}
    bearer = {"Authorization": f"Bearer {cookies[PASS_COOKIE]}"}
    monkeypatch.setitem(school.people, "student", Person(bearer, held, {}))
    calls = [call for call in CALLS if call.allowed != ANYONE]
    found = {call.line: outcome(school.send(call, "student")) for call in calls}
    assert found == {call.line: refusal(call, "student") for call in calls}
    assert school.rows() == school.as_built


def test_a_co_teacher_reaches_the_class_and_its_tests_and_nothing_else(school):
    """The bank is not shared. A call that names only the class's things works, or is listed."""
    theirs = {"class", "examinee", "entry_test", "exit_test", "untaken_test", "reserving_test"}

    def share():
        with school.database.writing() as session:
            user_id = session.scalar(select(User.id).filter_by(name="colleague"))
            session.add(ClassShare(class_id=school.things["owner"]["class"], user_id=user_id))

    found = {}
    share()
    try:
        for call in (one for one in CALLS if one.allowed in (OWNER, OWNER_ALONE)):
            status = outcome(school.send(call, "colleague"))
            named = {name for name in call.places(in_body=True) if name[0] != "="}
            if status != (call.status if named <= theirs else 404):
                found[call.line] = status
            if call.method != "GET" and status not in (403, 404):
                school.put_back()
                share()
    finally:
        school.put_back()
    assert found == CO_TEACHER_EXCEPTIONS


def mixed(school, call, *, in_body):
    """The colleague's things, with one of the owner's in each place in turn."""
    own, others = school.things["colleague"], school.things["owner"]
    places = [name for name in call.places(in_body=in_body) if own.get(name) != others.get(name)]
    ids = [name for name in places if name not in ("item_code", "item_version")]
    return {name: own | {name: others[name]} for name in ids if len(ids) > 1}


@pytest.mark.parametrize("who", ["colleague", "admin"])
def test_one_teachers_parent_never_leads_to_anothers_child(school, who):
    """An admin may name anyone's class in a body, but a path must still hold together."""
    found = {
        f"{call} with another's {name}": outcome(school.send(call, who, things))
        for call in CALLS
        if call.allowed in (OWNER, OWNER_ALONE)
        for name, things in mixed(school, call, in_body=who == "colleague").items()
    }
    assert len(found) > 100
    assert found == dict.fromkeys(found, 404)
    assert school.rows() == school.as_built


def test_lists_hold_nothing_of_another_teachers(school):
    ids = set(school.things["owner"].values()) - set(school.things["colleague"].values())
    for call in CALLS:
        if call.method == "GET" and call.allowed == STAFF:
            shown = school.send(call, "colleague").text
            assert not [one for one in ids if len(one) >= 20 and one in shown], call


def test_every_staff_form_needs_its_own_logins_token(school):
    for call in FORMS:
        if call.allowed not in (ANYONE, EXAMINEE):
            who = call.user
            fields = call.request(school.people["stranger"], school.things["owner"])["data"]
            for csrf in ({}, school.people["colleague"].csrf):
                assert school.send(call, who, data=fields | csrf).status_code == 403, call
    assert school.rows() == school.as_built


def test_no_form_is_taken_from_another_site(school):
    for call in FORMS:
        who = call.user
        headers = school.people[who].cookie | {"Sec-Fetch-Site": "cross-site"}
        assert school.send(call, who, headers=headers).status_code == 403, call


def test_the_api_takes_a_token_from_its_header_alone(school):
    for call in REST_CALLS:
        if call.allowed != ANYONE:
            admin = school.people["admin"]
            in_query = {"access_token": admin.bearer["Authorization"].split()[1]}
            reply = school.send(call, "admin", headers=admin.cookie, params=in_query)
            assert reply.status_code == 401, call


def test_a_get_changes_nothing_and_says_what_it_gives(school):
    for call in CALLS:
        if call.method == "GET":
            headers = school.send(call, call.user).headers
            kind = headers["content-type"]
            assert "charset=utf-8" in kind or not ("text/" in kind or "xml" in kind), call
            assert headers["x-content-type-options"] == "nosniff", call
            assert "default-src 'none'" in headers["content-security-policy"], call
            assert "access-control-allow-origin" not in headers, call
            is_asset = call.path.startswith(("/static/", "/images/", "/sounds/"))
            assert is_asset or headers["cache-control"] == "no-store", call
    assert school.rows() == school.as_built
