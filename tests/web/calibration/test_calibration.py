import csv
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from hakari.irt.adaptive.pool import Pool
from hakari.irt.models.parameters import Parameters
from hakari.server import running, worker
from hakari.services.calibration import workflow
from hakari.services.calibration.snapshot import take_snapshot
from hakari.services.jobs import jobs
from tests.support.answers import response_file, take_test
from tests.support.api import Caller, add_user, choice_item, spread_items

TRUTH = spread_items()


@pytest.fixture
def bank(teacher):
    """Items without parameters, and 300 people's answers to them."""
    bank = teacher.bank([choice_item(item["code"]) for item in TRUTH])
    assert teacher.import_responses(bank, response_file(TRUTH))["answers"] == 3600
    return bank


def live_b(teacher, bank):
    return [item["b"] for item in teacher.items(bank).values()]


def theta_under(items, sitting):
    """What the sitting's right answers give on these items' parameters."""
    a, b, c = np.array([[items[code][name] for name in "abc"] for code in sitting.codes]).T
    return Pool.measured(Parameters(a, b, c)).ability(range(len(b)), [True] * len(b)).theta


def test_real_answers_go_in_and_the_worker_agrees_with_mirt(server, database, reference_dir):
    with (reference_dir / "data/ref/timss2011_g4_aut_mirt.csv").open() as file:
        mirt = list(csv.DictReader(file))
    teacher = Caller(server.client, add_user(database, "teacher"))
    bank = teacher.bank([choice_item(row["item"]) for row in mirt])
    test = teacher.test(bank)
    answers = (reference_dir / "data/timss2011_g4_aut.csv").read_bytes()
    imported = teacher.import_responses(bank, answers)
    assert (imported["persons"], imported["answers"]) == (4668, 115983)

    assert teacher.await_run(teacher.post(f"/banks/{bank}/calibrations", {})["id"])["published"]
    items = teacher.items(bank)
    pairs = [(items[row["item"]]["b"], float(row["b"])) for row in mirt if float(row["a"]) >= 0.3]
    assert np.corrcoef(np.array(pairs).T)[0, 1] >= 0.98
    assert all(items[row["item"]]["answer_count"] == int(row["n"]) for row in mirt)
    sitting = teacher.start(test)
    assert sitting.finish()["result"]["theta"] == pytest.approx(theta_under(items, sitting))


def test_attempts_alone_improve_a_bank(teacher, calibrate):
    bank = teacher.bank([choice_item(item["code"]) for item in TRUTH])
    take_test(teacher, teacher.test(bank), TRUTH, 80)
    run = calibrate(bank)
    assert (run["published"], run["report"]["answers"]) == (True, 400)
    assert np.corrcoef(live_b(teacher, bank), [item["b"] for item in TRUTH])[0, 1] > 0.8


def test_attempts_under_way_and_issued_results_keep_their_set(teacher, bank, calibrate):
    open_test, roster_test = teacher.test(bank), teacher.test(bank, access="roster")
    before = teacher.items(bank)
    done, under_way = teacher.start(roster_test), teacher.start(open_test)
    issued = done.finish()
    under_way.answer()
    assert calibrate(bank)["published"]
    after = teacher.items(bank)
    assert done.reload() == issued
    later = [teacher.start(roster_test, "B"), teacher.start(open_test, "B")]
    teacher.post(f"/tests/{roster_test}/move-to-live-set")
    later.append(teacher.start(roster_test, "C"))
    for sitting, items in zip([under_way, *later], [before, before, after, after], strict=True):
        assert sitting.finish()["result"]["theta"] == pytest.approx(theta_under(items, sitting))


@pytest.mark.parametrize("items", [[], TRUTH])
def test_a_run_with_nothing_to_learn_from_publishes_nothing(teacher, calibrate, items):
    run = calibrate(teacher.bank(items))
    assert (run["status"], run["published"]) == ("succeeded", False)
    assert "no answers" in run["reason"]


def test_a_second_run_on_the_same_answers_says_how_many_more_it_needs(bank, calibrate):
    assert calibrate(bank)["published"]
    again = calibrate(bank)
    assert not again["published"]
    assert "too few new attempts" in again["reason"]


def test_a_run_that_fails_publishes_nothing_and_says_so(teacher, bank, calibrate, monkeypatch):
    monkeypatch.setattr(workflow, "recalibrate", lambda *_, **__: 1 / 0)
    run = calibrate(bank)
    assert (run["status"], run["published"]) == ("failed", False)
    assert "ZeroDivisionError" in run["reason"]
    assert run["reason"] in teacher.get("/audit")["data"][0]["detail"]
    assert set(live_b(teacher, bank)) == {0}


