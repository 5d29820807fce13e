import csv
import io
import math
import re
from datetime import datetime, timedelta

import numpy as np
import pytest
from pytest import approx
from python_calamine import CalamineWorkbook
from sqlalchemy import select

from hakari.models import AuditEvent, Bank
from hakari.services.results import counting, patterns
from tests.support.answers import chance, response_file
from tests.support.api import Caller, add_user, choice_item, spread_items
from tests.support.classes import make_class
from tests.support.results import FORM, eap, form_items, sit

ALL_WRONG = dict.fromkeys(FORM, "w1")


@pytest.fixture
def bank_id(teacher):
    return teacher.bank(form_items())


@pytest.fixture
def test_id(teacher, bank_id):
    return teacher.test(bank_id, form=FORM, time_limit_seconds=600, feedback="review")


def add_class(teacher, *names):
    class_id = teacher.post("/classes", {"name": "Class"})["id"]
    teacher.post(f"/classes/{class_id}/examinees", [{"name": name} for name in names])
    return class_id


def read_csv(reply):
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))


def read_xlsx(reply):
    book = CalamineWorkbook.from_filelike(io.BytesIO(reply.content))
    header, *rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    return [dict(zip(header, row, strict=True)) for row in rows]


def shift_difficulties(teacher, bank_id):
    moved = [{**item, "b": item["b"] + 1} for item in form_items()]
    teacher.post(f"/banks/{bank_id}/items", moved)
    return moved


def test_with_no_worker_the_page_the_api_and_the_exports_give_one_score(teacher, test_id, pages_of):
    attempt, pages = sit(teacher, test_id, q3="w1"), pages_of(teacher)
    [row] = teacher.results(test_id)
    assert (row["theta"], row["se"]) == approx(eap(form_items(), [1, 1, 1, 0]))
    assert row["theta"] == attempt.state["result"]["theta"]
    for path in ("results", f"attempts/{attempt.id}"):
        text = pages.get(f"/tests/{test_id}/{path}").text
        assert f">{row['score']:.0f}<" in text and "3 of 4" in text

    for heading, get in (
        ("theta", lambda kind: teacher.send("GET", f"/tests/{test_id}/results?format={kind}")),
        ("Ability θ", lambda kind: pages.get(f"/tests/{test_id}/results/export?format={kind}")),
    ):
        assert get("json").json()["data"] == [row]
        assert float(read_csv(get("csv"))[0][heading]) == row["theta"]
        assert read_xlsx(get("xlsx"))[0][heading] == row["theta"]


def test_names_stay_text_in_pages_and_exports(teacher, test_id, pages_of):
    sittings = [sit(teacher, test_id, name) for name in ("=1+1", "<b>")]
    for path in ("results", f"attempts/{sittings[1].id}", f"attempts/{sittings[1].id}/void"):
        text = pages_of(teacher).get(f"/tests/{test_id}/{path}").text
        assert "&lt;b&gt;" in text and "<b>" not in text
    export = f"/tests/{test_id}/results?limit=1&format="
    assert [row["examinee"] for row in read_csv(teacher.send("GET", export + "csv"))] == [
        "'=1+1",
        "<b>",
    ]
    cells = read_xlsx(teacher.send("GET", export + "xlsx"))
    assert [row["examinee"] for row in cells] == ["=1+1", "<b>"]


def test_a_result_has_the_teachers_level_and_says_when_its_range_spans_two(
    teacher, test_id, pages_of
):
    levels = [{"name": "Not yet"}, {"name": "Ready", "min_theta": 0.1}]
    teacher.patch(f"/tests/{test_id}", {"levels": levels})
    attempt = sit(teacher, test_id, q3="w1")
    [row] = teacher.results(test_id)
    assert (row["level"], row["correct"]) == ("Ready", 3)
    assert (row["low"], row["high"]) == approx(
        [row["theta"] + z * row["se"] for z in (-1.96, 1.96)]
    )
    page = pages_of(teacher).get(f"/tests/{test_id}/attempts/{attempt.id}").text
    assert "anywhere from Not yet to Ready" in page
    by_level = teacher.get(f"/tests/{test_id}/progress")["levels"]
    assert by_level == [{"level": "Not yet", "examinees": 0}, {"level": "Ready", "examinees": 1}]


