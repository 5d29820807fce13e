"""Starting an attempt, for whoever one of the ways in (entry/) has admitted."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from sqlalchemy import Connection, Select, bindparam, exists, func, insert, select, update

from hakari.db.prepared import Lookup, Prepared, run_together
from hakari.errors import (
    ConflictError,
    ForbiddenError,
    NotFoundError,
    UnauthorizedError,
    field_error,
)
from hakari.irt.adaptive.selection import REMEMBERED_ATTEMPTS
from hakari.irt.standing import stand_alone
from hakari.messages import Message
from hakari.models import Attempt, Domain, Examinee, Step, Test, User, new_id
from hakari.questions.characters import name_key
from hakari.services.attempts.answering import advance
from hakari.services.attempts.caches import CachedTest, get_selection
from hakari.services.attempts.entry import open as open_entry
from hakari.services.attempts.entry import roster
from hakari.services.attempts.entry.admission import (
    Admission,
    CurrentTest,
    current_test,
    why_closed,
)
from hakari.services.attempts.entry.open import GuestLimits
from hakari.services.attempts.state import AttemptState, load
from hakari.services.attempts.view import AttemptView, view
from hakari.services.attempts.watching import watch
from hakari.services.fields import Input, Name, Reference
from hakari.services.permissions import viewers_of
from hakari.services.secrets import digest, new_secret
from hakari.services.tests.domains import store_domain
from hakari.services.tests.timing import deadline_for


class NewAttempt(Input):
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
    new: NewAttempt,
    *,
    user: User | None,
    now: datetime,
    guest_limits: GuestLimits | None = None,
) -> Started:
    """Choose the way in that fits the request, and start. A stranger needs guest_limits."""
    current = current_test(connection, test_id, lock=True)
    test = current.test
    if not test.takes_guests and new.access_code is not None and not new.preview:
        admission = roster.admit(connection, test, new.access_code, new.examinee_id, now)
    elif user is not None and (hidden := _hidden_classes(connection, test, user)) is not None:
        admission = _admit_by_teacher(connection, test, new, user, hidden)
    elif guest_limits and test.takes_guests and not new.preview:
        admission = open_entry.admit(connection, test, _name_in(new), guest_limits, now)
    elif user is not None:
        raise NotFoundError("There is no such test.")
    else:
        raise UnauthorizedError("This needs an access code, or the token of the test's owner.")
    return start(connection, current, admission, now)


def _hidden_classes(connection: Connection, test: CachedTest, user: User) -> frozenset[str] | None:
    """The test's classes that the user does not teach, or None if they may not edit the test."""
    if user.is_admin or not test.class_ids:
        return frozenset() if user.is_admin or user.id == test.owner_id else None
    [viewer] = viewers_of(connection, [test], user)
    teaches_it = len(viewer.hidden_class_ids) < len(test.class_ids)
    return viewer.hidden_class_ids if teaches_it and viewer.may_edit else None


def _admit_by_teacher(
    connection: Connection, test: CachedTest, new: NewAttempt, user: User, hidden: frozenset[str]
) -> Admission:
    """They may preview the test, or start it without limits for anyone whom they teach."""
    if new.preview:
        if test.known_revisions is not None and not user.is_admin:
            raise ForbiddenError(
                "This test's bank is no longer shared with you, so you cannot preview it."
            )
        return Admission(new.examinee or user.name, preview=True)
    name = "" if new.examinee_id else _name_in(new)
    by = ("id", new.examinee_id) if new.examinee_id else ("name_key", name_key(name))
    found = roster.find(connection, test.id, *by) if test.class_ids else []
    if hidden:
        others = set(connection.scalars(select(Examinee.id).where(Examinee.class_id.in_(hidden))))
        found = [one for one in found if one.examinee_id not in others]
    found = [one for one in found if one.name == name] or found
    if len(found) == 1:
        return found[0]
    # A guest's name might be taken for that of a student in a hidden class.
    if new.examinee_id or hidden:
        raise NotFoundError("There is no such examinee on this test's roster.")
    return Admission(name)


def _name_in(new: NewAttempt) -> str:
    if new.examinee is None:
        raise field_error("examinee", Message("Enter your name."))
    return new.examinee


_HAS_DOMAIN = exists().where(Domain.id == bindparam("of_domain"))
_ADD_ATTEMPT = Prepared(insert(Attempt).returning(Attempt.pk, _HAS_DOMAIN))


