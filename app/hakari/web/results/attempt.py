"""One attempt as its teacher sees it, and what they can do about it or about many."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter, Request, Response

from hakari.errors import ConflictError, HakariError, InvalidError, field_error
from hakari.messages import Message
from hakari.models import Test, User
from hakari.services.classes import examinees
from hakari.services.corrections import attempts
from hakari.services.fields import parse
from hakari.services.paging import Window
from hakari.services.results import detail
from hakari.services.results.rows import result_row
from hakari.services.tests import tests
from hakari.services.tests.domains import get_grading
from hakari.services.tests.settings import SHOWS_KEYS
from hakari.web.attempts.attempt import level_scale, score_path
from hakari.web.http.deps import Db, Now
from hakari.web.http.staff import Sent, Staff, confirm, done, page, typed

router = APIRouter(prefix="/tests/{test_id}")

_ATTEMPT = "/attempts/{attempt_id}"


@router.get(_ATTEMPT)
def step_by_step(
    test_id: str, attempt_id: str, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    return _page(request, db, test_id, attempt_id, me, now)


@router.get(f"{_ATTEMPT}/void")
def ask_to_void(
    test_id: str, attempt_id: str, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    test, name = _test_and_name(db, test_id, attempt_id, me)
    outcome = Message(
        "It stays on record, but no longer counts as a result or in calibration, and they may "
        "take the test again. You can restore it later."
    )
    if tests.state_of(test, now) == "closed":
        outcome = Message(
            "It stays on record, but no longer counts as a result or in calibration. The test has "
            "closed, so they get no new attempt unless you also let them start again."
        )
    return confirm(
        request,
        Message('Void this attempt by "{name}"?', name=name),
        outcome,
        button=Message("Void the attempt"),
        back=_path(test_id, attempt_id),
    )


@router.post(f"{_ATTEMPT}/void")
def void(test_id: str, attempt_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        attempts.void(session, tests.get_test(session, test_id, me), attempt_id, user=me, now=now)
    return done(request, _path(test_id, attempt_id), Message("The attempt was voided."))


@router.get(f"{_ATTEMPT}/restart")
def ask_to_restart(
    test_id: str, attempt_id: str, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    test, name = _test_and_name(db, test_id, attempt_id, me)
    return confirm(
        request,
        Message('Let "{name}" start again?', name=name),
        _restarting(test, now),
        button=Message("Let them start again"),
        back=_path(test_id, attempt_id),
    )


@router.post(f"{_ATTEMPT}/restart")
def restart(
    test_id: str, attempt_id: str, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    with db.writing() as session:
        test = tests.get_test(session, test_id, me)
        attempts.restart(session, test, attempt_id, user=me, now=now)
    said = Message("They can start again from the test's link.")
    return done(request, _path(test_id, attempt_id), said)


@router.get(f"{_ATTEMPT}/restore")
def ask_to_restore(test_id: str, attempt_id: str, request: Request, db: Db, me: Staff) -> Response:
    """The attempt's page leads here if its examinee has made another since."""
    test, name = _test_and_name(db, test_id, attempt_id, me)
    outcomes = {
        "first": Message("The first attempt counts, so this one can displace a later one."),
        "last": Message("The last attempt counts, so a later one keeps its place."),
        "best": Message("The best attempt counts, so this one can displace a later one."),
    }
    return confirm(
        request,
        Message('Restore this attempt by "{name}"?', name=name),
        outcomes[test.counting],
        button=Message("Restore the attempt"),
        back=_path(test_id, attempt_id),
    )


@router.post(f"{_ATTEMPT}/restore")
def restore(
    test_id: str, attempt_id: str, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    with db.writing() as session:
        test = tests.get_test(session, test_id, me)
        attempt = attempts.restore(session, test, attempt_id, user=me, now=now)
        said = Message("The attempt was restored.")
        if result_row(session, test, attempt, now).counts and attempts.has_retake(session, attempt):
            said = Message("The attempt was restored. It counts in place of their later one.")
    return done(request, _path(test_id, attempt_id), said)


@router.post(f"{_ATTEMPT}/reopen")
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


@router.get("/cut-off")
def cut_off(test_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    return _cut_off_page(request, db, test_id, me, now)


@router.post("/reopen")
def reopen_chosen(
    test_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now
) -> Response:
    try:
        with db.writing() as session:
            test = tests.get_test(session, test_id, me)
            more = parse(attempts.ReopeningChosen, _ticked(form) | typed(form, "minutes"))
            ids = attempts.reopen_chosen(session, test, more, user=me, now=now)
    except (InvalidError, ConflictError) as error:
        return _cut_off_page(request, db, test_id, me, now, error, form)
    said = Message("People who can now go on from where they stopped: {count}.", count=len(ids))
    return done(request, f"/tests/{test_id}/results", said)


@router.post("/restart")
def restart_chosen(
    test_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now
) -> Response:
    try:
        with db.writing() as session:
            test = tests.get_test(session, test_id, me)
            chosen = parse(attempts.Chosen, _ticked(form))
            ids = attempts.restart_chosen(session, test, chosen, user=me, now=now)
    except (InvalidError, ConflictError) as error:
        return _cut_off_page(request, db, test_id, me, now, error, form)
    said = Message("People who can now start again from the test's link: {count}.", count=len(ids))
    return done(request, f"/tests/{test_id}/results", said)


def _ticked(form: Sent) -> dict[str, Any]:
    if not (ids := form.getlist("attempt_ids")):
        raise field_error("attempt_ids", Message("Tick at least one person."))
    return {"attempt_ids": ids}


def _cut_off_page(
    request: Request,
    db: Db,
    test_id: str,
    me: User,
    now: datetime,
    error: HakariError | None = None,
    form: Sent | None = None,
) -> Response:
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        found = attempts.list_cut_off(session, test, Window(attempts.MOST_AT_ONCE), now)
    return page(
        request,
        "results/cut_off.html",
        error=error,
        test=test,
        cut_off=found,
        ticked=None if form is None else form.getlist("attempt_ids"),
        minutes="10" if form is None else form.get("minutes", ""),
        restarting=_restarting(test, now),
    )


def _restarting(test: Test, now: datetime) -> Message:
    """What starting again means at this test."""
    if tests.state_of(test, now) != "closed":
        return Message(
            "The attempt is voided, and they can start a new one while the test is open."
        )
    if test.feedback in SHOWS_KEYS:
        return Message(
            "The attempt is voided, and they have a day to start a new one, although the test has "
            "closed. They or their classmates may already have seen the keys."
        )
    return Message(
        "The attempt is voided, and they have a day to start a new one, although the test has "
        "closed."
    )


def _test_and_name(db: Db, test_id: str, attempt_id: str, me: User) -> tuple[Test, str]:
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        return test, examinees.label_of(session, detail.get_attempt(session, test, attempt_id))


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
        stored = detail.get_attempt(session, test, attempt_id)
        has_retake = attempts.has_retake(session, stored)
        grading = get_grading(session.connection(), test, stored.set_id, stored.domain_id)
    result = attempt.result
    return page(
        request,
        "results/attempt.html",
        error=error,
        test=test,
        attempt=attempt,
        grading=grading,
        scale=level_scale(result, grading.levels),
        path=score_path(request, result.path, grading.scale) if result.path else None,
        minutes=minutes,
        has_retake=has_retake,
    )
