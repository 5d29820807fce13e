"""Each cause of "a result changed" is reported once, and nothing else is."""

import pytest
from sqlalchemy import select

from hakari.models import Attempt, FormerResult, User
from hakari.models import Test as Quiz
from hakari.services.corrections import attempts
from hakari.services.results.changes import changed_since
from tests.support.results import FORM, form_items, sit


class Follower:
    """Keeps a copy of a test's result versions, as a gradebook would."""

    def __init__(self, teacher, database, clock):
        self.database, self.clock, self.seen, self.highest = database, clock, {}, {}
        self.bank_id = teacher.bank(form_items())
        self.test_id = teacher.test(self.bank_id, form=FORM, time_limit_seconds=60)

    def news(self):
        """Whether each changed attempt now has a result."""
        with self.database.reading() as session:
            among = Attempt.test_id == self.test_id
            changed = changed_since(session, among, self.seen, self.clock())
        self.seen |= changed
        for one, version in changed.items():
            if version is not None:
                assert version > self.highest.get(one, -1)
                self.highest[one] = version
        return {one: version is not None for one, version in changed.items()}

    def path(self, attempt, action):
        return f"/tests/{self.test_id}/attempts/{attempt.id}/{action}"


@pytest.fixture
def follower(teacher, database, clock):
    return Follower(teacher, database, clock)


def test_finishing(follower, teacher):
    attempt = sit(teacher, follower.test_id, stop_at="q3")
    teacher.start(follower.test_id, None, preview=True).finish()
    assert follower.news() == {}
    attempt.finish()
    assert (follower.news(), follower.news()) == ({attempt.id: True}, {})


def test_expiry_and_reopening(follower, teacher, clock):
    attempt = teacher.start(follower.test_id)
    clock.advance(minutes=2)
    assert (follower.news(), follower.news()) == ({attempt.id: True}, {})
    teacher.post(follower.path(attempt, "reopen"), {"minutes": 1})
    assert follower.news() == {attempt.id: False}
    clock.advance(minutes=2)
    assert follower.news() == {attempt.id: True}


def test_an_answer_sent_in_time_and_stored_after_the_expiry_was_seen(follower, teacher, clock):
    attempt = teacher.start(follower.test_id)
    clock.advance(minutes=2)
    assert follower.news() == {attempt.id: True}
    clock.advance(minutes=-2)
    attempt.answer()
    clock.advance(minutes=2)
    assert follower.news() == {attempt.id: True}


def test_voiding_restoring_and_erasing(follower, teacher):
    attempt = sit(teacher, follower.test_id)
    follower.news()
    for action in ("void", "restore"):
        for expected in ({attempt.id: True}, {}):
            teacher.post(follower.path(attempt, action))
            assert follower.news() == expected
    teacher.call("DELETE", follower.path(attempt, "examinee"))
    assert (follower.news(), follower.news()) == ({attempt.id: False}, {})


def test_a_new_mark(follower, teacher, database):
    gains = sit(teacher, follower.test_id, "Gains", q1="w1")
    sit(teacher, follower.test_id, "Still wrong", q1="w2")
    follower.news()
    item_id = teacher.items(follower.bank_id)["q1"]["id"]
    teacher.post(f"/banks/{follower.bank_id}/items/{item_id}/key", {"options": [2]})
    assert follower.news() == {gains.id: True}
    with database.reading() as session:
        stored = session.execute(select(Attempt.marks, Attempt.max_marks).order_by(Attempt.pk))
        former = session.execute(select(FormerResult.marks, FormerResult.max_marks))
        assert (stored.all(), former.all()) == ([(4, 4), (3, 4)], [(3, 4)])


def test_a_change_that_commits_after_a_reading(follower, teacher, database, clock):
    attempt = sit(teacher, follower.test_id)
    follower.news()
    with database.writing() as session:
        test = session.get_one(Quiz, follower.test_id)
        owner = session.get_one(User, test.owner_id)
        attempts.void(session, test, attempt.id, user=owner, now=clock())
        session.flush()
        clock.advance(hours=1)
        assert follower.news() == {}
    assert follower.news() == {attempt.id: True}
