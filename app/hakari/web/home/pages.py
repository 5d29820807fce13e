"""A student's home. It closes by itself when left alone, since school computers are shared."""

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from hakari.errors import ConflictError, HakariError, NotFoundError, TooManyError, UnauthorizedError
from hakari.services.home import access, overview, practice
from hakari.web.attempts.passes import (
    HOME_SECONDS,
    hold_home,
    holds_home,
    pass_in,
    sign_in,
    sign_out,
)
from hakari.web.home.api import check_code
from hakari.web.http.deps import Db, Now, Typed
from hakari.web.http.forms import see
from hakari.web.http.problems import status_of
from hakari.web.http.templating import render

router = APIRouter(prefix="/home")


_LONGEST_CODE = 100


@router.get("")
def home(request: Request, db: Db, now: Now) -> Response:
    return _page(request, db, now)


@router.post("")
async def give_code(request: Request, access_code: Typed = "") -> Response:
    try:
        student = await check_code(request, access_code[:_LONGEST_CODE])
    except (UnauthorizedError, TooManyError) as error:
        # What was typed is not shown again: it may be one letter from a code, for the next person.
        return render(request, "home/code.html", status=status_of(error), error=error.message)
    reply = see("/home")
    sign_in(request, reply, student.id, access_code[:_LONGEST_CODE])
    return reply


@router.post("/practice")
def practise(
    request: Request,
    db: Db,
    now: Now,
    examinee_id: Typed = "",
    bank_id: Typed = "",
    topic: Typed = "",
) -> Response:
    try:
        with db.writing() as session:
            student = _holder_of_pass(session, request)
            if student is None or not holds_home(request, student.id):
                return see("/home")
            if examinee_id != student.id:
                raise ConflictError(
                    "Someone else has signed in here. Check the name before you start."
                )
            started = practice.start_round(session, student, bank_id, topic, now)
    except (ConflictError, NotFoundError) as error:
        return _page(request, db, now, error)
    reply = see(f"/attempts/{started.attempt.id}")
    hold_home(request, reply, student.id)
    return reply


def _holder_of_pass(session: Session, request: Request) -> access.Student | None:
    """Without the id, a cookie could try out codes."""
    examinee_id, code = pass_in(request)
    student = access.by_code(session.connection(), code) if code else None
    return student if student and student.id == examinee_id else None


def _page(request: Request, db: Db, now: Now, error: HakariError | None = None) -> Response:
    with db.reading() as session:
        student = _holder_of_pass(session, request)
        found = overview.home_of(session, student, now) if student else None
    if found is None or not holds_home(request, found.examinee_id):
        reply = render(request, "home/code.html", error=None)
        # Back must not lead to their results either, but a test in another tab must go on.
        if found and not any(one.attempt_id for one in found.tests):
            sign_out(request, reply)
        return reply
    status = status_of(error) if error else 200
    reply = render(
        request, "home/home.html", status=status, home=found, error=error and error.message
    )
    hold_home(request, reply, found.examinee_id)
    reply.headers["Refresh"] = f"{HOME_SECONDS + 5}; url=/home"
    return reply
