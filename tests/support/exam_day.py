"""Guests on a bank of every kind and students from an LMS, all of whom carry on through faults."""

import random
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import httpx2

from tests.support.api import Caller, add_user
from tests.support.databases import connected
from tests.support.kinds import every_kind
from tests.support.lms import running_lms
from tests.support.lti import Course, answer, launch, submit
from tests.support.processes import eventually
from tests.support.witnesses import (
    PATIENCE_SECONDS,
    Answer,
    Memory,
    lost,
    stored_answers,
    witnessed,
)

_THINKING_SECONDS = 0.5


class _Busy(Exception):
    pass


def _note_busy(reply):
    if reply.status_code == 503:
        raise _Busy
    assert reply.status_code < 500, reply.request


def _insist(send, *arguments):
    """As a student does when a page does not load."""

    def once():
        try:
            return send(*arguments)
        except (httpx2.TransportError, _Busy):
            time.sleep(0.2)

    return eventually(once, PATIENCE_SECONDS)


class ExamDay:
    """guests and in_lms are what each were told. grades counts those seen to be in the LMS."""

    def __init__(self, settings, server, teacher, course, lms_students):
        self.settings, self.url, self.port = settings, server.url, server.port
        self.teacher, self.course, self.lms_students = teacher, course, lms_students
        self.bank_id = teacher.bank(every_kind())
        self.test_id = teacher.test(self.bank_id, length=8)
        self.guests, self.in_lms, self.grades = Memory(), Memory(), 0
        self._numbers = count()

    @contextmanager
    def under_way(self, examinees):
        """Gives the guests' Memory. As the block ends, everyone finishes the attempt in hand."""
        enough = threading.Event()
        with ThreadPoolExecutor(self.lms_students or 1) as pool:
            students = [pool.submit(self._come_from_lms, enough) for _ in range(self.lms_students)]
            try:
                with witnessed([self.port], self.test_id, examinees=examinees) as self.guests:
                    yield self.guests
            finally:
                enough.set()
        for one in students:
            one.result()
        self.in_lms.acknowledged = sum(map(len, self.in_lms.answers.values()))

    def _come_from_lms(self, enough):
        """One student after another, by a launch and the pages."""
        lms, hooks = self.course.lms, {"response": [_note_busy]}
        with httpx2.Client(
            base_url=self.url, timeout=60, trust_env=False, event_hooks=hooks
        ) as client:
            while not enough.is_set():
                lms.enrol(user := f"s{next(self._numbers)}")
                page = _insist(launch, client, lms, user, self.course.activity)
                page = _insist(submit, client, page)
                answers = self.in_lms.answers[page.url.path.rpartition("/")[2]] = []
                for _ in range(4):
                    enough.wait(random.uniform(0, _THINKING_SECONDS))
                    code, right = re.search(r"Item (q\d)", page.text)[1], random.random() < 0.5
                    page = _insist(answer, client, page, ["right" if right else "w1"])
                    answers.append(Answer(code, right, time.monotonic()))

    def assert_answers_stored(self, corrected=()):
        """corrected: the codes of the choices whose key is now the other option."""
        stored = {
            attempt_id: [(code, right != (code in corrected)) for code, right in answers]
            for attempt_id, answers in stored_answers(self.settings).items()
        }
        missing = lost(self.guests, stored) + lost(self.in_lms, stored)
        assert not missing, (len(missing), missing[:10])
        acknowledged = self.guests.acknowledged + self.in_lms.acknowledged
        assert sum(map(len, stored.values())) == acknowledged > 0

    def await_grades(self):
        """Until the LMS's gradebook holds the score of every finished attempt, and no other."""
        rows, path = [], f"{self.course.path}/results"
        while path:
            page = _insist(self.teacher.get, path)
            rows, path = rows + page["data"], (page["next"] or "").partition("/api/v1")[2]
        owed = {r["examinee"].split()[-1]: r["score"] for r in rows if r["counts"]}

        def have_arrived():
            cells = dict(self.course.activity.cells).items()
            return {user: cell.value for user, cell in cells if cell.value is not None} == owed

        eventually(have_arrived, PATIENCE_SECONDS)
        self.grades = len(owed)
        assert owed

    def assert_nothing_lost(self, corrected=()):
        self.assert_answers_stored(corrected)
        if self.lms_students:
            self.await_grades()
            assert self.grades == len(self.in_lms.answers)


@contextmanager
def exam_day(settings, server, token, lms_students):
    """lms_students is how many sit at a time."""
    with running_lms("moodle", server.url) as lms:
        with connected(settings) as database:
            admin = Caller(server.client, add_user(database, "admin", "admin"))
        admin.post("/platforms", lms.settings())
        teacher = Caller(server.client, token)
        yield ExamDay(settings, server, teacher, Course(lms, teacher, None, None), lms_students)
