"""What callers see of a database that is locked, full or away, and of a lost connection."""

import re
from contextlib import contextmanager
from html import unescape
from tempfile import TemporaryDirectory

import pytest
from playwright.sync_api import expect
from sqlalchemy import event, select

from hakari.db import batching
from hakari.models import Attempt
from tests.support.api import Caller, add_user, choice_item
from tests.support.classes import options_on

TYPED = '"><script>alert(1)</script>'


@contextmanager
def locked(database):
    with pytest.MonkeyPatch.context() as patch, database.transaction() as connection:
        patch.setattr(batching, "GIVE_UP_SECONDS", 0.2)
        connection.execute(select(Attempt.pk).with_for_update())
        yield


@contextmanager
def reconnecting(database, event_name, listener):
    event.listen(database.engine, event_name, listener)
    database.engine.dispose()
    yield
    event.remove(database.engine, event_name, listener)
    database.engine.dispose()


def away(database):
    def connect_to_an_empty_folder(dialect, _record, _arguments, _options):
        with TemporaryDirectory() as folder:
            return dialect.connect(f"{folder}/no/file" if database.is_sqlite else f"host={folder}")

    return reconnecting(database, "do_connect", connect_to_an_empty_folder)


def assert_busy(reply):
    assert (reply.status_code, reply.headers["retry-after"]) == (503, "2")


def send_form(client, page):
    action = re.search(r'<form[^>]* action="([^"]+)"', page.text)[1]
    fields = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text)
    data = {name: [unescape(v) for n, v in fields if n == name] for name, _ in fields}
    return client.post(action, data=data)


@pytest.mark.parametrize("outage", [locked, away])
def test_an_answer_is_refused_with_503_and_taken_afterwards(teacher, database, outage):
    sitting = teacher.start(teacher.test())
    with outage(database):
        assert_busy(sitting.send("PUT", f"/attempts/{sitting.id}/answers/1", json={"skip": True}))
    assert sitting.answer()["question"]["position"] == 2


def test_every_kind_of_route_gives_503_while_the_database_is_away(teacher, pages_of, database):
    test, pages = teacher.test(), pages_of(teacher)
    with away(database):
        assert_busy(teacher.send("GET", "/banks"))
        assert_busy(teacher.send("POST", "/banks", json={"name": "x" * 100_000}))
        assert_busy(teacher.send("POST", f"/tests/{test}/attempts", json={"examinee": "A"}))
        for path in ("/", "/banks", f"/t/{test}", "/attempts/any"):
            assert_busy(pages.get(path))


def test_a_full_database_refuses_with_503_and_keeps_what_it_acknowledged(teacher, database):
    if not database.is_sqlite:
        pytest.skip("only SQLite can be told to grow no further")
    test = teacher.test()

    def no_more_pages(connection, _record):
        connection.execute("PRAGMA max_page_count=1")

    with reconnecting(database, "connect", no_more_pages):
        replies = [
            teacher.send("POST", f"/tests/{test}/attempts", json={"examinee": f"{n:0200}"})
            for n in range(60)
        ]
        assert_busy(replies[-1])
    assert {reply.status_code for reply in replies} == {201, 503}
    acknowledged = {reply.json()["id"] for reply in replies if reply.is_success}
    assert {row["attempt_id"] for row in teacher.results(test)} == acknowledged


@pytest.mark.parametrize("kind", ["multi", "text"])
def test_the_page_keeps_an_answer_without_javascript_or_a_database(teacher, client, database, kind):
    options = [{"text": text, "correct": text != "w2"} for text in ("right", "w1", "w2")]
    typed = {"code": "x", "kind": "text", "stem": "?", "answers": [TYPED]}
    item = typed if kind == "text" else choice_item("x", kind="multi", options=options)
    test = teacher.test(teacher.bank([item]), length=1)
    question = client.post(f"/t/{test}", data={"examinee": "Student 01"})
    answer = {"text": TYPED}
    if kind == "multi":
        answer = {"choice": [option for text, option in options_on(question) if text != "w2"]}
    with away(database):
        page = send_form(client, client.post(f"{question.url}/answers/1", data=answer))
    assert_busy(page)
    assert "<script>" not in page.text
    assert "Your result" in send_form(client, page).text
    assert teacher.results(test)[0]["correct"] == 1


def test_with_javascript_an_answer_outlives_a_lost_connection_and_a_reload(server, database, page):
    teacher = Caller(server.client, add_user(database, "teacher"))
    test = teacher.test(length=1)
    page.goto(f"{server.url}/t/{test}")
    page.get_by_label("Your name").fill("Student 01")
    page.get_by_role("button", name="Start").click()

    def send_in_vain(fail):
        page.route("**/answers/1", fail)
        page.get_by_role("button", name="Send answer").click()
        expect(page.get_by_role("alert")).to_contain_text("not saved yet")

    page.get_by_label("right", exact=True).check()
    send_in_vain(lambda route: route.abort())
    page.reload()
    expect(page.get_by_label("right", exact=True)).to_be_checked()
    send_in_vain(lambda route: route.fulfill(status=503))
    page.unroute("**/answers/1")
    expect(page.locator("h1")).to_have_text("Your result", timeout=15_000)
    assert teacher.results(test)[0]["correct"] == 1


def test_with_javascript_an_unclear_answer_is_still_asked_again(server, database, page):
    teacher = Caller(server.client, add_user(database, "teacher"))
    item = {"code": "n", "kind": "number", "stem": "?", "answers": [1500]}
    page.goto(f"{server.url}/t/{teacher.test(teacher.bank([item]), length=1)}")
    page.get_by_label("Your name").fill("Student 01")
    page.keyboard.press("Enter")
    page.get_by_label("Your answer").fill("1,500")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Your answer")).to_have_attribute("aria-invalid", "true")
    page.get_by_role("button", name="I don't know").click()
    expect(page.locator("h1")).to_have_text("Your result")
