"""The OpenID Connect login that leads to a launch, and the checks on that launch.

A login stores nothing. The browser keeps a secret, the state holds that secret's digest, and the
nonce is the state's digest. So a token is of use only with the state and the browser of its login.
"""

import asyncio
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from hmac import compare_digest
from typing import Any, Self
from urllib.parse import urlencode, urlsplit

from joserfc import jws
from joserfc.errors import JoseError
from joserfc.jwk import RSAKey
from pydantic import BaseModel, FiniteFloat, ValidationError
from pydantic_core import from_json
from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.errors import ForbiddenError, InvalidError
from hakari.models.lti import Platform
from hakari.services.cache import Cache
from hakari.services.lti.calls import CallError, call, may_follow, new_client, quoted
from hakari.services.lti.claims import LTI, Launch
from hakari.services.secrets import digest

LOGIN_SECONDS = 600
_LEEWAY_SECONDS = 60
_KEYS_KEPT_SECONDS = 600
_BETWEEN_FETCHES_SECONDS = 1.0
# Platforms add headers of their own.
_RS256 = jws.JWSRegistry(algorithms=["RS256"], strict_check_header=False)


@dataclass(frozen=True)
class State:
    """in_storage: the browser's secret is in the platform's storage, and not in a cookie."""

    platform_id: str
    issued: int
    in_storage: bool
    secret_digest: str

    @classmethod
    def read(cls, text: str) -> Self:
        if not (parts := re.fullmatch(r"(\w{20})-(\d{1,12})-([01])-(\w{64})", text, re.ASCII)):
            raise ForbiddenError("This launch has no state that hakari gave out.")
        return cls(parts[1], int(parts[2]), parts[3] == "1", parts[4])

    def __str__(self) -> str:
        return f"{self.platform_id}-{self.issued}-{self.in_storage:d}-{self.secret_digest}"

    @property
    def nonce(self) -> str:
        return digest(f"nonce {self}")

    @property
    def name(self) -> str:
        """Of the cookie or the stored value, so that logins in several tabs do not clash."""
        return f"hakari_state_{self.secret_digest[:12]}"

    def is_held_by(self, secret: str) -> bool:
        return compare_digest(digest(secret), self.secret_digest)


def platform_for_login(session: Session, asked: Mapping[str, str]) -> Platform:
    """Only iss and login_hint are sure to be there."""
    if not (asked.get("iss") and asked.get("login_hint")):
        raise InvalidError("This address is for an LMS. Open the test from your course.")
    issuer, client_id = quoted(asked["iss"]), asked.get("client_id")
    found = session.scalars(select(Platform).filter_by(issuer=issuer)).all()
    found = [one for one in found if client_id in (None, one.client_id)]
    deployment_id = asked.get("lti_deployment_id") or asked.get("deployment_id")
    found = [one for one in found if deployment_id in one.deployment_ids] or found
    if not found:
        raise ForbiddenError(
            'No LMS is connected with the issuer "{issuer}" and the client id "{client}". '
            "An admin of hakari can connect it.",
            issuer=issuer,
            client=quoted(client_id or ""),
        )
    if len({one.client_id for one in found}) > 1:
        raise InvalidError("Several LMSs have this issuer, and the login gives no client id.")
    return found[0]


def auth_url(platform: Platform, state: State, asked: Mapping[str, str], launch_url: str) -> str:
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": launch_url,
        "state": str(state),
        "nonce": state.nonce,
        **{name: asked[name] for name in ("login_hint", "lti_message_hint") if name in asked},
    }
    parts = urlsplit(platform.auth_url)
    return parts._replace(query="&".join(filter(None, [parts.query, urlencode(query)]))).geturl()


class _Envelope(BaseModel):
    iss: str
    aud: str | list[str]
    azp: str | None = None
    nonce: str
    iat: FiniteFloat
    exp: FiniteFloat
    nbf: FiniteFloat = 0


class Token:
    """An id_token. Until `check` has passed, nothing in it is to be believed."""

    def __init__(self, text: str) -> None:
        try:
            self.signed = jws.extract_compact(text.encode(), registry=_RS256)
            self.claims: dict[str, Any] = dict(from_json(self.signed.payload))
            self.key_id = self.signed.protected.get("kid")
        except (JoseError, ValueError, TypeError, AttributeError, RecursionError):
            raise InvalidError("This launch has no id_token that can be read.") from None


def platform_for_launch(session: Session, state: State, token: Token) -> Platform:
    """The login's, or one that differs from it in its deployments and is the token's."""
    if (first := session.get(Platform, state.platform_id)) is None:
        raise ForbiddenError("This launch has no state that hakari gave out.")
    alike = select(Platform).filter_by(issuer=first.issuer, client_id=first.client_id)
    wanted = str(token.claims.get(LTI + "deployment_id"))
    return next((one for one in session.scalars(alike) if wanted in one.deployment_ids), first)


