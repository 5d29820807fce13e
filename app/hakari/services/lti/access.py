"""The worker's line to one platform: its connections, and the access tokens for its services."""

import asyncio
import time
from collections.abc import Callable
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from hakari.db.database import Database
from hakari.models.lti import Platform
from hakari.services.lti import keys
from hakari.services.lti.calls import CallError, Reply, call, new_client
from hakari.services.secrets import new_secret


class _Granted(BaseModel):
    access_token: str = Field(pattern=r"^[!-~]+$", max_length=20_000)
    expires_in: float = 3600


class Access:
    """For one scope, since Canvas refuses a whole request if any of its scopes is not granted."""

    def __init__(
        self, database: Database, platform: Platform, scope: str, clock: Callable[[], datetime]
    ) -> None:
        self.database, self.platform_id, self.clock = database, platform.id, clock
        self.client = new_client(platform.token_url)
        self._scope, self._token, self._valid_until = scope, "", 0.0

    async def renew(self) -> None:
        """Get a token, unless the last one will do."""
        if time.monotonic() < self._valid_until:
            return
        url, assertion = await asyncio.to_thread(self._assertion)
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": assertion,
            "scope": self._scope,
        }
        try:
            granted = (await call(self.client, url, form=form)).read(_Granted)
        except CallError as error:
            raise CallError(error.message, error.status) from None  # no score has been sent
        self._token = granted.access_token
        self._valid_until = time.monotonic() + min(granted.expires_in, 3600) * 0.8

    async def call(self, url: str, **request: Any) -> Reply:
        try:
            return await call(self.client, url, token=self._token, **request)
        except CallError as error:
            if error.status in (401, 403):
                self._valid_until = 0
            raise

    def _assertion(self) -> tuple[str, str]:
        """The settings are read afresh, since an admin may have just corrected them."""
        with self.database.reading() as session:
            platform = session.get_one(Platform, self.platform_id)
            url, client_id = platform.token_url, platform.client_id
        claims = {"iss": client_id, "sub": client_id, "aud": url, "jti": new_secret()}
        return url, keys.sign(self.database, claims, self.clock())
