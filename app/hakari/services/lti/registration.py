"""Dynamic registration: an LMS and hakari exchange their settings, by an admin's one-time link."""

import asyncio
import re
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.errors import ForbiddenError, InvalidError, NotFoundError
from hakari.models import User
from hakari.models.lti import PlatformInvitation
from hakari.services.fields import Input, parse
from hakari.services.lti import platforms
from hakari.services.lti.calls import Address, call, may_follow, new_client, origin_of
from hakari.services.lti.claims import ROSTER_SCOPE, SCORE_SCOPE, Claims
from hakari.services.lti.platforms import Identifier
from hakari.services.secrets import digest, new_secret

DAYS = 7
_TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
# Every Canvas has one of these issuers, whatever its own address is.
_CANVAS = re.compile(r"https://canvas\.(beta\.|test\.)?instructure\.com")


class Offer(Input):
    """What an LMS adds to the link."""

    openid_configuration: Address
    registration_token: str = Field("", pattern=r"^[!-~]*$")


class _Configuration(Claims):
    issuer: Address
    authorization_endpoint: Address
    token_endpoint: Address
    jwks_uri: Address
    registration_endpoint: Address
    scopes_supported: list[str] = Field([SCORE_SCOPE, ROSTER_SCOPE])


class _Deployment(Claims):
    deployment_id: Identifier | None = None


class _Registered(Claims):
    client_id: Identifier
    deployment_id: Identifier | None = None
    tool: _Deployment = Field(_Deployment(), validation_alias=_TOOL)


def path_of(secret: str) -> str:
    return f"/lti/register?invitation={secret}"


def invite(session: Session, admin: User, now: datetime) -> str:
    """A new link's secret."""
    session.execute(delete(PlatformInvitation).where(PlatformInvitation.expires_at < now))
    secret, until = new_secret(), now + timedelta(days=DAYS)
    session.add(PlatformInvitation(digest=digest(secret), user_id=admin.id, expires_at=until))
    return secret


def inviter(session: Session, secret: str, now: datetime) -> User:
    admin = session.scalar(
        select(User)
        .join(PlatformInvitation)
        .where(PlatformInvitation.digest == digest(secret), PlatformInvitation.expires_at > now)
        .where(User.role == "admin", User.disabled_at.is_(None))
    )
    if admin is None:
        raise NotFoundError(
            "This link has been used, or is out of date. Ask an admin of hakari for a new one."
        )
    return admin


async def register(
    database: Database, secret: str, offer: Offer, *, own_url: str, now: datetime
) -> platforms.PlatformSettings:
    """The link is used up only if this succeeds."""

    def check_link() -> None:
        with database.reading() as session:
            inviter(session, secret, now)

    def store() -> None:
        with database.writing() as session:
            session.get(PlatformInvitation, digest(secret), with_for_update=True)
            platforms.add_platform(session, settings, user=inviter(session, secret, now), now=now)
            session.execute(delete(PlatformInvitation).filter_by(digest=digest(secret)))

    await asyncio.to_thread(check_link)
    settings = await _exchange(offer, own_url)
    await asyncio.to_thread(store)
    return settings


async def _exchange(offer: Offer, own_url: str) -> platforms.PlatformSettings:
    source, token = offer.openid_configuration, offer.registration_token
    async with new_client(source) as client:
        found = (await call(client, source, token=token)).read(_Configuration)
        _check_origins(found, source)
        wanted = _description(own_url, found.scopes_supported)
        reply = await call(client, found.registration_endpoint, token=token, document=wanted)
    registered = reply.read(_Registered)
    deployment_id = registered.tool.deployment_id or registered.deployment_id
    settings = {
        "name": urlsplit(source).netloc[:200],
        "issuer": found.issuer,
        "client_id": registered.client_id,
        "deployment_ids": [deployment_id] if deployment_id else [],
        "auth_url": found.authorization_endpoint,
        "token_url": found.token_endpoint,
        "jwks_url": found.jwks_uri,
    }
    return parse(platforms.PlatformSettings, settings)


def _check_origins(found: _Configuration, source: str) -> None:
    here, issuer = origin_of(source), origin_of(found.issuer)
    if issuer != here and not _CANVAS.fullmatch(issuer):
        raise ForbiddenError(
            "The LMS at {origin} claims to be {issuer}. Connect it by hand if that is right.",
            origin=here,
            issuer=issuer,
        )
    # These may be on other hosts: Canvas registers at the school's own, and signs at a third.
    called = (found.registration_endpoint, found.token_endpoint, found.jwks_uri)
    if not all(may_follow(source, url) for url in called):
        raise InvalidError("The LMS's settings name an address that is not its own.")


def _description(own_url: str, scopes: list[str]) -> dict[str, Any]:
    launch_url = f"{own_url}/lti/launch"
    picking = {"type": "LtiDeepLinkingRequest", "target_link_uri": launch_url, "label": "hakari"}
    return {
        "application_type": "web",
        "response_types": ["id_token"],
        "grant_types": ["client_credentials", "implicit"],
        "client_name": "hakari",
        "initiate_login_uri": f"{own_url}/lti/login",
        "redirect_uris": [launch_url],
        "jwks_uri": f"{own_url}/lti/jwks",
        "token_endpoint_auth_method": "private_key_jwt",
        "scope": " ".join(one for one in (SCORE_SCOPE, ROSTER_SCOPE) if one in scopes),
        _TOOL: {
            "domain": urlsplit(own_url).netloc,
            "target_link_uri": launch_url,
            "claims": ["iss", "sub", "name", "given_name", "family_name"],
            "messages": [picking | {"placements": ["assignment_selection", "link_selection"]}],
            "https://canvas.instructure.com/lti/privacy_level": "name_only",
        },
    }
