import html
import re
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from sqlalchemy import select

from hakari.models import AuditEvent, Bank
from hakari.server import worker
from hakari.services.banks.answers import load_answers
from hakari.services.calibration import snapshot, workflow
from hakari.services.corrections import backlog, keys, remarking
from hakari.services.items import flags
from tests.support.api import choice_item
from tests.support.results import FORM, eap, form_items, pick, sit


class Scene:
    """A four-question form whose q1 is keyed "right", though "w1" (option 2) is right."""

    def __init__(self, teacher, database, items=None, **settings):
        self.teacher, self.database = teacher, database
        self.bank_id = teacher.bank(items or form_items(), **settings)
        self.test_id = teacher.test(self.bank_id, form=FORM, feedback="review")
        self.path = f"/banks/{self.bank_id}/items/{self.item()['id']}/key"

    def item(self):
        return self.teacher.items(self.bank_id)["q1"]

    def sit(self, name="Student 01", **picks):
        return sit(self.teacher, self.test_id, name, **picks)

    def correct(self, **body):
        return self.teacher.post(self.path, {"options": [2], **body})

    def preview(self, **body):
        return self.teacher.post(self.path + "?dry_run=true", {"options": [2], **body})

    def edit(self, texts=("right", "w1", "w2", "w3"), key="right", earlier="auto", **fields):
        options = [{"text": text, "correct": text == key} for text in texts]
        path = f"/banks/{self.bank_id}/items?earlier_answers={earlier}"
        self.teacher.post(path, [choice_item("q1", options=options, **fields)])

    def record(self, sitting):
        return self.teacher.get(f"/tests/{self.test_id}/attempts/{sitting.id}")

    def calibration_marks(self):
        with self.database.reading() as session:
            answers = load_answers(session, self.bank_id)
        q1 = answers.item_pk == np.unique(answers.item_pk)[1]
        return answers.marks[q1][np.argsort(np.abs(answers.person[q1]))].tolist()


@pytest.fixture
def scene(teacher, database):
    return Scene(teacher, database)


def test_a_correction_previews_rescores_keeps_the_old_result_and_feeds_calibration(scene, teacher):
    gains, loses = scene.sit("Gains", q1="w1", q3="w2"), scene.sit("Loses")
    scene.sit("Still wrong", q1="w2")
    scene.sit("Skipped", q1=None)
    issued = teacher.results(scene.test_id)

    effect = scene.preview()
    assert (effect["answers"], effect["now_right"], effect["now_wrong"]) == (4, 1, 1)
    assert [one["examinee"] for one in effect["affected"]] == ["Loses", "Gains"]
    assert teacher.results(scene.test_id) == issued and scene.item()["revision"] == 1

    assert scene.correct(revision=effect["revision"]) == effect
    rows = teacher.results(scene.test_id)
    assert rows[2:] == issued[2:]
    for sitting, marks, row, old, shown in zip(
        (gains, loses),
        ([1, 1, 1, 0], [1, 0, 1, 1]),
        rows,
        issued,
        effect["affected"][::-1],
        strict=False,
    ):
        path = [eap(form_items()[:count], marks[:count]) for count in range(1, 5)]
        record = scene.record(sitting)
        assert np.array([(s["theta"], s["se"]) for s in record["steps"]]) == approx(
            np.array(path), abs=1e-6
        )
        assert (row["theta"], row["se"], row["correct"]) == approx((*path[-1], 3), abs=1e-6)
        assert row["corrected"] and shown["after"]["theta"] == approx(row["theta"])
        [former] = record["former_results"]
        assert (former["theta"], former["correct"]) == (old["theta"], old["correct"])
        assert sitting.reload()["result"]["theta"] == row["theta"]
    review = gains.state["review"][1]
    assert review["correct"] and review["right_choice"] == review["choice"]
    assert scene.calibration_marks() == [1, 0, 0, 0]
    assert (scene.item()["revision"], scene.item()["answer_count"]) == (2, 4)
    with scene.database.reading() as session:
        assert session.get(Bank, scene.bank_id).marks_version == 1
        assert any("became right: 1" in one for one in session.scalars(select(AuditEvent.detail)))