@pytest.mark.parametrize("on_roster", [False, True])
def test_three_attempts_give_three_rows_of_which_the_rule_picks_one(
    teacher, bank_id, pages_of, on_roster
):
    roster = {"class_id": add_class(teacher, "Student 01")} if on_roster else {}
    test_id = teacher.test(bank_id, form=FORM, time_zone="Asia/Tokyo", **roster)
    sittings = [sit(teacher, test_id, **picks) for picks in (ALL_WRONG, {}, {"q3": "w1"})]
    sit(teacher, test_id, stop_at="q2")
    for place, rule in enumerate(["first", "best", "last"]):
        teacher.patch(f"/tests/{test_id}", {"counting": rule})
        assert [row["counts"] for row in teacher.results(test_id)] == [i == place for i in range(4)]
        alone = teacher.get(f"/tests/{test_id}/results?limit=1&offset=1")["data"][0]
        assert alone["counts"] == (rule == "best")
        assert f"examinee’s {rule} " in pages_of(teacher).get(f"/tests/{test_id}/results").text
    progress = teacher.get(f"/tests/{test_id}/progress")
    assert (progress["finished"], progress["active"]) == (3, 1)
    assert sum(level["examinees"] for level in progress["levels"]) == 1

    rows = read_csv(teacher.send("GET", f"/tests/{test_id}/results?format=csv"))[:3]
    assert [row["counts"] for row in rows] == ["FALSE", "FALSE", "TRUE"]
    for row in rows:
        assert row["ended_at"].endswith("+09:00") and row["level"] and float(row["se"]) > 0
        assert row["parameter_set"] == "2"
    teacher.post(f"/tests/{test_id}/attempts/{sittings[2].id}/void")
    assert [row["counts"] for row in teacher.results(test_id)] == [False, True, False, False]


def test_the_table_is_searched_and_ordered(teacher, test_id):
    for name, picks in (("Student B", ALL_WRONG), ("Student A", {"q3": "w1"}), ("100%", {})):
        sit(teacher, test_id, name, **picks)

    def names(query):
        return [row["examinee"] for row in teacher.get(f"/tests/{test_id}/results?{query}")["data"]]

    assert names("order=theta&limit=2") == ["100%", "Student A"]
    assert names("order=name&search=student") == ["Student A", "Student B"]
    assert names("search=%25") == ["100%"]
    teacher.get(f"/tests/{test_id}/results?search=%00", status=422)


def test_who_has_not_taken_it_includes_those_whose_attempt_was_voided(teacher, bank_id, pages_of):
    test_id = teacher.test(
        bank_id, form=FORM, class_id=add_class(teacher, "Came", "Away", "Voided")
    )
    sit(teacher, test_id, "Came", stop_at="q1")
    teacher.post(f"/tests/{test_id}/attempts/{sit(teacher, test_id, 'Voided').id}/void")
    teacher.start(test_id, "Away", preview=True)
    progress = teacher.get(f"/tests/{test_id}/progress")
    assert [one["examinee"] for one in progress["not_taken"]] == ["Away", "Voided"]
    assert [progress[state] for state in ("active", "finished", "voided")] == [1, 0, 1]
    text = pages_of(teacher).get(f"/tests/{test_id}/results").text
    assert "Away" in text and "Answered 1 of 4" in text


