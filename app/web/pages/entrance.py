"""A test's own page: a name or an access code, and then the start."""

from fastapi import APIRouter, Request, Response
from sqlalchemy import Connection

from app.errors import ConflictError, HakariError, InvalidError, TooManyError, UnauthorizedError
from app.services.attempts import admission
from app.services.attempts.admission import Candidate, Taken
from app.services.attempts.delivery import Terms
from app.services.attempts.starting import Entrant, Started, roster_reads, start_attempt
from app.services.attempts.state import roster_pass
from app.services.fields import parse
from app.web.cookies import delete_cookie, read_cookie, set_cookie
from app.web.deps import site_of
from app.web.guessing import check_code, guest_of
from app.web.pages.attempt import PASS_COOKIE, TOKEN_COOKIE
from app.web.pages.examinee import ExamineeRoute, sent_fields
from app.web.pages.replies import see
from app.web.problems import status_of
from app.web.templating import render

router = APIRouter(prefix="/t/{test_id}", route_class=ExamineeRoute, include_in_schema=False)

_LONGEST_CODE = 100
_TOKEN_KEPT_SECONDS = 30 * 24 * 3600


@router.get("")
async def entrance(test_id: str, request: Request) -> Response:
    return await _page(request, test_id)


@router.post("")
async def start(test_id: str, request: Request) -> Response:
    site, form = site_of(request), dict(await sent_fields(request))
    guest, now = guest_of(request), site.clock()
    examinee_id, code = _pass_in(request)
    reads = [admission.offer_read(test_id, hold=True)]
    if code:
        reads += [admission.code_read(test_id, code), *roster_reads(examinee_id)]

    def begin(connection: Connection) -> Started:
        terms = admission.get_offer(connection, test_id, hold=True).terms
        holder = _holder(connection, terms, examinee_id, code)
        proven = entrant.model_copy(update={"access_code": code}) if holder else entrant
        return start_attempt(connection, test_id, proven, user=None, now=now, guest=guest)

    try:
        entrant = parse(Entrant, {name: form.get(name) for name in ("examinee", "examinee_id")})
        started = await site.writer.write(begin, reads)
    except (InvalidError, ConflictError, UnauthorizedError, TooManyError) as error:
        return await _page(request, test_id, error, form.get("examinee", ""))
    return enter(request, started)


@router.post("/code")
async def give_code(test_id: str, request: Request) -> Response:
    access_code = dict(await sent_fields(request)).get("access_code", "")[:_LONGEST_CODE]
    try:
        candidate = await check_code(request, test_id, access_code)
    except (UnauthorizedError, TooManyError) as error:
        return await _page(request, test_id, error, access_code)
    reply = see(f"/t/{test_id}")
    if candidate:
        held = roster_pass(str(candidate.examinee_id), admission.tidy_code(access_code))
        set_cookie(request, reply, PASS_COOKIE, held)
    return reply


@router.post("/leave")
async def leave(test_id: str, request: Request) -> Response:
    reply = see(f"/t/{test_id}")
    delete_cookie(request, reply, PASS_COOKIE)
    return reply


def enter(request: Request, started: Started) -> Response:
    """Send the browser to its first question."""
    attempt = started.attempt
    path = f"/attempts/{attempt.id}"
    reply = see(path)
    # A roster attempt is held by the pass alone, so the next person's code shuts it.
    if attempt.terms.access == "open" or attempt.preview:
        set_cookie(
            request, reply, TOKEN_COOKIE, started.token, path=path, max_age=_TOKEN_KEPT_SECONDS
        )
    return reply


def _pass_in(request: Request) -> tuple[str, str]:
    """The examinee's id, and their access code."""
    examinee_id, _, code = read_cookie(request, PASS_COOKIE).partition(".")
    return examinee_id, code


def _holder(connection: Connection, terms: Terms, examinee_id: str, code: str) -> Candidate | None:
    """Who has given their code in this browser."""
    if not code or terms.access != "roster":
        return None
    found = admission.find(connection, terms, code)
    return found if found and found.examinee_id == examinee_id else None


async def _page(
    request: Request, test_id: str, error: HakariError | None = None, typed: str = ""
) -> Response:
    site = site_of(request)
    now, (examinee_id, code) = site.clock(), _pass_in(request)
    reads = [admission.offer_read(test_id)]
    if code:
        reads += [admission.code_read(test_id, code), admission.taken_read(examinee_id)]

    def look(connection: Connection) -> tuple[Terms, Candidate | None, list[Taken]]:
        terms = admission.get_offer(connection, test_id).terms
        holder = _holder(connection, terms, examinee_id, code)
        taken = admission.attempts_taken(connection, terms, holder, now) if holder else []
        return terms, holder, taken

    terms, candidate, taken = await site.reader.read(look, reads)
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
