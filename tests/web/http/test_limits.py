import json
from importlib.resources import files

import pytest
from fastapi.testclient import TestClient

from hakari.errors import TooManyError
from hakari.questions.item import parse_items
from hakari.services.attempts.caches import render_item
from hakari.services.attempts.entry import open as open_entry
from hakari.services.attempts.entry.admission import current_test
from hakari.services.cache import Cache
from hakari.services.installation import demo_test_id
from hakari.web.http import middleware
from hakari.web.main import create_app
from tests.support.api import Caller, add_user, choice_item
from tests.support.browser import PHONE

JSON = {"content-type": "application/json"}
PAST_ANYONES = b" " * (middleware.PUBLIC_LIMIT + 1)


@pytest.fixture
def process(settings, database, clock, monkeypatch):
    """A stranger at a web process that has just started, with these settings."""

    def start(address="first", **changes):
        monkeypatch.setattr(open_entry, "_counts", Cache(8))
        app = create_app(settings.model_copy(update=changes), database, clock)
        return Caller(TestClient(app, client=(address, 1)))

    return start


def try_start(caller, test_id):
    return caller.send("POST", f"/tests/{test_id}/attempts", json={"examinee": "Student 01"})


def test_an_address_may_start_only_so_many_in_all_processes(teacher, process, clock):
    test = teacher.test()
    replies = [try_start(process(guest_starts=3), test) for _ in range(4)]
    assert [reply.status_code for reply in replies] == [201, 201, 201, 429]
    assert replies[-1].headers["retry-after"] == "300"
    here = process(guest_starts=3)
    assert here.client.post(f"/t/{test}", data={"examinee": "Student 01"}).status_code == 429
    Caller(here.client, teacher.token).start(test)
    process("second", guest_starts=3).start(test)
    clock.advance(minutes=5)
    here.start(test)


def test_a_high_limit_is_exact_over_the_rows_of_all_processes(
    teacher, database, clock, monkeypatch
):
    test, limits = teacher.test(), open_entry.GuestLimits("first", starts=1000, questions=100)
    with database.transaction() as connection, monkeypatch.context() as patch:
        cached = current_test(connection, test).test
        for pid in range(1000):
            patch.setattr("os.getpid", lambda pid=pid: pid)
            open_entry.admit(connection, cached, "Student 01", limits, clock())
        with pytest.raises(TooManyError, match="from here"):
            open_entry.admit(connection, cached, "Student 01", limits, clock())


def test_processes_together_do_not_overfill_a_test(teacher, process, monkeypatch):
    test, stranger = teacher.test(), process(open_test_questions=20)
    statuses = []
    for memory in [Cache(8), Cache(8)] * 3:
        monkeypatch.setattr(open_entry, "_counts", memory)
        statuses.append(try_start(stranger, test).status_code)
    assert statuses == [201] * 4 + [429] * 2


def test_a_full_open_test_takes_only_its_owners_starts(teacher, process, clock):
    test = teacher.test()
    stranger = process(open_test_questions=10)
    assert [try_start(stranger, test).status_code for _ in range(3)] == [201, 201, 429]
    clock.advance(days=2)
    elsewhere = process("second", open_test_questions=10)
    assert "full" in try_start(elsewhere, test).json()["detail"]
    Caller(elsewhere.client, teacher.token).start(test)
    assert len(teacher.results(test)) == 3


def test_the_full_demo_drops_old_attempts_and_no_recent_one(admin, process, database, clock):
    with database.reading() as session:
        demo = demo_test_id(session, "en")
    stranger = process(open_test_questions=10)
    stranger.start(demo)
    clock.advance(hours=20)
    recent = stranger.start(demo)
    assert try_start(stranger, demo).status_code == 429
    clock.advance(hours=5)
    newest = stranger.start(demo)
    assert try_start(stranger, demo).status_code == 429
    assert {row["attempt_id"] for row in admin.results(demo)} == {recent.id, newest.id}


