"""A test's own page: a name or an access code, and then the start."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from sqlalchemy import Connection

from hakari.errors import (
    ConflictError,
    HakariError,
    InvalidError,
    NotFoundError,
    TooManyError,
    UnauthorizedError,
)
from hakari.questions.characters import name_key
from hakari.services.attempts.caches import CachedTest
from hakari.services.attempts.entry import roster
from hakari.services.attempts.entry.admission import Admission, current_test, why_closed
from hakari.services.attempts.starting import NewAttempt, Started, start_attempt
from hakari.services.attempts.view import AttemptView
from hakari.services.fields import parse
from hakari.services.secrets import digest
from hakari.web.attempts.api import read_attempt
from hakari.web.attempts.attempt import TOKEN_COOKIE, attempt_page, is_in_place, located
from hakari.web.attempts.passes import pass_in, sign_in, sign_out
from hakari.web.http.cookies import read_cookie, set_cookie
from hakari.web.http.deps import site_of
from hakari.web.http.direct import ExamineeRoute, sent_fields
from hakari.web.http.forms import see
from hakari.web.http.problems import status_of
from hakari.web.http.rate_limits import check_code, guest_limits
from hakari.web.http.templating import render

router = APIRouter(prefix="/t/{test_id}", route_class=ExamineeRoute, include_in_schema=False)

_LONGEST_CODE = 100
_TOKEN_KEPT_SECONDS = 30 * 24 * 3600
# An attempt's own cookie is sent only to its path. This one lists them for the tests' pages.
_GUEST_COOKIE = "hakari_guest"
_MOST_KEPT = 10


class _GuestAttempt(NamedTuple):
    """An attempt at an open test that this browser can open. who is a digest of the name."""

    test_id: str
    attempt_id: str
    token: str
    who: str


@router.get("")
async def entrance(test_id: str, request: Request) -> Response:
    return await _page(request, test_id)


@router.post("")
async def start(test_id: str, request: Request) -> Response:
    site, form = site_of(request), dict(await sent_fields(request))
    limits, now = guest_limits(request), site.clock()
    examinee_id, code = pass_in(request)

    def begin(connection: Connection) -> Started:
        signed_in = _signed_in(connection, test_id, examinee_id, code)
        proven = new.model_copy(update={"access_code": code}) if signed_in else new
        return start_attempt(connection, test_id, proven, user=None, now=now, guest_limits=limits)

    try:
        new = parse(NewAttempt, {name: form.get(name) for name in ("examinee", "examinee_id")})
        own = await _own_attempt(request, test_id)
        if own and own.status == "active" and _who(own.examinee) == _who(new.examinee or ""):
            return see(f"/attempts/{own.id}")
        limits = replace(limits, last_attempt_id=own.id if own else None)
        started = await site.writer.write(begin, **_keys(examinee_id, code))
    except (InvalidError, ConflictError, UnauthorizedError, TooManyError) as error:
        return await _page(request, test_id, error, form.get("examinee", ""))
    return enter(request, started)


@router.post("/code")
async def give_code(test_id: str, request: Request) -> Response:
    access_code = dict(await sent_fields(request)).get("access_code", "")[:_LONGEST_CODE]
    try:
        examinee = await check_code(request, test_id, access_code)
    except (UnauthorizedError, TooManyError) as error:
        return await _page(request, test_id, error, access_code)
    reply: Response = see(f"/t/{test_id}")
    if examinee and is_in_place(request):
        passed = str(examinee.examinee_id), roster.tidy_code(access_code)
        reply = located(await _page(request, test_id, passed=passed), f"/t/{test_id}")
    if examinee:
        sign_in(request, reply, str(examinee.examinee_id), access_code)
    return reply


@router.post("/leave")
async def leave(test_id: str, request: Request) -> Response:
    """A student's home signs out here too, since the list of guest attempts comes only to /t."""
    reply = see("/home" if test_id == "home" else f"/t/{test_id}")
    sign_out(request, reply)
    _keep_only(request, reply, [])
    return reply


