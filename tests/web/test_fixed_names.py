"""The names, statuses and fields that scripts rely on, walked through once as a script would."""

import io
import zipfile

from tests.support.api import Caller, choice_item, spread_items
from tests.support.banks import export, import_items
from tests.support.school import QUESTIONS

ITEMS = [
    choice_item("choice", topic="algebra", explanation="Why.", a=1.1, b=-0.4, provisional=True),
    choice_item("multi", kind="multi", difficulty="hard", text_format="html"),
    {"code": "number", "kind": "number", "stem": "?", "answers": ["3/4"], "tolerance": 0.001},
    {"code": "text", "kind": "text", "stem": "?", "answers": ["Paris"], "text_format": "plain"},
]


def part(found, **wanted):
    return {name: found[name] for name in wanted} == wanted


def test_banks_and_their_files(teacher):
    bank = teacher.post("/banks", {"name": "Algebra"}, status=201)
    assert part(bank, name="Algebra", item_count=0, auto_calibrate=True)
    listed, here = teacher.get("/banks?limit=1000"), f"/banks/{bank['id']}"
    assert listed["next"] is None
    assert {one["starter"] for one in listed["data"]} == {True, False}
    teacher.get("/banks?limit=1001", status=422)

    assert part(teacher.post(f"{here}/items", ITEMS), created=4, updated=0)
    assert part(teacher.post(f"{here}/items", ITEMS[:1]), created=0, updated=1)
    for sent, read in zip(ITEMS, teacher.get(f"{here}/items")["data"], strict=True):
        assert part(read, **{name: sent[name] for name in sent.keys() - {"difficulty"}})
        assert part(read, answer_count=0, flags=[])
        assert {type(read["a"]), type(read["b"])} == {float}

    for options in ({"dry_run": "true"}, {"partial": "true"}):
        imported = import_items(teacher, bank["id"], QUESTIONS, "q.txt", status=200, **options)
        assert part(imported, created=1, updated=0, skipped=[])
    refused = import_items(teacher, bank["id"], b'[{"code": "x"}]', "q.json", status=422)
    assert {"where", "why"} <= refused["errors"][0].keys()
    answers = teacher.import_responses(bank["id"], b"choice,text\n1,0\n0,\n")
    assert part(answers, persons=2, answers=3)
    teacher.import_responses(bank["id"], b"choice,other\n1,0\n0,1\n", status=422)

    formats = {
        "items": ("json", "csv", "xlsx", "gift", "moodle-xml", "qti"),
        "responses": ("csv", "xlsx"),
    }
    for what, names in formats.items():
        for name in names:
            file = io.BytesIO(export(teacher, bank["id"], what, format=name).content)
            assert zipfile.is_zipfile(file) == (name in ("xlsx", "qti"))


def test_tests_attempts_and_results(teacher, stranger, client):
    test = teacher.post("/tests", {"bank_id": teacher.bank(), "title": "Quiz"}, status=201)
    assert part(test, length=5, selection="nearest", feedback="score", access="open")
    assert test["time_limit_seconds"] is None
    assert 'name="examinee"' in client.get(test["url"]).text

    attempt = stranger.post(f"/tests/{test['id']}/attempts", {"examinee": "A"}, status=201)
    assert part(attempt, status="active", result=None)
    assert part(attempt["question"], position=1, kind="choice")
    assert attempt["question"]["stem_html"]
    assert attempt["question"]["options"][0].keys() >= {"id", "html"}
    examinee, here = Caller(client, attempt["token"]), f"/attempts/{attempt['id']}"
    assert "token" not in examinee.get(here)

    choice = {"choice": [attempt["question"]["options"][0]["id"]]}
    for position, answer, status in (
        (2, choice, 409),
        (1, {"skip": True}, 200),
        (1, {"skip": True}, 200),
        (1, choice, 409),
        *((later, {"skip": True}, 200) for later in range(2, 6)),
    ):
        last = examinee.call("PUT", f"{here}/answers/{position}", answer, status=status)
    assert part(last, status="finished", question=None)
    assert last["result"]["correct"] == 0

    [row] = teacher.get(f"/tests/{test['id']}/results")["data"]
    theta, se = last["result"]["theta"], last["result"]["se"]
    assert part(row, attempt_id=attempt["id"], examinee="A", status="finished", theta=theta, se=se)
    table = teacher.send("GET", f"/tests/{test['id']}/results?format=csv").content
    columns = table.decode("utf-8-sig").splitlines()[0].split(",")
    assert {"attempt_id", "examinee", "status", "theta", "se"} <= set(columns)
    workbook = teacher.send("GET", f"/tests/{test['id']}/results?format=xlsx").content
    assert zipfile.is_zipfile(io.BytesIO(workbook))


def test_calibrations(teacher, calibrate):
    bank = teacher.bank(spread_items())
    queued = teacher.post(f"/banks/{bank}/calibrations", {}, status=202)
    assert part(teacher.get(f"/calibrations/{queued['id']}"), status="queued", published=False)
    run = calibrate(bank)
    assert part(run, id=queued["id"], status="succeeded", published=False)
    assert run["reason"]


def test_errors_are_problem_details(teacher, stranger):
    for status, reply in (
        (401, stranger.send("GET", "/banks")),
        (404, teacher.send("GET", "/nothing")),
        (405, teacher.send("PUT", "/banks")),
        (422, teacher.send("POST", "/banks", json={})),
    ):
        assert reply.headers["content-type"] == "application/problem+json"
        assert reply.status_code == reply.json()["status"] == status
        assert reply.json().keys() >= {"type", "title", "detail"}