@pytest.mark.parametrize("token", [None, "wrong"])
def test_a_strangers_upload_is_refused_unread(teacher, client, token):
    read = []

    def body():
        read.append(True)
        yield PAST_ANYONES

    headers = {"content-length": str(len(PAST_ANYONES)), **JSON}
    path = f"/banks/{teacher.bank()}/items"
    reply = Caller(client, token).send("POST", path, content=body(), headers=headers)
    assert (reply.status_code, read) == (413, [])
    assert "64 KB" in reply.json()["detail"]


def test_a_body_of_unstated_length_is_cut_off(teacher, stranger, client):
    test = teacher.test()
    for caller in (stranger, teacher):
        path = f"/tests/{test}/attempts"
        reply = caller.send("POST", path, content=iter([PAST_ANYONES]), headers=JSON)
        assert reply.status_code == 413
    for path in (f"/t/{test}", "/sign-in"):
        form = {"content-type": "application/x-www-form-urlencoded"}
        assert client.post(path, content=iter([PAST_ANYONES]), headers=form).status_code == 413


def test_staff_may_send_more_and_most_in_an_upload(teacher):
    bank, padding = teacher.bank(), b" " * middleware.STAFF_LIMIT

    def status(path, content, **headers):
        return teacher.send("POST", path, content=content, headers=JSON | headers).status_code

    assert status("/banks", b'{"name": "Bank"}' + PAST_ANYONES) == 201
    assert status("/banks", b'{"name": "Bank"}' + padding) == 413
    items = json.dumps([choice_item("new")]).encode()
    assert status(f"/banks/{bank}/items", items + padding) == 200
    too_long = {"content-length": str(middleware.UPLOAD_LIMIT + 1)}
    assert status(f"/banks/{bank}/items", items, **too_long) == 413


@pytest.mark.parametrize("depth", [50, 500, 20_000])
def test_deep_json_is_refused(teacher, depth):
    bank = teacher.bank()
    nested = "[" * depth + "]" * depth
    for path, body in (
        (f"/tests/{teacher.test(bank)}/attempts", f'{{"examinee": {nested}}}'),
        (f"/banks/{bank}/items", f'[{{"code": "x", "kind": "text", "answers": {nested}}}]'),
    ):
        assert teacher.send("POST", path, content=body, headers=JSON).status_code == 422


def test_json_with_a_charset_takes_the_long_way_to_the_same_reply(teacher):
    sitting = teacher.start(teacher.test(feedback="each", time_limit_seconds=60))
    direct = sitting.put(1, {"skip": True})
    headers = {"content-type": "application/json; charset=utf-8"}
    assert sitting.put(1, {"skip": True}, headers=headers) == direct


def test_a_question_page_with_all_that_it_loads_is_under_50_kb(server, database, browser):
    teacher = Caller(server.client, add_user(database, "teacher"))
    starter = json.loads((files("hakari") / "starter" / "maths.en.json").read_bytes())
    heaviest = max(starter, key=weight_of_html)
    test = teacher.test(teacher.bank([heaviest]), length=1, time_limit_seconds=600)
    with browser.new_context(viewport=PHONE) as context:
        page, loaded = context.new_page(), []
        context.request.post(f"{server.url}/t/{test}", form={"examinee": "A"}, max_redirects=0)
        page.on("response", lambda response: loaded.append(response))
        page.goto(server.url + context.cookies()[0]["path"])
        page.evaluate("document.fonts.ready")
        sizes = {
            response.url.split("?")[0].rpartition("/")[2]: len(response.body())
            for response in loaded
        }
    assert {"math.woff2", "in-place.js", "timer.js"} <= sizes.keys()
    assert sum(sizes.values()) < 50_000, sizes


def weight_of_html(item):
    wording = render_item(parse_items([item])[0])
    return len(wording.stem_html) + sum(map(len, wording.options_html))
