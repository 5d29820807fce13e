"""LMSs, their courses and people, and the grades on their way back. Names follow LTI 1.3."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from hakari.messages import Message
from hakari.models.base import Base, Id, Pk, WithMessages, part_of


class Platform(Base):
    """An LMS. Its issuer, its client id and one of its deployments identify it together."""

    __tablename__ = "lti_platforms"

    id: Mapped[Id]
    name: Mapped[str]
    issuer: Mapped[str]
    client_id: Mapped[str]
    deployment_ids: Mapped[list[Any]]
    auth_url: Mapped[str]
    token_url: Mapped[str]
    jwks_url: Mapped[str]
    created_at: Mapped[datetime]


class PlatformInvitation(Base):
    """A one-time link with which an LMS registers itself."""

    __tablename__ = "lti_invitations"

    digest: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[str] = mapped_column(part_of("users.id"))
    expires_at: Mapped[datetime]


class SigningKey(Base):
    __tablename__ = "lti_keys"

    id: Mapped[Id]
    private_pem: Mapped[str]
    created_at: Mapped[datetime]
    retired_at: Mapped[datetime | None]


class Identity(Base):
    """A teacher's LMS user, which they have linked to their account."""

    __tablename__ = "lti_identities"
    __table_args__ = (UniqueConstraint("platform_id", "subject"),)

    id: Mapped[Id]
    platform_id: Mapped[str] = mapped_column(part_of("lti_platforms.id"))
    subject: Mapped[str]
    user_id: Mapped[str] = mapped_column(part_of("users.id"), index=True)
    created_at: Mapped[datetime]


class Course(Base):
    """An LMS course as a class. It has one for each teacher who owns tests in it."""

    __tablename__ = "lti_courses"

    class_id: Mapped[str] = mapped_column(part_of("classes.id"), primary_key=True)
    platform_id: Mapped[str] = mapped_column(part_of("lti_platforms.id"))
    deployment_id: Mapped[str]
    context_id: Mapped[str] = mapped_column(index=True)
    # Those who have launched as teachers, since Moodle's roster lists some of them as learners.
    teacher_subjects: Mapped[list[Any]] = mapped_column(default=list)
    roster_url: Mapped[str | None]
    roster_at: Mapped[datetime | None]  # when it was last read
    roster_due_at: Mapped[datetime | None] = mapped_column(index=True)
    roster_tries: Mapped[int] = mapped_column(default=0)
    roster_failure: Mapped[Message | None] = mapped_column(WithMessages)


class Learner(Base):
    """Which of a course's users an examinee is."""

    __tablename__ = "lti_learners"
    __table_args__ = (UniqueConstraint("class_id", "subject"),)

    examinee_id: Mapped[str] = mapped_column(part_of("examinees.id"), primary_key=True)
    class_id: Mapped[str] = mapped_column(part_of("lti_courses.class_id"))
    subject: Mapped[str]
    launched_at: Mapped[datetime | None]


class Activity(Base):
    """A test's place in a course: a resource link, with its column in the LMS's gradebook."""

    __tablename__ = "lti_activities"
    __table_args__ = (UniqueConstraint("class_id", "resource_link_id", "test_id"),)

    id: Mapped[Id]
    class_id: Mapped[str] = mapped_column(part_of("lti_courses.class_id"))
    resource_link_id: Mapped[str]
    test_id: Mapped[str] = mapped_column(part_of("tests.id"), index=True)
    key_digest: Mapped[str]  # of the test's key that it was added with
    line_item_url: Mapped[str | None]
    test_stamp: Mapped[str] = mapped_column(default="")  # the settings that its grades follow


class Visit(Base):
    """A launch that was accepted, and what it lets one browser do."""

    __tablename__ = "lti_visits"

    digest: Mapped[str] = mapped_column(primary_key=True)
    nonce: Mapped[str] = mapped_column(unique=True)
    secret_digest: Mapped[str]
    platform_id: Mapped[str] = mapped_column(part_of("lti_platforms.id"))
    # These two outlast what they point at, so that the nonce stays used.
    activity_id: Mapped[str | None] = mapped_column(
        ForeignKey("lti_activities.id", ondelete="SET NULL")
    )
    examinee_id: Mapped[str | None] = mapped_column(
        ForeignKey("examinees.id", ondelete="SET NULL"), index=True
    )
    teacher_subject: Mapped[str | None]
    deep_linking: Mapped[dict[str, Any] | None]
    expires_at: Mapped[datetime] = mapped_column(index=True)


class Watch(Base):
    """An attempt whose result has changed, or will. See services/results/changes.py."""

    __tablename__ = "watches"

    pk: Mapped[Pk]
    attempt_pk: Mapped[int] = mapped_column(part_of("attempts.pk"), index=True)
    seen_version: Mapped[int | None]


class Grade(Base):
    """The outbox: what one cell of an LMS's gradebook should hold, and whether it does yet."""

    __tablename__ = "lti_grades"

    activity_id: Mapped[str] = mapped_column(part_of("lti_activities.id"), primary_key=True)
    examinee_id: Mapped[str] = mapped_column(
        part_of("lti_learners.examinee_id"), primary_key=True, index=True
    )
    outcome: Mapped[str]  # graded, incomplete, under_way or none
    score: Mapped[float | None]
    submitted_at: Mapped[datetime | None]  # when the attempt that it is for ended
    revision: Mapped[int] = mapped_column(default=0)  # raised whenever it is to be sent afresh

    status: Mapped[str]  # held, waiting, arrived or refused
    due_at: Mapped[datetime | None] = mapped_column(index=True)
    leased_until: Mapped[datetime | None]
    timestamp: Mapped[datetime | None]  # of the latest try, by which the LMS puts them in order
    announced_at: Mapped[datetime | None]  # the submitted_at that the LMS may have heard of
    tries: Mapped[int] = mapped_column(default=0)
    refusals: Mapped[int] = mapped_column(default=0)
    failure: Mapped[Message | None] = mapped_column(WithMessages)