def test_new_parameters_during_and_after_an_attempt_change_only_the_live_columns(
    teacher, bank_id, test_id, pages_of
):
    attempt = sit(teacher, test_id, q1="w1", stop_at="q2")
    shift_difficulties(teacher, bank_id)
    attempt.finish()
    record = teacher.get(f"/tests/{test_id}/attempts/{attempt.id}")
    moved = [{**item, "a": 0.6} for item in form_items()]
    teacher.post(f"/banks/{bank_id}/items", moved)

    steps = teacher.get(f"/tests/{test_id}/attempts/{attempt.id}")["steps"]
    marks = [step["review"]["correct"] for step in steps]
    assert steps == record["steps"] and marks == [True, False, True, True]
    assert [step["theta"] for step in steps] == approx(
        [eap(steps[:n], marks[:n])[0] for n in range(1, 5)]
    )
    [row] = teacher.get(f"/tests/{test_id}/results?rescore=true")["data"]
    assert row["theta"] == approx(eap(form_items(), marks)[0])
    assert (row["live_theta"], row["live_se"]) == approx(eap(moved, marks))
    assert (row["parameter_set"], row["live_parameter_set"]) == (2, 4)
    [exported] = read_csv(teacher.send("GET", f"/tests/{test_id}/results?rescore=true&format=csv"))
    assert float(exported["live_theta"]) == row["live_theta"]


def test_rescoring_keeps_the_own_values_of_an_item_that_has_started_afresh(
    teacher, bank_id, test_id
):
    sit(teacher, test_id)
    moved = shift_difficulties(teacher, bank_id)
    other = choice_item("q3", stem="Another", a=2.0, b=-3.0)
    teacher.post(f"/banks/{bank_id}/items?earlier_answers=afresh", [other])
    [row] = teacher.get(f"/tests/{test_id}/results?rescore=true")["data"]
    assert row["live_theta"] == approx(eap([*moved[:3], form_items()[3]], [1] * 4)[0])


def test_an_attempt_that_ran_out_is_incomplete_and_its_open_question_is_not_wrong(
    teacher, bank_id, test_id, clock, pages_of
):
    assert "recorded as incomplete" in teacher.client.get(f"/t/{test_id}").text
    attempt = sit(teacher, test_id, q1="w1", stop_at="q2")
    clock.advance(minutes=11)
    [row] = teacher.results(test_id)
    assert (row["status"], row["level"], row["counts"], row["answered"]) == (
        "expired",
        None,
        False,
        2,
    )
    assert [item["answer_count"] for item in teacher.items(bank_id).values()] == [1, 1, 0, 0]
    for path in ("results", f"attempts/{attempt.id}"):
        text = pages_of(teacher).get(f"/tests/{test_id}/{path}").text
        assert "Incomplete" in text and f"{abs(row['theta']):.2f}</td>" not in text
    assert teacher.get(f"/tests/{test_id}/figures")["attempts"] == []


def test_a_reopened_attempt_goes_on_for_its_minutes_even_after_the_test_closed(
    teacher, test_id, clock
):
    attempt = sit(teacher, test_id, stop_at="q2")
    reopen = f"/tests/{test_id}/attempts/{attempt.id}/reopen"
    teacher.post(reopen, {"minutes": 5}, status=409)
    teacher.post(f"/tests/{test_id}/close")
    clock.advance(hours=1)
    teacher.post(reopen, {"minutes": 0}, status=422)
    assert teacher.post(reopen, {"minutes": 5})["status"] == "active"
    teacher.patch(f"/tests/{test_id}", {"time_limit_seconds": 60})
    clock.advance(minutes=4)
    assert attempt.answer()["question"]["position"] == 4
    clock.advance(minutes=2)
    assert attempt.reload()["status"] == "expired"
    teacher.post(reopen, {"minutes": 5})
    attempt.reload()
    assert attempt.finish()["result"]["correct"] == 4
    teacher.post(reopen, {"minutes": 5}, status=409)


def test_a_reopened_attempt_is_not_cut_short_by_more_time_for_others(teacher, bank_id, clock):
    class_id, [_, other] = make_class(teacher, "Late", "Other")
    closing = clock() + timedelta(minutes=10)
    times = {"time_limit_seconds": 60, "closes_at": closing.isoformat()}
    test_id = teacher.test(bank_id, form=FORM, class_id=class_id, **times)
    attempt = sit(teacher, test_id, "Late", stop_at="q2")
    clock.advance(minutes=5)
    teacher.post(f"/tests/{test_id}/attempts/{attempt.id}/reopen", {"minutes": 30})
    teacher.call("PUT", f"/tests/{test_id}/allowances/{other['id']}", {"extra_attempts": 1})
    teacher.patch(f"/tests/{test_id}", {"closes_at": (closing + timedelta(minutes=1)).isoformat()})
    clock.advance(minutes=20)
    assert attempt.reload()["status"] == "active"


