import io
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from hakari.services.accounts import invitations, passwords
from hakari.web.http.staff import LOGIN_COOKIE
from tests.support.accounts import OTHER_PASSWORD, PASSWORD
from tests.support.api import Caller
from tests.support.server import serving


def link_in(text):
    return re.search(r"/welcome/\w+", text)[0]


def first_admin_link(database, clock):
    with database.writing() as session:
        secret = invitations.invite_first_admin(session, clock())
    return secret and invitations.path_of(secret)


@pytest.mark.server
def test_the_printed_link_creates_the_admin(settings):
    with serving(settings, "--no-worker") as server:
        link = link_in(server.process.stdout.readline() + server.process.stdout.readline())
        sent = {"name": "Head", "password": PASSWORD, "again": PASSWORD}
        assert server.client.post(link, data=sent).status_code == 303
        assert "Head" in server.client.get("/people").text
        assert server.client.get(link).status_code == 404


def test_the_links_of_several_starts_make_one_admin(visit, database, clock):
    links = [first_admin_link(database, clock) for _ in range(4)]
    assert all(visit().get(link).status_code == 200 for link in links)
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda link: visit().choose_password(link, name=link[-8:]), links)
    assert sorted(reply.status_code for reply in replies) == [303, 404, 404, 404]
    assert first_admin_link(database, clock) is None


def test_the_first_link_ends_with_any_admin_or_with_the_day(visit, database, clock, request):
    stale = first_admin_link(database, clock)
    clock.advance(hours=25)
    assert visit().get(stale).status_code == 404
    link = first_admin_link(database, clock)
    request.getfixturevalue("admin")
    assert visit().choose_password(link, name="Late").status_code == 404


def test_a_fault_is_marked_and_leaves_the_link_good(visit, database, clock):
    link = first_admin_link(database, clock)
    weak = ("short", "password123", "12345678", "<b>Head</b>", "x" * 300)
    for sent, field in [
        ({"name": " "}, "name"),
        ({"again": "something else"}, "again"),
        *(({"password": one, "again": one}, "password") for one in weak),
    ]:
        form = {"name": "<b>Head</b>", "password": PASSWORD, "again": PASSWORD, **sent}
        refused = visit().post(link, data=form)
        assert refused.status_code == 422, sent
        assert f'id="{field}-error"' in refused.text
        assert field == "name" or 'value="&lt;b&gt;Head&lt;/b&gt;"' in refused.text
        assert PASSWORD not in refused.text
    assert visit().choose_password(link, name="Head").status_code == 303


def test_signing_in_and_out(visit, member, clock):
    browser = visit()
    assert 'href="/sign-in"' in browser.get("/").text
    assert browser.get("/audit").headers["location"] == "/sign-in?back=%2Faudit"
    assert browser.sign_in(" MEMBER ", back="/audit").headers["location"] == "/audit"
    assert 'href="/banks"' in browser.get("/").text
    copy = visit()
    copy.cookies.set(LOGIN_COOKIE, browser.cookies[LOGIN_COOKIE])
    assert browser.post("/sign-out").status_code == 403
    assert copy.signed_in
    browser.send_form("/sign-out")
    assert not copy.signed_in
    assert browser.sign_in("Member", back="//elsewhere.example").headers["location"] == "/"
    clock.advance(hours=13)
    assert not browser.signed_in


def test_a_refusal_says_nothing_of_who_has_an_account(visit, member, admin, monkeypatch):
    gone = admin.post("/users", {"name": "Gone", "password": OTHER_PASSWORD})
    admin.patch(f"/users/{gone['id']}", {"disabled": True})
    hashed, real = [], passwords._hashing_slot
    monkeypatch.setattr(passwords, "_hashing_slot", lambda: hashed.append(1) or real())
    names = ("Member", "Nobody", "Gone", "admin", "a\0b")
    replies = [visit().sign_in(name, OTHER_PASSWORD) for name in names]
    pages = {
        (reply.status_code, re.sub(f'value="({name}|once-\\w+)"', "", reply.text))
        for name, reply in zip(names, replies, strict=True)
    }
    assert [status for status, _ in pages] == [401]
    assert len(hashed) == len(names)


def test_an_invitation_and_a_reset(visit, admin, pages_of, clock):
    pages, browser = pages_of(admin), visit()
    link = link_in(pages.post("/people", {"name": "New"}).text)
    taken = pages.post("/people", {"name": "NEW"})
    assert taken.status_code == 409
    assert 'id="name-error"' in taken.text
    browser.choose_password(link, name="admin")
    assert "<bdi>New</bdi>" in browser.get("/account").text
    assert browser.get("/people").status_code == 403
    assert visit().choose_password(link, OTHER_PASSWORD).status_code == 404

    reset = f"/people/{admin.get('/users')['data'][1]['id']}/reset"
    assert "Make the link" in pages.get(reset).text
    assert browser.send_form(reset).status_code == 403
    replaced, latest = (link_in(pages.post(reset).text) for _ in range(2))
    assert not browser.signed_in
    assert browser.sign_in("New").status_code == 401
    assert [browser.get(link).status_code for link in (replaced, latest)] == [404, 200]
    clock.advance(days=8)
    assert browser.get(latest).status_code == 404


