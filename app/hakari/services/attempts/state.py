"""An attempt and its steps, as read for one request."""

from dataclasses import dataclass, fields
from datetime import datetime
from hmac import compare_digest
from typing import Any

from pydantic_core import from_json
from sqlalchemy import Connection, Text, bindparam, cast, select

from hakari.db.prepared import Lookup
from hakari.errors import NotFoundError
from hakari.irt.scoring import SKIPPED
from hakari.models import Attempt, Bank, Examinee, Step, Test
from hakari.services.attempts.caches import CachedTest, get_cached_test
from hakari.services.secrets import digest
from hakari.services.tests.timing import EndReason, Status, end_reason, status_at


@dataclass(slots=True)
class StepState:
    shown: dict[str, Any]
    answer: dict[str, Any] | None
    position: int
    item_pk: int
    revision: int
    max_marks: int
    scored: bool
    marks: int | None = None
    key_revision: int | None = None
    theta: float | None = None
    se: float | None = None

    @property
    def correct(self) -> bool:
        return self.marks == self.max_marks

    @property
    def response(self) -> int:
        """As scoring takes it: the marks, or SKIPPED."""
        return self.marks or (SKIPPED if self.answer == {} else 0)


@dataclass(slots=True)
class AttemptState:
    test: CachedTest
    bank_stamp: str
    steps: list[StepState]
    pk: int
    id: str
    set_id: str
    domain_id: str
    name: str
    preview: bool
    examinee_id: str | None
    avoid: list[int] | None
    deadline: datetime | None
    deadline_cause: str | None
    ended_at: datetime | None = None
    voided_at: datetime | None = None
    late_answer_at: datetime | None = None
    retake_until: datetime | None = None
    provisional: bool = False

    def status(self, now: datetime) -> Status:
        return status_at(now, ended_at=self.ended_at, deadline=self.deadline)

    def late_answer(self, now: datetime) -> int | None:
        """The position of an answer that arrived after the end, and was not counted."""
        return len(self.steps) if self.late_answer_at and self.status(now) == "expired" else None

    def end_reason(self, now: datetime) -> EndReason | None:
        voided = self.voided_at is not None
        return end_reason(self.status(now), voided=voided, cause=self.deadline_cause)


_attempts, _steps = Attempt.__table__.c, Step.__table__.c
_FIND = (
    select(
        Attempt.token_digest,
        Examinee.access_code,
        Test.id,
        Test.stamp,
        Bank.stamp,
        *(_attempts[field.name] for field in fields(AttemptState)[3:]),
    )
    .join_from(Attempt, Test)
    .join(Bank, Bank.id == Test.bank_id)
    .outerjoin(Examinee, (Examinee.id == Attempt.examinee_id) & Examinee.left_at.is_(None))
    .where(Attempt.id == bindparam("id"))
)
_ATTEMPT, _LOCKED_ATTEMPT = Lookup(_FIND), Lookup(_FIND.with_for_update(of=Attempt))
_STEPS = Lookup(
    select(
        # As text, since from_json is several times as fast as the driver's JSON reader.
        cast(_steps.shown, Text),
        cast(_steps.answer, Text),
        *(_steps[field.name] for field in fields(StepState)[2:]),
    )
    .join(Attempt)
    .where(Attempt.id == bindparam("id"))
    .order_by(_steps.position)
)


def roster_pass(examinee_id: str, access_code: str) -> str:
    """What a browser holds once its code has been checked.

    The code is short enough to guess, so it is accepted only together with the random id.
    """
    return f"{examinee_id}.{access_code}"


def load_own(
    connection: Connection, attempt_id: str, secret: str, *, lock: bool = False
) -> AttemptState:
    """The attempt, for whoever shows its token or its examinee's pass."""
    state, digests = _load(connection, attempt_id, lock=lock)
    shown = digest(secret)
    for known in digests:
        if compare_digest(shown, known):
            return state
    raise NotFoundError("There is no such attempt.")


def load(connection: Connection, attempt_id: str) -> AttemptState:
    """The attempt, for a caller who has checked that it may be seen."""
    return _load(connection, attempt_id, lock=False)[0]


def _load(connection: Connection, attempt_id: str, *, lock: bool) -> tuple[AttemptState, list[str]]:
    found = (_LOCKED_ATTEMPT if lock else _ATTEMPT).run(connection, id=attempt_id)
    if not found:
        raise NotFoundError("There is no such attempt.")
    token_digest, code, test_id, test_stamp, bank_stamp, *own = found[0]
    # A statement of its own, so that it sees what the lock's last holder wrote.
    steps = [
        StepState(from_json(shown), answer and from_json(answer), *rest)
        for shown, answer, *rest in _STEPS.run(connection, id=attempt_id)
    ]
    state = AttemptState(get_cached_test(connection, test_id, test_stamp), bank_stamp, steps, *own)
    passes = [digest(roster_pass(state.examinee_id, code))] if state.examinee_id and code else []
    return state, [token_digest, *passes]