def test_closing_the_test_ends_a_reopened_attempt(teacher, test_id, clock):
    attempt = sit(teacher, test_id, stop_at="q2")
    clock.advance(hours=1)
    teacher.post(f"/tests/{test_id}/attempts/{attempt.id}/reopen", {"minutes": 30})
    teacher.post(f"/tests/{test_id}/close")
    clock.advance(seconds=5)
    assert attempt.reload()["status"] == "expired"


def test_voiding_takes_answers_out_of_calibration_and_can_be_undone(
    teacher, bank_id, test_id, database
):
    attempt = sit(teacher, test_id)
    issued, path = teacher.results(test_id), f"/tests/{test_id}/attempts/{attempt.id}"
    for _ in range(2):
        row = teacher.post(path + "/void")
    assert (row["voided"], row["counts"], row["level"]) == (True, False, None)
    assert teacher.items(bank_id)["q0"]["answer_count"] == 0 and attempt.reload()["result"] is None
    assert not teacher.post(path + "/restore")["voided"]
    assert teacher.results(test_id) == issued and teacher.items(bank_id)["q0"]["answer_count"] == 1
    with database.reading() as session:
        assert session.get(Bank, bank_id).marks_version == 2
        details = list(session.scalars(select(AuditEvent.detail).filter_by(action="result")))
    assert len(details) == 2 and all(attempt.id in detail for detail in details)


def test_the_pages_void_restore_and_reopen_an_attempt_under_way(teacher, test_id, pages_of):
    attempt, pages = sit(teacher, test_id, stop_at="q1"), pages_of(teacher)
    path = f"/tests/{test_id}/attempts/{attempt.id}"
    assert "Restore the attempt" in pages.post(path + "/void").text
    attempt.put(2, {"skip": True}, status=409)
    assert pages.post(path + "/reopen", {"minutes": "5"}).status_code == 409
    assert "Reopen the attempt" in pages.post(path + "/restore").text
    refused = pages.post(path + "/reopen", {"minutes": "soon"})
    assert refused.status_code == 422 and 'value="soon"' in refused.text
    assert "Under way" in pages.post(path + "/reopen", {"minutes": "5"}).text


def test_topics_are_judged_against_what_the_abilities_predict(
    teacher, test_id, pages_of, monkeypatch
):
    for number in range(12):
        sit(teacher, test_id, f"Student {number}", q0="w1", q1="w1")
    figures = teacher.get(f"/tests/{test_id}/figures")
    theta = eap(form_items(), [0, 0, 1, 1])[0]
    chances = [1 / (1 + math.exp(-1.7 * item["a"] * (theta - item["b"]))) for item in form_items()]
    assert sum(topic.pop("expected_from_total") for topic in figures["topics"]) == approx(24)
    assert [list(topic.values()) for topic in figures["topics"]] == [
        ["x", 12, 24, 0, 0, 24, approx(12 * sum(chances[:2])), "weaker"],
        ["y", 12, 24, 24, 24, 24, approx(12 * sum(chances[2:])), "stronger"],
    ]
    assert figures["attempts"][0][3] == {
        "correct": True,
        "marks": 1,
        "max_marks": 1,
        "theta": approx(theta),
        "b": 1.5,
    }
    monkeypatch.setattr(patterns, "MOST_ANSWERS", 20)
    text = pages_of(teacher).get(f"/tests/{test_id}/figures").text
    assert "latest 5 attempts" in text and "0 of 10" in text


