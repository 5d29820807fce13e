"""What every request passes through: its id, metrics and log line, size limits and headers."""

import logging
from collections.abc import Awaitable
from random import getrandbits
from time import perf_counter

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hakari.db.database import OUTAGES, busy_error
from hakari.errors import HakariError, InvalidError, TooLargeError, UnauthorizedError
from hakari.logs import working_on
from hakari.web.http.deps import is_https, site_of
from hakari.web.http.direct import DirectRoute, find_route
from hakari.web.http.frames import FRAMED, policy
from hakari.web.http.metrics import RequestMetrics
from hakari.web.http.problems import reply_to
from hakari.web.http.rest import user_of
from hakari.web.http.staff import visitor

log = logging.getLogger(__name__)

_SLOW_SECONDS = 1.0
_API = "/api/v1"
# A success anywhere else is too frequent to be worth a line.
_LOGGED_AREAS = ("api", "page")

_DEFAULT_HEADERS = {
    b"content-security-policy": policy(framed=False).encode(),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}
_OVER_HTTPS = _DEFAULT_HEADERS | {b"strict-transport-security": b"max-age=31536000"}
_IN_FRAMES = {b"content-security-policy": policy(framed=True).encode()}

PUBLIC_LIMIT = 64_000
STAFF_LIMIT = 8_000_000
UPLOAD_LIMIT = 64_000_000

_bearer = HTTPBearer(auto_error=False)


class Monitoring:
    """Gives a request an id, counts it, and logs it without anything that its caller chose.

    Its reply gets the id and the security headers.
    """

    def __init__(self, app: ASGIApp, metrics: RequestMetrics) -> None:
        self.app, self.metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        began, status = perf_counter(), 500
        request_id = f"{getrandbits(64):016x}"
        working_on.set(request_id)  # left set, for the server's own line about an exception

        def send_with_headers(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status, own = message["status"], message["headers"]
                missing = dict(_OVER_HTTPS if is_https(scope) else _DEFAULT_HEADERS)
                if scope["path"].startswith(FRAMED):
                    missing |= _IN_FRAMES
                for name, _ in own:
                    missing.pop(name, None)
                message["headers"] = [
                    *own,
                    *missing.items(),
                    (b"x-request-id", request_id.encode()),
                ]
            return send(message)

        try:
            await self.app(scope, receive, send_with_headers)
        finally:
            seconds = perf_counter() - began
            area = _area(scope)
            self.metrics.count(area, status, seconds)
            if log.isEnabledFor(level := _level(area, status, seconds)):
                route = _pattern(scope) or f"({area})"
                log.log(level, "%s %s %d %.0f ms", scope["method"], route, status, seconds * 1000)


def _area(scope: Scope) -> str:
    """The label of a request's metrics."""
    route = scope.get("route")
    tags = getattr(route, "tags", ())
    if "static" in tags:
        return "static"
    if isinstance(route, DirectRoute):
        return route.name if route.name in ("start", "answer") else "attempt"
    if "health" in tags:
        return "monitoring"
    return "api" if scope["path"].startswith(_API) else "page"


def _level(area: str, status: int, seconds: float) -> int:
    if status >= 500 or seconds >= _SLOW_SECONDS:
        return logging.WARNING
    return logging.INFO if status >= 400 or area in _LOGGED_AREAS else logging.DEBUG


def _pattern(scope: Scope) -> str:
    """The route's pattern: the path itself may hold an invitation's secret."""
    pattern: str = getattr(scope.get("route"), "path", "")
    lacks_prefix = pattern and scope["path"].startswith(_API) and not pattern.startswith(_API)
    return _API + pattern if lacks_prefix else pattern


class Limits:
    """Limits a request's address and body."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        received, limit = 0, PUBLIC_LIMIT

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:  # FastAPI would turn any other error into a 400
                raise HTTPException(413, _too_large(limit).message)
            return message

        app = self.app
        try:
            if _has_nul(scope):
                raise InvalidError("The address holds a character that cannot be used.")
            if _may_be_large(scope):
                limit = await _body_limit(Request(scope))
        except HakariError as refusal:
            app = reply_to(Request(scope), refusal)
        await app(scope, receive_within_limit, send)


def is_within_limits(scope: Scope) -> bool:
    """Whether its headers alone show that Limits has nothing to do."""
    return not (_has_nul(scope) or _may_be_large(scope))


def _has_nul(scope: Scope) -> bool:
    return "\0" in scope["path"] or b"%00" in scope["query_string"]  # PostgreSQL takes none


def _may_be_large(scope: Scope) -> bool:
    for name, value in scope["headers"]:
        if name == b"content-length":
            return int(value) > PUBLIC_LIMIT
        if name == b"transfer-encoding":
            return True
    return False


async def _body_limit(request: Request) -> int:
    """Settled before any of the body is read. One that is declared to be larger is refused."""
    limit, declared = PUBLIC_LIMIT, int(request.headers.get("content-length", 0))
    route = find_route(request.scope) if await _is_from_staff(request) else None
    if route and not isinstance(route.original_route, DirectRoute):
        is_file = request.headers.get("content-type", "").startswith("multipart/form-data")
        # Questions bring their images with them, also as JSON or as pasted text.
        limit = UPLOAD_LIMIT if is_file or "{bank_id}/" in str(route.path) else STAFF_LIMIT
    if declared > limit:
        raise _too_large(limit)
    return limit


def _too_large(limit: int) -> TooLargeError:
    if limit == PUBLIC_LIMIT:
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
