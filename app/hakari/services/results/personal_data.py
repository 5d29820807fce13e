"""Exporting or erasing all that is kept about one examinee."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import ColumnElement, and_, delete, func, select
from sqlalchemy.orm import Session

from hakari.db.files import note_erasure
from hakari.formats.questions.types import Export
from hakari.messages import Message
from hakari.models import Allowance, Attempt, Examinee, Revision, SchoolClass, Step, Test, User
from hakari.models.lti import Learner
from hakari.questions.item import Content
from hakari.services import uploads
from hakari.services.attempts.caches import render_item
from hakari.services.audit import recording
from hakari.services.banks import banks
from hakari.services.classes import classes, examinees
from hakari.services.fields import person_label
from hakari.services.permissions import whose
from hakari.services.results.counting import made_by
from hakari.services.results.detail import Replaced, former_results, get_attempt
from hakari.services.results.rows import ResultRow, results_among
from hakari.services.tests import tests


@dataclass(frozen=True, eq=False)
class Subject:
    """Someone on a roster or, with no examinee, a guest. attempts picks out theirs."""

    name: str
    examinee: Examinee | None
    attempts: ColumnElement[bool]

    @property
    def label(self) -> str:
        return person_label(self.name, self.examinee.student_number if self.examinee else None)


class GivenAnswer(BaseModel):
    """It leaves out the key, as the record is meant for the examinee."""

    position: int
    question_html: str
    chosen_html: list[str]
    text: str | None
    correct: bool
    marks: int
    max_marks: int
    scored: bool
    answered_at: datetime | None


class AttemptRecord(BaseModel):
    test: str
    result: ResultRow
    answers: list[GivenAnswer]
    former_results: list[Replaced]


class PracticeRecord(BaseModel):
    topic: str
    started_at: datetime
    answers: list[GivenAnswer]


class AllowanceRecord(BaseModel):
    test: str
    extra_seconds: int
    extra_attempts: int


class Record(BaseModel):
    """All that is kept about one examinee, but for their access code, which is a secret."""

    name: str
    student_number: str | None = None
    group: str | None = None
    class_name: str | None = None
    lms_user_id: str | None = None
    added_at: datetime | None = None
    left_at: datetime | None = None
    allowances: list[AllowanceRecord] = []
    attempts: list[AttemptRecord]
    practice: list[PracticeRecord] = []


def on_roster(session: Session, class_id: str, examinee_id: str, user: User) -> Subject:
    """With what was done under their name at the class's open tests, if it can only be theirs."""
    school_class = classes.get_class(session, class_id, user)
    examinee = examinees.get_examinee(session, school_class.id, examinee_id)
    of_class = select(Test.id).where(Test.given_to(examinee.class_id))
    as_guest = select(Attempt.pk).where(
        Attempt.test_id.in_(of_class),
        Attempt.name_key == examinee.name_key,
        ~Attempt.preview,
        whose(Attempt) == examinee.id,
    )
    theirs = select(Attempt.pk).filter_by(examinee_id=examinee.id).union(as_guest)
    return Subject(examinee.name, examinee, Attempt.pk.in_(theirs))


def behind_attempt(session: Session, test_id: str, attempt_id: str, user: User) -> Subject:
    """A guest is known only by their name, and only at this test."""
    test = tests.get_test(session, test_id, user)
    attempt = get_attempt(session, test, attempt_id)
    if attempt.examinee_id:
        examinee = session.get_one(Examinee, attempt.examinee_id)
        return on_roster(session, examinee.class_id, examinee.id, user)
    person = select(whose(Attempt, test.class_ids)).where(Attempt.pk == attempt.pk)
    theirs = made_by(test, attempt.name_key, session.scalar(person))
    return Subject(attempt.name, None, and_(theirs, Attempt.examinee_id.is_(None)))


def spellings(session: Session, subject: Subject) -> list[str]:
    """The names under which their attempts were made."""
    return sorted(session.scalars(select(Attempt.name).where(subject.attempts).distinct()))


def count_attempts(session: Session, subject: Subject) -> int:
    query = select(func.count()).select_from(Attempt).where(subject.attempts)
    return session.execute(query).scalar_one()