def test_a_long_open_test_is_summarised_by_its_latest_examinees(teacher, test_id, monkeypatch):
    monkeypatch.setattr(counting, "LATEST_ATTEMPTS", 2)
    for name, picks in (("Early", {}), ("Twice", ALL_WRONG), ("Late", ALL_WRONG), ("Twice", {})):
        sit(teacher, test_id, name, **picks)
    progress = teacher.get(f"/tests/{test_id}/progress")
    assert (progress["finished"], progress["levels_sampled"]) == (4, True)
    assert [level["examinees"] for level in progress["levels"]] == [0, 2, 0, 0, 0]


def test_change_is_told_from_noise_and_from_a_change_of_scale(teacher, bank_id, test_id, pages_of):
    later, pages = teacher.test(bank_id, form=FORM), pages_of(teacher)
    path = f"/tests/{later}/change?earlier={test_id}"
    assert "Nobody has finished both" in pages.get(path).text
    for name, before, after in (("Rose", ALL_WRONG, {}), ("Stayed", {"q3": "w1"}, {})):
        sit(teacher, test_id, name, **before)
        sit(teacher, later, name, **after)
    sit(teacher, later, "Only once")
    (low, low_se), (high, high_se) = (eap(form_items(), [mark] * 4) for mark in (0, 1))
    found = teacher.get(path)
    rose, stayed = (pair["shift"] for pair in found["pairs"])
    noise = 1.96 * math.hypot(low_se, high_se)
    assert rose == {"change": approx(high - low), "noise": approx(noise), "verdict": "up"}
    assert (found["scale"], stayed["verdict"]) == ("same", "within_noise")
    assert found["mean"]["change"] > 0 and found["mean"]["verdict"] == "within_noise"  # only two

    sit(teacher, test_id, "Same answers")
    shift_difficulties(teacher, bank_id)
    sit(teacher, later, "Same answers")
    assert (
        teacher.get(path)["scale"] == "different_sets"
        and "learnt more about" in pages.get(path).text
    )
    again = teacher.get(path + "&rescore=true")
    assert (again["scale"], again["pairs"][1]["shift"]["change"]) == ("same", approx(0))

    elsewhere = teacher.test()
    sit(teacher, elsewhere, "Rose")
    path = f"/tests/{later}/change?earlier={elsewhere}"
    found = teacher.get(path)
    assert (found["scale"], found["mean"], found["pairs"][0]["shift"]) == (
        "different_banks",
        None,
        None,
    )
    assert "different banks" in pages.get(path).text


def test_a_test_that_nobody_has_taken_has_pages_and_empty_exports(teacher, test_id, pages_of):
    assert "Nobody has started" in pages_of(teacher).get(f"/tests/{test_id}/results").text
    assert "No results yet" in pages_of(teacher).get(f"/tests/{test_id}/figures").text
    assert read_csv(teacher.send("GET", f"/tests/{test_id}/results?format=csv&rescore=true")) == []
    unanswered = teacher.start(test_id)
    assert teacher.get(f"/tests/{test_id}/attempts/{unanswered.id}")["steps"] == []


def test_another_teacher_reaches_nothing_even_through_their_own_test(
    teacher, colleague, test_id, pages_of
):
    attempt, theirs, pages = (
        f"attempts/{sit(teacher, test_id).id}",
        colleague.test(),
        pages_of(colleague),
    )
    mine = [f"/tests/{test_id}/{path}" for path in ("results", "figures", attempt)]
    for path in (*mine, f"/tests/{theirs}/{attempt}", f"/tests/{theirs}/change?earlier={test_id}"):
        colleague.get(path, status=404)
        assert pages.get(path).status_code == 404
    colleague.get(f"/tests/{test_id}/progress", status=404)
    assert pages.get(f"/tests/{test_id}/results/export").status_code == 404
    for through in (test_id, theirs):
        for act in ("void", "restore", "reopen"):
            path = f"/tests/{through}/{attempt}/{act}"
            colleague.post(path, {"minutes": 5}, status=404)
            assert pages.post(path, {"minutes": 5}).status_code == 404


