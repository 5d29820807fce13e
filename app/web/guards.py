"""What holds for every request and reply, whatever its route."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import HakariError, InvalidError, TooLargeError
from app.web.problems import reply_to

BODY_LIMIT = 64 * 10**6

# Style attributes are allowed for MathML alone: authors' own are dropped when text is rendered.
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


class Guards:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > BODY_LIMIT:
                raise HTTPException(413, _too_large().message)  # the only kind that FastAPI lets by
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                present = {name for name, _ in message["headers"]}
                missing = (header for header in _DEFAULT_HEADERS if header[0] not in present)
                message["headers"] = [*message["headers"], *missing]
            await send(message)

        refusal = _refusal(scope)
        app = reply_to(Request(scope), refusal) if refusal else self.app
        await app(scope, receive_within_limit, send_with_headers)


def _refusal(scope: Scope) -> HakariError | None:
    if "\0" in scope["path"] or b"%00" in scope["query_string"]:  # PostgreSQL takes no NUL
        return InvalidError("The address holds a character that cannot be used.")
    for name, value in scope["headers"]:
        if name == b"content-length" and int(value) > BODY_LIMIT:
            return _too_large()
    return None


def _too_large() -> TooLargeError:
    return TooLargeError("A request may hold at most {limit} MB.", limit=BODY_LIMIT // 10**6)
