"""The points of docs/security.md that no other test covers."""

import re
from pathlib import Path

import pytest
from sqlalchemy import select, update
from zxcvbn.frequency_lists import FREQUENCY_LISTS

from hakari.errors import InvalidError
from hakari.models import (
    ApiToken,
    Attempt,
    Bank,
    BankItem,
    Examinee,
    Login,
    ResponseImport,
    SchoolClass,
    Test,
    User,
    WaitingFile,
)
from hakari.services.accounts import passwords
from hakari.web.attempts.attempt import TOKEN_COOKIE
from hakari.web.attempts.passes import PASS_COOKIE
from hakari.web.http.staff import LOGIN_COOKIE
from tests.support.accounts import PASSWORD, Visitor
from tests.support.api import choice_item
from tests.support.classes import make_class, start_by_code
from tests.support.page_calls import PAGE_CALLS
from tests.support.rest_calls import REST_CALLS

ROOT = Path(__file__).parents[2]
GETS = [call for call in PAGE_CALLS + REST_CALLS if call.method == "GET"]


def test_every_test_that_the_page_names_exists():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs/security.md").read_text("utf-8")))
    sources = "".join(file.read_text("utf-8") for file in (ROOT / "tests").rglob("test_*.py"))
    assert named
    assert named - set(re.findall(r"def (test_\w+)", sources)) == set()


def test_names_stay_text_in_every_reply(school):
    name = "\"'><odd>\\"
    named = (User, Bank, SchoolClass, Examinee, Attempt, ResponseImport, WaitingFile)
    others = (Test.title, ApiToken.label, BankItem.topic, BankItem.summary)
    with school.database.writing() as session:
        for column in (*(table.name for table in named), *others):
            session.execute(update(column.class_).values({column: name}))
    try:
        replies = {call.line: school.send(call, call.user) for call in GETS}
    finally:
        school.put_back()
    pages = {
        line: one.text for line, one in replies.items() if "html" in one.headers["content-type"]
    }
    assert sum("&lt;odd&gt;" in text for text in pages.values()) > 40
    assert [line for line, text in pages.items() if "<odd>" in text] == []
    assert replies["GET /api/v1/banks/{bank}"].json()["name"] == name
    assert not any("<" in one.headers.get("content-disposition", "") for one in replies.values())


def test_no_reply_holds_a_stored_secret(school):
    columns = (User.password_hash, ApiToken.digest, Login.digest, Attempt.token_digest)
    with school.database.reading() as session:
        stored = {one for column in columns for one in session.scalars(select(column))}
    for call in GETS:
        shown = school.send(call, call.user).text
        assert not any(secret in shown for secret in stored), call


@pytest.mark.parametrize("text_format", ["markdown", "html"])
def test_a_question_cannot_link_to_a_script(teacher, text_format):
    stem = '[one](javascript:alert(1)) <a href="javascript:alert(1)">two</a>'
    item = choice_item("q", stem=stem, text_format=text_format)
    shown = teacher.post(f"/banks/{teacher.bank()}/previews", item)["stem_html"]
    assert "two" in shown
    assert not re.search("<a [^>]*javascript:", shown)


@pytest.mark.parametrize("search", ["' OR '1'='1", "%", "_"])
def test_a_search_is_never_sql(teacher, search):
    test_id = teacher.test()
    teacher.start(test_id)
    assert teacher.get(f"/tests/{test_id}/results", params={"search": search})["data"] == []


@pytest.mark.parametrize(
    "path", ["/.git/config", "/static/%2e%2e/main.py", "/static//etc/passwd", "/images/..%2fx"]
)
def test_no_address_leads_to_a_file_on_disk(client, path):
    assert client.get(path).status_code == 404


def test_over_https_cookies_are_prefixed_and_replies_ask_for_https(client, member):
    browser = Visitor(client.app, base_url="https://testserver", follow_redirects=False)
    reply = browser.sign_in("Member")
    assert reply.headers["strict-transport-security"] == "max-age=31536000"
    assert "strict-transport-security" not in client.get("/").headers
    for cookie in reply.headers.get_list("set-cookie"):
        assert re.fullmatch(r"__Secure-\w+=.*HttpOnly.*SameSite=lax; Secure", cookie)
    assert browser.signed_in
    planted = {"Cookie": f"{LOGIN_COOKIE}={browser.cookies[f'__Secure-{LOGIN_COOKIE}']}"}
    assert browser.get("/account", headers=planted).status_code == 303
    browser.send_form("/sign-out")
    assert f"__Secure-{LOGIN_COOKIE}" not in browser.cookies


def test_each_sign_in_replaces_the_login_with_a_long_new_one(visit, member):
    browser, copy = visit(), visit()
    browser.sign_in("Member")
    copy.cookies.set(LOGIN_COOKIE, browser.cookies[LOGIN_COOKIE])
    assert copy.signed_in
    browser.sign_in("Member")
    assert (browser.signed_in, copy.signed_in) == (True, False)
    assert len(bytes.fromhex(browser.cookies[LOGIN_COOKIE])) * 8 >= 128


def test_short_and_common_passwords_are_refused():
    common = [one for one in FREQUENCY_LISTS["passwords"] if len(one) >= passwords.SHORTEST]
    for password in ("k9#Tq2x", *common[:3000:100], common[2999]):
        with pytest.raises(InvalidError):
            passwords.hash_password(password)


@pytest.mark.parametrize(
    "password", ["ふゆのよる、かわをわたる", "83920571946302", PASSWORD * 4 + " x"]
)
def test_any_password_is_checked_whole(visit, password):
    hashed = passwords.hash_password(password)
    assert passwords.matches(password, hashed)
    for near in {password[:-1], password + " ", password.upper()} - {password}:
        assert not passwords.matches(near, hashed)


def test_password_fields_are_masked_and_open_to_managers(school):
    asking = [
        call for call in GETS if call.path in ("/sign-in", "/account", "/welcome/{invitation}")
    ]
    pages = "".join(school.send(call, call.user).text for call in asking)
    fields = re.findall(r'<input[^>]*name="(?:\w*password|again)"[^>]*>', pages)
    assert len(fields) == 6
    for field in fields:
        assert 'type="password"' in field
        assert re.search('autocomplete="(new|current)-password"', field)


def test_a_new_installation_has_no_account(database):
    with database.reading() as session:
        assert session.scalar(select(User)) is None


def test_an_attempt_is_no_place_to_try_access_codes(teacher, stranger, client):
    class_id, [person] = make_class(teacher, "Student 01")
    attempt = start_by_code(stranger, teacher.test(class_id=class_id), person).id
    code = person["access_code"].replace("-", "")

    def statuses(secret):
        cookies = [{"Cookie": f"{name}={secret}"} for name in (PASS_COOKIE, TOKEN_COOKIE)]
        replies = [client.get(f"/attempts/{attempt}", headers=one) for one in cookies]
        bearer = {"Authorization": f"Bearer {secret}"}
        replies.append(client.get(f"/api/v1/attempts/{attempt}", headers=bearer))
        return {reply.status_code for reply in replies}

    assert statuses(code) == {404}
    assert statuses(f"{person['id']}.{code}") == {200}