def record_of(session: Session, subject: Subject, now: datetime) -> Record:
    answers = _answers(session, subject)
    attempts = _attempt_records(session, subject, answers, now)
    if (examinee := subject.examinee) is None:
        return Record(name=subject.name, attempts=attempts)
    allowed = select(Test.title.label("test"), Allowance.extra_seconds, Allowance.extra_attempts)
    allowed = allowed.join_from(Allowance, Test).where(Allowance.examinee_id == examinee.id)
    rounds = select(Attempt.id, Test.practice_topic, Attempt.started_at).join(Test)
    rounds = rounds.where(subject.attempts, Attempt.preview).order_by(Attempt.pk)
    return Record(
        name=examinee.name,
        student_number=examinee.student_number or None,
        group=examinee.group or None,
        class_name=session.get_one(SchoolClass, examinee.class_id).name,
        lms_user_id=session.scalar(select(Learner.subject).filter_by(examinee_id=examinee.id)),
        added_at=examinee.created_at,
        left_at=examinee.left_at,
        allowances=[AllowanceRecord(**row._asdict()) for row in session.execute(allowed)],
        attempts=attempts,
        practice=[
            PracticeRecord(topic=topic or "", started_at=at, answers=answers[round_id])
            for round_id, topic, at in session.execute(rounds)
        ],
    )


def as_file(session: Session, subject: Subject, now: datetime) -> Export:
    record = record_of(session, subject, now)
    return Export(record.model_dump_json(indent=2).encode(), "application/json", "json")


def erase(session: Session, subject: Subject, *, user: User, now: datetime) -> None:
    """Their answers leave the next calibration too. The log says that someone went, not who."""
    of_banks = select(Test.bank_id).join_from(Attempt, Test).where(subject.attempts).distinct()
    for bank_id in sorted(session.scalars(of_banks)):
        banks.lock(session, bank_id).marks_version += 1
    if subject.examinee:  # before their attempts, as a start does
        session.get(Examinee, subject.examinee.id, with_for_update=True)
    erased = session.connection().execute(delete(Attempt).where(subject.attempts)).rowcount
    if subject.examinee:
        uploads.discard_rosters(session, subject.examinee.class_id)
        session.execute(delete(Examinee).filter_by(id=subject.examinee.id))
    note_erasure(session.connection())
    detail = Message("An examinee was erased. Attempts erased with them: {count}.", count=erased)
    recording.record(session, "examinee", detail, user=user, bank_id=None, now=now)


def _attempt_records(
    session: Session, subject: Subject, answers: dict[str, list[GivenAnswer]], now: datetime
) -> list[AttemptRecord]:
    """In the order of starting."""
    former = former_results(session, subject.attempts)
    taken = select(Test).where(Test.id.in_(select(Attempt.test_id).where(subject.attempts)))
    records = [
        AttemptRecord(
            test=test.title,
            result=row,
            answers=answers[row.attempt_id],
            former_results=former[row.attempt_id],
        )
        for test in session.scalars(taken).all()
        for row in results_among(session, test, subject.attempts, now, rescore=True)
    ]
    return sorted(records, key=lambda record: record.result.started_at)


def _answers(session: Session, subject: Subject) -> defaultdict[str, list[GivenAnswer]]:
    """By attempt id."""
    as_shown = and_(Revision.item_pk == Step.item_pk, Revision.number == Step.revision)
    query = (
        select(Attempt.id, Step, Revision.content)
        .join_from(Attempt, Step)
        .join(Revision, as_shown)
        .where(subject.attempts, Step.marks.is_not(None))
    )
    rendered, found = {}, defaultdict(list)
    for attempt_id, step, content in session.execute(query.order_by(Step.position)):
        if (revision := (step.item_pk, step.revision)) not in rendered:
            rendered[revision] = render_item(Content.model_validate(content))
        item, answer = rendered[revision], step.answer or {}
        if item.content.variables:
            item = render_item(item.content.variant(step.shown))
        options = item.content.ask(step.shown, "", item.options_html).get("options", [])
        chosen = item.content.review(step.shown, answer, "").get("choice", [])
        found[attempt_id].append(
            GivenAnswer(
                position=step.position,
                question_html=item.stem_html,
                chosen_html=[option["html"] for option in options if option["id"] in chosen],
                text=item.content.typed(answer),
                correct=step.marks == step.max_marks,
                marks=step.marks or 0,
                max_marks=step.max_marks,
                scored=step.scored,
                answered_at=step.answered_at,
            )
        )
    return found
