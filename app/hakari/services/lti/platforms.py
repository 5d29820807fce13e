"""The LMSs that hakari is connected to."""

from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field, StringConstraints
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hakari.db.migrate import lock_out_other_starts
from hakari.errors import ConflictError, NotFoundError
from hakari.messages import Message
from hakari.models import User
from hakari.models.lti import Platform
from hakari.services.audit import recording
from hakari.services.fields import Input, Name
from hakari.services.lti.calls import Address
from hakari.services.paging import Page, Window

# An id that a platform has chosen. LTI allows 255 characters.
Identifier = Annotated[str, StringConstraints(max_length=255, pattern=r"^[^\x00-\x1f]+$")]
_Typed = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=255, pattern=r"^[^\x00-\x1f]+$")
]


class PlatformSettings(Input):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "name": "Moodle",
                    "issuer": "https://lms.example",
                    "client_id": "CLIENT_ID",
                    "deployment_ids": ["1"],
                    "auth_url": "https://lms.example/mod/lti/auth.php",
                    "token_url": "https://lms.example/mod/lti/token.php",
                    "jwks_url": "https://lms.example/mod/lti/certs.php",
                }
            ]
        }
    )

    name: Name
    issuer: Address
    client_id: _Typed
    deployment_ids: Annotated[
        list[_Typed], Field(max_length=1000), AfterValidator(lambda ids: list(dict.fromkeys(ids)))
    ]
    auth_url: Address
    token_url: Address
    jwks_url: Address


def list_platforms(session: Session, window: Window) -> Page[Platform]:
    return window.fetch(session, select(Platform).order_by(Platform.created_at, Platform.id))


def get_platform(session: Session, platform_id: str, *, lock: bool = False) -> Platform:
    if (found := session.get(Platform, platform_id, with_for_update=lock or None)) is None:
        raise NotFoundError("There is no such LMS.")
    return found


def add_platform(
    session: Session, settings: PlatformSettings, *, user: User, now: datetime
) -> Platform:
    _check_distinct(session, settings, None)
    platform = Platform(**settings.model_dump(), created_at=now)
    session.add(platform)
    session.flush()
    detail = Message('The LMS "{name}" was connected.', name=platform.name)
    recording.record(session, "account", detail, user=user, bank_id=None, now=now)
    return platform


def change_platform(
    session: Session, platform: Platform, settings: PlatformSettings, *, user: User, now: datetime
) -> None:
    _check_distinct(session, settings, platform.id)
    for name, value in settings.model_dump().items():
        setattr(platform, name, value)
    detail = Message('The connection to the LMS "{name}" was changed.', name=platform.name)
    recording.record(session, "account", detail, user=user, bank_id=None, now=now)


def delete_platform(session: Session, platform: Platform, *, user: User, now: datetime) -> None:
    """Its classes and their results stay."""
    detail = Message('The LMS "{name}" was disconnected.', name=platform.name)
    session.execute(delete(Platform).filter_by(id=platform.id))
    recording.record(session, "account", detail, user=user, bank_id=None, now=now)


def _check_distinct(session: Session, settings: PlatformSettings, own_id: str | None) -> None:
    lock_out_other_starts(session.connection())
    alike = select(Platform).filter_by(issuer=settings.issuer, client_id=settings.client_id)
    ours = set(settings.deployment_ids)
    for other in session.scalars(alike):
        theirs = set(other.deployment_ids)
        if other.id != own_id and (ours & theirs or ours == theirs):
            raise ConflictError('This LMS is connected already, as "{name}".', name=other.name)
