"""Practice shows no key that a test for grades may ask, and counts for nothing."""

from dataclasses import dataclass

import pytest
from sqlalchemy import func, select

from hakari.models import Attempt
from hakari.services.home import practice
from tests.support.api import AttemptCaller, Caller, choice_item, code_of, spread_items
from tests.support.classes import Device, make_class, start_by_code

ALL = {f"q{number}" for number in range(12)}


@dataclass
class Scene:
    teacher: Caller
    bank: str
    class_id: str
    person: dict

    def switch(self, method="PUT", **kwargs):
        return self.teacher.call(method, f"/classes/{self.class_id}/practice/{self.bank}", **kwargs)

    def start(self, **kwargs):
        body = {"access_code": self.person["access_code"], "bank_id": self.bank}
        return Caller(self.teacher.client).post("/home/practice", body, **kwargs)

    def practise(self):
        """The codes of one round, which holds all four practice questions of a bank of twelve."""
        attempt = AttemptCaller(self.teacher.client, self.start())
        assert all(step["right_choice"] for step in attempt.finish()["review"])
        return set(attempt.codes)

    @property
    def offer(self):
        return self.teacher.get(f"/classes/{self.class_id}/practice")["data"][0]


@pytest.fixture
def scene(teacher):
    class_id, [person] = make_class(teacher, "Student 01")
    return Scene(teacher, teacher.bank(), class_id, person)


def asked(caller, test_id):
    attempt = caller.start(test_id, "Student 02")
    attempt.finish()
    return set(attempt.codes)


def test_no_test_of_any_time_or_teacher_asks_what_practice_shows(scene, teacher, colleague, clock):
    teacher.post(f"/banks/{scene.bank}/shares", {"name": "colleague"})
    graded = {"length": 8, "selection": "random", "class_id": scene.class_id}
    running, closed = (teacher.test(scene.bank, **graded) for _ in range(2))
    scheduled = teacher.test(scene.bank, opens_at="2100-01-01T00:00Z", **graded)
    theirs = colleague.test(scene.bank, **graded | {"class_id": make_class(colleague)[0]})
    asked(teacher, running)
    teacher.post(f"/tests/{closed}/close")
    scene.start(status=404)

    scene.switch()
    shown = scene.practise()
    assert shown == {"q1", "q4", "q7", "q10"}  # from easy to hard
    scene.switch("DELETE")
    scene.start(status=404)
    teacher.patch(f"/tests/{closed}", {"closes_at": None})
    teacher.patch(f"/tests/{scheduled}", {"opens_at": None})
    later, for_anyone = teacher.test(scene.bank, **graded), teacher.test(scene.bank, length=8)
    for test_id in (running, closed, scheduled, later, for_anyone):
        assert asked(teacher, test_id) == ALL - shown
    assert asked(colleague, theirs) == ALL - shown
    listing_one = {"bank_id": scene.bank, "title": "Exam", "form": ["q4"]}
    assert "kept for practice" in teacher.post("/tests", listing_one, status=422)["detail"]
    assert asked(teacher, teacher.test(scene.bank, purpose="practice", form=["q4"])) == {"q4"}


def test_a_practice_test_shows_only_the_keys_that_are_set_aside(scene, teacher):
    def made(**settings):
        return teacher.get(f"/tests/{teacher.test(scene.bank, purpose='practice', **settings)}")

    assert made()["feedback"] == "score"
    scene.switch()
    aside, test = {"q1", "q4", "q7", "q10"}, made()
    assert (test["feedback"], asked(teacher, test["id"])) == ("each", aside)
    assert made(form=["q4", "q5"])["feedback"] == "score"
    scene.switch("DELETE")
    assert asked(teacher, teacher.test(scene.bank, length=8)) == ALL - aside


