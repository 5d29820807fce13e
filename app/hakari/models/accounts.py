"""Teachers and admins, and how they show who they are. Secrets are stored only as digests."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from hakari.models.base import Base, Id, Pk, WithMessages, one_of, part_of


class User(Base):
    __tablename__ = "users"
    __table_args__ = (one_of("role", "admin", "teacher"),)

    id: Mapped[Id]
    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    password_hash: Mapped[str | None]  # none until an invitation is taken up
    created_at: Mapped[datetime]
    disabled_at: Mapped[datetime | None]

    @property
    def is_admin(self) -> bool:
        return self.role == "admin"


class ApiToken(Base):
    __tablename__ = "api_tokens"

    id: Mapped[Id]
    user_id: Mapped[str] = mapped_column(part_of("users.id"), index=True)
    digest: Mapped[str] = mapped_column(unique=True)
    label: Mapped[str]
    created_at: Mapped[datetime]


class Login(Base):
    """One signed-in browser."""

    __tablename__ = "logins"

    digest: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[str] = mapped_column(part_of("users.id"), index=True)
    expires_at: Mapped[datetime]


class Invitation(Base):
    """A one-time link that sets a user's password or, with no user, creates the first admin."""

    __tablename__ = "invitations"

    digest: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[str | None] = mapped_column(part_of("users.id"))
    expires_at: Mapped[datetime]


class Throttle(Base):
    """The count behind a rate limit."""

    __tablename__ = "throttles"

    key: Mapped[str] = mapped_column(primary_key=True)
    count: Mapped[int]
    expires_at: Mapped[datetime]


class SentForm(Base):
    """A form that has been acted on, or is being, with its reply encrypted."""

    __tablename__ = "sent_forms"

    digest: Mapped[str] = mapped_column(primary_key=True)
    reply: Mapped[bytes | None]
    sent_at: Mapped[datetime]
    expires_at: Mapped[datetime] = mapped_column(index=True)


class AuditEvent(Base):
    __tablename__ = "audit_events"

    pk: Mapped[Pk]
    at: Mapped[datetime]
    user_id: Mapped[str | None] = mapped_column(ForeignKey("users.id"))  # none: hakari itself
    bank_id: Mapped[str | None] = mapped_column(
        ForeignKey("banks.id", ondelete="SET NULL"), index=True
    )
    action: Mapped[str]
    detail: Mapped[Any] = mapped_column(WithMessages)
