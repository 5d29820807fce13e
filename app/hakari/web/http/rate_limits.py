"""What the pages and the REST API share in throttling guesses."""

import asyncio
from functools import partial

from fastapi import Request

from hakari.errors import HakariError
from hakari.services.attempts.admission import Candidate
from hakari.services.attempts.code_guessing import try_code
from hakari.services.attempts.guests import Guest
from hakari.web.http.deps import site_of

PAUSE_SECONDS = 0.5


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def guest_of(request: Request) -> Guest:
    return Guest(address_of(request), site_of(request).settings)


async def check_code(request: Request, test_id: str, typed: str) -> Candidate | None:
    """Whose access code this is, or None if the test takes no codes."""
    site = site_of(request)
    tried = await site.writer.write(
        partial(
            try_code, test_id=test_id, typed=typed, address=address_of(request), now=site.clock()
        )
    )
    if tried.slowed:
        await asyncio.sleep(PAUSE_SECONDS)  # right or wrong, or the wait would give the answer
    if isinstance(tried.outcome, HakariError):
        raise tried.outcome
    return tried.outcome
