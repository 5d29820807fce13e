"""What the examinee's pages and REST routes share: reading an attempt, and answering in it."""

from functools import partial

from fastapi import Request

from hakari.services.attempts.answering import Reply, answer_question, refuse_late
from hakari.services.attempts.view import AttemptView, get_attempt
from hakari.web.http.deps import site_of


async def read_attempt(request: Request, attempt_id: str, secret: str) -> AttemptView:
    site = site_of(request)
    work = partial(get_attempt, attempt_id=attempt_id, secret=secret, now=site.clock())
    return await site.reader.read(work)


async def send_answer(
    request: Request, attempt_id: str, position: int, reply: Reply, secret: str
) -> AttemptView:
    site = site_of(request)
    now = site.clock()
    attempt = await site.writer.write(
        lambda connection: answer_question(
            connection, attempt_id, position, reply, secret=secret, now=now
        )
    )
    refuse_late(attempt, position)
    return attempt