def test_each_attempt_is_rescored_on_its_own_set(scene, teacher):
    early = scene.sit("Early", q1="w1")
    moved = [{**item, "b": item["b"] + 1} for item in form_items()]
    teacher.post(f"/banks/{scene.bank_id}/items", moved)
    late = scene.sit("Late", q1="w1")
    scene.correct()
    for sitting, items in ((early, form_items()), (late, moved)):
        assert sitting.reload()["result"]["theta"] == approx(eap(items, [1] * 4)[0], abs=1e-6)


def test_attempts_under_way_are_marked_by_the_corrected_key(scene):
    looking, past = scene.sit("Looking", stop_at="q1"), scene.sit("Past", q1="w1", stop_at="q3")
    scene.correct()
    pick(looking, "w1")
    for sitting in (looking, past):
        assert sitting.finish()["result"]["theta"] == approx(eap(form_items(), [1] * 4)[0])
        assert scene.record(sitting)["former_results"] == []


@pytest.mark.parametrize("replies_meanwhile", [1, 2])
@pytest.mark.parametrize(
    "moment", [(keys, "pause_writers"), (flags, "clear")], ids=["early", "late"]
)
def test_a_question_served_during_the_corrections_transaction_gets_the_new_key(
    scene, monkeypatch, moment, replies_meanwhile
):
    sitting, replies = scene.sit(stop_at="q0"), ["right", "w1", "right", "right"]
    original, sent = getattr(*moment), []

    def meanwhile(*args, **kwargs):
        monkeypatch.setattr(*moment, original)
        sent.extend(examinee.submit(pick, sitting, one) for one in replies[:replies_meanwhile])
        wait(sent, timeout=0.2)  # they may have to wait for the commit
        return original(*args, **kwargs)

    monkeypatch.setattr(*moment, meanwhile)
    with ThreadPoolExecutor(1) as examinee:
        scene.correct()
    assert [one.exception() for one in sent] == [None] * replies_meanwhile
    for reply in replies[replies_meanwhile:]:
        pick(sitting, reply)
    assert sitting.reload()["result"]["theta"] == approx(eap(form_items(), [1] * 4)[0], abs=1e-6)
    review = sitting.state["review"][1]
    assert review["correct"] and review["right_choice"] == review["choice"]


@pytest.mark.parametrize(
    ("item", "replies", "key"),
    [
        (
            {"kind": "multi", "options": [{"text": t, "correct": t != "c"} for t in "abc"]},
            (["a", "c"], ["a", "b"], ["a"]),
            {"options": [1, 3]},
        ),
        (
            {"kind": "number", "answers": ["4/3"]},
            ("0.76", "4/3", "1"),
            {"answers": ["3/4"], "tolerance": 0.02},
        ),
        ({"kind": "text", "answers": ["Lyon"]}, ("paris", "Lyon", "Nice"), {"answers": ["Paris"]}),
    ],
)
def test_every_kind_of_question_is_marked_again(teacher, item, replies, key):
    bank_id = teacher.bank([{"code": "q", "stem": "Which?", **item}])
    test_id = teacher.test(bank_id, length=1)
    for reply in replies:
        sitting = teacher.start(test_id)
        ids = [o["id"] for o in sitting.state["question"]["options"] if o["html"] in reply]
        sitting.reply({"choice": ids} if ids else {"text": reply})
    assert [row["correct"] for row in teacher.results(test_id)] == [0, 1, 0]
    teacher.post(f"/banks/{bank_id}/items/{teacher.items(bank_id)['q']['id']}/key", key)
    assert [row["correct"] for row in teacher.results(test_id)] == [1, 0, 0]


def test_an_unscored_question_changes_its_mark_and_no_result(teacher, database):
    items = form_items()
    items[1] = choice_item("q1")
    scene = Scene(teacher, database, items)
    scene.test_id = teacher.test(scene.bank_id, form=["q0", "q2"], pretest_count=1)
    sitting = scene.sit(q1="w1")
    issued = teacher.results(scene.test_id)
    assert scene.correct()["now_right"] == 1
    assert teacher.results(scene.test_id) == issued
    assert [step["review"]["correct"] for step in scene.record(sitting)["steps"]] == [True] * 3

    q0 = teacher.items(scene.bank_id)["q0"]["id"]
    teacher.post(f"/banks/{scene.bank_id}/items/{q0}/key", {"options": [2]})
    expected = eap([items[0], items[2]], [0, 1])[0]
    assert teacher.results(scene.test_id)[0]["theta"] == approx(expected, abs=1e-6)


