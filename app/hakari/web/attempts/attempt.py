"""An attempt's one address, which always shows where it stands: a question, or the result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from fastapi import APIRouter, Request, Response
from markupsafe import Markup

from hakari.charts.plots import Axis, Band, Line, Points, plot
from hakari.errors import ConflictError, InvalidError, NotFoundError
from hakari.messages import Message
from hakari.questions.item import FormReply
from hakari.services.attempts.caches import CachedTest
from hakari.services.attempts.view import AttemptView, Estimate, Result, view
from hakari.services.cache import Cache
from hakari.services.tests.levels import Levels, Linear, Scale, likely_range
from hakari.web.attempts.api import read_attempt, send_answer
from hakari.web.attempts.passes import read_pass
from hakari.web.http.cookies import read_cookie
from hakari.web.http.deps import site_of
from hakari.web.http.direct import ExamineeRoute, sent_fields
from hakari.web.http.forms import see
from hakari.web.http.frames import root_of, visit_secret
from hakari.web.http.problems import status_of
from hakari.web.http.templating import language_of, render, say

router = APIRouter(
    prefix="/attempts/{attempt_id}", route_class=ExamineeRoute, include_in_schema=False
)

TOKEN_COOKIE = "hakari_attempt"

# A chart takes longer than the rest of its page, and short tests have few paths.
_charts: Cache[Markup] = Cache(1024)


@router.get("")
async def show(attempt_id: str, request: Request) -> Response:
    return attempt_page(request, await _load(request, attempt_id))


@router.post("/answers/{position}")
async def answer(attempt_id: str, position: int, request: Request) -> Response:
    form: FormReply = {}
    for name, value in await sent_fields(request):
        form.setdefault(name, []).append(value)
    if "read" in form:  # they only want to see how their maths is read
        attempt = await _load(request, attempt_id)
        if attempt.question and attempt.question.position == position:
            return attempt_page(request, attempt, form=form)
        return see(_address(request, attempt.id))
    send = partial(send_answer, request, attempt_id, position, form, _secret(request))
    try:
        if not is_in_place(request):
            test = await send(lambda _, state, now: state.test)
            return see(_after_answer(request, attempt_id, test, position))
        attempt = await send(view)
    except NotFoundError:
        raise _not_yours() from None
    except (InvalidError, ConflictError) as error:
        attempt = await _load(request, attempt_id)
        if isinstance(error, ConflictError):
            # The result's page mentions a late answer by itself.
            notice = None if attempt.late_answer == position else error.message
            return attempt_page(request, attempt, status=status_of(error), notice=notice)
        return attempt_page(
            request, attempt, status=status_of(error), error=error.message, form=form
        )
    page = _feedback_page(request, attempt, position) or attempt_page(request, attempt)
    return located(page, _after_answer(request, attempt_id, attempt.test, position))


@router.get("/answers/{position}")
async def feedback(attempt_id: str, position: int, request: Request) -> Response:
    attempt = await _load(request, attempt_id)
    return _feedback_page(request, attempt, position) or see(_address(request, attempt.id))


def is_in_place(request: Request) -> bool:
    """Whether in-place.js sent this form. It takes the next page itself, not a redirect to it."""
    return "hakari-in-place" in request.headers


def located(page: Response, address: str) -> Response:
    page.headers["content-location"] = address
    return page


def _feedback_page(request: Request, attempt: AttemptView, position: int) -> Response | None:
    if attempt.test.feedback != "each" or not 1 <= position <= len(attempt.review or ()):
        return None
    return _render(request, "feedback", attempt, step=(attempt.review or [])[position - 1])


def _address(request: Request, attempt_id: str) -> str:
    return f"{root_of(request)}/attempts/{attempt_id}"


def _after_answer(request: Request, attempt_id: str, test: CachedTest, position: int) -> str:
    here = _address(request, attempt_id)
    return f"{here}/answers/{position}" if test.feedback == "each" else here


def _secret(request: Request) -> str:
    if root_of(request):
        return visit_secret(request)
    return read_cookie(request, TOKEN_COOKIE) or read_pass(request)


def _not_yours() -> NotFoundError:
    return NotFoundError(
        "This attempt is not open in this browser. Open the test's link again to go on."
    )


async def _load(request: Request, attempt_id: str) -> AttemptView:
    try:
        return await read_attempt(request, attempt_id, _secret(request))
    except NotFoundError:
        raise _not_yours() from None


def attempt_page(request: Request, attempt: AttemptView, **values: Any) -> Response:
    if attempt.question:
        return _render(request, "question", attempt, **values)
    if attempt.test.practice_topic is not None:
        return _render(request, "practised", attempt, **values)
    result, scale, path = attempt.result, None, None
    if result and result.grade and (grading := attempt.grading):
        scale = level_scale(result, grading.levels)
        if result.path:
            draw = partial(score_path, request, result.path, grading.scale)
            path = _charts.get((language_of(request), grading.scale, *result.path), draw)
    return _render(request, "result", attempt, scale=scale, path=path, **values)


def _render(request: Request, name: str, attempt: AttemptView, **values: Any) -> Response:
    left, now = None, site_of(request).clock()
    if attempt.deadline and attempt.status == "active":
        left = max(int((attempt.deadline - now).total_seconds()), 0)
    values = {"notice": None, "error": None, "form": {}, "now": now, **values}
    return render(request, f"attempts/{name}.html", attempt=attempt, seconds_left=left, **values)


@dataclass(frozen=True)
class LevelScale:
    """Places from 0 to 100 on a bar that gives each level the same width."""

    low: float
    theta: float
    high: float


def level_scale(result: Result, levels: Levels) -> LevelScale | None:
    if result.grade is None or result.theta is None:
        return None
    edges = [levels.cuts[0] - 1, *levels.cuts, levels.cuts[-1] + 1]
    values = [result.grade.low, result.theta, result.grade.high]
    places = [100 * n / (len(edges) - 1) for n in range(len(edges))]
    return LevelScale(*np.interp(values, edges, places).clip(1, 99).tolist())


def score_axis(request: Request, linear: Linear | None) -> Axis:
    label = say(request, Message("Score"))
    return Axis(label) if linear else Axis(label, 0, 100)


def score_path(request: Request, path: Sequence[Estimate], scale: Scale) -> Markup:
    """From what is assumed of anyone, through each answer."""
    theta, se = np.array([(0.0, 1.0), *((step.theta, step.se) for step in path)]).T
    answers, score = np.arange(len(theta)), scale.at(theta)
    low, high = map(scale.at, likely_range(theta, se))
    return plot(
        say(request, Message("The estimated score after each answer")),
        [
            Band(answers, high, say(request, Message("Likely range")), base=low),
            Line(answers, score, say(request, Message("Estimate"))),
            Points(answers, score),
        ],
        x=Axis(say(request, Message("Answers")), low=0, high=len(path), whole=True),
        y=score_axis(request, scale.linear),
    )
