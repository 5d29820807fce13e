"""Students at work while a teacher changes what they work on, against a real server."""

import random
import subprocess
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx2
from sqlalchemy import func, select

from hakari.models import Attempt
from tests.support.api import AttemptCaller, Caller, spread_items
from tests.support.databases import connected
from tests.support.exam_day import exam_day
from tests.support.kinds import every_kind
from tests.support.lti import log_in, post_launch
from tests.support.server import serving
from tests.support.witnesses import stored_answers

_LATEST_SECONDS = 0.03  # by which one of a pair follows the other


def answer_while_correcting(settings, token, *, rounds, examinees=8):
    """Each round corrects two keys, edits a question, retires one, and voids and restores."""
    with (
        serving(settings, "--workers", "2", stderr=subprocess.DEVNULL) as server,
        exam_day(settings, server, token, lms_students=4) as day,
    ):
        teacher, course, corrected = day.teacher, day.course, set()
        items = {item["code"]: item for item in every_kind()}

        def path_of(bank_id, code):
            return f"/banks/{bank_id}/items/{teacher.items(bank_id)[code]['id']}"

        with day.under_way(examinees) as seen:
            for number in range(rounds):
                seen.await_answers(examinees)
                for bank_id, code in (day.bank_id, "k0"), (course.bank_id, f"q{number % 4}"):
                    corrected ^= {code}
                    teacher.post(
                        f"{path_of(bank_id, code)}/key", {"options": [1 + (code in corrected)]}
                    )
                item = items[f"k{1 + number % 8}"]
                path = path_of(day.bank_id, item["code"])
                version = {"If-Match": teacher.send("GET", path).headers["etag"]}
                edited = item | {"stem": f"{item['stem']} ({number})"}
                teacher.call("PUT", path, edited, headers=version)
                for retired in (True, False):
                    teacher.patch(path, {"retired": retired})
                if done := [one for one, given in dict(day.in_lms.answers).items() if given[3:]]:
                    for action in ("void", "restore"):
                        teacher.post(f"{course.path}/attempts/{done[-1]}/{action}")
        day.assert_nothing_lost(corrected)
    return day


class _Scene:
    """A new class of one, with a test and practice on a new bank."""

    def __init__(self, teacher, course, student):
        self.teacher, self.course, self.student = teacher, course, student
        self.bank_id = teacher.bank(spread_items(9))
        self.class_id = teacher.post("/classes", {"name": "Class"})["id"]
        roster = f"/classes/{self.class_id}/examinees"
        teacher.post(roster, [{"name": "Student"}])
        [person] = teacher.get(roster)["data"]
        self.person, self.code = f"{roster}/{person['id']}", {"access_code": person["access_code"]}
        self.offer = f"/classes/{self.class_id}/practice/{self.bank_id}"
        teacher.call("PUT", self.offer)

    # Each of these prepares a request, and gives the function that sends it.

    def start(self):
        self.test_id = self.teacher.test(self.bank_id, class_id=self.class_id, access="roster")
        return partial(self.student.send, "POST", f"/tests/{self.test_id}/attempts", json=self.code)

    def practise(self):
        body = self.code | {"bank_id": self.bank_id}
        return partial(self.student.send, "POST", "/home/practice", json=body)

    def answer(self, begin=start):
        attempt = AttemptCaller(self.student.client, begin(self)().json())
        return partial(
            attempt.send, "PUT", f"/attempts/{attempt.id}/answers/1", json={"skip": True}
        )

    def answer_in_practice(self):
        return self.answer(_Scene.practise)

    def resume(self):
        send = self.start()
        send()
        return send

    def open_home(self):
        self.answer()()
        return partial(self.student.send, "POST", "/home", json=self.code)

    def launch(self):
        lms, user = self.course.lms, self.class_id
        self.course.open(user)
        row = self.course.deliveries()[f"Name of {user}"]
        [class_id] = self.teacher.get(self.course.path)["class_ids"]
        self.person = f"/classes/{class_id}/examinees/{row['examinee_id']}"
        claims, state = log_in(self.student.client, lms, user, self.course.activity)
        return partial(post_launch, self.student.client, lms.sign(claims), state)

    def erase(self):
        return self.teacher.send("DELETE", self.person)

    def delete_test(self):
        return self.teacher.send("DELETE", f"/tests/{self.test_id}")

    def delete_class(self):
        return self.teacher.send("DELETE", f"/classes/{self.class_id}")

    def delete_bank(self):
        return self.teacher.send("DELETE", f"/banks/{self.bank_id}")

    def end_practice(self):
        return self.teacher.send("DELETE", self.offer)


PAIRS = [
    *((one, _Scene.erase) for one in (_Scene.start, _Scene.resume, _Scene.answer, _Scene.launch)),
    (_Scene.open_home, _Scene.erase),
    (_Scene.start, _Scene.delete_test),
    *(
        (one, other)
        for one in (_Scene.practise, _Scene.answer_in_practice)
        for other in (_Scene.erase, _Scene.delete_class, _Scene.delete_bank, _Scene.end_practice)
    ),
]


def run_pairs(settings, token, *, rounds):
    """For each pair, how often the student and the teacher got each two statuses."""

    def after(seconds, send):
        time.sleep(max(seconds, 0))
        return send().status_code

    outcomes = defaultdict(Counter)
    with (
        serving(settings, "--workers", "2", variables={"HAKARI_LOG_LEVEL": "error"}) as server,
        exam_day(settings, server, token, lms_students=0) as day,
        httpx2.Client(base_url=server.url, timeout=60, trust_env=False) as client,
        connected(settings) as database,
        ThreadPoolExecutor(2) as pool,
    ):
        for prepare, change in PAIRS * rounds:
            scene = _Scene(day.teacher, day.course, Caller(client))
            lead = random.uniform(-_LATEST_SECONDS, _LATEST_SECONDS)
            sends = prepare(scene), partial(change, scene)
            statuses = tuple(pool.map(after, (lead, -lead), sends))
            outcomes[f"{prepare.__name__} and {change.__name__}"][statuses] += 1
            assert max(statuses) < 500, (prepare.__name__, change.__name__, statuses)
            theirs = select(func.count()).where(Attempt.examinee_id == scene.person[-20:])
            with database.reading() as session:
                left = session.scalar(theirs)
            if change is _Scene.erase:
                assert left == 0 or statuses[1] != 204, "an attempt outlived its erasure"
            if change is _Scene.delete_test:
                assert left == (statuses[0] == 201), "an acknowledged start went with its test"
    stored_answers(settings)
    return outcomes
