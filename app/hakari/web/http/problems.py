"""Turns every error into its reply: problem details for a program, a page for a person."""

import errno
import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from hakari import errors
from hakari.db.database import OUTAGES, busy_error
from hakari.errors import HakariError, InvalidError, Problem
from hakari.messages import Message
from hakari.services import rate_limits
from hakari.services.fields import invalid, problem_from
from hakari.web.http.templating import render

log = logging.getLogger(__name__)

STATUSES: dict[type[HakariError], int] = {
    errors.UnauthorizedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.InvalidError: 422,
    errors.TooManyError: 429,
    errors.UnavailableError: 503,
}
_RETRY_SECONDS = {429: rate_limits.MINUTES * 60, 503: 2}


class SignInFirst(Exception):
    """A page for teachers was asked for by someone who is not signed in.

    Its argument is the address to go on to afterwards.
    """


class ProblemDetails(BaseModel):
    """RFC 9457, with each fault's place and cause in errors."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[Problem] = []


REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"description": description, "model": ProblemDetails}
    for status, description in (
        ("4XX", "Refused, with the cause"),
        ("503", "Busy, or the database is away. Send it again after Retry-After seconds."),
    )
}


def status_of(error: HakariError) -> int:
    return next(STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES)


def retry_after(status: int) -> dict[str, str]:
    return {"Retry-After": str(_RETRY_SECONDS[status])} if status in _RETRY_SECONDS else {}


def reply_to(request: Request, error: HakariError) -> Response:
    status = status_of(error)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else retry_after(status)
    return _reply(request, status, error.message, error.problems, headers)


async def _outage(request: Request, error: Exception) -> Response:
    if isinstance(error, OSError) and error.errno not in (errno.ENOSPC, errno.EDQUOT):
        raise error
    log.warning("Storage failed: %s", getattr(error, "orig", error))
    return reply_to(request, busy_error())


def install(app: FastAPI) -> None:
    for kind in (*OUTAGES, OSError):
        app.add_exception_handler(kind, _outage)

    @app.exception_handler(ClientDisconnect)
    async def disconnected(_request: Request, _error: ClientDisconnect) -> Response:
        return Response(status_code=400)

    @app.exception_handler(HakariError)
    async def refused(request: Request, error: HakariError) -> Response:
        return reply_to(request, error)

    @app.exception_handler(SignInFirst)
    async def not_signed_in(_request: Request, error: SignInFirst) -> Response:
        return RedirectResponse(f"/sign-in?{urlencode({'back': error})}", status_code=303)

    @app.exception_handler(RequestValidationError)
    async def invalid_request(request: Request, error: RequestValidationError) -> Response:
        # A place starts with "body" or "query", which says nothing once a field follows.
        faults = [{**fault, "loc": fault["loc"][1:] or fault["loc"]} for fault in error.errors()]
        return reply_to(request, invalid([problem_from(fault) for fault in faults]))

    @app.exception_handler(HTTPException)
    async def http_error(request: Request, error: HTTPException) -> Response:
        # FastAPI calls whatever goes wrong in reading a body a 400.
        if isinstance(error.__cause__, OSError):
            return await _outage(request, error.__cause__)
        if isinstance(error.__cause__, RecursionError):
            return reply_to(request, InvalidError("This JSON is nested too deeply."))
        detail = {
            404: Message("There is nothing at this address."),
            405: Message("This address does not take that kind of request."),
        }.get(error.status_code, error.detail)
        return _reply(request, error.status_code, detail, (), error.headers)

    @app.exception_handler(Exception)
    async def unexpected(request: Request, _error: Exception) -> Response:
        detail = Message("Something went wrong on our side. Please try again.")
        return _reply(request, 500, detail, (), None)


def _reply(
    request: Request,
    status: int,
    detail: str,
    problems: Sequence[Problem],
    headers: Mapping[str, str] | None,
) -> Response:
    if request.scope["path"].startswith(("/api/", "/healthz", "/readyz", "/metrics")):
        body = {
            "type": "about:blank",
            "title": HTTPStatus(status).phrase,
            "status": status,
            "detail": detail,
            "errors": [asdict(problem) for problem in problems],
        }
        # ASCII, because a place may quote a lone surrogate that the caller sent.
        reply = Response(json.dumps(body), status, media_type="application/problem+json")
    else:
        reply = render(request, "http/error.html", status=status, detail=detail, problems=problems)
    reply.headers.update(headers or {})
    return reply
