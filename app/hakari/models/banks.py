"""Banks and their items."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint, false, select
from sqlalchemy.orm import Mapped, column_property, mapped_column

from hakari.models.base import Base, Id, Pk, WithMessages, new_id, one_of, part_of
from hakari.models.calibration import Calibration


class Bank(Base):
    __tablename__ = "banks"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    name: Mapped[str]
    owner_id: Mapped[str | None] = mapped_column(ForeignKey("users.id"), index=True)
    starter_language: Mapped[str | None] = mapped_column(unique=True)  # a starter has no owner
    copied_from_starter: Mapped[bool] = mapped_column(default=False)
    auto_calibrate: Mapped[bool] = mapped_column(default=True)
    needs_approval: Mapped[bool] = mapped_column(default=False)
    rolled_back: Mapped[bool] = mapped_column(default=False)  # automatic runs then only propose
    # The set of the latest publication. A foreign key here would make a cycle.
    live_set_id: Mapped[str] = mapped_column(default=new_id)
    # Replaced by every change to what may be served, so that it can key a cache.
    stamp: Mapped[str] = mapped_column(default=new_id)
    # Raised by every change to stored marks, such as a corrected key or a voided attempt.
    marks_version: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[datetime]
    # The calibration whose values wait for approval. Every page of the bank links to it.
    waiting_run_id: Mapped[str | None] = column_property(
        select(Calibration.id)
        .where(Calibration.bank_id == id, Calibration.awaiting_approval)
        .limit(1)
        .correlate_except(Calibration)
        .scalar_subquery(),
        expire_on_flush=False,
    )


class BankShare(Base):
    __tablename__ = "bank_shares"

    bank_id: Mapped[str] = mapped_column(part_of("banks.id"), primary_key=True)
    user_id: Mapped[str] = mapped_column(part_of("users.id"), primary_key=True)


class BankItem(Base):
    __tablename__ = "items"
    __table_args__ = (UniqueConstraint("bank_id", "code"),)

    pk: Mapped[Pk]
    id: Mapped[str] = mapped_column(unique=True, default=new_id)
    bank_id: Mapped[str] = mapped_column(part_of("banks.id"))
    code: Mapped[str]
    topic: Mapped[str]
    kind: Mapped[str]
    summary: Mapped[str]  # the stem as plain text, for lists and search
    # From its present revision, for selection. passage is a code.
    passage: Mapped[str] = mapped_column(server_default="")
    never_with: Mapped[str] = mapped_column(server_default="")
    revision: Mapped[int]
    # The first revision whose answers count. Answers to earlier ones are left out.
    counts_from: Mapped[int]
    # Sets up to this number hold values from before its key was last corrected.
    key_corrected_after_set: Mapped[int] = mapped_column(default=0)
    # Set until a corrected key has marked every attempt again: see corrections/backlog.py.
    remarking: Mapped[dict[str, Any] | None]
    remarking_since: Mapped[datetime | None] = mapped_column(index=True)
    prior: Mapped[dict[str, Any]]
    serve_anyway: Mapped[bool] = mapped_column(default=False)  # despite a low live a
    practice: Mapped[bool] = mapped_column(server_default=false())  # students may see its key
    retired_at: Mapped[datetime | None]


class Revision(Base):
    """An item's content at one time. It never changes."""

    __tablename__ = "revisions"

    item_pk: Mapped[int] = mapped_column(part_of("items.pk"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    content: Mapped[dict[str, Any]]
    author_id: Mapped[str | None] = mapped_column(ForeignKey("users.id"))
    created_at: Mapped[datetime]


class PassageText(Base):
    """A passage's text at one time. It never changes."""

    __tablename__ = "passages"

    bank_id: Mapped[str] = mapped_column(part_of("banks.id"), primary_key=True)
    code: Mapped[str] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    text: Mapped[str]
    text_format: Mapped[str]


class Flag(Base):
    __tablename__ = "flags"
    __table_args__ = (one_of("kind", "wrong_key", "drift", "no_discrimination", "unfair"),)

    item_pk: Mapped[int] = mapped_column(part_of("items.pk"), primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    detail: Mapped[Any] = mapped_column(WithMessages)
    # The answer that looks right, as a step holds it, and whether the key does too.
    suggested: Mapped[dict[str, Any] | None]
    key_is_right: Mapped[bool] = mapped_column(default=False, server_default=false())
    group: Mapped[str | None]  # that it is unfair to. Show it only through wronged_group.
    raised_at: Mapped[datetime]
    dismissed_at: Mapped[datetime | None]


class WaitingFile(Base):
    """An upload between its preview and its confirmation, which any web process may take."""

    __tablename__ = "waiting_files"

    id: Mapped[Id]
    bank_id: Mapped[str | None] = mapped_column(part_of("banks.id"), index=True)
    user_id: Mapped[str] = mapped_column(part_of("users.id"))
    name: Mapped[str]
    created_at: Mapped[datetime]
    packed: Mapped[bytes]  # with zlib


class StoredMedia(Base):
    """An image or a sound."""

    __tablename__ = "images"

    digest: Mapped[str] = mapped_column(primary_key=True)
    media_type: Mapped[str]
    data: Mapped[bytes]
