"""What holds for every request and reply, whatever its route."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hakari.errors import HakariError, InvalidError
from hakari.web.http import bodies
from hakari.web.http.deps import is_https
from hakari.web.http.problems import reply_to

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


class Guards:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        received, limit = 0, bodies.ANYONES_LIMIT

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:  # of all errors, FastAPI lets only this kind by
                raise HTTPException(413, bodies.too_large(limit).message)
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
            if bodies.may_be_large(scope):
                limit = await bodies.limit_for(Request(scope))
        except HakariError as refusal:
            app = reply_to(Request(scope), refusal)
        await app(scope, receive_within_limit, send_with_headers)


def _check_address(scope: Scope) -> None:
    if "\0" in scope["path"] or b"%00" in scope["query_string"]:  # PostgreSQL takes no NUL
        raise InvalidError("The address holds a character that cannot be used.")
