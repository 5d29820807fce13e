"""A teacher's pages about an LMS, outside it: a test's grades, and their own linked users."""

from fastapi import APIRouter, Request, Response
from sqlalchemy import true

from hakari.messages import Message
from hakari.services.lti import courses, grades, platforms, teachers
from hakari.services.lti.claims import KEY_PARAMETER
from hakari.services.paging import Window
from hakari.services.tests import tests
from hakari.web.http.deps import Db, Now, public_url
from hakari.web.http.forms import see
from hakari.web.http.staff import Staff, confirm, done, page

router = APIRouter()


@router.get("/tests/{test_id}/lms")
def grades_page(test_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        return page(
            request,
            "lti/test.html",
            test=test,
            activities=grades.report(session, test, true()),
            is_connected=bool(platforms.list_platforms(session, Window(1)).rows),
            launch_url=public_url(request, "/lti/launch"),
            parameter=KEY_PARAMETER,
        )


@router.post("/tests/{test_id}/lms/resend")
def send_again(test_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        among = grades.seen_activities(tests.get_test(session, test_id, me))
        grades.send_again(session, among, now)
    return done(request, f"/tests/{test_id}/lms", Message("The grades are being sent again."))


@router.post("/tests/{test_id}/lms/link")
def make_link(test_id: str, db: Db, me: Staff) -> Response:
    with db.writing() as session:
        courses.custom_of(tests.lock_test(session, test_id, me))
    return see(f"/tests/{test_id}/lms#by-hand")


@router.get("/tests/{test_id}/lms/revoke")
def ask_to_revoke(test_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        tests.get_test_to_edit(session, test_id, me)
    return confirm(
        request,
        Message("Replace the key?"),
        Message(
            "Activities that someone has opened go on working. Any other, such as one in a course "
            "that is copied later, will need the test chosen again."
        ),
        button=Message("Replace the key"),
        back=f"/tests/{test_id}/lms",
    )


@router.post("/tests/{test_id}/lms/revoke")
def revoke(test_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        courses.renew_key(session, tests.lock_test(session, test_id, me), user=me, now=now)
    return done(request, f"/tests/{test_id}/lms", Message("The key was replaced."))


@router.get("/account/lms")
def identities(request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        return page(request, "lti/identities.html", linked=teachers.list_identities(session, me))


@router.post("/account/lms/{identity_id}/unlink")
def unlink(identity_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        teachers.unlink(session, identity_id, me, now)
    return done(request, "/account/lms", Message("The link was removed."))
