"""Copying a test, repeating it weekly, and archiving tests and classes."""

from datetime import UTC, datetime

import pytest

from tests.support.classes import make_class, start_by_code
from tests.support.forms import form_to

OWN = ("id", "url", "created_at", "title", "state", "opens_at", "closes_at")


def settings_in(test):
    return {name: value for name, value in test.items() if name not in OWN}


def listed(caller, path):
    return [one["id"] for one in caller.get(path)["data"]]


def test_a_copy_has_the_settings_and_neither_the_times_nor_the_results(teacher):
    first, second = (make_class(teacher, "A")[0] for _ in range(2))
    test_id = teacher.test(class_id=first, length=3, pass_score=50, closes_at="2099-01-01T00:00Z")
    teacher.start(test_id, "A").finish()
    original, copy = teacher.get(f"/tests/{test_id}"), teacher.post(f"/tests/{test_id}/copies")
    assert settings_in(copy) == settings_in(original) | {"pinned_set_id": None}
    assert (copy["closes_at"], teacher.results(copy["id"])) == (None, [])
    other = teacher.post(f"/tests/{test_id}/copies", {"class_id": second, "length": 4})
    assert (other["class_ids"], other["length"], other["access"]) == ([second], 4, "roster")


@pytest.mark.parametrize(
    ("zone", "first", "later"),
    [
        ("Europe/Berlin", "03-25T08:00 03-29T15:00", ["04-01T07:00 04-05T14:00"]),
        ("America/New_York", "10-28T13:00 10-28T14:00", ["11-04T14:00 11-04T15:00"]),
        # From 02:30 to 03:15, of which the clocks skip the first half hour for one week
        (
            "Europe/Berlin",
            "03-24T01:30 03-24T02:15",
            ["03-31T01:30 03-31T02:15", "04-07T00:30 04-07T01:15"],
        ),
        # From 02:10 to 02:40, which come twice
        ("Europe/Berlin", "10-20T00:10 10-20T00:40", ["10-27T00:10 10-27T01:40"]),
    ],
)
def test_repeats_keep_the_time_on_the_schools_clock(teacher, zone, first, later):
    def times(pair):
        return dict(zip(OWN[-2:], (f"2030-{one}:00Z" for one in pair.split()), strict=True))

    test_id = teacher.test(time_zone=zone, **times(first))
    made = teacher.post(f"/tests/{test_id}/repeats", {"weeks": len(later)})["data"]
    assert [{name: one[name] for name in OWN[-2:]} for one in made] == list(map(times, later))


@pytest.mark.parametrize(
    ("title", "titles"),
    [
        ("Year 7, week 1", ["Year 7, week 3", "Year 7, week 4"]),
        ("第1週", ["第3週", "第4週"]),
        ("Year 7 (2029-12-31)", ["Year 7 (2030-01-21)", "Year 7 (2030-01-28)"]),
    ],
)
def test_repeats_begin_with_this_week_and_are_made_once(teacher, clock, title, titles):
    clock.now = datetime(2030, 1, 7, 9, 0, 30, tzinfo=UTC)
    test_id = teacher.test(title=title, class_id=make_class(teacher)[0], selection="precise")
    clock.advance(days=15)
    [first] = teacher.post(f"/tests/{test_id}/repeats", {"weeks": 1})["data"]
    made = teacher.post(f"/tests/{test_id}/repeats", {"weeks": 2})["data"]
    assert [(one["title"], one["state"]) for one in made] == [
        *zip(titles, ("open", "scheduled"), strict=True)
    ]
    assert listed(teacher, "/tests") == [made[1]["id"], first["id"], test_id]
    assert settings_in(first) == settings_in(teacher.get(f"/tests/{test_id}"))


def test_a_test_with_no_end_closes_when_its_first_repeat_opens(teacher):
    here = f"/tests/{teacher.test(class_id=make_class(teacher)[0])}"
    made, again = (teacher.post(f"{here}/repeats", {"weeks": 2})["data"] for _ in range(2))
    assert made == again and teacher.get(here)["closes_at"] == made[0]["opens_at"]
    assert made[0]["closes_at"] == made[1]["opens_at"]


def test_extra_time_carries_over_to_the_later_weeks(teacher):
    class_id, [person] = make_class(teacher, "A")
    here = f"/tests/{teacher.test(class_id=class_id, time_limit_seconds=60)}"
    extra = {"extra_seconds": 30, "extra_attempts": 1}
    teacher.call("PUT", f"{here}/allowances/{person['id']}", extra)
    [week] = teacher.post(f"{here}/repeats", {"weeks": 1})["data"]
    [allowed] = teacher.get(f"/tests/{week['id']}/allowances")["data"]
    assert (allowed["extra_seconds"], allowed["extra_attempts"]) == (30, 0)


def test_an_archived_test_keeps_its_results_and_starts_nobody(teacher, stranger, pages_of):
    test_id, pages = teacher.test(), pages_of(teacher)
    (attempt := stranger.start(test_id)).finish()
    assert "This test is archived" in pages.post(f"/tests/{test_id}/archive").text
    assert (listed(teacher, "/tests"), listed(teacher, "/tests?archived=true")) == ([], [test_id])
    assert "Show the archive" in pages.get("/tests").text
    assert test_id in pages.get("/tests?archived=true").text
    stranger.post(f"/tests/{test_id}/attempts", {"examinee": "B"}, status=409)
    teacher.post(f"/tests/{test_id}/restart", {"attempt_ids": [attempt.id]}, status=409)
    assert [row["counts"] for row in teacher.results(test_id)] == [True]
    assert teacher.post(f"/tests/{test_id}/unarchive")["state"] == "open"
    stranger.start(test_id, "B")


def test_a_class_is_archived_with_the_tests_that_are_its_alone(teacher, stranger, clock):
    (first, [ours]), (second, [theirs]) = make_class(teacher, "A"), make_class(teacher, "B")
    bank = teacher.bank()
    old, own, both = (
        teacher.test(bank, class_ids=ids) for ids in ([first], [first], [first, second])
    )
    teacher.post(f"/tests/{old}/archive")
    clock.advance(days=1)
    assert teacher.post(f"/classes/{first}/archive")["archived"]
    assert (listed(teacher, "/classes"), listed(teacher, "/tests")) == ([second], [both])
    stranger.post(f"/tests/{both}/attempts", {"access_code": ours["access_code"]}, status=401)
    start_by_code(stranger, both, theirs)
    teacher.post("/tests", {"bank_id": bank, "title": "T", "class_id": first}, status=422)
    clock.advance(days=1)
    teacher.post(f"/classes/{second}/archive")
    assert listed(teacher, "/tests") == []
    teacher.post(f"/classes/{first}/unarchive")
    assert set(listed(teacher, "/tests")) == {own, both}
    start_by_code(stranger, both, ours)


def test_the_form_sent_again_after_back_makes_no_twin(teacher, pages_of, clock):
    pages, path = pages_of(teacher), f"/tests/new?bank_id={teacher.bank()}"

    def made(**more):
        pages.post(path, form_to(path, pages.get(path)) | {"title": "Check"} | more)
        return sum(one["title"] == "Check" for one in teacher.get("/tests")["data"])

    assert [made(), made(), made(minutes="5")] == [1, 1, 2]
    clock.advance(hours=1)
    assert made() == 3