def numbered_class(teacher, *people):
    class_id = teacher.post("/classes", {"name": "Class"})["id"]
    listed = [{"name": name, "student_number": number} for name, number in people]
    return class_id, teacher.post(f"/classes/{class_id}/examinees", listed)["added"]


def counts(teacher, test_id):
    return [row["counts"] for row in teacher.results(test_id)]


def test_a_first_attempt_that_was_left_to_expire_keeps_its_place(teacher, test_id, clock):
    teacher.start(test_id)  # never answered, as after a double click
    bad = sit(teacher, test_id, stop_at="q2", **ALL_WRONG)
    clock.advance(minutes=11)
    sit(teacher, test_id)
    assert counts(teacher, test_id) == [False, False, False]
    assert [row["end_reason"] for row in teacher.results(test_id)] == ["time", "time", "completed"]
    sheet = read_csv(teacher.send("GET", f"/tests/{test_id}/results?format=csv&readable=true"))
    assert [(row["Status"], bool(row["Ability θ"])) for row in sheet[1:]] == [
        ("Incomplete: time ran out", False),
        ("Does not count", True),
    ]
    teacher.post(f"/tests/{test_id}/attempts/{bad.id}/void")
    assert counts(teacher, test_id) == [False, False, True]


def test_spellings_of_a_name_are_one_person_in_the_class_or_out_of_it(teacher, stranger, bank_id):
    class_id = add_class(teacher, "Ann Lee", "山田 太郎", "Away")
    test_id = teacher.test(bank_id, form=FORM, class_id=class_id, access="open")
    for name in ("ann lee", "ANN  LEE", "山田太郎", "Zoë", "zoe"):
        sit(stranger, test_id, name)
    sit(teacher, test_id, "Ann Lee")
    assert counts(teacher, test_id) == [True, False, True, True, False, False]
    absent = teacher.get(f"/tests/{test_id}/progress")["not_taken"]
    assert [one["examinee"] for one in absent] == ["Away"]


def test_a_guest_with_the_name_of_two_ticks_off_neither(teacher, stranger, bank_id, pages_of):
    people = ("John Smith", "1"), ("John Smith", "2"), ("Dung", "3"), ("Dũng", "4")
    class_id, _ = numbered_class(teacher, *people)
    test_id = teacher.test(bank_id, form=FORM, class_id=class_id, access="open")
    for name in ("John Smith", "John Smith", "Dũng"):
        sit(stranger, test_id, name)
    assert counts(teacher, test_id) == [True] * 3
    absent = teacher.get(f"/tests/{test_id}/progress")["not_taken"]
    assert [(one["student_number"], one["in_doubt"]) for one in absent] == [
        ("3", False),
        ("1", True),
        ("2", True),
    ]
    assert "Someone of this name" in pages_of(teacher).get(f"/tests/{test_id}/results").text


def test_names_sort_and_are_found_whatever_their_case_and_accents(teacher, bank_id):
    ordered = ["adam", "Élodie", "Fay", "Student 2", "Student 10", "Zoë"]
    class_id, _ = numbered_class(
        teacher, *((name, f"S{name[0]}{len(name)}") for name in ordered[::-1])
    )
    test_id = teacher.test(bank_id, form=FORM, class_id=class_id)

    def names(path, field="examinee"):
        return [row[field] for row in teacher.get(path)["data"]]

    assert names(f"/classes/{class_id}/examinees", "name") == ordered
    for name in ordered[::-1]:
        teacher.start(test_id, name)
    assert names(f"/tests/{test_id}/results?order=name") == ordered
    for typed, found in (("zoe", 5), ("élodie", 1), ("1 student", 4), ("SF3", 2)):
        assert names(f"/tests/{test_id}/results?search={typed}") == [ordered[found]]


