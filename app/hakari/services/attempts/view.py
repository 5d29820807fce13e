"""An attempt as its examinee may see it. Pages and REST show nothing that is not in here."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from hashlib import blake2b
from operator import is_
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema, WithJsonSchema, with_config
from pydantic_core.core_schema import any_schema
from sqlalchemy import Connection, exists, func, select

from hakari.irt.adaptive.rules import passed
from hakari.models import Allowance, Attempt, FormerResult
from hakari.services.attempts.caches import CachedTest, RenderedItem, get_variant
from hakari.services.attempts.state import AttemptState, StepState, load_own
from hakari.services.attempts.study import StudyTopic, what_to_study
from hakari.services.tests.domains import get_grading
from hakari.services.tests.levels import Grade, Grading
from hakari.services.tests.timing import GRACE, EndReason, Status, status_column

# Validation would turn a Message into plain text, and SkipValidation slows every reply.
Hint = Annotated[
    str | None,
    GetPydanticSchema(lambda *_: any_schema()),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "null"}]}),
]


@with_config(ConfigDict())  # or it would inherit that of Question
@dataclass(frozen=True, slots=True)
class ShownOption:
    id: str
    html: str


@with_config(ConfigDict())
@dataclass(frozen=True, slots=True)
class ShownGap:
    kind: str
    options: list[ShownOption]
    hint: Hint


def _of_one_kind(description: str) -> Any:
    return Field(default=None, exclude_if=partial(is_, None), description=description)


class _WithKindFields(BaseModel):
    """A question's kind fills some of the declared fields, and may add its own."""

    model_config = ConfigDict(
        extra="allow", json_schema_extra=lambda schema: schema.__delitem__("additionalProperties")
    )


class Question(_WithKindFields):
    position: int
    kind: str
    stem_html: str
    passage_html: str | None
    options: list[ShownOption]
    hint: Hint
    gaps: list[ShownGap] | None = _of_one_kind(
        'For `gaps`. In stem_html the first is `<span class="gap" data-gap="1">(1)</span>`.'
    )
    prompts: list[ShownOption] | None = _of_one_kind("For `match`: each takes one of the options.")


class Reviewed(_WithKindFields):
    """An answered question with its key. With no answer in it, it was "I don't know"."""

    question: Question
    scored: bool
    choice: list[str]
    text: str | None
    correct: bool
    marks: int
    max_marks: int
    right_choice: list[str]
    right_answers: list[str]
    explanation_html: str
    gaps: list[dict[str, Any]] | None = _of_one_kind(
        "For `gaps`: each has `correct`, `skipped`, and its kind's answer and key."
    )
    pairs: list[dict[str, Any]] | None = _of_one_kind(
        "For `match`: each has `correct`, and the ids `prompt`, `option` and `right_option`."
    )
    order: list[str] | None = _of_one_kind("For `order`: the answer.")
    in_order: list[str] | None = _of_one_kind("For `order`: the answer's entries that counted.")
    right_order: list[str] | None = _of_one_kind("For `order`: the key.")
    skipped: bool = Field(default=False, exclude=True)


@dataclass(frozen=True, slots=True)
class Estimate:
    theta: float
    se: float


@dataclass(slots=True)
class Result:
    """An attempt that ran out is not complete, and gets no grade, no range and no pass or fail.

    score, from 0 to 100, is the share of the marks expected on all the questions that the test
    could ask. scaled is the result on the test's linear scale, if it has one. Ranges are 95%.
    path rises after a right answer and falls after a wrong one, so an examinee's is empty until
    their review is due. corrected says that a corrected key has changed the result.
    provisional says that the difficulty of most of its questions was still a guess.
    """

    score: float | None
    score_low: float | None
    score_high: float | None
    scaled: float | None
    scaled_low: float | None
    scaled_high: float | None
    passed: bool | None
    marks: int
    max_marks: int
    theta: float | None
    se: float | None
    correct: int
    answered: int
    complete: bool
    grade: Grade | None
    path: list[Estimate]
    corrected: bool
    provisional: bool


@dataclass(slots=True)
class AttemptView:
    """late_answer is the position of an answer that arrived after the end, and was not counted."""

    id: str
    test: CachedTest
    examinee: str
    examinee_id: str | None
    preview: bool
    voided: bool
    status: Status
    end_reason: EndReason | None
    deadline: datetime | None
    late_answer: int | None
    retake_until: datetime | None
    question: Question | None
    result: Result | None
    grading: Grading | None
    review: list[Reviewed] | None
    study: list[StudyTopic]


def get_attempt(
    connection: Connection, attempt_id: str, *, secret: str, now: datetime
) -> AttemptView:
    return view(connection, load_own(connection, attempt_id, secret), now)


def view(connection: Connection, state: AttemptState, now: datetime) -> AttemptView:
    status = state.status(now)
    over = status != "active"
    keys_due, result = _keys_due(connection, state, over, now), None
    if over and state.test.feedback != "never" and state.voided_at is None:
        result = result_of(connection, state, with_path=keys_due)
    return AttemptView(
        id=state.id,
        test=state.test,
        examinee=state.name,
        examinee_id=state.examinee_id,
        preview=state.preview,
        voided=state.voided_at is not None,
        status=status,
        end_reason=state.end_reason(now),
        deadline=state.deadline,
        late_answer=state.late_answer(now),
        retake_until=state.retake_until,
        question=None if over else _question(connection, state, state.steps[-1]),
        result=result,
        grading=grading_of(connection, state) if result else None,
        review=review_of(connection, state) if keys_due else None,
        study=what_to_study(connection, state, reviewed=keys_due)
        if result and result.complete
        else [],
    )


