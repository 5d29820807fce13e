"""A test's own page: a name or an access code, and then the start."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.errors import ConflictError, HakariError, InvalidError, UnauthorizedError
from app.services.attempts import admission
from app.services.attempts.starting import Entrant, Started, start_attempt
from app.services.fields import parse
from app.web.deps import Db, site_of
from app.web.pages.attempt import CODE_COOKIE, TOKEN_COOKIE
from app.web.pages.replies import see, set_cookie
from app.web.problems import status_of
from app.web.templating import render

router = APIRouter(prefix="/t/{test_id}")

_TOKEN_KEPT_SECONDS = 30 * 24 * 3600

Typed = Annotated[str, Form()]


@router.get("")
def entrance(test_id: str, request: Request) -> Response:
    return _page(request, test_id)


@router.post("")
async def start(
    test_id: str, request: Request, examinee: Typed = "", examinee_id: Typed = ""
) -> Response:
    site = site_of(request)
    try:
        sent = {
            "examinee": examinee or None,
            "examinee_id": examinee_id or None,
            "access_code": request.cookies.get(CODE_COOKIE),
        }
        entrant = parse(Entrant, sent)
        started = await site.writer.write(
            partial(start_attempt, test_id=test_id, entrant=entrant, user=None, now=site.clock())
        )
    except (InvalidError, ConflictError, UnauthorizedError) as error:
        return await run_in_threadpool(_page, request, test_id, error, examinee)
    return enter(request, started)


@router.post("/code")
def give_code(test_id: str, request: Request, db: Db, access_code: Typed = "") -> Response:
    try:
        with db.snapshot() as connection:
            terms = admission.get_offer(connection, test_id).terms
            admission.identify(connection, terms, access_code)
    except UnauthorizedError as error:
        return _page(request, test_id, error, access_code)
    reply = see(f"/t/{terms.id}")
    set_cookie(request, reply, CODE_COOKIE, admission.tidy_code(access_code))
    return reply


@router.post("/leave")
async def leave(test_id: str) -> Response:
    reply = see(f"/t/{test_id}")
    reply.delete_cookie(CODE_COOKIE)
    return reply


def enter(request: Request, started: Started) -> Response:
    """Send the browser to its first question."""
    attempt = started.attempt
    path = f"/attempts/{attempt.id}"
    reply = see(path)
    # A roster attempt is held by the access code alone, so the next person's code shuts it.
    if attempt.terms.access == "open" or attempt.preview:
        set_cookie(
            request, reply, TOKEN_COOKIE, started.token, path=path, max_age=_TOKEN_KEPT_SECONDS
        )
    return reply


def _page(
    request: Request, test_id: str, error: HakariError | None = None, typed: str = ""
) -> Response:
    site = site_of(request)
    now, candidate, taken = site.clock(), None, []
    with site.database.snapshot() as connection:
        terms = admission.get_offer(connection, test_id).terms
        if terms.access == "roster":
            candidate = admission.find(connection, terms, request.cookies.get(CODE_COOKIE, ""))
        if candidate:
            taken = admission.attempts_taken(connection, terms, candidate, now)
    return render(
        request,
        "examinee/entrance.html",
        status=status_of(error) if error else 200,
        terms=terms,
        shut=admission.why_shut(terms, now),
        candidate=candidate,
        taken=taken,
        attempts_left=admission.attempts_left(terms, candidate, taken) if candidate else 0,
        error=error and (error.problems[0].why if error.problems else error.message),
        typed=typed,
    )
