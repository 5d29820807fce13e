"""Who gets in by a launch, and as whom."""

import time

import jwt
import pytest
from sqlalchemy import select

from hakari.models import Base
from tests.support.lms import AGS, LTI, Refused, private_key, running_lms
from tests.support.lti import Course, both_kinds, launch, log_in, post_launch, submit


def all_rows(database):
    with database.snapshot() as connection:
        return {
            one.name: connection.execute(select(one)).all() for one in Base.metadata.sorted_tables
        }


def people(teacher, course):
    [class_id] = teacher.get(course.path)["class_ids"]
    return teacher.get(f"/classes/{class_id}/examinees")["data"]


def test_a_wrong_launch_is_told_why_and_changes_nothing(course, lms, client, database, clock):
    lms.enrol("s1")
    now, before = int(clock().timestamp()), all_rows(database)
    other_claims, other_state = log_in(client, lms, "s1", course.activity)
    changes = [
        ("issuer", {"iss": "https://other.example"}),
        ("audience", {"aud": "another-tool"}),
        ("audience", {"aud": [lms.client_id, "another-tool"]}),
        ("audience", {"azp": "another-tool"}),
        ("expired", {"exp": now - 120}),
        ("expired", {"iat": now - 3600}),
        ("future", {"iat": now + 600}),
        ("future", {"nbf": now + 600}),
        ("nonce", {"nonce": other_claims["nonce"]}),
        ("deployment", {LTI + "deployment_id": "8"}),
        ("another address", {LTI + "target_link_uri": "http://testserver.example/lti/launch"}),
        ("version", {LTI + "version": "1.1"}),
        ("message_type", {LTI + "message_type": "Other"}),
        ("lineitem", {AGS: {"lineitem": "http://lms.example/items/1"}}),
        (
            "role",
            {LTI + "roles": ["http://purl.imsglobal.org/vocab/lis/v2/system/person#Administrator"]},
        ),
        ("no course", {LTI + "resource_link": None}),
        ("no test", {LTI + "custom": {"hakari_key": course.test_id, "test_id": course.test_id}}),
        ("no test", {LTI + "custom": []}),
        ("Only a teacher", {LTI + "message_type": "LtiDeepLinkingRequest"}),
        *((name, {name: None}) for name in ("exp", "iat", "sub", "nonce")),
        ("sub", {"sub": "a\0b"}),
    ]
    forgeries = [
        lambda claims: jwt.encode(claims, private_key("other"), "RS256", {"kid": lms.kid}),
        lambda claims: jwt.encode(claims, private_key("other"), "RS256", {"kid": "unknown"}),
        lambda claims: jwt.encode(claims, "k" * 32, "HS256", {"kid": lms.kid}),
        lambda claims: jwt.encode(claims, None, "none"),
    ]
    cases = [(why, lambda c, new=new: lms.sign(c | new)) for why, new in changes]
    cases += [("signature", forge) for forge in forgeries]
    cases += [
        ("id_token", lambda _, text=text: text) for text in ("", "a.b.c", "e30.W10.", "MQ.MQ.")
    ]
    for why, make in cases:
        claims, state = log_in(client, lms, "s1", course.activity)
        reply = post_launch(client, make(claims), state)
        assert (reply.status_code // 100, why in reply.text) == (4, True), (why, reply.text)
    assert "state" in post_launch(client, lms.sign(other_claims), "made-up").text
    client.cookies.clear()
    reply = post_launch(client, lms.sign(other_claims), other_state, lti_storage_target="_parent")
    assert (reply.status_code, "this browser" in reply.text) == (403, True)
    assert all_rows(database) == before


def test_a_launch_works_once_and_not_late(course, lms, client, clock):
    lms.enrol("s1")
    claims, state = log_in(client, lms, "s1", course.activity)
    cookies = dict(client.cookies)
    assert post_launch(client, lms.sign(claims), state).status_code == 200
    client.cookies.update(cookies)
    assert "used already" in post_launch(client, lms.sign(claims), state).text
    claims, state = log_in(client, lms, "s1", course.activity)
    clock.advance(minutes=11)
    fresh = {"iat": clock().timestamp(), "exp": clock().timestamp() + 60}
    assert "expired" in post_launch(client, lms.sign(claims | fresh), state).text


@pytest.mark.parametrize("kind", ["canvas"])
def test_another_site_cannot_say_what_the_storage_holds(course, lms, client):
    lms.enrol("s1")
    asked = lms.login("s1", course.activity) | {"probed": "1"}
    page = client.get("/lti/login", params=asked, headers={"Sec-Fetch-Dest": "iframe"})
    secret, onward = (
        page.text.split(f'data-{name}="')[1].split('"')[0] for name in ("value", "onward")
    )
    query = dict(type(page.url)(onward.replace("&amp;", "&")).params)
    fields = {"id_token": lms.sign(lms.claims(query)), "state": query["state"]}
    assert "another site" in post_launch(client, **fields, held=secret).text
    assert client.post("/lti/launch", data=fields | {"held": "wrong"}).status_code == 403
    assert "Hello" in client.post("/lti/launch", data=fields | {"held": secret}).text


def test_keys_are_fetched_once_and_again_when_the_lms_has_changed_them(course, lms, monkeypatch):
    assert [course.open(f"s{n}").status_code for n in range(3)] == [200] * 3
    assert lms.calls["jwks"] == 1
    lms.kid = "other"
    assert (course.open("s1").status_code, lms.calls["jwks"]) == (200, 2)

    def down(_):
        raise Refused(500, "Down.")

    lms.interfere = down
    monkeypatch.setattr("hakari.services.lti.launches._KEYS_KEPT_SECONDS", 0)
    assert course.open("s1").status_code == 200
    lms.kid = "first"
    assert "keys cannot be fetched" in course.open("s1").text


def test_a_slow_lms_delays_nobody_whose_key_is_known(course, lms, monkeypatch):
    course.open("s1")
    monkeypatch.setattr("hakari.services.lti.launches._KEYS_KEPT_SECONDS", 0)
    answered = []
    lms.interfere = lambda _: time.sleep(3) or answered.append(True)
    assert (course.open("s2").status_code, answered) == (200, [])


@pytest.mark.parametrize("kind", ["canvas"])
def test_sites_that_share_an_issuer_stay_apart(course, lms, client, admin, teacher, clock):
    course.sit("s1")
    with running_lms("canvas", lms.tool_url, clock, client) as other:
        other.client_id, other.deployment_id, other.kid = lms.client_id, "8", "other"
        admin.post("/platforms", other.settings())
        admin.post("/platforms", other.settings(), status=409)
        other.enrol("s1")
        activity = other.add(course.activity.custom)
        login = other.login
        other.login = lambda *given: login(*given) | {"deployment_id": "8"}
        assert "1 attempt left" in launch(client, other, "s1", activity).text
        other.deployment_id = lms.deployment_id
        assert "signature" in launch(client, other, "s1", activity).text
    assert len(teacher.get(course.path)["class_ids"]) == 2


@both_kinds
def test_a_student_is_known_by_the_platforms_id_and_not_by_name(course, lms, teacher):
    lms.enrol("a", name="Same Name")
    lms.enrol("b", name="Same Name")
    course.sit("a")
    assert "1 attempt left" in course.open("b").text
    lms.enrol("a", name="<b>New</b>\n Name")
    page = course.open("a").text
    assert "no attempts left" in page and "<b>New" not in page
    listed = [(one["name"], one["student_number"]) for one in people(teacher, course)]
    assert sorted(listed) == [("<b>New</b> Name", "no-a"), ("Same Name", "no-b")]


def test_a_copied_course_gets_its_own_class_and_results(course, lms, teacher):
    copy = lms.add(course.activity.custom, "c2")
    course.sit("s1")
    course.sit("s1", ["w1"] * 4, copy)
    course.deliver()
    names = sorted(one["name"] for one in teacher.get("/classes")["data"])
    assert names == ["Algebra", "Algebra (c2)"]
    assert [course.activity.grade("s1"), copy.grade("s1")] == [r["score"] for r in course.results()]


def test_a_replaced_key_opens_only_the_activities_in_use(course, lms, teacher):
    course.open("s1")
    teacher.call("DELETE", f"{course.path}/lti-link")
    assert course.open("s2").status_code == 200
    assert course.open("s1", activity=lms.add(course.activity.custom, "c2")).status_code == 404


def test_two_teachers_tests_in_one_course_are_not_shown_to_each_other(course, colleague):
    theirs = Course(course.lms, colleague, course.database, course.clock)
    course.sit("s1")
    theirs.sit("s1")
    colleague.get(course.path, status=404)
    assert [len(one.results()) for one in (course, theirs)] == [1, 1]


@pytest.mark.parametrize("kind", ["canvas"])
def test_a_test_student_and_an_observer_start_nothing(course, client, teacher):
    page = course.open("t", "test student")
    assert "what students see" in page.text
    assert client.post(page.url).status_code == 403
    assert course.open("o", "observer").status_code == 403
    assert people(teacher, course) == []


def test_there_is_no_other_way_into_an_lti_test(course, client, stranger, teacher):
    course.open("s1")
    [person] = people(teacher, course)
    stranger.post(f"{course.path}/attempts", {"examinee": "Name of s1"}, status=401)
    stranger.post(f"{course.path}/attempts", {"access_code": person["access_code"]}, status=409)
    assert "from your course" in client.get(f"/t/{course.test_id}").text


def test_the_next_person_in_a_browser_locks_the_last_ones_pages(course, client, clock):
    start_page = course.open("s1")
    question = submit(client, start_page)
    course.open("s1")  # another tab
    assert [client.get(one.url).status_code for one in (start_page, question)] == [200, 200]
    other = course.open("s2")
    assert [client.get(one.url).status_code for one in (start_page, question)] == [404, 404]
    assert client.post(start_page.url).status_code == 404
    clock.advance(hours=9)
    assert client.get(other.url).status_code == 404


def test_an_address_alone_opens_nothing_and_a_new_launch_goes_on(course, client):
    question = course.sit("s1", ["right"])
    client.cookies.clear()
    assert client.get(question.url).status_code == 404
    assert "Question 2" in go_on(client, course.open("s1")).text
    assert len(course.results()) == 1


def go_on(client, page):
    return client.get(page.text.split('class="button primary" href="')[1].split('"')[0])


def test_only_lti_pages_may_be_framed_and_their_forms_must_be_hakaris(course, client):
    question = course.sit("s1", [])
    root, _, attempt_id = question.url.path.partition("/attempts/")
    assert "frame-ancestors *" in question.headers["content-security-policy"]
    outside = client.get(f"/attempts/{attempt_id}")
    assert outside.status_code == 404
    assert "frame-ancestors 'none'" in outside.headers["content-security-policy"]
    endings = ("", "/link", "/choice", "/resend", f"/attempts/{attempt_id}/answers/1")
    for path in ("/lti/register", *(root + ending for ending in endings)):
        reply = client.post(path, data={"skip": "1"}, headers={"Sec-Fetch-Site": "cross-site"})
        assert "another site" in reply.text, path


def test_over_https_the_cookies_are_for_lti_alone(course, lms, client):
    lms.enrol("s1")
    fields = lms.login("s1", course.activity)
    reply = client.post("https://testserver/lti/login", data=fields, follow_redirects=False)
    [cookie] = reply.headers.get_list("set-cookie")
    assert cookie.startswith("__Secure-")
    assert {"Path=/lti/", "HttpOnly", "Secure", "SameSite=None"} <= set(cookie.split("; "))


def test_erasing_a_student_erases_their_link(course, teacher, database):
    course.sit("subject-to-erase")
    course.deliver()
    [class_id], [person] = teacher.get(course.path)["class_ids"], people(teacher, course)
    path = f"/classes/{class_id}/examinees/{person['id']}"
    assert teacher.get(f"{path}/export")["lms_user_id"] == "subject-to-erase"
    teacher.call("DELETE", path)
    left = all_rows(database)
    assert "subject-to-erase" not in str(left) and person["id"] not in str(left)
