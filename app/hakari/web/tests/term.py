"""Repeating a test weekly, and archiving it."""

from fastapi import APIRouter, Request, Response

from hakari.errors import InvalidError
from hakari.messages import Message
from hakari.services.fields import parse
from hakari.services.tests import archiving, copies, tests
from hakari.web.http.deps import Db, Now
from hakari.web.http.staff import Sent, Staff, done, typed
from hakari.web.tests.pages import overview_page

router = APIRouter(prefix="/tests/{test_id}")


@router.post("/repeat")
def repeat(test_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now) -> Response:
    sent = typed(form, "weeks")
    try:
        with db.writing() as session:
            test = tests.lock_test(session, test_id, me)
            made = copies.repeat(session, test, parse(copies.Repeats, sent), user=me, now=now)
    except InvalidError as error:
        return overview_page(request, db, test_id, me, error, **sent)
    return done(request, "/tests", Message("Weeks that now have it: {count}.", count=len(made)))


@router.post("/archive")
def archive(test_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        archiving.archive_test(tests.lock_test_to_close(session, test_id, me), now)
    return done(request, f"/tests/{test_id}", Message("The test was archived."))


@router.post("/unarchive")
def unarchive(test_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.writing() as session:
        archiving.archive_test(tests.lock_test_to_close(session, test_id, me), None)
    return done(request, f"/tests/{test_id}", Message("The test was brought back."))
