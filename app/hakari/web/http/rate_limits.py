"""The rate limits that the pages and the REST API share."""

import asyncio
from functools import partial

from fastapi import Request

from hakari.errors import HakariError
from hakari.services.attempts.entry import roster
from hakari.services.attempts.entry.admission import Admission
from hakari.services.attempts.entry.open import GuestLimits
from hakari.web.http.deps import site_of

PAUSE_SECONDS = 0.5


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def guest_limits(request: Request) -> GuestLimits:
    settings = site_of(request).settings
    return GuestLimits(address_of(request), settings.guest_starts, settings.open_test_questions)


async def check_code(request: Request, test_id: str, typed: str) -> Admission | None:
    """Whose access code this is, or None if the test takes no codes."""
    site = site_of(request)
    checked = await site.writer.write(
        partial(
            roster.check_code,
            test_id=test_id,
            typed=typed,
            address=address_of(request),
            now=site.clock(),
        ),
        access_code=roster.tidy_code(typed),
    )
    if checked.slowed:
        await asyncio.sleep(PAUSE_SECONDS)  # right or wrong, or the wait would give the answer
    if isinstance(checked.outcome, HakariError):
        raise checked.outcome
    return checked.outcome