def test_answers_from_before_an_edit_of_the_key_alone_are_marked_and_count_again(scene):
    before = scene.sit("Before", q1="w1")
    scene.edit(key="w1")
    scene.sit("After", q1="w1")
    assert scene.item()["answer_count"] == 1
    scene.teacher.post(scene.path, {"reach_back": False}, status=422)

    assert scene.correct()["now_right"] == 1
    assert before.reload()["result"]["correct"] == 4
    assert (scene.item()["revision"], scene.calibration_marks()) == (2, [1, 1])


def test_answers_to_a_different_question_under_the_same_code_are_not_touched(scene):
    before = scene.sit(q1="w1")
    scene.edit(key="w2", stem="Item q1<", earlier="afresh", text_format="html")
    assert scene.correct()["answers"] == 0
    assert before.reload()["result"]["correct"] == 3


def test_answers_about_another_text_of_the_passage_are_not_touched(scene):
    scene.edit(passage={"code": "table", "text": "Ann has 3, and Bo has 5."})
    before = scene.sit()
    scene.edit(key="w2", passage={"code": "table", "text": "Ann has 7, and Bo has 5."})
    assert scene.correct()["answers"] == 0
    assert before.reload()["result"]["correct"] == 4


def test_answers_to_reordered_options_keep_their_marks_and_leave_calibration(scene):
    before = scene.sit("Before")
    scene.edit(texts=("w2", "w1", "right", "w3"))
    scene.sit("After", q1="w1")
    effect = scene.correct()
    assert (effect["left_alone"], effect["now_right"], effect["now_wrong"]) == (1, 1, 0)
    assert before.reload()["result"]["correct"] == 4
    assert scene.calibration_marks() == [1]


@pytest.mark.parametrize(("keep", "marks"), [(False, [0, 1, 0]), (True, [0, 1, 0, 1, 0])])
def test_imported_choices_are_marked_again_and_bare_marks_are_set_aside(scene, keep, marks):
    scene.teacher.import_responses(scene.bank_id, b"id,q0,q1\np1,A,A\np2,B,B\np3,A,C\n")
    scene.teacher.import_responses(scene.bank_id, b"id,q0,q1\np4,1,1\np5,1,0\n")
    effect = scene.correct(keep_imported_marks=keep)
    assert (effect["imported_changed"], effect["imported_set_aside"]) == (2, 0 if keep else 2)
    assert sorted(scene.calibration_marks()) == sorted(marks)


def test_a_flagged_item_returns_to_use_and_a_calibration_is_queued(
    teacher, database, calibrate, pages_of
):
    rng, codes = np.random.default_rng(0), [f"q{index}" for index in range(20)]
    items = [choice_item(code, a=1.0, b=0.0) for code in codes]
    scene = Scene(teacher, database, items, auto_calibrate=True)
    right = rng.logistic(size=(400, 20)) < 1.7 * rng.normal(size=(400, 1))
    picks = np.where(right, "A", rng.choice(list("BCD"), right.shape))
    picks[:, 1] = np.where(right[:, 1], "B", rng.choice(list("ACD"), 400))
    teacher.import_responses(scene.bank_id, "\n".join(map(",".join, [codes, *picks])).encode())
    assert calibrate(scene.bank_id)["published"]
    assert scene.item()["resting"] and scene.item()["flags"][0]["kind"] == "wrong_key"
    pages, results = pages_of(teacher), f"/tests/{teacher.test(scene.bank_id)}/results"
    assert "key may be wrong: 1." in pages.get(results).text

    scene.correct()
    assert "key may be wrong" not in pages.get(results).text
    item = scene.item()
    assert (item["resting"], item["flags"], item["a"], item["b"]) == (False, [], 1.0, 0.0)
    runs = teacher.get(f"/banks/{scene.bank_id}/calibrations")["data"]
    assert {run["status"] for run in runs} == {"succeeded", "queued"}
    assert calibrate(scene.bank_id)["published"]
    item = scene.item()
    assert item["flags"] == [] and item["a"] == approx(1, abs=0.3)

    scene.teacher.post(scene.path, {"explanation": "It is the second."})
    assert scene.item()["a"] == item["a"]


