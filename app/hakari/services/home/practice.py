"""A student's practice: a few questions on one topic, each followed by its key.

It asks only the questions that setting_aside.py keeps from other tests. A round is an attempt at
a hidden test, marked as a preview, so it reaches no result, statistic or calibration.
"""

from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from hakari.db.batching import join_writers
from hakari.errors import NotFoundError
from hakari.models import Attempt, Bank, BankItem, Examinee, Practice, SchoolClass, Test, User
from hakari.models.base import insert_for
from hakari.questions.characters import sort_key
from hakari.services.attempts.entry.admission import Admission, current_test
from hakari.services.attempts.starting import Started, start
from hakari.services.home.access import Student
from hakari.services.permissions import visible_banks
from hakari.services.tests.settings import RuleSettings

_LENGTH = 5
_ROUNDS_KEPT = 20  # of one student's, to know which questions they have met


@dataclass(frozen=True)
class PracticeTopic:
    """topic is empty for the questions that have none."""

    bank_id: str
    bank: str
    topic: str
    questions: int


def topics_for(session: Session, class_id: str) -> list[PracticeTopic]:
    """Practice stops if the teacher who turned it on has lost the bank."""
    offers = select(Practice.bank_id, User).join(User).where(Practice.class_id == class_id)
    found = []
    for bank_id, teacher in session.execute(offers).all():
        query = (
            select(Bank.id, Bank.name, BankItem.topic, func.count())
            .join_from(BankItem, Bank)
            .where(Bank.id == bank_id, visible_banks(teacher))
            .where(BankItem.practice, BankItem.retired_at.is_(None))
            .group_by(Bank.id, BankItem.topic)
        )
        found += [PracticeTopic(*row) for row in session.execute(query)]
    return sorted(found, key=lambda one: (sort_key(one.bank), one.bank_id, sort_key(one.topic)))


def start_round(
    session: Session, student: Student, bank_id: str, topic: str, now: datetime
) -> Started:
    """A round of this topic that was left unfinished goes on."""
    join_writers(connection := session.connection())
    # The bank and the class come first, as they do for whoever deletes one.
    for table, id_ in (Bank, bank_id), (SchoolClass, student.class_id):
        session.execute(select(table).filter_by(id=id_).with_for_update(read=True, key_share=True))
    # The shared lock keeps practice from being turned off, and its questions returned, meanwhile.
    offer = select(Practice).filter_by(class_id=student.class_id).with_for_update(read=True)
    session.execute(offer)
    offered = {(one.bank_id, one.topic): one for one in topics_for(session, student.class_id)}
    if (chosen := offered.get((bank_id, topic))) is None:
        raise NotFoundError("There is no practice on this topic now.")
    test_id = _hidden_test(session, chosen, now)
    session.execute(select(Examinee.id).filter_by(id=student.id).with_for_update())
    rounds = select(Attempt.pk, Attempt.id, Attempt.test_id, Attempt.ended_at)
    rounds = rounds.filter_by(examinee_id=student.id, preview=True).order_by(Attempt.pk.desc())
    earlier = session.execute(rounds).all()
    resumes = next((one.id for one in earlier if one.test_id == test_id and not one.ended_at), None)
    if not resumes and (old := [one.pk for one in earlier[_ROUNDS_KEPT - 1 :]]):
        session.execute(delete(Attempt).where(Attempt.pk.in_(old)))
    admission = Admission(student.name, student.id, resumes=resumes, preview=True)
    return start(connection, current_test(connection, test_id, lock=True), admission, now)


def _hidden_test(session: Session, chosen: PracticeTopic, now: datetime) -> str:
    """Its id follows from its settings, so that a class that starts together makes only one."""
    rules = RuleSettings(length=min(_LENGTH, chosen.questions), topics=[chosen.topic])
    name = repr((chosen.bank_id, chosen.topic, rules.length))
    test_id = blake2b(name.encode(), digest_size=10).hexdigest()
    new = insert_for(session.connection(), Test).values(
        id=test_id,
        bank_id=chosen.bank_id,
        title=chosen.topic or chosen.bank,
        practice_topic=chosen.topic,
        purpose="practice",
        access="roster",
        feedback="each",
        rules=rules.model_dump(),
        time_zone="UTC",
        max_attempts=1,
        counting="first",
        created_at=now,
    )
    session.connection().execute(new.on_conflict_do_nothing())
    return test_id