def test_the_same_over_rest(visit, admin, teacher, stranger):
    user = admin.post("/users", {"name": "New"})
    teacher.post(f"/users/{user['id']}/invitations", status=403)
    admin.post(f"/users/{admin.get('/me')['id']}/invitations", status=409)
    secret = admin.post(f"/users/{user['id']}/invitations")["secret"]
    assert stranger.post("/welcome", {"secret": secret, "password": PASSWORD})["has_password"]
    token = stranger.post("/sign-in", {"name": "New", "password": PASSWORD})["token"]
    new, change = Caller(stranger.client, token), {"password": OTHER_PASSWORD}
    new.call("PUT", "/me/password", {**change, "current_password": "not it"}, status=422)
    new.call("PUT", "/me/password", {**change, "current_password": PASSWORD})
    stranger.post("/sign-in", {"name": "New", "password": PASSWORD}, status=401)
    assert visit().sign_in("New", OTHER_PASSWORD).status_code == 303


def test_a_new_password_ends_the_other_logins(visit, member):
    here, there = visit(), visit()
    here.sign_in("Member")
    there.sign_in("Member")
    new = {"password": "café " + OTHER_PASSWORD, "again": "café " + OTHER_PASSWORD}
    wrong = here.send_form("/account/password", current_password="not it", **new)
    assert 'id="current_password-error"' in wrong.text
    assert there.signed_in
    here.send_form("/account/password", current_password=PASSWORD, **new)
    assert (here.signed_in, there.signed_in) == (True, False)
    assert there.sign_in("Member", "cafe\u0301 " + OTHER_PASSWORD).status_code == 303


def test_disabling_ends_logins_for_good(visit, member, admin, pages_of):
    pages, browser, person = pages_of(admin), visit(), f"/people/{member['id']}"
    browser.sign_in("Member")
    assert "Disable the account" in pages.get(f"{person}/disable").text
    assert "Disabled since" in pages.post(f"{person}/disable").text
    assert browser.sign_in("Member").status_code == 401
    assert pages.post(f"{person}/reset").status_code == 409
    pages.post(person, {"disabled": "false"})
    assert not browser.signed_in
    assert browser.sign_in("Member").status_code == 303
    alone = pages.post(f"/people/{admin.get('/me')['id']}", {"role": "teacher"})
    assert "This is the only admin" in alone.text


def test_tokens_on_the_account_page(teacher, colleague, pages_of, client):
    pages = pages_of(teacher)
    secret = re.search(r"hk_\w+", pages.post("/account/tokens", {"label": "<i>"}).text)[0]
    script = Caller(client, secret)
    token = next(one for one in script.get("/tokens")["data"] if one["label"] == "<i>")
    listed = pages.get("/account").text
    assert "&lt;i&gt;" in listed
    assert secret not in listed
    revoke = f"/account/tokens/{token['id']}/revoke"
    assert pages_of(colleague).post(revoke).status_code == 404
    assert "&lt;i&gt;" in pages.get(revoke).text
    pages.post(revoke)
    script.get("/me", status=401)


def test_the_command_line_lets_a_locked_out_user_back_in(
    visit, member, hakari, settings, monkeypatch
):
    monkeypatch.setattr("hakari.server.installed.read_settings", lambda: settings)
    assert [visit().sign_in("Member", "guess").status_code for _ in range(11)][-1] == 429
    monkeypatch.setattr("sys.stdin", io.StringIO(OTHER_PASSWORD + "\n"))
    assert hakari("user", "password", "member", "--password-stdin").status == 0
    assert visit().sign_in("Member", OTHER_PASSWORD).status_code == 303
    assert "no user named" in hakari("user", "password", "nobody", "--password-stdin").err


def test_hashing_takes_only_so_many_threads(visit, member, monkeypatch):
    monkeypatch.setattr(passwords, "_hashing_or_waiting", threading.BoundedSemaphore(1))
    with passwords._hashing_slot():
        assert visit().sign_in("Member").status_code == 503
    assert visit().sign_in("Member").status_code == 303


def test_forms_without_a_login_come_from_this_site(visit, member, teacher):
    forms = {
        "/sign-in": {"name": "Member", "password": PASSWORD},
        "/language": {"language": "ja"},
        f"/t/{teacher.test()}": {"examinee": "Student 01"},
    }
    for headers, status in [
        ({}, 303),
        ({"Origin": "http://testserver"}, 303),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://behind.a.proxy"}, 303),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Origin": "http://testserver.example"}, 403),
        ({"Origin": "http://testserver:8080"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        for path, data in forms.items():
            assert visit().post(path, data=data, headers=headers).status_code == status, headers
        assert visit().get("/sign-in", headers=headers).status_code == 200