def enter(request: Request, started: Started) -> Response:
    """Send the browser to its first question."""
    attempt = started.attempt
    path = f"/attempts/{attempt.id}"
    reply = located(attempt_page(request, attempt), path) if is_in_place(request) else see(path)
    # A roster attempt is opened by the pass alone, so the next person's code locks it.
    if attempt.test.takes_guests or attempt.preview:
        set_cookie(
            request, reply, TOKEN_COOKIE, started.token, path=path, max_age=_TOKEN_KEPT_SECONDS
        )
    if attempt.test.takes_guests and not attempt.preview:
        # Starting under another name signs the last person out.
        new = _GuestAttempt(attempt.test.id, attempt.id, started.token, _who(attempt.examinee))
        same_person = [one for one in _guest_attempts(request) if one.who == new.who]
        _keep_only(request, reply, [new, *same_person][:_MOST_KEPT])
    return reply


def _who(name: str) -> str:
    return digest(name_key(name))[:8]


def _guest_attempts(request: Request) -> list[_GuestAttempt]:
    """Newest first."""
    entries = re.findall(
        r"(\w+)\.(\w+)\.(\w+)\.(\w+)", read_cookie(request, _GUEST_COOKIE), re.ASCII
    )
    return [_GuestAttempt(*entry) for entry in entries[:_MOST_KEPT]]


def _keep_only(request: Request, reply: Response, kept: list[_GuestAttempt]) -> None:
    """From now on, the browser can open only these."""
    for one in set(_guest_attempts(request)) - set(kept):
        set_cookie(request, reply, TOKEN_COOKIE, "", path=f"/attempts/{one.attempt_id}", max_age=0)
    value, seconds = "|".join(map(".".join, kept)), _TOKEN_KEPT_SECONDS if kept else 0
    set_cookie(request, reply, _GUEST_COOKIE, value, path="/t", max_age=seconds)


async def _own_attempt(request: Request, test_id: str) -> AttemptView | None:
    """This browser's latest attempt at an open test, unless it has been erased."""
    if held := next((one for one in _guest_attempts(request) if one.test_id == test_id), None):
        with suppress(NotFoundError):
            return await read_attempt(request, held.attempt_id, held.token)
    return None


def _keys(examinee_id: str, code: str) -> dict[str, str]:
    """By which a batch reads its examinees together."""
    return (
        {"examinee_id": examinee_id, "access_code": code} if (examinee_id + code).isalnum() else {}
    )


def _signed_in(
    connection: Connection, test_id: str, examinee_id: str, code: str
) -> Admission | None:
    """Who has given their code in this browser. Without the id, a cookie could try out codes."""
    found = roster.by_code(connection, test_id, code) if code else None
    return found if found and found.examinee_id == examinee_id else None


async def _page(
    request: Request,
    test_id: str,
    error: HakariError | None = None,
    typed: str = "",
    passed: tuple[str, str] | None = None,
) -> Response:
    """passed is a pass that the browser is only now being given."""
    site = site_of(request)
    now, (examinee_id, code) = site.clock(), passed or pass_in(request)

    def look(
        connection: Connection,
    ) -> tuple[CachedTest, Admission | None, list[roster.EarlierAttempt]]:
        test = current_test(connection, test_id).test
        found = None if test.takes_guests else _signed_in(connection, test_id, examinee_id, code)
        taken = roster.attempts_taken(connection, test, found, now) if found else []
        return test, found, taken

    test, examinee, taken = await site.reader.read(look, **_keys(examinee_id, code))
    own = await _own_attempt(request, test_id)
    return entrance_page(request, test, examinee, taken, now, error, own=own, typed=typed)


def entrance_page(
    request: Request,
    test: CachedTest,
    examinee: Admission | None,
    taken: list[roster.EarlierAttempt],
    now: datetime,
    error: HakariError | None,
    *,
    own: AttemptView | None = None,
    typed: str = "",
) -> Response:
    """own is the attempt that a guest's browser holds."""
    person = examinee or own
    return render(
        request,
        "attempts/entrance.html",
        status=status_of(error) if error else 200,
        test=test,
        why_closed=why_closed(test, now, person.retake_until if person else None),
        is_closed=test.closes_at is not None and test.closes_at <= now,
        own=own,
        examinee=examinee,
        taken=taken,
        attempts_left=roster.attempts_left(test, examinee, taken) if examinee else 0,
        error=error and (error.problems[0].why if error.problems else error.message),
        typed=typed,
    )
