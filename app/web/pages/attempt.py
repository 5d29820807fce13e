"""An attempt's one address, which always shows where it stands: a question, or the result."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.errors import ConflictError, InvalidError, NotFoundError
from app.services.attempts.answering import Reply, answer_question
from app.services.attempts.view import AttemptView, get_attempt
from app.services.fields import parse
from app.web.deps import site_of
from app.web.pages.figures import level_scale, theta_path
from app.web.pages.replies import see
from app.web.problems import status_of
from app.web.templating import render

router = APIRouter(prefix="/attempts/{attempt_id}")

TOKEN_COOKIE = "hakari_attempt"
CODE_COOKIE = "hakari_code"


@router.get("")
def show(attempt_id: str, request: Request) -> Response:
    return _page(request, _load(request, attempt_id))


@router.post("/answers/{position}")
async def answer(
    attempt_id: str,
    position: int,
    request: Request,
    choice: Annotated[list[str] | None, Form()] = None,
    text: Annotated[str, Form()] = "",
    skip: Annotated[bool, Form()] = False,
) -> Response:
    site, secret = site_of(request), _secret(request)
    now = site.clock()
    try:
        reply = parse(Reply, {"skip": True} if skip else {"choice": choice or [], "text": text})
        attempt = await site.writer.write(
            lambda connection: answer_question(
                connection, attempt_id, position, reply, secret=secret, now=now
            )
        )
    except NotFoundError:
        raise _not_yours() from None
    except (InvalidError, ConflictError) as error:
        attempt = await run_in_threadpool(_load, request, attempt_id)
        if isinstance(error, ConflictError):
            return _page(request, attempt, status=status_of(error), notice=error.message)
        return _page(request, attempt, status=status_of(error), error=error.message, typed=text)
    here = f"/attempts/{attempt.id}"
    return see(f"{here}/answers/{position}" if attempt.terms.feedback == "each" else here)


@router.get("/answers/{position}")
def feedback(attempt_id: str, position: int, request: Request) -> Response:
    attempt = _load(request, attempt_id)
    if attempt.terms.feedback != "each" or not 1 <= position <= len(attempt.review or ()):
        return see(f"/attempts/{attempt.id}")
    return _render(request, "feedback", attempt, step=(attempt.review or [])[position - 1])


def _secret(request: Request) -> str:
    return request.cookies.get(TOKEN_COOKIE) or request.cookies.get(CODE_COOKIE, "")


def _not_yours() -> NotFoundError:
    return NotFoundError(
        "This attempt is not open in this browser. Open the test's link again to go on."
    )


def _load(request: Request, attempt_id: str) -> AttemptView:
    site = site_of(request)
    try:
        with site.database.snapshot() as connection:
            return get_attempt(connection, attempt_id, secret=_secret(request), now=site.clock())
    except NotFoundError:
        raise _not_yours() from None


def _page(request: Request, attempt: AttemptView, **values: Any) -> Response:
    if attempt.question:
        return _render(request, "question", attempt, **values)
    result, levels = attempt.result, attempt.terms.levels
    scale = level_scale(result, levels) if result and result.grade else None
    path = theta_path(request, result.path) if result and result.grade else None
    return _render(request, "result", attempt, scale=scale, path=path, **values)


def _render(request: Request, name: str, attempt: AttemptView, **values: Any) -> Response:
    left = None
    if attempt.deadline and attempt.status == "active":
        left = max(int((attempt.deadline - site_of(request).clock()).total_seconds()), 0)
    values = {"notice": None, "error": None, "typed": "", **values}
    return render(request, f"examinee/{name}.html", attempt=attempt, seconds_left=left, **values)
