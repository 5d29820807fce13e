"""A test's results as a whole: attempts by state, levels, absentees, topics and figures."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np
from sqlalchemy import and_, exists, func, select
from sqlalchemy.orm import Session

from hakari.irt.data import RANGE_Z, Floats, Ints, Responses
from hakari.library.entries import parameters_of
from hakari.models import Attempt, Bank, BankItem, Examinee, Test
from hakari.questions.characters import sort_key
from hakari.services.banks.parameter_sets import read_entries
from hakari.services.classes.examinees import BY_NAME, STAYING
from hakari.services.permissions import whose
from hakari.services.results.counting import counted_attempts, made_at
from hakari.services.results.scoring import load_steps
from hakari.services.results.topics import predicted_marks, topic_cells
from hakari.services.tests.domains import by_grading, get_grading
from hakari.services.tests.levels import Grading, level_names
from hakari.services.tests.timing import status_column


@dataclass(frozen=True)
class LevelCount:
    level: str
    examinees: int


@dataclass(frozen=True)
class Absentee:
    """in_doubt: a guest typed this name, which another in the class has too."""

    examinee_id: str
    examinee: str
    student_number: str
    in_doubt: bool


@dataclass(frozen=True)
class Progress:
    """The first four count attempts. levels (lowest first), the means and passed are of each
    examinee's one that counts. mean_scaled is on the test's linear scale, if it has one.

    If levels_sampled, they cover only the people behind an open test's latest 5,000 attempts.
    not_taken is those of the test's class who have no attempt, or only voided ones. At an
    open test they are known by the name that they typed.
    """

    active: int
    finished: int
    expired: int
    voided: int
    counting: str
    levels: list[LevelCount]
    levels_sampled: bool
    not_taken: list[Absentee]
    mean_score: float | None
    mean_scaled: float | None
    passed: int | None


def get_progress(session: Session, test: Test, now: datetime) -> Progress:
    not_voided = Attempt.voided_at.is_(None)
    unended = and_(not_voided, Attempt.ended_at.is_(None))
    tally = select(
        func.count(),
        func.count(Attempt.voided_at),
        func.count().filter(unended),
        func.count().filter(unended, status_column(now) == "expired"),
    )
    started, voided, unfinished, expired = session.execute(tally.where(made_at(test))).one()
    connection, counted = session.connection(), counted_attempts(session, test)
    query = select(Attempt.set_id, Attempt.domain_id, Attempt.theta).where(counted.attempts)
    found = connection.execute(query).all()
    thetas, names = np.array([row[2] for row in found], float), level_names(test.levels)
    scores, scaled = np.empty((2, len(found)))
    at_level, passed = np.zeros(len(names), int), 0
    for grading, places in by_grading(connection, test, (row[:2] for row in found)):
        own = thetas[places]
        scores[places], scaled[places] = grading.scale.curve.at(own), grading.scale.at(own)
        at_level += np.bincount(np.digitize(own, grading.levels.cuts), minlength=len(names))
        if grading.pass_theta is not None:
            passed += int(np.count_nonzero(own >= grading.pass_theta))
    return Progress(
        active=unfinished - expired,
        finished=started - voided - unfinished,
        expired=expired,
        voided=voided,
        counting=test.counting,
        levels=list(map(LevelCount, names, at_level.tolist())),
        levels_sampled=counted.sampled,
        not_taken=absentees(session, test),
        mean_score=float(scores.mean()) if found else None,
        mean_scaled=float(scaled.mean()) if found and test.scale else None,
        passed=None if test.rules.get("pass_theta") is None else passed,
    )


def latest_grading(session: Session, test: Test) -> Grading | None:
    """Where the levels and the pass mark lay for the attempt that began last."""
    newest = select(Attempt.set_id, Attempt.domain_id).where(made_at(test))
    ids = session.execute(newest.order_by(Attempt.pk.desc()).limit(1)).first()
    return get_grading(session.connection(), test, *ids) if ids else None


def absentees(session: Session, test: Test) -> list[Absentee]:
    if not test.class_ids:
        return []
    person = whose(Attempt, test.class_ids)
    alike = exists().where(
        made_at(test), Attempt.voided_at.is_(None), Attempt.name_key == Examinee.name_key
    )
    query = (
        select(Examinee.id, Examinee.name, Examinee.student_number, alike.where(person.is_(None)))
        .where(Examinee.class_id.in_(test.seen_class_ids), ~alike.where(person == Examinee.id))
        .where(STAYING)
        .order_by(*BY_NAME)
    )
    return [Absentee(*row) for row in session.execute(query)]


# More would show nothing new in a figure, and would slow the page.
MOST_ANSWERS = 15_000


@dataclass(frozen=True)
class TopicResult:
    """expected is the marks that these examinees' abilities and these questions predict.

    Abilities are pulled toward 0, so a weak class falls short of that in every topic. The verdict
    rests on expected_from_total, which shares out each examinee's own marks. right counts the
    answers with full marks.
    """

    topic: str
    examinees: int
    answers: int
    right: int
    marks: int
    max_marks: int
    expected: float
    expected_from_total: float
    verdict: Literal["weaker", "as_expected", "stronger"]


@dataclass(frozen=True, eq=False)
class Patterns:
    """The scored answers of the attempts that count: all of them, or the latest if sampled.

    theta is (n_attempts,), b is (n_items,), and paths is (n_attempts, longest), padded with NaN.
    scores is theta as pages show it, and max_marks is (n_answers,).
    """

    attempt_pks: list[int]
    responses: Responses
    max_marks: Ints
    theta: Floats
    b: Floats
    paths: Floats
    scores: Floats
    topics: list[TopicResult]
    sampled: bool


def get_patterns(session: Session, test: Test) -> Patterns:
    most = MOST_ANSWERS // test.rules["length"]
    counted = counted_attempts(session, test)
    query = select(Attempt.pk, Attempt.set_id, Attempt.domain_id).where(counted.attempts)
    latest = session.execute(query.order_by(Attempt.pk.desc()).limit(most + 1)).all()
    drawn = sorted(latest[:most])
    pks = [row.pk for row in drawn]
    steps = load_steps(session, pks)
    _, first, person, lengths = np.unique(
        steps.person[steps.scored], return_index=True, return_inverse=True, return_counts=True
    )
    item_pks, item = np.unique(steps.item_pk[steps.scored], return_inverse=True)
    marks = steps.marks[steps.scored].astype(np.int8)
    responses = Responses(person, item, marks, len(first), len(item_pks))

    running = steps.theta[steps.scored]
    theta = running[first + lengths - 1]
    paths = np.full((len(first), lengths.max(initial=0)), np.nan)
    paths[person, np.arange(len(person)) - first[person]] = running
    scores = np.empty_like(theta)
    for grading, places in by_grading(session.connection(), test, (row[1:] for row in drawn)):
        scores[places] = grading.scale.at(theta[places])

    set_id = test.pinned_set_id or session.get_one(Bank, test.bank_id).live_set_id
    entries = read_entries(session, set_id)
    parameters = parameters_of([entries[pk] for pk in item_pks.tolist()])
    asked = select(BankItem.topic).where(BankItem.pk.in_(item_pks.tolist())).order_by(BankItem.pk)
    out_of = steps.max_marks[steps.scored]
    predicted = predicted_marks(parameters[item], theta[person], out_of)
    topics = _by_topic(responses, out_of, list(session.scalars(asked)), *predicted)
    sampled = counted.sampled or len(latest) > most
    return Patterns(pks, responses, out_of, theta, parameters.b, paths, scores, topics, sampled)


def _by_topic(
    responses: Responses, max_marks: Ints, topic_of_item: list[str], mean: Floats, variances: Floats
) -> list[TopicResult]:
    names, index = np.unique(topic_of_item, return_inverse=True)
    topic = index[responses.item]
    answers, right, marks, most, expected = (
        np.bincount(topic, weights, len(names))
        for weights in (None, responses.marks == max_marks, responses.marks, max_marks, mean)
    )
    cells = topic_cells(responses.person, topic, responses.marks - mean, variances)
    examinees, residual_share, variance = (
        np.bincount(cells.topic, weights, len(names))
        for weights in (None, cells.residual_share, cells.variance)
    )
    from_total = (expected + residual_share).clip(0, most)
    # The half is a continuity correction, which matters for few answers.
    gap, noise = marks - from_total, RANGE_Z * np.sqrt(variance) + 0.5
    found = [
        TopicResult(
            name,
            int(examinees[i]),
            int(answers[i]),
            int(right[i]),
            int(marks[i]),
            int(most[i]),
            float(expected[i]),
            float(from_total[i]),
            "stronger" if gap[i] > noise[i] else "weaker" if gap[i] < -noise[i] else "as_expected",
        )
        for i, name in enumerate(names.tolist())
    ]
    return sorted(found, key=lambda one: sort_key(one.topic))