def id_prefix(state: AttemptState, step: StepState) -> str:
    """What the ids of a question's options start with, so that they fit no other question."""
    return blake2b(f"{state.id}/{step.position}".encode(), digest_size=3).hexdigest()


def key_of(connection: Connection, state: AttemptState, step: StepState) -> RenderedItem:
    """The revision that marks a step: the one shown, unless its key has since been corrected."""
    revision = step.key_revision or step.revision
    return get_variant(connection, state.test.bank_id, step.item_pk, revision, step.shown)


def grading_of(connection: Connection, state: AttemptState) -> Grading:
    return get_grading(connection, state.test, state.set_id, state.domain_id)


def result_of(connection: Connection, state: AttemptState, *, with_path: bool = True) -> Result:
    answered = [step for step in state.steps if step.scored and step.answer is not None]
    shown = answered if with_path else answered[-1:]
    path = [Estimate(step.theta or 0.0, step.se or 0.0) for step in shown]
    last = path[-1] if path else None
    complete = state.ended_at is not None
    marked_again = any(step.key_revision for step in state.steps)
    grading = grading_of(connection, state)
    scores = grading.scores(last.theta, last.se) if last else [None] * 6
    score, low, high, scaled, scaled_low, scaled_high = scores
    return Result(
        score=score,
        score_low=low if complete else None,
        score_high=high if complete else None,
        scaled=scaled,
        scaled_low=scaled_low if complete else None,
        scaled_high=scaled_high if complete else None,
        passed=passed(last.theta, grading.pass_theta) if last and complete else None,
        marks=sum(step.marks or 0 for step in answered),
        max_marks=sum(step.max_marks for step in answered),
        theta=last.theta if last else None,
        se=last.se if last else None,
        correct=sum(step.correct for step in answered),
        answered=len(answered),
        complete=complete,
        grade=grading.grade(last.theta, last.se) if last and complete else None,
        path=path if with_path else [],
        corrected=marked_again and _was_replaced(connection, state),
        provisional=state.provisional,
    )


def _was_replaced(connection: Connection, state: AttemptState) -> bool:
    return bool(connection.scalar(select(exists().where(FormerResult.attempt_pk == state.pk))))


def review_of(connection: Connection, state: AttemptState) -> list[Reviewed]:
    return [_reviewed(connection, state, step) for step in state.steps if step.answer is not None]


def _keys_due(connection: Connection, state: AttemptState, over: bool, now: datetime) -> bool:
    test = state.test
    if test.feedback == "each":
        return True
    # After a voiding the examinee may try again, and meet the same questions.
    if test.feedback != "review" or not over or state.voided_at is not None:
        return False
    if test.closes_at is None or state.preview:
        return True
    if now < test.closes_at:
        return False
    # A classmate with extra time may still be answering.
    longest = select(func.max(Allowance.extra_seconds)).filter_by(test_id=test.id)
    if now <= test.closes_at + timedelta(seconds=connection.scalar(longest) or 0) + GRACE:
        return False
    # So may one whose attempt was reopened. An open test has too many attempts to look through.
    under_way = exists().where(
        Attempt.test_id == test.id, ~Attempt.preview, status_column(now) == "active"
    )
    # And one who was let in after the closing may have yet to start.
    taken = select(func.count()).where(
        Attempt.examinee_id == Allowance.examinee_id,
        Attempt.test_id == Allowance.test_id,
        Attempt.voided_at.is_(None),
    )
    awaited = exists().where(
        Allowance.test_id == test.id,
        Allowance.retake_until > now,
        taken.scalar_subquery() < Allowance.extra_attempts + test.max_attempts,
    )
    return test.takes_guests or not connection.scalar(select(under_way | awaited))


def _question(connection: Connection, state: AttemptState, step: StepState) -> Question:
    item = get_variant(connection, state.test.bank_id, step.item_pk, step.revision, step.shown)
    return question_of(item, step.shown, position=step.position, prefix=id_prefix(state, step))


def question_of(
    item: RenderedItem, shown: dict[str, Any], *, position: int, prefix: str
) -> Question:
    asked = item.content.ask(shown, prefix, item.options_html)
    return Question(
        position=position,
        kind=item.content.kind,
        stem_html=item.stem_html,
        passage_html=item.passage_html,
        hint=item.hint,
        **{"options": [], **asked},
    )


def _reviewed(connection: Connection, state: AttemptState, step: StepState) -> Reviewed:
    key = key_of(connection, state, step)
    empty: dict[str, Any] = {"choice": [], "text": None, "right_choice": [], "right_answers": []}
    return Reviewed(
        question=_question(connection, state, step),
        scored=step.scored,
        correct=step.correct,
        marks=step.marks or 0,
        max_marks=step.max_marks,
        skipped=not step.answer,
        explanation_html=key.explanation_html,
        **empty | key.content.review(step.shown, step.answer or {}, id_prefix(state, step)),
    )
