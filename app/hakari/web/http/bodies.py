"""How large a request's body may be. That is settled before any of it is read."""

import re

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer
from starlette.types import Scope

from hakari.db.database import OUTAGES, busy_error
from hakari.errors import TooLargeError, UnauthorizedError
from hakari.web.http.auth import user_of
from hakari.web.http.deps import site_of
from hakari.web.http.staff import visitor

ANYONES_LIMIT = 64_000
STAFF_LIMIT = 8_000_000
UPLOAD_LIMIT = 64_000_000

_EXAMINEES = re.compile(r"/t/|/api/v1/tests/[^/]+/attempts$|(/api/v1)?/attempts/[^/]+/answers/")
# Questions bring their images with them, also as JSON or as pasted text.
_QUESTIONS = re.compile(r"(/api/v1)?/banks/[^/]+/")
_bearer = HTTPBearer(auto_error=False)


def may_be_large(scope: Scope) -> bool:
    for name, value in scope["headers"]:
        if name == b"content-length":
            return int(value) > ANYONES_LIMIT
        if name == b"transfer-encoding":
            return True
    return False


async def limit_for(request: Request) -> int:
    """Refuses a body that is declared to be past it."""
    path, declared = request.scope["path"], int(request.headers.get("content-length", 0))
    limit = ANYONES_LIMIT
    if not _EXAMINEES.match(path) and await _is_from_staff(request):
        is_file = request.headers.get("content-type", "").startswith("multipart/form-data")
        limit = UPLOAD_LIMIT if is_file or _QUESTIONS.match(path) else STAFF_LIMIT
    if declared > limit:
        raise too_large(limit)
    return limit


def too_large(limit: int) -> TooLargeError:
    if limit == ANYONES_LIMIT:
        return TooLargeError(
            "This request may hold at most {limit} KB. To upload more, sign in or send a valid "
            "token.",
            limit=limit // 1000,
        )
    return TooLargeError("This request may hold at most {limit} MB.", limit=limit // 10**6)


async def _is_from_staff(request: Request) -> bool:
    site = site_of(request)
    try:
        if request.scope["path"].startswith("/api/"):
            return bool(await run_in_threadpool(user_of, site.database, await _bearer(request)))
        return bool(await run_in_threadpool(visitor, request, site.database, site.clock()))
    except UnauthorizedError:
        return False
    except OUTAGES as error:
        raise busy_error() from error
