"""The roster comes from the LMS."""

import pytest

from tests.support.lti import both_kinds


def names(course):
    return sorted(name.removeprefix("Name of ") for name in course.deliveries())


@both_kinds
def test_every_page_is_read_and_absentees_are_in_the_gradebook(course, lms, teacher, kind):
    for n in range(120):
        lms.enrol(f"s{n:03}")
    lms.enrol("t", "teacher")
    course.sit("s000")
    course.deliver()
    assert names(course) == [f"s{n:03}" for n in range(120)]
    assert lms.calls["members"] == (3 if kind == "canvas" else 1)
    [class_id] = teacher.get(course.path)["class_ids"]
    rows = teacher.get(f"/classes/{class_id}/gradebook")["data"]
    assert [row["results"] == [None] for row in rows] == [False] + [True] * 119
    assert rows[1]["student_number"] == "no-s001"


def test_leavers_go_unless_they_have_results_and_so_does_a_teacher(course, lms):
    for user in ("stays", "leaves"):
        lms.enrol(user)
    lms.enrol("tutor", "non-editing teacher")
    course.sit("sat and left")
    course.deliver()
    assert names(course) == ["leaves", "sat and left", "stays", "tutor"]
    del lms.members["c1"]["leaves"], lms.members["c1"]["sat and left"]
    course.open("tutor")
    course.deliver()
    assert names(course) == ["sat and left", "stays"]


def test_one_whom_the_roster_drops_has_left_until_it_lists_them_again(course, lms, teacher, clock):
    lms.enrol("stays")
    course.sit("goes")
    course.deliver()
    [class_id] = teacher.get(course.path)["class_ids"]

    def listed():
        teacher.post(f"{course.path}/lti-grades/resend")
        course.deliver()
        rows = teacher.get(f"/classes/{class_id}/gradebook")["data"]
        return [row["name"].removeprefix("Name of ") for row in rows]

    member = lms.members["c1"].pop("goes")
    assert listed() == ["goes", "stays"]
    clock.advance(days=2)
    assert listed() == ["stays"] and len(course.results()) == 1
    lms.members["c1"]["goes"] = member
    assert listed() == ["goes", "stays"]


@pytest.mark.parametrize(
    ("why", "members", "link"),
    [
        ("another site", [], "http://127.0.0.1:{port}/members/c1"),
        ("do not end", [], "{url}/members/c1"),
        ("user_id", [{"roles": ["Learner"]}], None),
    ],
)
def test_a_bad_roster_changes_nothing_and_is_shown(course, lms, pages_of, why, members, link):
    lms.enrol("absent")
    course.open("s1")
    course.deliver()
    link = link and f'<{link.format(url=lms.url, port=lms.url.rpartition(":")[2])}>; rel="next"'
    lms.interfere = lambda name: name == "members" and ({"members": members}, link)
    course.teacher.post(f"{course.path}/lti-grades/resend")
    course.deliver()
    assert (names(course), lms.calls["members"]) == (["absent", "s1"], 2)
    assert why in pages_of(course.teacher).get(f"{course.path}/lms").text
