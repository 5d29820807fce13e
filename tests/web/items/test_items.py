"""Finding, editing and describing a bank's items, over REST."""

from types import SimpleNamespace

import numpy as np
import pytest
from sqlalchemy import select

from hakari.errors import UnavailableError
from hakari.models import Bank
from hakari.questions import typed_text
from hakari.services.items import saving
from hakari.services.permissions import HIDDEN
from tests.support.api import choice_item, option_id, spread_items
from tests.support.banks import export


def test_search_filter_and_sort(teacher):
    bank = teacher.bank(
        [
            choice_item("q10", stem="Ｅｑｕａｔｉｏｎ of 100% Ärger", topic="algebra", a=1.5, b=1),
            choice_item("q2", topic="algebra", a=0.2, b=-1),
            {"code": "n", "kind": "number", "stem": "An equation", "answers": ["1"]},
            choice_item("old"),
        ]
    )
    teacher.patch(f"/banks/{bank}/items/{teacher.items(bank)['old']['id']}", {"retired": True})
    teacher.import_responses(bank, "id,q2,n\na,1,0\nb,1,\n")
    expected = {
        "q=EQUATION": ["q10", "n"],
        "q=ärger algebra": ["q10"],
        "q=%25": ["q10"],
        "topic=algebra&sort=code": ["q2", "q10"],
        "topic=": ["n"],
        "kind=number": ["n"],
        "state=resting": ["q2"],
        "state=provisional": ["n"],
        "state=retired": ["old"],
        "state=flagged": [],
        "sort=difficulty&descending=true": ["q10", "n", "q2"],
        "sort=discrimination": ["q2", "n", "q10"],
        "sort=answers&limit=2&offset=1": ["n", "q2"],
    }
    for query, codes in expected.items():
        found = teacher.get(f"/banks/{bank}/items?{query}")["data"]
        assert [item["code"] for item in found] == codes, query


@pytest.mark.parametrize("change", [{"stem": "Reworded"}, {"topic": "new"}, {"b": 2.0}])
def test_the_second_of_two_edits_is_a_conflict(teacher, change):
    bank = teacher.bank([choice_item("x")])
    path = f"/banks/{bank}/items/{teacher.items(bank)['x']['id']}"
    read = teacher.send("GET", path)
    item, version = read.json(), {"If-Match": read.headers["etag"]}
    teacher.call("PUT", path, {**item, "code": "y"}, headers=version, status=422)
    saved = teacher.call("PUT", path, {**item, **change}, headers=version)
    teacher.call("PUT", path, {**item, "stem": "Mine"}, headers=version, status=409)
    assert teacher.get(path) == saved != item
    assert teacher.post(f"/banks/{bank}/items", [{**item, "stem": "Mine"}])["revised"] == 1


def test_only_new_refuses_a_known_code(teacher):
    bank = teacher.bank([choice_item("x")])
    sent = [choice_item("y"), choice_item("x", stem="Other")]
    refusal = teacher.post(f"/banks/{bank}/items?only_new=true", sent, status=409)
    assert [error["where"] for error in refusal["errors"]] == ["x"]
    assert [item["stem"] for item in teacher.items(bank).values()] == ["Item x"]


@pytest.mark.parametrize("meanwhile", ["nothing", "an edit", "a failure"])
def test_a_large_upload_is_hidden_until_it_is_whole(
    teacher, admin, database, monkeypatch, meanwhile
):
    bank, seen = teacher.bank([choice_item("q0")]), []

    def between_turns(_seconds):
        seen.append(
            [one["item_count"] for one in admin.get("/banks")["data"] if not one["starter"]]
        )
        if meanwhile == "an edit":
            teacher.post(f"/banks/{bank}/items", [choice_item("q5")])
        elif meanwhile == "a failure":
            raise UnavailableError("The disk is full.")

    monkeypatch.setattr(saving, "BATCH_SIZE", 4)
    monkeypatch.setattr(saving, "time", SimpleNamespace(sleep=between_turns))
    teacher.send("POST", f"/banks/{bank}/items", json=spread_items())
    assert seen[0] == [1]
    expected = {item["code"]: item["b"] for item in spread_items()}
    found = {code: item["b"] for code, item in teacher.items(bank).items()}
    assert found == ({"q0": 0} if meanwhile == "a failure" else expected)
    with database.reading() as session:
        assert not session.scalars(select(Bank).where(HIDDEN)).all()


