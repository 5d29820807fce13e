"""A teacher in an LMS: their linked account, and the tests that they add to a course."""

from datetime import datetime
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hakari.errors import ForbiddenError, NotFoundError
from hakari.messages import Message
from hakari.models import SchoolClass, Test, User
from hakari.models.lti import Course, Identity, Platform, Visit
from hakari.services.audit import recording
from hakari.services.banks import banks
from hakari.services.lti import courses
from hakari.services.lti.claims import DEEP_LINKING, LTI
from hakari.services.permissions import visible_tests
from hakari.services.secrets import new_secret
from hakari.services.tests import links, tests
from hakari.services.tests.settings import NewTest


def account_of(session: Session, visit: Visit) -> User | None:
    """A role in the LMS gives no account: only a link that was made with its password does."""
    linked = select(User).join(Identity).filter_by(**_identity_of(visit))
    return session.scalar(linked.where(User.disabled_at.is_(None)))


def require_account(session: Session, visit: Visit) -> User:
    if (user := account_of(session, visit)) is None:
        raise ForbiddenError("Open this from your course again, and sign in to hakari there.")
    return user


def link(session: Session, visit: Visit, user: User, now: datetime) -> None:
    session.execute(delete(Identity).filter_by(**_identity_of(visit)))
    session.add(Identity(**_identity_of(visit), user_id=user.id, created_at=now))
    platform = session.get_one(Platform, visit.platform_id)
    detail = Message('"{name}" was linked to a user of "{lms}".', name=user.name, lms=platform.name)
    recording.record(session, "account", detail, user=user, bank_id=None, now=now)


def _identity_of(visit: Visit) -> dict[str, str]:
    if visit.teacher_subject is None:
        raise ForbiddenError("This is for the course's teachers.")
    return {"platform_id": visit.platform_id, "subject": visit.teacher_subject}


def list_identities(session: Session, user: User) -> list[tuple[Identity, str]]:
    """Each with its platform's name."""
    query = select(Identity, Platform.name).join(Platform).where(Identity.user_id == user.id)
    return [(one, name) for one, name in session.execute(query.order_by(Identity.created_at))]


def unlink(session: Session, identity_id: str, user: User, now: datetime) -> None:
    found = session.scalar(select(Identity).filter_by(id=identity_id, user_id=user.id))
    if found is None:
        raise NotFoundError("There is no such link to an LMS.")
    lms = session.get_one(Platform, found.platform_id).name
    session.delete(found)
    detail = Message('"{name}" was unlinked from a user of "{lms}".', name=user.name, lms=lms)
    recording.record(session, "account", detail, user=user, bank_id=None, now=now)


def tests_to_add(session: Session, user: User) -> list[tuple[str, str]]:
    """The ids and titles of their own tests, newest first."""
    own = select(Test.id, Test.title).filter_by(owner_id=user.id, archived_at=None)
    own = own.where(visible_tests(user))
    return [(id_, title) for id_, title in session.execute(own.order_by(Test.created_at.desc()))]


def make_test(session: Session, visit: Visit, new: NewTest, user: User, now: datetime) -> Test:
    """Its purpose gives its settings, and it is linked to the course's last test if need be."""
    bank = banks.get_bank(session, new.bank_id, user)
    settings = tests.for_purpose(session, bank, new.model_copy(update={"access": "lti"}))
    if settings.purpose != "practice":
        here = (
            select(Course.class_id)
            .join(SchoolClass)
            .where(
                Course.platform_id == visit.platform_id,
                Course.context_id == deep_linking_of(visit)["context_id"],
                SchoolClass.owner_id == user.id,
            )
        )
        count = links.suggested_count(session, bank, session.scalars(here).all(), settings, None)
        settings = settings.model_copy(update={"link_count": count})
    return tests.add_test(session, bank, settings, owner=user, now=now)


def deep_linking_of(visit: Visit) -> dict[str, Any]:
    if visit.deep_linking is None:
        raise ForbiddenError("To change the test, open the activity's settings in your course.")
    return visit.deep_linking


def deep_link(session: Session, visit: Visit, test: Test, launch_url: str) -> dict[str, Any]:
    """The claims that hand this test to the LMS. The caller holds the test's lock."""
    asked, platform = deep_linking_of(visit), session.get_one(Platform, visit.platform_id)
    item = {
        "type": "ltiResourceLink",
        "title": test.title,
        "url": launch_url,
        "custom": courses.custom_of(test),
        "lineItem": {"scoreMaximum": 100, "label": test.title},
    }
    return {
        "iss": platform.client_id,
        "aud": platform.issuer,
        "nonce": new_secret(),
        LTI + "message_type": "LtiDeepLinkingResponse",
        LTI + "version": "1.3.0",
        LTI + "deployment_id": asked["deployment_id"],
        DEEP_LINKING + "content_items": [item],
        **({} if asked["data"] is None else {DEEP_LINKING + "data": asked["data"]}),
    }
