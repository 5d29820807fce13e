import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Annotated, TypeVar

from fastapi import APIRouter, Body, Request
from sqlalchemy import Connection

from hakari.questions.item import FormReply, Reply
from hakari.services.accounts import tokens
from hakari.services.attempts import view
from hakari.services.attempts.answering import refuse_late, store_answer
from hakari.services.attempts.marking import MarkedAhead, NotMarkedError
from hakari.services.attempts.starting import NewAttempt, Started, start_attempt
from hakari.services.attempts.state import AttemptState
from hakari.services.attempts.study import StudyTopic
from hakari.services.tests.timing import EndReason, Status
from hakari.web.http.deps import site_of
from hakari.web.http.direct import DirectRoute
from hakari.web.http.problems import REFUSALS
from hakari.web.http.rate_limits import check_code, guest_limits
from hakari.web.http.rest import Bearer, secret_of

T = TypeVar("T")

# Few threads, since each one that is busy takes turns at the GIL with the event loop.
_marking = ThreadPoolExecutor(2, "marking")

router = APIRouter(prefix="/api/v1", tags=["attempts"], responses=REFUSALS, route_class=DirectRoute)


class Entrant(NewAttempt):  # the name of the published schema
    """A name, or on a roster an access code. The test's owner may give an examinee_id instead."""


@dataclass
class AttemptOut:
    """An attempt as its examinee sees it. result and review are null until they are due.

    late_answer is the position of an answer that arrived after the end, and was not counted.
    """

    id: str
    examinee: str
    status: Status
    end_reason: EndReason | None
    late_answer: int | None
    most_questions: int
    deadline: datetime | None
    question: view.Question | None
    result: view.Result | None
    review: list[view.Reviewed] | None
    study: list[StudyTopic]


@dataclass
class NewAttemptOut(AttemptOut):
    """The token is given only here."""

    token: str


def attempt_out(attempt: view.AttemptView) -> AttemptOut:
    return AttemptOut(
        id=attempt.id,
        examinee=attempt.examinee,
        status=attempt.status,
        end_reason=attempt.end_reason,
        late_answer=attempt.late_answer,
        most_questions=attempt.test.most_questions,
        deadline=attempt.deadline,
        question=attempt.question,
        result=attempt.result,
        review=attempt.review,
        study=attempt.study,
    )


@router.post("/tests/{test_id}/attempts", status_code=201, summary="Start attempt")
async def start(
    test_id: str,
    new: Annotated[Entrant, Body(examples=[{"examinee": "Student 01"}])],
    request: Request,
    bearer: Bearer,
) -> NewAttemptOut:
    """An open test needs only a name, and a roster test an access code.

    The owner's or an admin's token starts an attempt for anyone, or a preview.
    """
    site = site_of(request)
    if new.access_code is not None:
        await check_code(request, test_id, new.access_code)
    limits, now = guest_limits(request), site.clock()

    def begin(connection: Connection) -> Started:
        user = tokens.holder_of(connection, bearer.credentials) if bearer else None
        return start_attempt(connection, test_id, new, user=user, now=now, guest_limits=limits)

    started = await site.writer.write(begin)
    return NewAttemptOut(**vars(attempt_out(started.attempt)), token=started.token)


@router.get("/attempts/{attempt_id}")
async def get_attempt(attempt_id: str, request: Request, bearer: Bearer) -> AttemptOut:
    """Takes the attempt's own token."""
    return attempt_out(await read_attempt(request, attempt_id, secret_of(bearer)))


@router.put("/attempts/{attempt_id}/answers/{position}")
async def answer(
    attempt_id: str, position: int, reply: Reply, request: Request, bearer: Bearer
) -> AttemptOut:
    """The first answer is final. The same again is 200; another, an early or a late one is 409."""
    secret = secret_of(bearer)
    return attempt_out(await send_answer(request, attempt_id, position, reply, secret, view.view))


async def read_attempt(request: Request, attempt_id: str, secret: str) -> view.AttemptView:
    site = site_of(request)
    work = partial(view.get_attempt, attempt_id=attempt_id, secret=secret, now=site.clock())
    return await site.reader.read(work, id=attempt_id)


async def send_answer(
    request: Request,
    attempt_id: str,
    position: int,
    reply: Reply | FormReply,
    secret: str,
    show: Callable[[Connection, AttemptState, datetime], T],
) -> T:
    """Gives what show makes of the attempt, in the same transaction."""
    site = site_of(request)
    now, ahead = site.clock(), MarkedAhead(reply)

    def work(connection: Connection) -> tuple[AttemptState, T]:
        state = store_answer(
            connection, attempt_id, position, reply, secret=secret, now=now, ahead=ahead
        )
        return state, show(connection, state, now)

    while True:
        try:
            state, shown = await site.writer.write(work, id=attempt_id)
        except NotMarkedError as error:
            await asyncio.get_running_loop().run_in_executor(_marking, ahead.mark, error.asked)
        else:
            refuse_late(state, position, now)
            return shown