def test_a_run_never_sets_the_old_marks_beside_the_new_key(scene, calibrate, monkeypatch):
    """It would flag the question that has just been put right."""
    scene.sit(q1="w1")
    read_steps, recalibrate, seen = snapshot.read_steps, workflow.recalibrate, []

    def overtaken(*args):
        monkeypatch.setattr(snapshot, "read_steps", read_steps)
        steps = read_steps(*args)
        scene.correct()
        return steps

    def watched(given, **options):
        seen.append((given.listed[1].right, given.responses.marks.tolist()))
        return recalibrate(given, **options)

    monkeypatch.setattr(snapshot, "read_steps", overtaken)
    monkeypatch.setattr(workflow, "recalibrate", watched)
    calibrate(scene.bank_id)
    assert seen == [([1], [1, 1, 1, 1])]


def test_a_prior_that_was_measured_with_the_wrong_key_is_given_up(teacher, database):
    items = form_items()
    items[1]["a"] = 0.1
    scene = Scene(teacher, database, items)
    teacher.post(scene.path, {"explanation": "The key is as it was."})
    assert scene.item()["a"] == 0.1
    scene.correct()
    assert (scene.item()["resting"], scene.item()["provisional"]) == (False, True)


def test_names_are_shown_only_from_tests_that_the_user_may_see(scene, teacher, colleague, admin):
    teacher.post(f"/banks/{scene.bank_id}/shares", {"name": "colleague"})
    sit(colleague, colleague.test(scene.bank_id, form=FORM), "Theirs")
    scene.sit("Mine")
    teacher.start(scene.test_id, preview=True).finish()
    effect = scene.preview()
    assert [one["examinee"] for one in effect["affected"]] == ["Mine"]
    assert (effect["now_wrong"], effect["elsewhere"]) == (2, 1)
    assert len(admin.post(scene.path + "?dry_run=true", {"options": [2]})["affected"]) == 2


def test_only_the_banks_managers_may_correct_a_key(scene, colleague, stranger, pages_of):
    for query in ("", "?dry_run=true"):
        colleague.post(scene.path + query, {"options": [2]}, status=404)
        stranger.post(scene.path + query, {"options": [2]}, status=401)
    assert pages_of(colleague).get(scene.path).status_code == 404
    assert pages_of(colleague).post(scene.path, {"options": 2}).status_code == 404


def test_a_key_that_cannot_be_used_is_refused_by_field(scene):
    for body, field in [
        ({"options": []}, "options"),
        ({"options": [5]}, "options"),
        ({"options": [1]}, "options"),
        ({"answers": ["3"]}, "answers"),
        ({"options": [2], "explanation": "a\0"}, "explanation"),
    ]:
        assert scene.teacher.post(scene.path, body, status=422)["errors"][0]["where"] == field


def test_an_edit_since_the_preview_is_a_conflict(scene):
    revision = scene.preview()["revision"]
    scene.edit(explanation="New.")
    scene.teacher.post(scene.path, {"options": [2], "revision": revision}, status=409)


def test_a_correction_that_fails_midway_leaves_nothing(scene, teacher, monkeypatch):
    scene.sit()
    issued, store = teacher.results(scene.test_id), remarking.store

    def store_and_fail(session, rescored, **kwargs):
        store(session, rescored, **kwargs)
        if rescored.scores():
            raise OSError

    monkeypatch.setattr(remarking, "store", store_and_fail)
    with pytest.raises(OSError):
        scene.correct()
    assert teacher.results(scene.test_id) == issued and scene.item()["revision"] == 1


def test_a_large_correction_does_what_its_preview_said(scene, teacher, monkeypatch):
    monkeypatch.setattr(backlog, "ATTEMPTS_AT_ONCE", 2)
    sittings = [scene.sit(f"P{n}", q1=one) for n, one in enumerate(["w1", "right"] * 2 + ["w2"])]
    under_way = scene.sit("Under way", q1="w1", stop_at="q3")
    effect = scene.preview()
    assert scene.correct() == effect and (effect["now_right"], effect["now_wrong"]) == (3, 2)
    under_way.finish()
    expected = [eap(form_items(), [1, mark, 1, 1])[0] for mark in (1, 0, 1, 0, 0, 1)]
    assert [row["theta"] for row in teacher.results(scene.test_id)] == approx(expected, abs=1e-6)
    assert [len(scene.record(one)["former_results"]) for one in sittings] == [1, 1, 1, 1, 0]
    assert sittings[0].reload()["review"][1]["correct"]