def test_options_are_counted_over_attempts_and_files(teacher):
    bank = teacher.bank([choice_item("x")])
    path, test = (
        f"/banks/{bank}/items/{teacher.items(bank)['x']['id']}",
        teacher.test(bank, length=1),
    )
    for text in ("right", "w2", "w2"):
        sitting = teacher.start(test)
        sitting.reply({"choice": [option_id(sitting.state, text)]})
    teacher.start(test).reply({"skip": True})
    teacher.import_responses(bank, "id,x\na,A\nb,B\nc,D\nd,D\n")
    teacher.import_responses(bank, "id,x\ne,1\nf,0\n")
    usage = teacher.get(f"{path}/statistics")
    assert usage["chosen"] == [2, 1, 2, 2]
    names = ("answers", "right", "imported", "skipped", "unknown")
    assert [usage[name] for name in names] == [10, 3, 6, 1, 2]

    reordered = choice_item("x")
    reordered["options"].reverse()
    teacher.post(f"/banks/{bank}/items", [reordered])
    usage = teacher.get(f"{path}/statistics")
    assert (usage["chosen"], usage["unknown"], usage["right"]) == ([0] * 4, 9, 3)


def test_typed_answers_are_counted(teacher):
    bank = teacher.bank([{"code": "n", "kind": "number", "stem": "?", "answers": ["2"]}])
    test = teacher.test(bank, length=1)
    for text in ("3", "2", "3"):
        teacher.start(test).reply({"text": text})
    typed = teacher.get(f"/banks/{bank}/items/{teacher.items(bank)['n']['id']}/statistics")["typed"]
    assert [tuple(one.values()) for one in typed] == [("3", False, 2), ("2", True, 1)]


def test_the_observed_answers_follow_the_curve_unless_the_item_is_broken(teacher):
    rng, bank = np.random.default_rng(0), teacher.bank()
    theta = np.sort(rng.normal(size=3000))[:, None]
    marks = rng.random((3000, 12)) < 1 / (1 + np.exp(-1.7 * (theta - np.linspace(-2, 2, 12))))
    marks[:, 6] ^= True
    rows = [",".join(f"q{n}" for n in range(12)), *(",".join(map(str, row)) for row in marks * 1)]
    teacher.import_responses(bank, "\n".join(rows))

    def worst_gap(item):
        groups = teacher.get(f"/banks/{bank}/items/{item['id']}/statistics")["groups"]
        assert groups[0]["theta"] < -1 < 1 < groups[-1]["theta"]
        return max(abs(group["observed"] - group["expected"]) for group in groups)

    items = teacher.items(bank)
    assert worst_gap(items["q3"]) < 0.15 < 0.4 < worst_gap(items["q6"])


def test_history_lists_only_this_items_changes(teacher):
    bank = teacher.bank([choice_item("w", b=-3)])
    other_key = [{"text": "right"}, {"text": "w1", "correct": True}]
    for item in (
        choice_item("x", a=1, b=1),
        choice_item("y"),
        choice_item("x", a=1, b=2, stem="Reworded"),
        choice_item("x", options=other_key),
    ):
        teacher.post(f"/banks/{bank}/items", [item])
    history = teacher.get(f"/banks/{bank}/items/{teacher.items(bank)['x']['id']}/history")
    assert [(w["revision"], w["key_changed"], w["answers_count"]) for w in history["wordings"]] == [
        (3, True, True),
        (2, False, False),
        (1, False, False),
    ]
    assert [values["b"] for values in history["parameters"]] == [2, 2, 1]
    numbers = [values["set_number"] for values in history["parameters"]]
    assert numbers == sorted(set(numbers), reverse=True)
    content = history["wordings"][0]["content"]
    assert (len(content["options"]), content["answers"]) == (2, [])


def test_only_a_bank_that_no_test_uses_is_deleted(teacher, colleague, admin, calibrate):
    used, unused = teacher.bank(), teacher.bank()
    teacher.test(used)
    teacher.import_responses(unused, "id,q0,q1\na,1,0\nb,0,0\n")
    calibrate(unused)
    starter = next(one["id"] for one in teacher.get("/banks")["data"] if one["starter"])
    for caller, bank, status in (
        (teacher, used, 409),
        (admin, starter, 409),
        (teacher, starter, 403),
        (colleague, unused, 404),
        (teacher, unused, 204),
        (teacher, unused, 404),
    ):
        caller.call("DELETE", f"/banks/{bank}", status=status)
    assert len(teacher.items(used)) == 12


def test_a_large_bank_is_copied_out_of_sight(teacher, admin, monkeypatch):
    bank, seen = teacher.bank(), []
    pause = SimpleNamespace(sleep=lambda _: seen.append(len(admin.get("/banks")["data"])))
    before = len(admin.get("/banks")["data"])
    monkeypatch.setattr(saving, "BATCH_SIZE", 5)
    monkeypatch.setattr(saving, "time", pause)
    copy = teacher.post(f"/banks/{bank}/copies", {})["id"]
    assert seen == [before] * 3
    assert export(teacher, copy).content == export(teacher, bank).content