async def check(
    platform: Platform, state: State, token: Token, *, own_url: str, now: datetime
) -> Launch:
    """All but that the browser is the login's, and that the nonce is unused."""
    try:
        _check_envelope(_Envelope.model_validate(token.claims), platform, state, now.timestamp())
        await _check_signature(platform, token)
        launch = Launch.model_validate(token.claims)
    except ValidationError as error:
        claim = ".".join(str(part).rpartition("/")[2] for part in error.errors()[0]["loc"])
        raise InvalidError(
            'This launch\'s claim "{claim}" is missing or cannot be used.', claim=quoted(claim)
        ) from None
    if launch.deployment_id not in platform.deployment_ids:
        raise ForbiddenError(
            'The deployment "{id}" is not known. An admin of hakari can add it to "{name}".',
            id=quoted(launch.deployment_id),
            name=platform.name,
        )
    target = token.claims.get(LTI + "target_link_uri") or own_url
    if not f"{target}/".lower().startswith(own_url.lower().removesuffix(":443") + "/"):
        raise ForbiddenError("This launch is for another address: {url}", url=quoted(target))
    for url in (launch.grading.lineitem, launch.roster.context_memberships_url):
        if url and not may_follow(platform.token_url, url):
            raise ForbiddenError("This launch names an address on hakari's own computer.")
    return launch


def _check_envelope(got: _Envelope, platform: Platform, state: State, now: float) -> None:
    if got.iss != platform.issuer:
        raise ForbiddenError("This launch's issuer is not the LMS at which the login began.")
    audience = [got.aud] if isinstance(got.aud, str) else got.aud
    party = got.azp or (audience[0] if len(audience) == 1 else None)
    if platform.client_id not in audience or party != platform.client_id:
        raise ForbiddenError("This launch is meant for another tool: its audience is not hakari.")
    if got.exp < now - _LEEWAY_SECONDS or min(got.iat, state.issued) < now - LOGIN_SECONDS:
        raise ForbiddenError("This launch has expired. Open the test from your course again.")
    if max(got.iat, got.nbf, state.issued) > now + _LEEWAY_SECONDS:
        raise ForbiddenError(
            "This launch is dated in the future. The LMS's clock or hakari's is wrong."
        )
    if got.nonce != state.nonce:
        raise ForbiddenError("This launch's nonce does not belong to its state.")


async def _check_signature(platform: Platform, token: Token) -> None:
    known = _key_sets.get((platform.id, platform.jwks_url), _KeySet)
    if known.has_signed(token):
        # Old keys serve while new ones are fetched, so that a slow platform delays nobody.
        if time.monotonic() - known.fetched_at > _KEYS_KEPT_SECONDS:
            known.fetch(platform.jwks_url)
        return
    if failure := await asyncio.shield(known.fetch(platform.jwks_url)):
        raise ForbiddenError(
            "This launch's signature cannot be checked, because the LMS's keys cannot be fetched. "
            "{why} Try again from your course.",
            why=failure.message,
        )
    if not known.has_signed(token):
        raise ForbiddenError("This launch's signature is not the LMS's.")


class _Jwks(BaseModel):
    keys: list[dict[str, Any]]


@dataclass
class _KeySet:
    """One platform's public keys. Launches share a fetch, and forged ones cannot cause many."""

    keys: list[RSAKey] = field(default_factory=list)
    fetched_at: float = float("-inf")
    tried_at: float = float("-inf")
    fetching: asyncio.Task[CallError | None] | None = None

    def has_signed(self, token: Token) -> bool:
        named = [key for key in self.keys if token.key_id in (None, key.kid)]
        try:
            return any(jws.validate_compact(token.signed, key, registry=_RS256) for key in named)
        except (JoseError, ValueError, TypeError):
            return False

    def fetch(self, url: str) -> asyncio.Task[CallError | None]:
        if self.fetching is None or self.fetching.done():
            self.fetching = asyncio.create_task(self._fetch(url))
        return self.fetching

    async def _fetch(self, url: str) -> CallError | None:
        await asyncio.sleep(max(self.tried_at + _BETWEEN_FETCHES_SECONDS - time.monotonic(), 0))
        self.tried_at = time.monotonic()
        try:
            async with new_client(url) as client:
                listed = (await call(client, url)).read(_Jwks).keys
        except CallError as error:
            return error
        self.keys, self.fetched_at = list(filter(None, map(_rsa_key, listed[:100]))), self.tried_at
        return None


def _rsa_key(jwk: dict[str, Any]) -> RSAKey | None:
    try:
        return RSAKey.import_key({name: jwk[name] for name in {"kty", "n", "e", "kid"} & set(jwk)})
    except (JoseError, ValueError, TypeError, KeyError):
        return None


_key_sets: Cache[_KeySet] = Cache(256)
