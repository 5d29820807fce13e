"""Starting an attempt."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, func, insert, select, update

from hakari.db.prepared import Prepared, run_together
from hakari.errors import (
    ConflictError,
    ForbiddenError,
    NotFoundError,
    UnauthorizedError,
    field_error,
)
from hakari.messages import Message
from hakari.models import Attempt, Examinee, Step, Test, User, new_id
from hakari.questions.characters import name_key
from hakari.services.attempts import admission
from hakari.services.attempts.admission import Candidate, Offer
from hakari.services.attempts.answering import advance
from hakari.services.attempts.caches import CachedTest, get_selection
from hakari.services.attempts.guests import Guest, let_in
from hakari.services.attempts.state import AttemptState, load
from hakari.services.attempts.view import AttemptView, view
from hakari.services.fields import Input, Name, Reference
from hakari.services.secrets import digest, new_secret
from hakari.services.tests.timing import deadline_for

_REMEMBERED_ATTEMPTS = 20


class Entrant(Input):
    """A name, or on a roster an access code. The test's owner may give an examinee_id instead."""

    examinee: Name | None = None
    examinee_id: Reference | None = None
    access_code: Reference | None = None
    preview: bool = False


@dataclass(frozen=True)
class Started:
    attempt: AttemptView
    token: str


def start_attempt(
    connection: Connection,
    test_id: str,
    entrant: Entrant,
    *,
    user: User | None,
    now: datetime,
    guest: Guest | None = None,
) -> Started:
    """An access code with an attempt under way resumes that one, under a new token.

    guest says where a request came from, for the limits on those who give only a name.
    """
    offer = admission.get_offer(connection, test_id, hold=True)
    test = offer.test
    runs_it = user is not None and (user.is_admin or user.id == test.owner_id)
    if test.access == "roster" and entrant.access_code is not None and not entrant.preview:
        candidate = admission.identify(connection, test, entrant.access_code)
        if entrant.examinee_id not in (None, candidate.examinee_id):
            raise ConflictError("Someone else has signed in here. Check the name before you start.")
        return _start_on_roster(connection, offer, candidate, now)
    if not runs_it and (test.access == "roster" or entrant.preview):
        if user is not None:
            raise NotFoundError("There is no such test.")
        raise UnauthorizedError("This needs an access code, or the token of the test's owner.")
    if user is not None and entrant.preview:
        if test.known_revisions is not None and not user.is_admin:
            raise ForbiddenError(
                "This test's bank is no longer shared with you, so you cannot preview it."
            )
        return _begin(
            connection, offer, Candidate(entrant.examinee or user.name), now, preview=True
        )
    if runs_it and entrant.examinee_id:
        return _begin(
            connection, offer, admission.listed(connection, test, entrant.examinee_id), now
        )
    if entrant.examinee is None:
        raise field_error("examinee", Message("Enter your name."))
    if runs_it:
        return _begin(connection, offer, admission.named(connection, test, entrant.examinee), now)
    if guest:
        let_in(connection, test, guest, now)
    return _begin(connection, offer, Candidate(entrant.examinee), now)


_LOCK_EXAMINEE = Prepared(select(Examinee.id).filter_by(id=bindparam("id")).with_for_update())


def _start_on_roster(
    connection: Connection, offer: Offer, candidate: Candidate, now: datetime
) -> Started:
    # Two clicks on Start must not both find an attempt left.
    _LOCK_EXAMINEE.run(connection, id=candidate.examinee_id)
    taken = admission.attempts_taken(connection, offer.test, candidate, now)
    if under_way := next((one for one in taken if one.status == "active"), None):
        token = new_secret()
        connection.execute(
            update(Attempt).filter_by(id=under_way.id).values(token_digest=digest(token))
        )
        return Started(view(connection, load(connection, under_way.id), now), token)
    if not admission.attempts_left(offer.test, candidate, taken):
        raise ConflictError("You have no attempts left at this test.")
    return _begin(connection, offer, candidate, now)


_ADD_ATTEMPT = Prepared(insert(Attempt).returning(Attempt.pk))


