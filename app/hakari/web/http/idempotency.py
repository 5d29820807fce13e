"""Makes every form safe to send twice: a repeat gets the first reply, and changes nothing.

Each form that is rendered holds a random key, `{{ once() }}`. A repeat is the same key with the
same fields, so a form that was changed and sent again is a new request. A reply is kept if it is
a redirect, which is how a form that has acted ends, or if its route says so with `acted`.
"""

import asyncio
import json
import re
from collections import deque
from contextlib import suppress
from datetime import timedelta
from functools import partial

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hakari.db.database import OUTAGES
from hakari.errors import ConflictError, UnavailableError
from hakari.services.accounts import sent_forms, signing_in
from hakari.services.accounts.sent_forms import Fingerprint
from hakari.web.http.cookies import read_cookie
from hakari.web.http.deps import site_of
from hakari.web.http.direct import ExamineeRoute, find_route, offer_to_try_again
from hakari.web.http.forms import refuse_other_sites
from hakari.web.http.problems import SignInFirst
from hakari.web.http.staff import FIRST_PAGE, LOGIN_COOKIE

FORM_KEY = re.compile(rb"once-[0-9a-f]{48}")
_POLL_SECONDS = 0.05
_LONGEST_WAIT = timedelta(minutes=2)
_BUSY = (UnavailableError, *OUTAGES)
# Tells drafts.js that what was typed has been saved.
_SAVED = (b"set-cookie", b"hakari_saved=1; Max-Age=30; Path=/; SameSite=lax")


class Idempotency:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or scope["path"].startswith("/api/"):
            await self.app(scope, receive, send)
            return
        request = Request(scope, receive)
        chunks = deque([chunk async for chunk in request.stream()])

        async def receive_again() -> Message:
            if not chunks:
                return await receive()
            return {"type": "http.request", "body": chunks.popleft(), "more_body": bool(chunks)}

        if not FORM_KEY.search(b"".join(chunks)):  # a program sent it, or it is harmless to repeat
            await self.app(scope, receive_again, send)
            return
        await refuse_other_sites(request)  # or it could have its own sign-in replayed to a visitor
        form = await run_in_threadpool(_fingerprint, request, b"".join(chunks))
        try:
            reply = await _first_reply(request, form)
        except _BUSY:
            route = find_route(scope)
            if not (route and isinstance(route.original_route, ExamineeRoute)):
                raise
            reply = await offer_to_try_again(Request(scope, receive_again))
        reply = reply or await self._act(request, form, receive_again)
        await reply(scope, receive, send)

    async def _act(self, request: Request, form: Fingerprint, receive: Receive) -> Response:
        site, reply = site_of(request), Response()

        async def collect(message: Message) -> None:
            if message["type"] == "http.response.start":
                reply.status_code, reply.raw_headers = message["status"], list(message["headers"])
            else:
                reply.body = bytes(reply.body) + message.get("body", b"")

        outcome = partial(sent_forms.release, form=form)
        try:
            await self.app(request.scope, receive, collect)
            is_page = reply.status_code != 303
            if getattr(request.state, "acted", not is_page):
                reply.raw_headers.append(_SAVED)
                # A page can be reloaded for as long as its login lasts, and is for it alone.
                until = site.clock() + (
                    signing_in.LOGIN_LIFETIME if is_page else sent_forms.LIFETIME
                )
                packed = _packed(reply, read_cookie(request, LOGIN_COOKIE) if is_page else None)
                outcome = partial(sent_forms.keep, form=form, reply=packed, until=until)
        finally:
            with suppress(*_BUSY):  # the claim stays, so a repeat still does not act
                await site.writer.write(outcome)
        return reply


def _fingerprint(request: Request, body: bytes) -> Fingerprint:
    # A browser picks a new multipart boundary each time.
    if boundary := request.headers.get("content-type", "").partition("boundary=")[2].strip('"'):
        body = body.replace(boundary.encode("latin-1"), b"")
    address = repr((request.scope["path"], request.scope["query_string"]))
    return Fingerprint.of(address.encode() + body)


async def _first_reply(request: Request, form: Fingerprint) -> Response | None:
    """None once this request has the claim. It waits for a first one that is still running."""
    site = site_of(request)
    while not await site.writer.write(partial(sent_forms.claim, form=form, now=site.clock())):
        while earlier := await site.reader.read(partial(sent_forms.find, form=form)):
            if earlier.reply:
                return _unpacked(earlier.reply, read_cookie(request, LOGIN_COOKIE))
            if site.clock() - earlier.sent_at > _LONGEST_WAIT:
                raise ConflictError(
                    "This form was sent before, and may have taken effect. Check whether it has. "
                    "If not, open the form again and send it."
                )
            await asyncio.sleep(_POLL_SECONDS)
    return None


def _packed(reply: Response, login: str | None) -> bytes:
    headers = [[part.decode("latin-1") for part in header] for header in reply.raw_headers]
    return json.dumps([login, reply.status_code, headers]).encode() + b"\n" + reply.body


def _unpacked(packed: bytes, present_login: str) -> Response:
    head, _, body = packed.partition(b"\n")
    login, status, headers = json.loads(head)
    if login not in (None, present_login):
        raise SignInFirst(FIRST_PAGE)
    reply = Response(body, status)
    reply.raw_headers = [(name.encode(), value.encode("latin-1")) for name, value in headers]
    return reply
