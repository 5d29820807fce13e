"""Every request that hakari makes to a platform, with limits on its address, time and size."""

import asyncio
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from ipaddress import ip_address
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

import httpx2
from pydantic import AfterValidator, BaseModel, ValidationError

from hakari.errors import ConflictError
from hakari.messages import Message

SECONDS = 10.0
MOST_BYTES = 8_000_000
_LONGEST_ADDRESS = 2000
_LONGEST_QUOTE = 200
_ORIGIN = re.compile(r"https?://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d{1,5})?", re.ASCII)

Model = TypeVar("Model", bound=BaseModel)
_ssl_context = cache(httpx2.create_ssl_context)


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc}".lower().removesuffix(usual_port)


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_address(text: str) -> str:
    url = text.strip()
    try:
        is_plain = len(url) <= _LONGEST_ADDRESS and url.isprintable() and " " not in url
        is_safe = urlsplit(url).scheme == "https" or is_loopback(url)
        if is_plain and is_safe and _ORIGIN.fullmatch(origin_of(url)) and urlsplit(url).port != 0:
            return url
    except ValueError:
        pass
    raise ValueError(Message("Enter an address that begins with https://."))


Address = Annotated[str, AfterValidator(check_address)]


def may_follow(source: str, url: str) -> bool:
    """A platform on another computer cannot send hakari to a port on this one."""
    return is_loopback(source) or not is_loopback(url)


class CallError(ConflictError):
    """status is the reply's, if there was one. may_have_acted: the platform may have got it."""

    def __init__(self, why: Message, status: int = 0, *, may_have_acted: bool = False) -> None:
        super().__init__(why)
        self.status, self.may_have_acted = status, may_have_acted

    @property
    def is_refusal(self) -> bool:
        """Waiting a moment is unlikely to help. A 409 says that a score's time was too early."""
        return 300 <= self.status < 500 and self.status not in (408, 409, 429)


@dataclass(frozen=True)
class Reply:
    url: str
    body: bytes
    next_url: str | None

    def read(self, model: type[Model]) -> Model:
        try:
            return model.model_validate_json(self.body)
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"])) or "JSON"
            why = Message(
                "The reply from {host} cannot be used: its {part} is missing or wrong.",
                host=urlsplit(self.url).netloc,
                part=quoted(place),
            )
            raise CallError(why) from None


def quoted(text: object) -> str:
    """Someone else's words, made short and safe to store."""
    shown = str(text)[: 10 * _LONGEST_QUOTE]
    return " ".join("".join(c if c.isprintable() else " " for c in shown).split())[:_LONGEST_QUOTE]


def new_client(url: str) -> httpx2.AsyncClient:
    """For the platform at this address. It follows no redirect."""
    return httpx2.AsyncClient(verify=_ssl_context(), timeout=None, trust_env=not is_loopback(url))


async def call(
    client: httpx2.AsyncClient,
    url: str,
    *,
    token: str = "",
    media_type: str = "application/json",
    document: Mapping[str, Any] | None = None,
    form: Mapping[str, str] | None = None,
) -> Reply:
    """A GET, or with a document or a form a POST. The time limit is for the whole exchange."""
    host, body = urlsplit(url).netloc, bytearray()
    # Nothing is decompressed, so that the limit on size holds in memory too.
    headers = {"Accept-Encoding": "identity", "User-Agent": "hakari", "Accept": media_type}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    if document:
        headers |= {"Content-Type": media_type, "Accept": "*/*"}
    method, content = "POST" if document or form else "GET", document and json.dumps(document)
    try:
        async with (
            asyncio.timeout(SECONDS),
            client.stream(method, url, headers=headers, content=content or None, data=form) as got,
        ):
            async for chunk in got.aiter_raw():
                body += chunk
                if len(body) > MOST_BYTES:
                    why = Message("The reply from {host} was too large.", host=host)
                    raise CallError(why, may_have_acted=True)
    except TimeoutError:
        why = Message("{host} did not answer in time.", host=host)
        raise CallError(why, may_have_acted=True) from None
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        cause = quoted(str(error) or type(error).__name__)
        why = Message("{host} could not be reached ({cause}).", host=host, cause=cause)
        raise CallError(why, may_have_acted=not isinstance(error, httpx2.ConnectError)) from None
    status, is_page = got.status_code, body.lstrip().startswith(b"<")
    if not got.is_success:
        said = quoted(got.reason_phrase if is_page or not body else body.decode(errors="replace"))
        why = Message("{host} answered {status}: {said}", host=host, status=status, said=said)
        raise CallError(why, status, may_have_acted=status >= 500 and status != 503)
    if is_page:  # a proxy's notice or a sign-in page must not pass for a success
        why = Message("{host} answered with a web page, and not as an LMS does.", host=host)
        raise CallError(why, may_have_acted=True)
    return Reply(url, bytes(body), got.links.get("next", {}).get("url"))
