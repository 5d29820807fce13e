"""A school that uses the real services, with questions and pupils whose truth is known.

The truth is on the scale that hakari promises: 0 is the difficulty of the bank's average question,
and 1 is the spread of a class. Nothing here is fitted to what hakari reports.
"""

import json
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import numpy as np
from scipy.special import expit, ndtri
from sqlalchemy import exists, select

from hakari.config import Settings
from hakari.formats.questions.types import ItemOptions
from hakari.models import Bank, BankItem, Flag, Job, Test
from hakari.questions.item import Reply
from hakari.server import worker
from hakari.services.accounts import tokens
from hakari.services.attempts import answering
from hakari.services.attempts.starting import NewAttempt, start_attempt
from hakari.services.banks import banks
from hakari.services.classes import classes, rosters
from hakari.services.items import files, reading
from hakari.services.items.flags import open_flags
from hakari.services.paging import Window
from hakari.services.results import comparison, rows
from hakari.services.tests import forecasts, tests
from hakari.services.tests.settings import NewTest
from hakari.services.uploads import File

OPTIONS = ("right", "w1", "w2", "w3")
# For each kind: what someone who knows gives, three common mistakes, and a slip of the pen.
ANSWERS = {
    "choice": [[option] for option in OPTIONS],
    "multi": [["right", "w1"], ["right", "w2"], ["w1"], ["w2", "w3"], ["right", "w1", "w3"]],
    "number": ["12", "21", "-12", "6", "112"],
    "text": ["Lima", "Quito", "Cusco", "Bogota", "Lmia"],
}
LABELS = {"easy": -1, "medium": 0, "hard": 1}
_STRAY_SHARE = 0.3  # of wrong typed answers, which are the pupil's own
_RUN_AFTER = Settings.model_fields["auto_calibrate_answers"].default


@dataclass(frozen=True)
class Question:
    """a and b give the chance of knowing the answer. key is the one in ANSWERS that is uploaded."""

    code: str
    a: float
    b: float
    mistakes: tuple  # the share of the wrong answers that each common mistake draws
    kind: str = "choice"
    key: int = 0
    topic: str = ""
    label: str | None = None
    measured: bool = False

    def known(self, theta):
        return expit(1.7 * self.a * (theta - self.b))

    def as_item(self):
        item = {"code": self.code, "kind": self.kind, "stem": f"Item {self.code}"}
        key = ANSWERS[self.kind][self.key]
        if isinstance(key, list):
            item["options"] = [{"text": text, "correct": text in key} for text in OPTIONS]
        else:
            item["answers"] = [key]
        if self.measured:
            item |= {"a": self.a, "b": self.b}
        return item | {"topic": self.topic} | ({"difficulty": self.label} if self.label else {})


def write_questions(rng, count, *, start="nothing", topic="", harder=0.0):
    """a ~ U(0.5, 1.5) and b ~ N(harder, 1). They start with "nothing", "labels" or "measured".

    A label is the nearest to the teacher's impression, which is 0.7 off, and relative to the other
    questions written with it.
    """
    a, b = rng.uniform(0.5, 1.5, count), rng.normal(size=count)
    b -= b.mean()
    impressions = np.digitize(rng.normal(b, 0.7), [-0.5, 0.5])
    labels = [list(LABELS)[one] if start == "labels" else None for one in impressions]
    b += harder + np.mean([LABELS.get(label, 0) for label in labels])
    return [
        Question(
            f"{topic or 'q'}{j}",
            a[j],
            b[j],
            tuple(rng.dirichlet([3, 3, 3])),
            topic=topic,
            label=labels[j],
            measured=start == "measured",
        )
        for j in range(count)
    ]


@dataclass(frozen=True)
class Pupil:
    """When stuck, a pupil "guesses" blindly, "errs" with a wrong answer, or "skips"."""

    name: str
    theta: float
    when_stuck: str = "guesses"
    examinee_id: str | None = None
    rules_out: int = 0  # wrong options, before they guess
    rushes_after: int | None = None  # from then on they do not read the questions
    told: frozenset = frozenset()  # the codes of questions whose answers they have heard

    def reply(self, question, shown, rng):
        reads = self.rushes_after is None or shown.position <= self.rushes_after
        if question.code in self.told or (reads and rng.random() < question.known(self.theta)):
            index = 0
        elif self.when_stuck == "skips":
            return Reply(skip=True)
        elif self.when_stuck == "guesses" and question.kind == "choice":
            index = rng.integers(len(OPTIONS) - self.rules_out)
        elif question.kind in ("number", "text") and rng.random() < _STRAY_SHARE:
            return Reply(text=str(rng.integers(200, 10_000)))
        else:
            index = 1 + rng.choice(3, p=question.mistakes)
        answer = ANSWERS[question.kind][index]
        if isinstance(answer, str):
            return Reply(text=answer)
        return Reply(choice=[option.id for option in shown.options if option.html in answer])

    def true_score(self, questions):
        """The marks out of 100 that they would expect on all these questions."""
        known = np.mean([question.known(self.theta) for question in questions])
        luck = (self.when_stuck == "guesses") / (len(OPTIONS) - self.rules_out)
        return 100 * (known + (1 - known) * luck)


