"""A form that is sent twice acts once. test_double_clicks.py tries every form in a browser."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import func, select, update

from hakari.db.batching import Writer
from hakari.db.database import busy_error
from hakari.models import ApiToken, Attempt, Bank, SentForm
from hakari.services.accounts import sent_forms
from hakari.services.banks import banks
from hakari.web.http.staff import LOGIN_COOKIE
from hakari.web.main import create_app
from tests.support.api import spread_items
from tests.support.forms import form_to


def key_in(page):
    return {"once": re.search(r'name="once" value="(.+?)"', page.text)[1]}


def count(database, table, **where):
    with database.reading() as session:
        return session.scalar(select(func.count()).select_from(table).filter_by(**where))


@pytest.fixture
def pages(teacher, pages_of):
    return pages_of(teacher)


def test_a_repeat_gets_the_first_reply_and_a_changed_form_is_new(pages, database):
    key = key_in(pages.get("/banks"))
    first, again, other = (pages.post("/banks", key | {"name": name}) for name in "AAB")
    assert first.url == again.url != other.url
    assert "The bank was created." in again.text
    pages.post("/banks", key_in(pages.get("/banks")) | {"name": "A"})
    assert [count(database, Bank, name=name) for name in "AB"] == [2, 1]


def test_a_repeat_at_another_process_waits_for_the_first(
    pages, pages_of, teacher, settings, database, clock, monkeypatch
):
    form, waiting = key_in(pages.get("/banks")) | {"name": "A"}, threading.Event()
    new_bank, find = banks.NewBank.model_validate, sent_forms.find
    monkeypatch.setattr(sent_forms, "find", lambda *a, **k: waiting.set() or find(*a, **k))
    monkeypatch.setattr(
        banks.NewBank, "model_validate", lambda raw: waiting.wait(10) and new_bank(raw)
    )
    with TestClient(create_app(settings, database, clock)) as client, ThreadPoolExecutor() as pool:
        other = pages_of(teacher)
        other.client, other.secret = client, pages.secret
        first, second = pool.map(lambda one: one.post("/banks", form), (pages, other))
    assert waiting.is_set()
    assert (first.url, first.status_code) == (second.url, 200)
    assert count(database, Bank, name="A") == 1


def test_a_refused_form_can_be_sent_again(pages, teacher, admin):
    here = f"/banks/{teacher.bank()}/sharing"
    form = key_in(pages.get(here)) | {"name": "Newcomer"}
    assert pages.post(here, form).status_code == 422
    admin.post("/users", {"name": "Newcomer"})
    assert "The bank was shared" in pages.post(here, form).text


def test_a_token_is_shown_again_only_to_its_login_and_is_not_stored(pages, database, clock):
    form = key_in(pages.get("/account")) | {"label": "Scripts"}
    token = re.search(r"hk_\w+", pages.post("/account/tokens", form).text)[0]
    clock.advance(hours=11)
    assert token in pages.post("/account/tokens", form).text
    assert count(database, ApiToken, label="Scripts") == 1
    with database.reading() as session:
        assert token.encode() not in session.scalars(select(SentForm.reply)).one()
    sent = pages.post("/account/tokens", form).request
    pages.client.cookies.delete(LOGIN_COOKIE)
    next_person = pages.client.post(sent.url, content=sent.read())
    assert next_person.url.path == "/sign-in"


def test_stored_replies_expire(pages, database, clock):
    for name in "AB":
        clock.advance(hours=1)
        pages.post("/banks", key_in(pages.get("/banks")) | {"name": name})
    assert count(database, SentForm) == 1


def test_a_form_whose_process_died_is_not_acted_on_again(pages, database, clock):
    form = key_in(pages.get("/banks")) | {"name": "A"}
    pages.post("/banks", form)
    with database.writing() as session:
        session.execute(update(SentForm).values(reply=None))
    clock.advance(minutes=3)
    assert "may have taken effect" in pages.post("/banks", form).text
    assert count(database, Bank, name="A") == 1


def test_start_makes_one_attempt_and_no_other_site_gets_its_reply(client, teacher, database):
    test_id = teacher.test(teacher.bank(spread_items()))
    here = f"/t/{test_id}"
    form = key_in(client.get(here)) | {"examinee": "Student 01"}
    first = client.post(here, data=form)
    client.cookies.clear()  # the browser dropped that reply
    again = client.post(here, data=form)
    assert (again.url, again.status_code) == (first.url, 200)
    assert count(database, Attempt, test_id=test_id) == 1
    assert client.post(here, data=form, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403


def test_a_start_during_an_outage_can_be_tried_again(client, teacher, monkeypatch):
    here = f"/t/{teacher.test(teacher.bank(spread_items()))}"
    form = key_in(client.get(here)) | {"examinee": "Student 01"}

    async def busy(*_):
        raise busy_error()

    with monkeypatch.context() as patch:
        patch.setattr(Writer, "write", busy)
        refused = client.post(here, data=form)
    assert refused.status_code == 503
    assert "Question 1" in client.post(here, data=form_to(here, refused)).text


def test_after_an_ended_sign_in_the_form_is_come_back_to(pages, database, clock):
    form = key_in(pages.get("/banks")) | {"name": "A", "here": "/banks?offset=50"}
    clock.advance(hours=13)
    assert pages.post("/banks", form).url.params["back"] == "/banks?offset=50"
    assert pages.get("/tests/new?bank_id=b").url.params["back"] == "/tests/new?bank_id=b"
    assert count(database, SentForm) == 0