def _begin(
    connection: Connection,
    offer: Offer,
    candidate: Candidate,
    now: datetime,
    *,
    preview: bool = False,
) -> Started:
    test, set_id = offer.test, offer.set_id
    closes_at, until = None if preview else test.closes_at, candidate.retake_until
    if is_retake := closes_at is not None and closes_at <= now:
        until = until or _use_guests_retake(connection, test, candidate)
        closes_at = None if test.time_limit_seconds else until
    if not preview:
        if shut := admission.why_shut(test, now, until):
            raise ConflictError(shut)
        if test.access == "roster" and not offer.pinned:
            set_id = _pin(connection, offer)
    selection = get_selection(connection, test, offer.bank_stamp, set_id)
    usable, rules = selection.bank_pool.available, selection.selector.rules
    if test.rules.form:
        usable = usable[list(rules.form)]
    # A fixed test goes on without a question that was retired from it.
    if usable.sum() < (1 if test.rules.form else rules.shortest):
        raise ConflictError("This test has too few questions in use. Please tell its teacher.")

    token = new_secret()
    deadline = deadline_for(
        now,
        time_limit_seconds=test.time_limit_seconds,
        closes_at=closes_at,
        extra_seconds=candidate.extra_seconds,
    )
    own = {
        "id": new_id(),
        "set_id": set_id,
        "name": candidate.name,
        "preview": preview,
        "avoid": None if preview else _seen_before(connection, offer, candidate) or None,
        "deadline": deadline.at,
        "deadline_cause": deadline.cause,
    }
    [[pk]] = _ADD_ATTEMPT.run(
        connection,
        test_id=test.id,
        examinee_id=candidate.examinee_id,
        name_key=name_key(candidate.name),
        token_digest=digest(token),
        started_at=now,
        reopened_at=now if is_retake else None,  # so that the past closing cannot end it
        answered=0,
        correct=0,
        **own,
    )
    state = AttemptState(test, offer.bank_stamp, [], pk, **own)  # type: ignore[arg-type]
    _, first_step = advance(connection, state)
    run_together(connection, first_step)
    return Started(view(connection, state, now), token)


def _use_guests_retake(
    connection: Connection, test: CachedTest, candidate: Candidate
) -> datetime | None:
    """Until when a guest of this name may start once more at a closed test."""
    granted = select(Attempt.pk, Attempt.retake_until).where(Attempt.retake_until.is_not(None))
    theirs = granted.filter_by(test_id=test.id, name_key=name_key(candidate.name))
    found = connection.execute(theirs.order_by(Attempt.pk.desc()).with_for_update()).first()
    if found is None:
        return None
    connection.execute(update(Attempt).filter_by(pk=found.pk).values(retake_until=None))
    until: datetime = found.retake_until
    return until


def _pin(connection: Connection, offer: Offer) -> str:
    """One class is graded on one scale, whoever wins the race to start first."""
    pinned = func.coalesce(Test.pinned_set_id, offer.set_id)
    statement = update(Test).filter_by(id=offer.test.id).values(pinned_set_id=pinned)
    return str(connection.execute(statement.returning(Test.pinned_set_id)).scalar_one())


_LATEST = select(Attempt.pk).order_by(Attempt.pk.desc()).limit(_REMEMBERED_ATTEMPTS)
_SEEN = select(Step.item_pk).distinct()
_SEEN_BY_EXAMINEE = Prepared(
    _SEEN.where(Step.attempt_pk.in_(_LATEST.filter_by(examinee_id=bindparam("examinee_id"))))
)
_UNDER_NAME = _LATEST.filter_by(test_id=bindparam("test_id"), name_key=bindparam("key"))
_SEEN_UNDER_NAME = Prepared(_SEEN.where(Step.attempt_pk.in_(_UNDER_NAME)))


def _seen_before(connection: Connection, offer: Offer, candidate: Candidate) -> list[int]:
    """A guest is known only by their name, and only at this test."""
    if candidate.examinee_id:
        seen = _SEEN_BY_EXAMINEE.run(connection, examinee_id=candidate.examinee_id)
    else:
        seen = _SEEN_UNDER_NAME.run(connection, test_id=offer.test.id, key=name_key(candidate.name))
    return [item_pk for [item_pk] in seen]
