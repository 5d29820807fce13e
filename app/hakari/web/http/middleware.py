"""What every request passes through: its id, metrics and log line, size limits and headers."""

import logging
import re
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
from hakari.web.http.auth import user_of
from hakari.web.http.deps import is_https, site_of
from hakari.web.http.problems import reply_to
from hakari.web.http.staff import visitor
from hakari.web.http.tally import Tally

log = logging.getLogger(__name__)

_SLOW_SECONDS = 1.0
_API = "/api/v1"
# Of the method and the path. The first group that matches names the area.
_AREA = re.compile(
    r"(?P<answer>(?:PUT /api/v1|POST )/attempts/[^/]+/answers/)"
    r"|(?P<start>POST (?:/api/v1/tests/[^/]+/attempts|/t/[^/]+)$)"
    r"|(?P<attempt>GET (?:/api/v1)?/attempts/[^/]+(?:$|/answers/)|\w+ /t/)"
    r"|(?P<api>\w+ /api/)"
    r"|(?P<static>\w+ /(?:static|images)/)"
    r"|(?P<monitoring>\w+ /(?:livez|healthz|readyz|metrics)$)"
)
# A success anywhere else is too frequent to be worth a line.
_LOGGED_AREAS = ("api", "page")

# MathML and emphasis need style attributes. Authors' other styles are dropped in rendering.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; "
    "img-src 'self' data:; font-src 'self'; connect-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)
_DEFAULT_HEADERS = (
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
)
_OVER_HTTPS = (*_DEFAULT_HEADERS, (b"strict-transport-security", b"max-age=31536000"))

ANYONES_LIMIT = 64_000
STAFF_LIMIT = 8_000_000
UPLOAD_LIMIT = 64_000_000

_EXAMINEES = re.compile(r"/t/|/api/v1/tests/[^/]+/attempts$|(/api/v1)?/attempts/[^/]+/answers/")
# Questions bring their images with them, also as JSON or as pasted text.
_QUESTIONS = re.compile(r"(/api/v1)?/banks/[^/]+/")
_bearer = HTTPBearer(auto_error=False)


class Observer:
    def __init__(self, app: ASGIApp, tally: Tally) -> None:
        self.app, self.tally = app, tally

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        began, status = perf_counter(), 500
        request_id = f"{getrandbits(64):016x}"
        working_on.set(request_id)  # left set, for the server's own line about an exception

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
            await send(message)

        try:
            await self.app(scope, receive, send_with_id)
        finally:
            seconds = perf_counter() - began
            found = _AREA.match(f"{scope['method']} {scope['path']}")
            area = (found and found.lastgroup) or "page"
            self.tally.count(area, status, seconds)
            if log.isEnabledFor(level := _level(area, status, seconds)):
                route = _route(scope) or f"({area})"
                log.log(level, "%s %s %d %.0f ms", scope["method"], route, status, seconds * 1000)


def _level(area: str, status: int, seconds: float) -> int:
    if status >= 500 or seconds >= _SLOW_SECONDS:
        return logging.WARNING
    return logging.INFO if status >= 400 or area in _LOGGED_AREAS else logging.DEBUG


def _route(scope: Scope) -> str:
    """The route's pattern: the path itself may hold an invitation's secret."""
    pattern: str = getattr(scope.get("route"), "path", "")
    lacks_prefix = pattern and scope["path"].startswith(_API) and not pattern.startswith(_API)
    return _API + pattern if lacks_prefix else pattern


class Guards:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        received, limit = 0, ANYONES_LIMIT

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:  # of all errors, FastAPI lets only this kind by
                raise HTTPException(413, too_large(limit).message)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                present = {name for name, _ in message["headers"]}
                wanted = _OVER_HTTPS if is_https(scope) else _DEFAULT_HEADERS
                missing = (header for header in wanted if header[0] not in present)
                message["headers"] = [*message["headers"], *missing]
            await send(message)

        app = self.app
        try:
            _check_address(scope)
            if may_be_large(scope):
                limit = await limit_for(Request(scope))
        except HakariError as refusal:
            app = reply_to(Request(scope), refusal)
        await app(scope, receive_within_limit, send_with_headers)


def _check_address(scope: Scope) -> None:
    if "\0" in scope["path"] or b"%00" in scope["query_string"]:  # PostgreSQL takes no NUL
        raise InvalidError("The address holds a character that cannot be used.")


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
