"""One attempt as its teacher sees it, and what they can do about it."""

from datetime import datetime

from fastapi import APIRouter, Request, Response

from app.errors import ConflictError, HakariError, InvalidError
from app.messages import Message
from app.models import User
from app.services import tests
from app.services.corrections import attempts
from app.services.fields import parse
from app.services.levels import levels_of
from app.services.results import detail
from app.web.deps import Db, Now
from app.web.pages.figures import level_scale, theta_path
from app.web.pages.staff import Sent, Staff, confirm, done, page, typed

router = APIRouter(prefix="/tests/{test_id}/attempts/{attempt_id}")


@router.get("")
def step_by_step(
    test_id: str, attempt_id: str, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    return _page(request, db, test_id, attempt_id, me, now)


@router.get("/void")
def ask_to_void(test_id: str, attempt_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        attempt = detail.get_attempt(session, tests.get_test(session, test_id, me), attempt_id)
    return confirm(
        request,
        Message('Void this attempt by "{name}"?', name=attempt.name),
        Message(
            "It stays on record, but no longer counts as a result or in calibration, and they may "
            "take the test again. You can restore it later."
        ),
        button=Message("Void the attempt"),
        back=_path(test_id, attempt_id),
    )


@router.post("/void")
def void(test_id: str, attempt_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        attempts.void(session, tests.get_test(session, test_id, me), attempt_id, user=me, now=now)
    return done(request, _path(test_id, attempt_id), Message("The attempt was voided."))


@router.post("/restore")
def restore(
    test_id: str, attempt_id: str, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    with db.writing() as session:
        test = tests.get_test(session, test_id, me)
        attempts.restore(session, test, attempt_id, user=me, now=now)
    return done(request, _path(test_id, attempt_id), Message("The attempt was restored."))


@router.post("/reopen")
def reopen(
    test_id: str, attempt_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now
) -> Response:
    sent = typed(form, "minutes")
    try:
        with db.writing() as session:
            test, more = tests.get_test(session, test_id, me), parse(attempts.Reopening, sent)
            attempts.reopen(session, test, attempt_id, more, user=me, now=now)
    except (InvalidError, ConflictError) as error:
        return _page(request, db, test_id, attempt_id, me, now, error, sent.get("minutes", ""))
    reopened = Message("The attempt was reopened. They can go on from where they stopped.")
    return done(request, _path(test_id, attempt_id), reopened)


def _path(test_id: str, attempt_id: str) -> str:
    return f"/tests/{test_id}/attempts/{attempt_id}"


def _page(
    request: Request,
    db: Db,
    test_id: str,
    attempt_id: str,
    me: User,
    now: datetime,
    error: HakariError | None = None,
    minutes: str = "10",
) -> Response:
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        attempt = detail.describe_attempt(session, test, attempt_id, now)
    levels, result = levels_of(test.levels), attempt.result
    return page(
        request,
        "results/attempt.html",
        error=error,
        test=test,
        attempt=attempt,
        levels=levels,
        scale=level_scale(result, levels),
        path=theta_path(request, result.path) if result.path else None,
        minutes=minutes,
    )