def test_an_upload_during_a_run_is_not_undone(teacher, bank, calibrate, monkeypatch):
    recalibrate = workflow.recalibrate

    def with_an_upload(*args, **kwargs):
        teacher.post(f"/banks/{bank}/items", [choice_item("q0", b=3), choice_item("new", b=2)])
        return recalibrate(*args, **kwargs)

    monkeypatch.setattr(workflow, "recalibrate", with_an_upload)
    assert calibrate(bank)["published"]
    b = live_b(teacher, bank)
    assert (b[0], b[-1]) == (3, 2)
    assert b[1] < -1


@pytest.mark.parametrize("change", ["void", "erase", "remove an import"])
def test_a_run_whose_marks_changed_is_made_again_as_it_was_asked_for(
    teacher, bank, calibrate, database, monkeypatch, change
):
    sitting = teacher.start(test_id := teacher.test(bank))
    sitting.finish()
    file = teacher.import_responses(bank, response_file(TRUTH, seed=1))
    request = {
        "void": ("POST", f"/tests/{test_id}/attempts/{sitting.id}/void"),
        "erase": ("DELETE", f"/tests/{test_id}/attempts/{sitting.id}/examinee"),
        "remove an import": ("DELETE", f"/banks/{bank}/imports/responses/{file['id']}"),
    }[change]

    def with_the_change(*args, **kwargs):
        monkeypatch.undo()
        assert teacher.send(*request).is_success
        return workflow.recalibrate(*args, **kwargs)

    monkeypatch.setattr(workflow, "recalibrate", with_the_change)
    first = calibrate(bank, model="1pl")
    assert not first["published"] and "Marks changed" in first["reason"]
    assert worker.run_next(database) and not worker.run_next(database)
    runs = teacher.get(f"/banks/{bank}/calibrations")["data"]
    [again] = [run for run in runs if run["id"] != first["id"]]
    assert again["published"] and again["options"] == first["options"]


def test_sending_back_what_was_read_changes_nothing(teacher, bank, calibrate):
    calibrate(bank)
    earlier = teacher.items(bank)
    teacher.import_responses(bank, response_file(TRUTH, seed=1))
    assert calibrate(bank)["published"]
    read = teacher.items(bank)
    bare = [choice_item(code, a=item["a"], b=item["b"]) for code, item in read.items()]
    for sent in (list(read.values()), bare, list(earlier.values()), [choice_item("q0")]):
        teacher.post(f"/banks/{bank}/items", sent)
        assert teacher.items(bank) == read


def test_a_copy_keeps_what_was_learned_until_it_knows_as_much(teacher, bank, calibrate):
    calibrate(bank)
    copy = teacher.post(f"/banks/{bank}/copies")["id"]
    assert teacher.items(copy)["q0"]["prior"] == teacher.items(bank)["q0"]["prior"]
    teacher.import_responses(copy, response_file(TRUTH, 30, seed=1))
    calibrate(copy)
    assert live_b(teacher, copy) == live_b(teacher, bank)


def test_values_sent_over_known_codes_outlast_a_small_calibration(teacher, bank, calibrate):
    calibrate(bank)
    other = teacher.bank([choice_item(code, a=0.9, b=0.1) for code in teacher.items(bank)])
    teacher.post(f"/banks/{other}/items", teacher.get(f"/banks/{bank}/exports/items"))
    teacher.import_responses(other, response_file(TRUTH, 30, seed=1))
    assert calibrate(other)["published"]
    assert live_b(teacher, other) == live_b(teacher, bank)


def test_an_edited_value_that_is_sent_twice_stays_the_prior(teacher, bank):
    edited = {**teacher.items(bank)["q0"], "b": 2.5}
    for _ in range(2):
        teacher.post(f"/banks/{bank}/items", [edited])
        assert teacher.items(bank)["q0"]["prior"]["b"] == 2.5


def test_the_same_file_is_not_counted_twice(teacher, bank):
    again = teacher.import_responses(bank, response_file(TRUTH).replace(b",", b";"))
    assert (again["already_imported"], again["answers"]) == (True, 0)
    assert teacher.items(bank)["q0"]["answer_count"] == 300


def test_a_column_that_is_no_item_refuses_the_file(teacher, bank):
    refusal = teacher.import_responses(bank, b"q0,nope\n1,0\n0,1\n", status=422)
    assert "nope" in refusal["errors"][0]["why"]


def test_a_queued_run_is_reused_and_a_running_one_gets_one_successor(teacher, bank, database):
    def trigger():
        return {teacher.post(f"/banks/{bank}/calibrations", {})["id"] for _ in range(3)}

    first = trigger()
    with database.writing() as session:
        assert {jobs.claim(session, running.HANDLERS, datetime.now(UTC)).job_id} == first
    assert len(trigger() - first) == 1
    assert not worker.run_next(database)