def test_search_finds_formulas_options_and_keys_and_topics_sort_naturally(teacher):
    options = [{"text": r"$2 \times y^2$", "correct": True}, {"text": "Élodie"}]
    bank = teacher.bank(
        [
            choice_item("a", stem="Zoë solves $x - 150 = 4$.", topic="10"),
            choice_item("b", options=options, topic="2"),
            {"code": "c", "kind": "text", "stem": "Where?", "answers": ["Zürich"], "topic": "1"},
        ]
    )

    def found(**query):
        listed = teacher.get(f"/banks/{bank}/items", params=query)["data"]
        return "".join(item["code"] for item in listed)

    expected = {"x-150": "a", "x − 150": "a", "zoe": "a", "x+150": "", "zurich": "c", "$": ""}
    expected |= {"elodie": "b", "2×y²": "b", "y^2": "b", r"\times": "b"}
    assert {words: found(q=words) for words in expected} == expected
    assert found(sort="topic") == "cba"


def test_nobody_is_said_to_have_chosen_an_option_that_they_never_saw(teacher):
    bank, item = teacher.bank([choice_item("x")]), choice_item("x")
    teacher.import_responses(bank, "id,x\na,A\nb,B\nc,C\n")
    sitting = teacher.start(teacher.test(bank, length=1))
    sitting.reply({"choice": [option_id(sitting.state, "right")]})
    item["options"][0]["text"], item["options"][1]["text"] = "another", "yet another"
    teacher.post(f"/banks/{bank}/items?earlier_answers=keep", [item])
    path = f"/banks/{bank}/items/{teacher.items(bank)['x']['id']}"
    usage = teacher.get(f"{path}/statistics")
    assert (usage["chosen"], usage["unknown"]) == ([0, 0, 1, 0], 3)
    assert teacher.get(f"{path}/history")["wordings"][0]["key_changed"]


def test_a_probable_slip_is_taken_with_a_warning(teacher):
    sent = [choice_item("x", stem="Expand $x^3 $", b=0)]
    [warning] = teacher.post(f"/banks/{teacher.bank([])}/items", sent)["warnings"]
    assert warning.startswith('x: Examinees would see "$x^3 $"')


def test_the_same_key_marks_again_what_older_rules_marked_wrong(teacher, monkeypatch):
    bank = teacher.bank([{"code": "x", "kind": "text", "stem": "?", "answers": ["Paris"]}])
    test = teacher.test(bank, length=1)
    with monkeypatch.context() as older:
        older.setattr(typed_text, "matches", lambda text, key, **_: text == key)
        sitting = teacher.start(test)
        sitting.reply({"text": "Paris."})
    assert teacher.get(f"/tests/{test}/results")["data"][0]["correct"] == 0
    path = f"/banks/{bank}/items/{teacher.items(bank)['x']['id']}/key"
    assert teacher.post(path, {})["now_right"] == 1
    assert teacher.get(f"/tests/{test}/results")["data"][0]["correct"] == 1


def test_history_is_whole_and_dates_values_by_their_own_change(teacher, clock):
    bank = teacher.bank([choice_item("x", b=1)])
    path = f"/banks/{bank}/items/{teacher.items(bank)['x']['id']}/history"
    first = teacher.get(path)["parameters"]
    clock.advance(hours=1)
    for number in range(41):
        sent = [choice_item("x", explanation=str(number)), choice_item(f"n{number}")]
        teacher.post(f"/banks/{bank}/items", sent)
    history = teacher.get(path)
    assert (history["parameters"], len(history["wordings"])) == (first, 42)


@pytest.mark.parametrize(("answered_since", "counted"), [(False, 2), (True, 0)])
def test_an_earlier_wording_is_restored(teacher, answered_since, counted):
    bank = teacher.bank([{"code": "x", "kind": "number", "stem": "2+2?", "answers": ["4"]}])
    teacher.import_responses(bank, "id,x\na,1\nb,0\n")
    other = {"code": "x", "kind": "number", "stem": "How many legs has a dog?", "answers": ["4"]}
    assert teacher.post(f"/banks/{bank}/items", [other])["started_afresh"] == ["x"]
    if answered_since:
        teacher.start(teacher.test(bank, length=1)).reply({"text": "4"})
    path = f"/banks/{bank}/items/{teacher.items(bank)['x']['id']}/revisions"
    teacher.post(f"{path}/3/restore", status=404)
    for _ in range(2):
        item = teacher.post(f"{path}/1/restore")
        assert (item["stem"], item["revision"], item["answer_count"]) == ("2+2?", 3, counted)


def test_retiring_is_in_the_audit_log_once(teacher):
    bank = teacher.bank([choice_item("x")])
    path = f"/banks/{bank}/items/{teacher.items(bank)['x']['id']}"
    for retired in (True, True, False):
        teacher.patch(path, {"retired": retired})
    details = [entry["detail"] for entry in teacher.get("/audit")["data"]]
    assert [detail for detail in details if '"x"' in detail] == [
        'The question "x" was brought back.',
        'The question "x" was retired.',
    ]