def test_weekly_checks_and_their_copies_go_on_without_the_practice_questions(scene, teacher):
    weekly = teacher.test(scene.bank, purpose="check", class_id=scene.class_id)
    teacher.post(f"/tests/{weekly}/repeats", {"weeks": 2})
    scene.switch()
    shown = scene.practise()
    teacher.post(f"/tests/{weekly}/copies", {"title": "Copy"})
    teacher.test(scene.bank, purpose="grade", class_id=scene.class_id)
    made = teacher.get("/tests")["data"]
    assert len(made) == 5
    for test in made:
        teacher.patch(f"/tests/{test['id']}", {"opens_at": None, "closes_at": None})
        assert not asked(teacher, test["id"]) & shown


def test_archiving_the_class_closes_its_homes_and_frees_the_questions(scene, teacher, stranger):
    scene.switch(), scene.practise(), scene.switch("DELETE")
    assert (scene.offer["set_aside"], scene.offer["returnable"]) == (4, False)
    teacher.post(f"/classes/{scene.class_id}/archive")
    stranger.post("/home", {"access_code": scene.person["access_code"]}, status=401)
    assert scene.offer["returnable"] is True
    scene.switch("DELETE")
    assert scene.offer["set_aside"] == 0


def test_what_a_test_lists_or_has_on_a_screen_is_not_taken(scene, teacher, stranger, clock):
    listed = teacher.test(scene.bank, form=["q1", "q7"], class_id=scene.class_id)
    teacher.post(f"/tests/{listed}/close")
    timed = teacher.test(scene.bank, class_id=scene.class_id, time_limit_seconds=60)
    on_screen = code_of(start_by_code(stranger, timed, scene.person).state)
    clock.advance(minutes=2)  # it may still be reopened
    rest = ALL - {"q1", "q7", on_screen}
    teacher.test(scene.bank, form=sorted(rest)[2:])
    scene.switch()
    assert scene.practise() == set(sorted(rest)[:2])


def test_a_test_keeps_the_questions_that_it_needs(scene, teacher):
    long = teacher.test(scene.bank, length=10, class_id=scene.class_id)
    assert "no questions to spare" in scene.switch(status=409)["detail"]
    assert not scene.offer["on"]
    assert len(asked(teacher, long)) == 10


def test_related_questions_go_together(scene, teacher):
    passage = {"code": "p", "text": "Read."}
    items = [item | {"never_with": f"g{n // 2}"} for n, item in enumerate(spread_items())]
    items[0]["passage"] = items[11]["passage"] = passage
    scene.bank = teacher.bank(items)
    scene.switch()
    assert scene.practise() | scene.practise() == {"q0", "q1", "q10", "q11"}


def test_a_second_class_takes_no_more_and_unseen_questions_go_back(scene, teacher):
    other = Scene(teacher, scene.bank, make_class(teacher)[0], {})
    scene.switch(), scene.switch(), other.switch(), scene.switch("DELETE")
    assert (scene.offer["set_aside"], scene.offer["returnable"]) == (4, False)
    other.switch("DELETE")
    assert scene.offer["set_aside"] == 0
    assert asked(teacher, teacher.test(scene.bank, length=12)) == ALL


def test_the_starter_bank_is_not_divided(scene, admin):
    scene.teacher, scene.bank = admin, admin.get("/banks")["data"][0]["id"]
    assert "Copy it first" in scene.switch(status=409)["detail"]


def test_practice_stops_when_its_teacher_loses_the_bank(teacher, colleague):
    class_id, [person] = make_class(colleague, "Student 01")
    scene = Scene(colleague, teacher.bank(), class_id, person)
    scene.switch(status=404)
    teacher.post(f"/banks/{scene.bank}/shares", {"name": "colleague"})
    scene.switch(), scene.practise()
    teacher.call("DELETE", f"/banks/{scene.bank}/shares/{colleague.get('/me')['id']}")
    scene.start(status=404)


