"""Gives every request an id, counts it, and logs it without anything that its caller chose."""

import logging
import re
from random import getrandbits
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hakari.logs import working_on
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