@pytest.mark.parametrize(
    ("automatic", "least", "runs"), [(True, 150, 1), (True, 4000, 0), (False, 150, 0)]
)
def test_a_bank_calibrates_itself_once_enough_has_come(
    teacher, bank, database, automatic, least, runs
):
    teacher.patch(f"/banks/{bank}", {"auto_calibrate": automatic})
    for _ in range(2):
        worker.queue_due(database, least, datetime.now(UTC) + timedelta(minutes=1))
        worker.run_next(database)
    assert [run["published"] for run in teacher.get(f"/banks/{bank}/calibrations")["data"]] == [
        True
    ] * runs


def test_a_bank_can_ask_for_approval(teacher, bank, calibrate):
    teacher.patch(f"/banks/{bank}", {"needs_approval": True})
    run = calibrate(bank)
    assert (run["published"], run["awaiting_approval"]) == (False, True)
    assert set(live_b(teacher, bank)) == {0}
    assert teacher.post(f"/calibrations/{run['id']}/decision", {"approved": True})["published"]
    assert live_b(teacher, bank)[0] < -1
    teacher.post(f"/calibrations/{run['id']}/decision", {"approved": True}, status=409)


def test_an_automatic_run_does_not_undo_a_rollback(teacher, bank, calibrate, database):
    earlier = teacher.patch(f"/banks/{bank}", {"auto_calibrate": True})["live_set_id"]
    calibrate(bank)
    assert teacher.post(f"/banks/{bank}/publications", {"set_id": earlier})["set_id"] == earlier
    teacher.import_responses(bank, response_file(TRUTH, seed=1))
    worker.queue_due(database, 150, datetime.now(UTC) + timedelta(minutes=1))
    assert worker.run_next(database)
    assert teacher.get(f"/banks/{bank}/calibrations")["data"][0]["awaiting_approval"]
    assert set(live_b(teacher, bank)) == {0}
    assert calibrate(bank)["published"]


def test_an_option_chosen_before_a_reordering_is_not_taken_for_another(
    teacher, database, calibrate
):
    item = choice_item("q")
    bank = teacher.bank([item])
    test = teacher.test(bank, length=1)
    teacher.start(test).answer(right=False)
    item["options"][1:] = reversed(item["options"][1:])
    teacher.post(f"/banks/{bank}/items", [item])
    teacher.start(test, "Student 02").answer(right=False)
    calibrate(bank)
    assert take_snapshot(database, bank).evidence.chosen.tolist() == [-1, 3]


def test_removing_a_file_lets_the_rest_be_calibrated_again(teacher, calibrate):
    truth = spread_items(40)
    bank, alone = (teacher.bank([choice_item(item["code"]) for item in truth]) for _ in range(2))
    for one in (bank, alone):
        teacher.import_responses(one, response_file(truth, 60))
    extra = teacher.import_responses(bank, response_file(truth, 60, seed=1))
    assert calibrate(bank)["published"] and calibrate(alone)["published"]
    teacher.call("DELETE", f"/banks/{bank}/imports/responses/{extra['id']}")
    run = calibrate(bank)
    assert run["published"] and "new attempts" not in run["reason"]
    found, expected = live_b(teacher, bank), live_b(teacher, alone)
    on_its_scale = np.polyval(np.polyfit(expected, found, 1), expected)
    assert found == pytest.approx(on_its_scale, abs=0.02)
    assert calibrate(bank)["report"]["up_to_date"]


def test_after_a_void_new_attempts_are_still_what_the_sets_are_judged_on(teacher, bank, calibrate):
    sitting = teacher.start(test_id := teacher.test(bank))
    sitting.finish()
    calibrate(bank)
    teacher.post(f"/tests/{test_id}/attempts/{sitting.id}/void")
    teacher.import_responses(bank, response_file(TRUTH, 40, seed=1))
    assert calibrate(bank)["report"]["scores"]["attempts"] == 40


def test_going_back_past_a_corrected_key_leaves_its_old_values_behind(
    teacher, bank, calibrate, pages_of
):
    first = teacher.get(f"/banks/{bank}")["live_set_id"]
    wrongly_keyed = calibrate(bank)["proposed_set_id"]
    learnt = live_b(teacher, bank)
    teacher.post(f"/banks/{bank}/publications", {"set_id": first})
    listed = teacher.get(f"/banks/{bank}/publications")["data"]
    assert [one["origin"] for one in listed[:3]] == ["rollback", "calibration", "items"]

    teacher.post(f"/banks/{bank}/items/{teacher.items(bank)['q0']['id']}/key", {"options": [2]})
    asked = pages_of(teacher).get(f"/banks/{bank}/publications/{wrongly_keyed}").text
    assert "keep their present values: q0." in asked
    teacher.post(f"/banks/{bank}/publications", {"set_id": wrongly_keyed})
    assert live_b(teacher, bank) == [0, *learnt[1:]]