@pytest.mark.parametrize("then", ["worker", "correction", "calibration"])
def test_a_large_correction_that_is_cut_off_is_finished(scene, clock, monkeypatch, calibrate, then):
    monkeypatch.setattr(backlog, "ATTEMPTS_AT_ONCE", 2)
    sittings, mark = [scene.sit(f"P{n}", q1="w1") for n in range(5)], backlog.mark_attempts

    def fail_at_the_last(session, new, pks, now):
        mark(session, new, pks, now)
        if len(pks) == 1:
            raise OSError

    def finish(*_):
        worker.finish_corrections(scene.database, clock() + timedelta(minutes=1))

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(backlog, "mark_attempts", fail_at_the_last)
        scene.correct()
    assert scene.calibration_marks() == [0, 1, 1, 1, 1]
    if then == "worker":
        finish()
    elif then == "correction":
        scene.correct(explanation="It is w1.")
    else:  # which waits for the worker
        monkeypatch.setattr(snapshot, "time", SimpleNamespace(sleep=finish))
        calibrate(scene.bank_id)
    assert scene.calibration_marks() == [1] * 5
    assert [len(scene.record(one)["former_results"]) for one in sittings] == [1] * 5
    with scene.database.reading() as session:
        assert not backlog.abandoned(session, clock() + timedelta(days=1))


def test_another_correction_between_scoring_and_storing_is_not_lost(scene, monkeypatch):
    sitting, prepare = scene.sit(), keys.prepare
    q3 = scene.teacher.items(scene.bank_id)["q3"]["id"]

    def meanwhile(items):
        monkeypatch.undo()
        scene.teacher.post(f"/banks/{scene.bank_id}/items/{q3}/key", {"options": [2]})
        return prepare(items)

    monkeypatch.setattr(keys, "prepare", meanwhile)
    scene.correct()
    expected = eap(form_items(), [1, 0, 1, 0])[0]
    assert sitting.reload()["result"]["theta"] == approx(expected, abs=1e-6)
    assert [former["correct"] for former in scene.record(sitting)["former_results"]] == [4, 3]


def test_the_page_previews_and_applies_what_it_showed(scene, pages_of):
    sitting, pages = scene.sit("<b>", q1="w1"), pages_of(scene.teacher)
    unflagged = pages.get(scene.path + "?suggested=replace").text
    assert re.findall(r'value="(\d)" checked', unflagged) == ["1"]
    refused = pages.post(scene.path + "/preview", {"revision": 1})
    assert refused.status_code == 422 and 'id="options-error"' in refused.text

    shown = pages.post(scene.path + "/preview", {"options": [1, 2], "revision": 1}).text
    assert "&lt;b&gt;" in shown and "<b>" not in shown
    confirming = shown.split(f'action="{scene.path}"')[1].split("</form>")[0]
    fields = {}
    for name, value in re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', confirming):
        fields.setdefault(name, []).append(html.unescape(value))
    assert pages.post(scene.path, fields, follow_redirects=False).status_code == 303
    assert pages.post(scene.path, fields | {"once": ""}).status_code == 409
    assert sitting.reload()["result"]["correct"] == 4
    record = pages.get(f"/tests/{scene.test_id}/attempts/{sitting.id}").text
    assert "Earlier results" in record and "was corrected" in record


def test_the_page_keeps_a_typed_key_that_it_refuses(teacher, pages_of):
    bank_id = teacher.bank([{"code": "n", "kind": "number", "stem": "Half?", "answers": ["2"]}])
    path = f"/banks/{bank_id}/items/{teacher.items(bank_id)['n']['id']}/key"
    refused = pages_of(teacher).post(
        path + "/preview", {"answers": "1/2\r\nhalf", "tolerance": "0.1"}
    )
    assert refused.status_code == 422 and 'id="answers-error"' in refused.text
    assert "1/2\nhalf" in refused.text and 'value="0.1"' in refused.text
