"""What an accepted launch opens: one browser's visit, as a student or as a teacher.

A visit's address holds its key. Where the browser keeps cookies it needs a secret from one too, so
the address alone opens nothing. Where it does not, the key is the secret.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from hmac import compare_digest

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hakari.db.batching import join_writers
from hakari.errors import ForbiddenError, InvalidError, NotFoundError
from hakari.models.base import insert_for
from hakari.models.lti import Activity, Platform, Visit
from hakari.services.attempts.entry import lti as entry
from hakari.services.attempts.entry.admission import current_test
from hakari.services.attempts.starting import start
from hakari.services.lti import courses
from hakari.services.lti.claims import Launch
from hakari.services.secrets import digest, new_secret

_LIFETIME = timedelta(hours=8)
_DELETED_AT_ONCE = 20


@dataclass(frozen=True)
class Keys:
    key: str
    secret: str


def new_keys(platform: Platform, launch: Launch, held: str | None) -> Keys:
    """held is the browser's cookie, or None if it keeps none.

    One person keeps their secret, so their other tabs go on. The next person's locks those.
    """

    def personal(random: str) -> str:
        return f"{random}.{digest(f'{random} {platform.id} {launch.subject}')}"

    key = new_secret()
    if held is None:
        return Keys(key, key)
    is_theirs = held == personal(held.partition(".")[0])
    return Keys(key, held if is_theirs else personal(new_secret()))


def refuse_used(session: Session, nonce: str) -> None:
    if session.scalar(select(Visit.digest).filter_by(nonce=nonce)):
        raise _used()


def _used() -> ForbiddenError:
    return ForbiddenError(
        "This launch has been used already: its nonce works once. Open the test from your course "
        "again."
    )


def begin(session: Session, platform: Platform, launch: Launch, keys: Keys, now: datetime) -> Visit:
    if launch.role is None:
        raise ForbiddenError("Your role in this course is neither a student's nor a teacher's.")
    visit = _use_nonce(session, platform, launch, keys, now)
    visit.teacher_subject = launch.subject if launch.role == "teacher" else None
    if launch.message_type == "LtiDeepLinkingRequest":
        if launch.role != "teacher":
            raise ForbiddenError("Only a teacher of this course can add a test to it.")
        if not (launch.deep_linking and "ltiResourceLink" in launch.deep_linking.accept_types):
            raise InvalidError("The LMS takes no test here. Add it as an activity or assignment.")
        visit.deep_linking = launch.deep_linking.model_dump() | {
            "deployment_id": launch.deployment_id,
            "context_id": launch.context and launch.context.id,
        }
        return visit
    activity = courses.enter(session, platform, launch, now)
    visit.activity_id = activity.id
    if launch.role == "student":
        visit.examinee_id = courses.examinee_for(session, activity.class_id, launch, now)
        session.flush()
        entry.hand_over(session.connection(), activity.test_id, visit.examinee_id, keys.secret)
    return visit


def _use_nonce(
    session: Session, platform: Platform, launch: Launch, keys: Keys, now: datetime
) -> Visit:
    connection = session.connection()
    old = select(Visit.digest).where(Visit.expires_at < now).limit(_DELETED_AT_ONCE)
    connection.execute(delete(Visit).where(Visit.digest.in_(old.with_for_update(skip_locked=True))))
    new = insert_for(connection, Visit).values(
        digest=digest(keys.key),
        nonce=launch.nonce,
        secret_digest=digest(keys.secret),
        platform_id=platform.id,
        expires_at=now + _LIFETIME,
    )
    visit: Visit | None = session.scalar(new.on_conflict_do_nothing().returning(Visit))
    if visit is None:
        raise _used()
    return visit


def get_visit(session: Session, keys: Keys, now: datetime) -> Visit:
    visit = session.get(Visit, digest(keys.key))
    is_open = visit and visit.expires_at > now and (visit.activity_id or visit.deep_linking)
    if not (visit and is_open and compare_digest(visit.secret_digest, digest(keys.secret))):
        raise NotFoundError("This page is no longer open. Open it from your course again.")
    return visit


def activity_of(session: Session, visit: Visit) -> Activity:
    if visit.activity_id is None:
        raise NotFoundError("This page is no longer open. Open it from your course again.")
    return session.get_one(Activity, visit.activity_id)


def start_attempt(session: Session, keys: Keys, now: datetime) -> str:
    """Or go on with the one under way. Gives its id."""
    join_writers(connection := session.connection())
    visit = get_visit(session, keys, now)
    if visit.examinee_id is None:
        raise ForbiddenError("Only a student of this course can take the test.")
    current = current_test(connection, activity_of(session, visit).test_id, lock=True)
    admission = entry.admit(connection, current.test, visit.examinee_id, now)
    return start(connection, current, admission, now, token=keys.secret).attempt.id