@dataclass(frozen=True)
class Class:
    id: str
    pupils: list

    def improved(self, gains):
        gains = np.broadcast_to(gains, len(self.pupils))
        pupils = zip(self.pupils, gains, strict=True)
        return Class(self.id, [replace(one, theta=one.theta + gain) for one, gain in pupils])


@dataclass(frozen=True)
class Sitting:
    """The results of one test as they were issued, in the order of the pupils."""

    test_id: str
    pupils: list
    results: list

    @property
    def truth(self):
        return np.array([pupil.theta for pupil in self.pupils])

    def column(self, name):
        return np.array([getattr(row, name) for row in self.results], float)


class School:
    """One teacher and one bank. Each sitting takes a day, and then the worker does what is due."""

    def __init__(self, database, token, seed):
        self.database, self.rng = database, np.random.default_rng(seed)
        self.now = datetime.now(UTC) - timedelta(days=365)
        self.questions, self.n_pupils = {}, 0
        with database.writing() as session:
            self.teacher = tokens.authenticate(session, token)
            new = banks.NewBank(name="Bank")
            self.bank_id = banks.create_bank(session, new, owner=self.teacher, now=self.now).id

    def upload(self, questions):
        self.questions |= {question.code: question for question in questions}
        file = File("questions.json", json.dumps([one.as_item() for one in questions]).encode())
        files.take(
            self.database,
            self.bank_id,
            file,
            ItemOptions(),
            partial=False,
            earlier_answers="auto",
            user=self.teacher,
            now=self.now,
        )

    def pupils(self, count, *, mean=0.0, sd=1.0, **habits):
        """One from each equal slice of a normal curve, so that the class has the stated mean."""
        shares = (self.rng.permutation(count) + self.rng.random(count)) / count
        first, self.n_pupils = self.n_pupils, self.n_pupils + count
        abilities = enumerate(mean + sd * ndtri(shares), first)
        return [Pupil(f"Pupil {number}", theta, **habits) for number, theta in abilities]

    def enrol(self, pupils):
        listed = [rosters.NewExaminee(name=pupil.name) for pupil in pupils]
        with self.database.writing() as session:
            name = classes.ClassName(name=f"Class of {pupils[0].name}")
            made = classes.create_class(session, name, owner=self.teacher, now=self.now)
            added = rosters.add_examinees(session, made, listed, now=self.now)
            ids = {one.name: one.id for one in added}
            return Class(made.id, [replace(one, examinee_id=ids[one.name]) for one in pupils])

    def set_test(self, **settings):
        new = NewTest(bank_id=self.bank_id, title="Test", **settings)
        with self.database.writing() as session:
            return tests.create_test(session, new, owner=self.teacher, now=self.now).id

    def give(self, school_class, **settings):
        return self.sit(self.set_test(class_id=school_class.id, **settings), school_class.pupils)

    def sit(self, test_id, pupils, *, then_work=True):
        # The service's own generator is unseeded.
        with (
            patch.object(answering, "_rng", self.rng.spawn(1)[0]),
            self.database.transaction() as connection,
        ):
            for pupil in pupils:
                self._attempt(connection, test_id, pupil)
        sitting = Sitting(test_id, pupils, self.results(test_id)[-len(pupils) :])
        self.now += timedelta(days=1)
        if then_work:
            worker.queue_due(self.database, _RUN_AFTER, self.now)
        while worker.run_next(self.database):
            with self.database.reading() as session:
                assert not session.scalar(select(exists().where(Job.status == "failed")))
        return sitting

    def _attempt(self, connection, test_id, pupil):
        new = NewAttempt(examinee=pupil.name, examinee_id=pupil.examinee_id)
        started = start_attempt(connection, test_id, new, user=self.teacher, now=self.now)
        attempt = started.attempt
        while shown := attempt.question:
            question = self.questions[shown.stem_html.split("Item ")[1].split("<")[0]]
            reply = pupil.reply(question, shown, self.rng)
            attempt = answering.answer_question(
                connection, attempt.id, shown.position, reply, secret=started.token, now=self.now
            )
        self.now += timedelta(seconds=1)

    def results(self, test_id, *, rescore=False):
        with self.database.reading() as session:
            test, window = session.get_one(Test, test_id), Window(limit=10_000)
            return rows.list_results(session, test, window, self.now, rescore=rescore).rows

    def change(self, earlier, later):
        with self.database.reading() as session:
            two = [session.get_one(Test, sitting.test_id) for sitting in (earlier, later)]
            return comparison.compare(session, *two, rescore=False)

    def forecast(self, test_id):
        with self.database.reading() as session:
            return forecasts.for_test(session, session.get_one(Test, test_id)).forecast

    def items(self):
        """By code, with their live parameters."""
        with self.database.reading() as session:
            bank = session.get_one(Bank, self.bank_id)
            return {item.code: item for item in reading.whole_items(session, bank, retired=False)}

    def flags(self):
        """The code and kind of each open flag."""
        with self.database.reading() as session:
            raised = open_flags(self.bank_id).with_only_columns(BankItem.code, Flag.kind)
            return {tuple(row) for row in session.execute(raised)}