def test_erasing_finds_every_spelling_and_takes_the_name_from_the_log(
    teacher, stranger, bank_id, pages_of
):
    class_id, [person, _] = numbered_class(teacher, ("山田 太郎", "S1"), ("山田 花子", "S2"))
    test_id = teacher.test(bank_id, form=FORM, class_id=class_id, access="open")
    typed = ("山田太郎", "山田\u3000太郎", "山田花子", "Zoë O’Neil", "zoe oneil")
    guests = [stranger.start(test_id, name) for name in typed]
    voided = teacher.start(test_id, "山田 太郎")
    teacher.post(f"/tests/{test_id}/attempts/{voided.id}/void")
    [event] = teacher.get("/audit?action=result")["data"]
    assert event["detail"] == 'Attempt by 山田 太郎 (S1) at "Quiz" was voided.'
    assert f"/tests/{test_id}/attempts/{voided.id}" in pages_of(teacher).get("/audit").text

    path = f"/classes/{class_id}/examinees/{person['id']}"
    asked = pages_of(teacher).get(path + "/erase").text
    assert "Erase 山田 太郎 (S1)?" in asked and "made as: 山田太郎." in asked
    teacher.call("DELETE", path)
    teacher.call("DELETE", f"/tests/{test_id}/attempts/{guests[-1].id}/examinee")
    assert [row["examinee"] for row in teacher.results(test_id)] == ["山田花子"]
    assert "山田" not in teacher.send("GET", "/audit").text


def test_the_log_does_not_name_a_colleagues_examinee(teacher, colleague, bank_id):
    teacher.post(f"/banks/{bank_id}/shares", {"name": "colleague"})
    theirs = colleague.test(bank_id, form=FORM)
    colleague.post(f"/tests/{theirs}/attempts/{colleague.start(theirs, 'Hidden').id}/void")
    [event] = teacher.get("/audit?action=result")["data"]
    assert "Hidden" not in event["detail"] and event["attempt_id"] is None


def test_the_sheets_show_voids_absentees_and_real_times(teacher, bank_id, clock, pages_of):
    class_id, _ = numbered_class(teacher, ("Voided", "3"), ("Came", "2"), ("Away", "1"))
    test_id = teacher.test(bank_id, form=FORM, class_id=class_id, time_zone="Asia/Tokyo")
    teacher.post(f"/tests/{test_id}/attempts/{sit(teacher, test_id, 'Voided').id}/void")
    sit(teacher, test_id, "Came")
    started = datetime.fromisoformat(teacher.results(test_id)[1]["started_at"])
    in_tokyo = (started + timedelta(hours=9)).replace(tzinfo=None, microsecond=0)

    voided, came = read_xlsx(teacher.send("GET", f"/tests/{test_id}/results?format=xlsx"))
    assert (voided["status"], voided["theta"], came["started_at"]) == ("voided", "", in_tokyo)
    export, pages = f"/tests/{test_id}/results/export?format=", pages_of(teacher)
    sheet = read_xlsx(pages.get(export + "xlsx"))
    assert [(row["Student number"], row["Status"], bool(row["Ability θ"])) for row in sheet] == [
        ("1", "Not taken", False),
        ("2", "Finished", True),
        ("3", "Voided", False),
        ("3", "Not taken", False),
    ]
    assert sheet[1]["Started (Asia/Tokyo)"] == in_tokyo
    assert read_csv(pages.get(export + "csv"))[1]["Started (Asia/Tokyo)"] == str(in_tokyo)
    assert "受験者" in read_csv(pages.get(export + "csv", headers={"Accept-Language": "ja"}))[0]


@pytest.mark.parametrize("topics", ["xxxx", "xyxy"])
def test_a_weak_class_is_not_weak_in_every_topic(teacher, topics):
    items = [
        choice_item(code, a=1.0, b=0.0, topic=one) for code, one in zip(FORM, topics, strict=True)
    ]
    test_id = teacher.test(teacher.bank(items), form=FORM)
    for number in range(30):
        sit(teacher, test_id, f"Student {number}", **ALL_WRONG)
    figures = teacher.get(f"/tests/{test_id}/figures")
    assert {topic["verdict"] for topic in figures["topics"]} == {"as_expected"}


