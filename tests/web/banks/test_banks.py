import json

import pytest

from tests.support.api import choice_item, spread_items


def starter(caller):
    return next(bank for bank in caller.get("/banks")["data"] if bank["starter"])


def test_a_teacher_may_copy_the_starter_bank_but_not_change_it(teacher):
    source = starter(teacher)
    teacher.post(f"/banks/{source['id']}/items", [choice_item("x")], status=403)
    teacher.post(f"/banks/{source['id']}/calibrations", {}, status=403)
    copy = teacher.post(f"/banks/{source['id']}/copies", {"name": "Mine"}, status=201)
    theirs, mine = teacher.items(source["id"]), teacher.items(copy["id"])
    assert len(mine) == copy["item_count"] == 96
    assert all(item["provisional"] for item in mine.values())
    assert all({**mine[code], "id": 0} == {**item, "id": 0} for code, item in theirs.items())


def test_another_teachers_things_are_missing_and_an_admin_reaches_them(
    teacher, colleague, admin, stranger
):
    bank = teacher.bank()
    run = teacher.post(f"/banks/{bank}/calibrations", {})["id"]
    results = f"/tests/{teacher.test(bank)}/results"
    for path in (f"/banks/{bank}/items", results, f"/calibrations/{run}"):
        stranger.get(path, status=401)
        colleague.get(path, status=404)
        admin.get(path, status=200)
    colleague.post("/tests", {"bank_id": bank, "title": "T"}, status=404)
    assert bank not in [one["id"] for one in colleague.get("/banks")["data"]]


def test_items_need_no_parameters(teacher):
    items = teacher.items(teacher.bank([choice_item("x"), choice_item("y", difficulty="hard")]))
    assert [(i["a"], i["b"], i["provisional"]) for i in items.values()] == [
        (0.8, 0, True),
        (0.8, 1, True),
    ]


def test_a_known_code_becomes_a_new_revision_only_if_it_changed(teacher):
    bank = teacher.bank([choice_item("x"), choice_item("y")])
    sent = [choice_item("x", stem="New"), choice_item("y"), choice_item("z")]
    saved = teacher.post(f"/banks/{bank}/items", sent)
    assert (saved["created"], saved["updated"], saved["revised"]) == (1, 2, 1)
    assert [item["revision"] for item in teacher.items(bank).values()] == [2, 1, 1]


@pytest.mark.parametrize(
    ("edit", "earlier_answers", "kept"),
    [
        ({"stem": "Item x, reworded"}, "auto", 1),
        ({"stem": "Item x, reworded"}, "afresh", 0),
        ({"options": [{"text": "w1"}, {"text": "right", "correct": True}]}, "auto", 1),
        ({"options": [{"text": "right"}, {"text": "w1", "correct": True}]}, "auto", 0),
    ],
)
def test_an_edit_keeps_the_answers_or_starts_afresh(teacher, edit, earlier_answers, kept):
    bank = teacher.bank([choice_item("x")])
    teacher.start(teacher.test(bank, length=1)).finish()
    teacher.post(
        f"/banks/{bank}/items?earlier_answers={earlier_answers}", [choice_item("x", **edit)]
    )
    assert teacher.items(bank)["x"]["answer_count"] == kept


@pytest.mark.parametrize(
    ("fault", "field"),
    [
        ({"options": [{"text": "a"}, {"text": "b"}]}, "options"),
        ({"code": "good"}, "code"),
        ({"a": 0}, "a"),
        ({"b": float("nan")}, "b"),
        ({"stem": r"$\frac{1$"}, "stem"),
        ({"stem": "a\0b"}, "stem"),
        ({"topic": "\ud800"}, "topic"),
        ({"prior": {"a": -1}}, "prior"),
    ],
)
def test_one_bad_item_refuses_the_whole_upload(teacher, fault, field):
    bank = teacher.bank([])
    body = json.dumps([choice_item("good"), {**choice_item("bad"), **fault}])
    headers = {"Content-Type": "application/json"}
    reply = teacher.send("POST", f"/banks/{bank}/items", content=body, headers=headers)
    assert (reply.status_code, reply.headers["content-type"]) == (422, "application/problem+json")
    (error,) = reply.json()["errors"]
    assert error["where"].startswith("item 2 (")
    assert error["where"].endswith(field)
    assert teacher.items(bank) == {}


@pytest.mark.parametrize(
    "body",
    ['{"name": "a\\u0000"}', '{"name": "\\ud800"}', '{"\\ud800": 1}', '{"name": NaN}', "{", "[]"],
)
def test_a_bad_body_is_a_422(teacher, body):
    reply = teacher.send(
        "POST", "/banks", content=body, headers={"Content-Type": "application/json"}
    )
    assert reply.status_code == 422
    assert reply.json()["errors"]


def test_an_image_that_is_not_stored_is_refused(teacher):
    item = choice_item("x", stem=f"![a graph](/images/{'0' * 64})")
    refusal = teacher.post(f"/banks/{teacher.bank([])}/items", [item], status=422)
    assert refusal["errors"][0]["where"] == "x"


def test_a_nul_in_an_address_is_refused(teacher):
    teacher.get("/banks/a%00b", status=422)


def test_a_test_longer_than_its_usable_items_is_refused(teacher):
    bank = teacher.bank(spread_items(5))
    test = teacher.test(bank)
    teacher.patch(f"/banks/{bank}/items/{teacher.items(bank)['q0']['id']}", {"retired": True})
    refusal = teacher.post("/tests", {"bank_id": bank, "title": "T"}, status=422)
    assert refusal["errors"][0]["where"] == "length"
    teacher.post(f"/tests/{test}/attempts", {"examinee": "X"}, status=409)


def test_the_rules_of_a_test_are_fixed_once_it_is_taken(teacher):
    test = teacher.test()
    assert teacher.patch(f"/tests/{test}", {"length": 3})["title"] == "Quiz"
    assert teacher.start(test).finish()["result"]["answered"] == 3
    teacher.patch(f"/tests/{test}", {"length": 4}, status=409)
    assert teacher.patch(f"/tests/{test}", {"length": 3, "title": "New"})["title"] == "New"


def test_a_list_leads_on_to_its_end(teacher):
    path, codes = f"/banks/{teacher.bank()}/items?limit=5", []
    while path:
        page = teacher.get(path)
        codes += [item["code"] for item in page["data"]]
        path = page["next"] and page["next"].split("/api/v1")[1]
    assert codes == [f"q{index}" for index in range(12)]