def test_practice_leaves_no_trace_in_results_or_calibration(teacher, admin, stranger, calibrate):
    def after(rounds):
        names = [f"Student {number}" for number in range(4)]
        class_id, people = make_class(teacher, *names)
        scene = Scene(teacher, teacher.bank(), class_id, people[0])
        scene.switch()
        test_id = teacher.test(scene.bank, class_id=class_id, form=["q0", "q5", "q11"])
        for number, scene.person in enumerate(people):
            for _ in range(rounds):
                scene.practise()
            start_by_code(stranger, test_id, scene.person).finish(
                lambda code, number=number: int(code[1:]) < 4 * number
            )
        report, items = calibrate(scene.bank)["report"], teacher.items(scene.bank).values()
        results = stranger.post("/home", {"access_code": scene.person["access_code"]})["results"]
        return (
            [report[name] for name in ("attempts", "answers", "moved")],
            [(item["answer_count"], item["b"]) for item in items],
            [one["score"] for one in results],
        )

    assert after(0) == after(2)
    assert not [one for one in admin.get("/tests")["data"] if one["title"] == "Bank"]


def test_practice_does_not_make_a_test_forget_what_it_asked(scene, teacher, stranger, database):
    scene.switch()
    test_id = teacher.test(scene.bank, class_id=scene.class_id, length=4, max_attempts=2)
    first = start_by_code(stranger, test_id, scene.person)
    first.finish()
    scene.practise()
    second = start_by_code(stranger, test_id, scene.person)
    with database.reading() as session:
        assert len(session.scalar(select(Attempt.avoid).filter_by(id=second.id))) == 4


def test_rounds_resume_are_bounded_and_go_with_their_student(scene, teacher, database, monkeypatch):
    def stored():
        with database.reading() as session:
            return session.scalar(select(func.count()).select_from(Attempt))

    monkeypatch.setattr(practice, "_ROUNDS_KEPT", 2)
    scene.switch()
    assert scene.start()["id"] == scene.start()["id"]
    for _ in range(3):
        scene.practise()
    theirs = f"/classes/{scene.class_id}/examinees/{scene.person['id']}"
    record = teacher.get(f"{theirs}/export")
    assert ([len(one["answers"]) for one in record["practice"]], stored()) == ([4, 4], 2)
    teacher.call("DELETE", theirs)
    assert stored() == 0


def test_a_bank_that_only_practice_uses_can_be_deleted(scene, teacher):
    scene.switch(), scene.practise()
    teacher.call("DELETE", f"/banks/{scene.bank}")
    scene.start(status=404)


def test_an_old_tab_starts_nothing_for_the_next_person(teacher, client):
    class_id, [first, second] = make_class(teacher, "Student 01", "Student 02")
    bank = teacher.bank([choice_item(code, topic="Sums") for code in ALL])
    teacher.call("PUT", f"/classes/{class_id}/practice/{bank}")
    browser = Device(client, "").client
    browser.post("/home", data=second)
    form = {"examinee_id": first["id"], "bank_id": bank, "topic": "Sums"}
    assert browser.post("/home/practice", data=form).status_code == 409
    started = browser.post("/home/practice", data=form | {"examinee_id": second["id"]})
    assert "Question 1 of 4" in started.text


def test_a_copy_of_the_bank_keeps_the_same_questions_from_its_tests(scene, teacher):
    scene.switch()
    shown = scene.practise()
    copy = teacher.post(f"/banks/{scene.bank}/copies", {"name": "Copy"})["id"]
    assert asked(teacher, teacher.test(copy, length=8)) == ALL - shown
    teacher.post("/tests", {"bank_id": copy, "title": "Exam", "form": ["q4"]}, status=422)
    teacher.call("DELETE", f"/classes/{scene.class_id}/practice/{copy}")
    assert asked(teacher, teacher.test(copy, length=12)) == ALL
    assert scene.offer["set_aside"] == len(shown)


def test_an_idle_home_starts_no_practice_whatever_the_browser_keeps(scene, client, clock):
    scene.switch()
    browser = Device(client, "").client
    form = {"examinee_id": scene.person["id"], "bank_id": scene.bank}
    browser.post("/home", data=scene.person)
    for minutes, lands_at in (29, "/attempts/"), (29, "/attempts/"), (31, "/home"):
        clock.advance(minutes=minutes)
        assert (page := browser.post("/home/practice", data=form)).url.path.startswith(lands_at)
    assert "Student 01" not in page.text