def test_change_offers_earlier_tests_and_tells_who_was_left_out(teacher, bank_id, pages_of):
    class_id, people = numbered_class(teacher, ("Twin", "S1"), ("Twin", "S2"), ("Once", "S3"))
    other_id, others = numbered_class(teacher, ("Twin", "S9"))

    def give(title, to, takers):
        test_id = teacher.test(bank_id, form=FORM, title=title, class_id=to)
        for person in takers:
            teacher.start(test_id, None, examinee_id=person["id"]).finish()
        return test_id

    def offered(test_id):
        page = pages_of(teacher).get(f"/tests/{test_id}/figures").text
        return re.findall(r"<option [^>]*>([^<]*)", page)

    first, theirs = give("First", class_id, people), give("Theirs", other_id, others)
    second = give("Second", class_id, people[:2])
    assert offered(first) == []
    assert offered(theirs) == ["Choose a test", "First (Class)"]
    assert offered(second) == ["First", "Theirs (Class)"]

    path = f"/tests/{second}/change?earlier="
    found, page = teacher.get(path + first), pages_of(teacher).get(path + first).text
    assert [pair["student_number"] for pair in found["pairs"]] == ["S1", "S2"]
    assert [(one["examinee"], one["test_id"]) for one in found["unpaired"]] == [("Once", first)]
    assert all(number in page for number in ("S1", "S2", "S3"))
    assert teacher.get(path + theirs)["pairs"] == []


def test_the_key_preview_tells_namesakes_apart(teacher, bank_id, pages_of):
    class_id, people = numbered_class(teacher, ("Twin", "No. 1"), ("Twin", "No. 2"))
    test_id = teacher.test(bank_id, form=FORM, class_id=class_id)
    for person in people:
        teacher.start(test_id, None, examinee_id=person["id"]).finish()
    path = f"/banks/{bank_id}/items/{teacher.items(bank_id)['q0']['id']}/key/preview"
    page = pages_of(teacher).post(path, {"options": [2], "revision": 1}).text
    assert "No. 1" in page and "No. 2" in page


def test_classes_and_colleagues_are_listed_by_name_too(teacher, database):
    admin, ordered = Caller(teacher.client, add_user(database, "Zoë", "admin")), ["Émile", "Fay"]
    for name in ordered:
        add_user(database, name)
    assert [one["name"] for one in admin.get("/users")["data"]] == [*ordered, "teacher", "Zoë"]
    for name in ("Year 10", "year 9"):
        teacher.post("/classes", {"name": name})
    assert [one["name"] for one in teacher.get("/classes")["data"]] == ["year 9", "Year 10"]


def test_two_chapters_get_no_verdict_until_a_test_links_them(teacher, pages_of, calibrate):
    items = [{**item, "b": item["b"] / 2 + 2 * (n % 2)} for n, item in enumerate(spread_items(12))]
    truth, rng = {item["code"]: item for item in items}, np.random.default_rng(0)
    bank, codes = teacher.bank([choice_item(code) for code in truth]), list(truth)

    def give(form, abilities):
        test_id = teacher.test(bank, form=form)
        for number, theta in enumerate(abilities):
            attempt = teacher.start(test_id, f"Pupil {number}")
            attempt.finish(lambda code, theta=theta: rng.random() < chance(truth[code], theta))
        return test_id

    theta = rng.normal(0, 0.7, 25)
    first, second = give(codes[::2], theta), give(codes[1::2], theta + 1.2)
    path = f"/tests/{second}/change?earlier={first}"
    found, page = teacher.get(path), pages_of(teacher).get(path).text
    assert (found["scale"], found["mean"], found["pairs"][0]["shift"]) == ("unlinked", None, None)
    assert "To link them" in page and "Verdict" not in page

    teacher.import_responses(bank, response_file(items))
    calibrate(bank)
    found = teacher.get(path)
    assert sum(pair["theta"] - pair["earlier_theta"] for pair in found["pairs"]) < 0  # as issued
    assert found["mean"]["verdict"] == "up"
    assert abs(found["mean"]["change"] - 1.2) < found["mean"]["noise"]