def start(
    connection: Connection,
    current: CurrentTest,
    admission: Admission,
    now: datetime,
    token: str | None = None,
) -> Started:
    """Start an attempt, or resume the one under way with a new token. The test must be locked."""
    token = token or new_secret()
    if admission.resumes:
        resumed = update(Attempt).filter_by(id=admission.resumes)
        connection.execute(resumed.values(token_digest=digest(token)))
        return Started(view(connection, load(connection, admission.resumes), now), token)
    test, set_id, preview = current.test, current.set_id, admission.preview
    closes_at, until = None if preview else test.closes_at, admission.retake_until
    if is_retake := closes_at is not None and closes_at <= now:
        until = until or _use_guests_retake(connection, test, admission)
        closes_at = None if test.time_limit_seconds else until
    if not preview:
        if closed := why_closed(test, now, until):
            raise ConflictError(closed)
        if not test.takes_guests and not current.pinned:
            set_id = _pin(connection, current)
    selection = get_selection(connection, test, current.bank_stamp, set_id)
    selector = selection.selector
    usable = (
        selector.available[list(selector.rules.form)] if test.rules.form else selector.available
    )
    # A fixed test goes on without a question that was retired from it.
    if np.count_nonzero(usable) < (1 if test.rules.form else selector.rules.shortest):
        raise ConflictError("This test has too few questions in use. Please tell its teacher.")

    deadline = deadline_for(
        now,
        time_limit_seconds=test.time_limit_seconds,
        closes_at=closes_at,
        extra_seconds=admission.extra_seconds,
    )
    own = {
        "id": new_id(),
        "set_id": set_id,
        "domain_id": selection.domain_id,
        "name": admission.name,
        "preview": preview,
        "examinee_id": admission.examinee_id,
        "avoid": _seen_before(connection, current, admission) or None,
        "deadline": deadline.at,
        "deadline_cause": deadline.cause,
    }
    [[pk, has_domain]] = _ADD_ATTEMPT.run(
        connection,
        of_domain=selection.domain_id,
        test_id=test.id,
        name_key=name_key(admission.name),
        token_digest=digest(token),
        started_at=now,
        same_browser=admission.same_browser,
        reopened_at=now if is_retake else None,  # so that the past closing cannot end it
        answered=0,
        correct=0,
        **own,
    )
    if test.lti_key and admission.examinee_id:
        watch(connection, Attempt.pk == pk)
    if not has_domain:
        store_domain(connection, test.bank_id, selection.domain)
    state = AttemptState(test, current.bank_stamp, [], pk, **own)  # type: ignore[arg-type]
    suits = test.rules.start_from_standing and admission.examinee_id
    standing = _standing(connection, test, admission) if suits else None
    _, first_step = advance(connection, state, standing)
    run_together(connection, first_step)
    return Started(view(connection, state, now), token)


def _standing(connection: Connection, test: CachedTest, admission: Admission) -> float | None:
    """From their own results as issued. The class's would cost more than one question is worth."""
    query = (
        select(Attempt.theta, Attempt.se)
        .join_from(Attempt, Test)
        .where(Attempt.examinee_id == admission.examinee_id, Test.bank_id == test.bank_id)
        .where(Attempt.ended_at.is_not(None), Attempt.theta.is_not(None))
        .where(Attempt.voided_at.is_(None), ~Attempt.preview)
        .where(Test.purpose.is_distinct_from("practice"))
    )
    latest = connection.execute(query.order_by(Attempt.pk.desc()).limit(REMEMBERED_ATTEMPTS)).all()
    return stand_alone(*np.array(latest[::-1], float).T) if latest else None


def _use_guests_retake(
    connection: Connection, test: CachedTest, admission: Admission
) -> datetime | None:
    """Until when a guest of this name may start once more at a closed test."""
    granted = select(Attempt.pk, Attempt.retake_until).where(Attempt.retake_until.is_not(None))
    theirs = granted.filter_by(test_id=test.id, name_key=name_key(admission.name))
    found = connection.execute(theirs.order_by(Attempt.pk.desc()).with_for_update()).first()
    if found is None:
        return None
    connection.execute(update(Attempt).filter_by(pk=found.pk).values(retake_until=None))
    until: datetime = found.retake_until
    return until


def _pin(connection: Connection, current: CurrentTest) -> str:
    """Fix the parameter set at the first start, so that a class is graded on one scale."""
    pinned = func.coalesce(Test.pinned_set_id, current.set_id)
    statement = update(Test).filter_by(id=current.test.id).values(pinned_set_id=pinned)
    return str(connection.execute(statement.returning(Test.pinned_set_id)).scalar_one())


def _items_of_latest(*columns: str, preview: bool = False) -> Select[int, int]:
    """A join, since IN and DISTINCT each make SQLite build a temporary table."""
    theirs = select(Attempt.pk).filter_by(**{name: bindparam(name) for name in columns})
    theirs = theirs.where(Attempt.preview if preview else ~Attempt.preview)
    latest = theirs.order_by(Attempt.pk.desc()).limit(REMEMBERED_ATTEMPTS).subquery()
    return select(latest.c.pk, Step.item_pk).join(latest, latest.c.pk == Step.attempt_pk)


_SEEN_BY_EXAMINEE = Lookup(_items_of_latest("examinee_id"), "examinee_id")
_PRACTISED = Prepared(_items_of_latest("examinee_id", preview=True))
_SEEN_UNDER_NAME = Prepared(_items_of_latest("test_id", "name_key"))


def _seen_before(connection: Connection, current: CurrentTest, admission: Admission) -> list[int]:
    """The items of their attempts, latest first. A guest is known by name, at this test only."""
    if admission.preview:
        seen = _PRACTISED.run(connection, examinee_id=admission.examinee_id)
    elif admission.examinee_id:
        seen = _SEEN_BY_EXAMINEE.run(connection, examinee_id=admission.examinee_id)
    else:
        seen = _SEEN_UNDER_NAME.run(
            connection, test_id=current.test.id, name_key=name_key(admission.name)
        )
    return list(dict.fromkeys(item_pk for _, item_pk in sorted(seen, reverse=True)))
