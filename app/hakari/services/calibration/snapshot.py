"""A bank's stored data in the form that recalibration takes."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.irt.data import Responses
from hakari.irt.recalibration.evidence import Evidence
from hakari.irt.recalibration.floors import guess_for_skips
from hakari.library.entries import Entry, parameters_of
from hakari.models import Attempt, Bank, BankItem, Cohort, ParameterSet, Revision, Test
from hakari.questions.item import Content
from hakari.services.banks.answers import AnswerFilter, Answers, count_once, read_steps
from hakari.services.banks.parameter_sets import prior_of, read_entries
from hakari.services.calibration.given_answers import Named, list_answers, read_open_answers
from hakari.services.items.reading import with_content

_WAIT_SECONDS = 0.5  # for a large key correction to end


@dataclass(frozen=True, eq=False)
class Snapshot:
    """What one run saw. The lists are by the evidence's item index."""

    evidence: Evidence
    set_id: str
    marks_version: int
    last_cohort: int
    item_pks: list[int]
    codes: list[str]
    priors: list[dict[str, Any]]
    revisions: list[int]
    live: list[Entry]
    named: list[Named]  # the answers that the evidence lists
    person_pks: list[int]  # by the evidence's person index: an attempt's, or below 0 if imported


def take_snapshot(database: Database, bank_id: str) -> Snapshot:
    """It takes several reads, and starts again if marks change among them.

    Old marks beside a corrected key would flag the very item that was put right.
    """
    while True:
        with database.reading() as session:
            marks_version = session.get_one(Bank, bank_id).marks_version
            being_marked = BankItem.bank_id == bank_id, BankItem.remarking_since.is_not(None)
            is_changing = session.scalar(select(BankItem.pk).where(*being_marked).limit(1))
        if is_changing:
            time.sleep(_WAIT_SECONDS)
            continue
        steps = read_steps(database.reading, bank_id)
        with database.reading() as session:
            stored = _Stored(session, bank_id)
        if stored.bank.marks_version == marks_version:
            return _snapshot_of(database, stored, stored.answer_filter.apply(steps))


class _Stored:
    """All that a run reads besides the steps. The lists are by the evidence's item index."""

    def __init__(self, session: Session, bank_id: str) -> None:
        self.bank = session.get_one(Bank, bank_id)
        self.live_set = session.get_one(ParameterSet, self.bank.live_set_id)
        query = with_content(select(BankItem, Revision.content)).where(BankItem.bank_id == bank_id)
        rows = session.execute(query.order_by(BankItem.pk)).all()
        self.items = [item for item, _ in rows]
        self.contents = {item.pk: content for item, content in rows}
        self.entries = read_entries(session, self.live_set.id)
        in_order = select(Cohort.source_id).filter_by(bank_id=bank_id).order_by(Cohort.number)
        self.sources = list(session.scalars(in_order))
        earlier = select(Revision.item_pk, Revision.number, Revision.content).join(BankItem)
        still_count = Revision.number.between(BankItem.counts_from, BankItem.revision - 1)
        self.earlier = session.execute(
            earlier.where(BankItem.bank_id == bank_id, still_count)
        ).all()
        self.answer_filter = AnswerFilter(session, bank_id)
        so_far = func.avg(Attempt.theta).over(
            partition_by=Attempt.examinee_id, order_by=Attempt.pk, rows=(None, -1)
        )
        on_a_roster = select(Attempt.pk, so_far).join(Test).where(Attempt.examinee_id.is_not(None))
        on_a_roster = on_a_roster.where(Test.bank_id == bank_id, ~Attempt.preview)
        self.earlier_theta = dict(session.execute(on_a_roster).all())


def _snapshot_of(database: Database, stored: _Stored, answers: Answers) -> Snapshot:
    bank, live_set, items, sources = stored.bank, stored.live_set, stored.items, stored.sources
    contents = {pk: Content.model_validate(content) for pk, content in stored.contents.items()}
    answers, texts = read_open_answers(database, answers, contents)
    answers = count_once(_as_now_asked(stored, contents, answers))
    chosen, listed, named = list_answers(answers, contents, texts)
    live = [stored.entries[item.pk] for item in items]
    item = np.searchsorted([item.pk for item in items], answers.item_pk).astype(np.int32)
    pks, first, person = np.unique(answers.person, return_index=True, return_inverse=True)
    marks = answers.marks.astype(np.int8)
    evidence = Evidence(
        responses=Responses(person.astype(np.int32), item, marks, len(first), len(items)),
        chosen=chosen,
        listed=listed,
        chance=np.array([content.guess_chance for content in contents.values()], float),
        prior=prior_of([item.prior for item in items]),
        measured=np.array([not item.prior["provisional"] for item in items], bool),
        live=parameters_of(live),
        cohort=answers.cohort[first] - 1,
        group=np.unique(sources, return_inverse=True)[1],
        seen=np.arange(len(sources)) < live_set.last_cohort,
        outdated=live_set.last_cohort > 0 and live_set.marks_version != bank.marks_version,
        topic=np.unique([item.topic for item in items], return_inverse=True)[1],
        earlier_theta=np.array([stored.earlier_theta.get(pk) for pk in pks.tolist()], float),
    )
    credit = evidence.chance * ~evidence.measured * evidence.live.max_marks
    guessed = guess_for_skips(evidence.responses, answers.skipped > 0, credit)
    return Snapshot(
        replace(evidence, responses=guessed),
        set_id=live_set.id,
        marks_version=bank.marks_version,
        last_cohort=len(sources),
        item_pks=[item.pk for item in items],
        codes=[item.code for item in items],
        priors=[item.prior for item in items],
        revisions=[item.revision for item in items],
        live=live,
        named=named,
        person_pks=pks.tolist(),
    )


def _as_now_asked(stored: _Stored, contents: dict[int, Content], answers: Answers) -> Answers:
    """What was chosen is unknown if it may mean something else in the present wording."""
    reordered = [
        item_pk << 32 | number
        for item_pk, number, content in stored.earlier
        if not contents[item_pk].can_mark(Content.model_validate(content))
    ]
    lost = np.isin(answers.item_pk.astype(np.int64) << 32 | answers.revision, reordered)
    return replace(answers, chosen=np.where(lost, -1, answers.chosen))
