"""The pages inside an LMS: a student's start page and attempts, and a teacher's own."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response
from sqlalchemy.orm import Session

from hakari.errors import (
    ConflictError,
    HakariError,
    InvalidError,
    NotFoundError,
    TooManyError,
    UnauthorizedError,
)
from hakari.models import User
from hakari.models.lti import Activity, Visit
from hakari.services.accounts import signing_in
from hakari.services.attempts.entry import lti as entry
from hakari.services.attempts.entry import roster
from hakari.services.attempts.entry.admission import current_test
from hakari.services.banks import banks
from hakari.services.fields import Reference, parse
from hakari.services.lti import grades, keys, teachers, visits
from hakari.services.lti.calls import origin_of
from hakari.services.paging import Window
from hakari.services.tests import choices, tests
from hakari.services.tests.purposes import PRESETS
from hakari.services.tests.settings import NewTest, TestSettings
from hakari.web.attempts import attempt
from hakari.web.attempts.entrance import entrance_page
from hakari.web.http.deps import Db, Now, Typed, public_url
from hakari.web.http.direct import ExamineeRoute
from hakari.web.http.forms import acted, refuse_other_sites, see
from hakari.web.http.frames import policy, root_of, visit_secret
from hakari.web.http.problems import status_of
from hakari.web.http.rate_limits import address_of
from hakari.web.http.staff import faults
from hakari.web.http.templating import language_of, render

_TOPICS_OFFERED = 100
_VISIT = "/lti/visits/{visit_key}"
router = APIRouter(
    prefix=_VISIT, include_in_schema=False, dependencies=[Depends(refuse_other_sites)]
)
attempts_router = APIRouter(
    prefix=_VISIT + "/attempts/{attempt_id}", route_class=ExamineeRoute, include_in_schema=False
)


@attempts_router.get("")
async def show(visit_key: str, attempt_id: str, request: Request) -> Response:
    return await attempt.show(attempt_id, request)


@attempts_router.post("/answers/{position}")
async def answer(visit_key: str, attempt_id: str, position: int, request: Request) -> Response:
    return await attempt.answer(attempt_id, position, request)


@attempts_router.get("/answers/{position}")
async def feedback(visit_key: str, attempt_id: str, position: int, request: Request) -> Response:
    return await attempt.feedback(attempt_id, position, request)


async def _keys(visit_key: str, request: Request) -> visits.Keys:
    return visits.Keys(visit_key, visit_secret(request))


Keys = Annotated[visits.Keys, Depends(_keys)]


@router.get("")
def visit_page(request: Request, db: Db, held: Keys, now: Now, bank_id: Reference = "") -> Response:
    with db.reading() as session:
        visit = visits.get_visit(session, held, now)
        if visit.teacher_subject is None:
            return _start_page(request, session, visit, now)
        user = teachers.require_account(session, visit)
        if visit.deep_linking:
            return _choice_page(request, session, user, bank_id)
        activity = visits.activity_of(session, visit)
        try:
            test = tests.get_test(session, activity.test_id, user)
        except NotFoundError:
            test = None
        found = grades.report(session, test, Activity.id == activity.id) if test else []
        return render(request, "lti/results.html", test=test, activities=found, me=user)


@router.post("")
def start(request: Request, db: Db, held: Keys, now: Now) -> Response:
    try:
        with db.writing() as session:
            attempt_id = visits.start_attempt(session, held, now)
    except ConflictError as error:
        with db.reading() as session:
            return _start_page(request, session, visits.get_visit(session, held, now), now, error)
    return see(f"{root_of(request)}/attempts/{attempt_id}")


def _start_page(
    request: Request, session: Session, visit: Visit, now: Now, error: HakariError | None = None
) -> Response:
    connection = session.connection()
    test = current_test(connection, visits.activity_of(session, visit).test_id).test
    examinee = entry.find(connection, test.id, visit.examinee_id) if visit.examinee_id else None
    taken = roster.attempts_taken(connection, test, examinee, now) if examinee else []
    return entrance_page(request, test, examinee, taken, now, error)


def sign_in_page(
    request: Request, root: str, name: str = "", error: HakariError | None = None
) -> Response:
    """Only ever the reply to a launch or to its own form. If it had an address, one teacher could
    send that to another, and have their account linked to the sender's LMS user."""
    status = status_of(error) if error else 200
    return render(request, "lti/sign_in.html", status=status, root=root, name=name, **faults(error))


@router.post("/link")
def link(
    request: Request, db: Db, held: Keys, now: Now, name: Typed = "", password: Typed = ""
) -> Response:
    with db.reading() as session:
        teachers.account_of(session, visits.get_visit(session, held, now))  # refuses a student
    try:
        with signing_in.as_user(db, name, password, address=address_of(request), now=now) as (
            session,
            user,
        ):
            teachers.link(session, visits.get_visit(session, held, now), user, now)
    except (UnauthorizedError, TooManyError) as error:
        return sign_in_page(request, root_of(request), name, error)
    return see(root_of(request))


@router.post("/resend")
def send_again(request: Request, db: Db, held: Keys, now: Now) -> Response:
    with db.writing() as session:
        visit = visits.get_visit(session, held, now)
        activity = visits.activity_of(session, visit)
        test = tests.get_test(session, activity.test_id, teachers.require_account(session, visit))
        among = grades.seen_activities(test) & (Activity.id == activity.id)
        grades.send_again(session, among, now)
    return see(root_of(request))


def _choice_page(
    request: Request,
    session: Session,
    user: User,
    bank_id: str,
    sent: Mapping[str, Any] = {},
    error: HakariError | None = None,
) -> Response:
    offered = [(bank.id, bank.name) for bank, _ in banks.list_banks(session, user, Window()).rows]
    bank_id = bank_id or choices.likely_bank(session, user, language_of(request)) or ""
    bank = banks.get_bank(session, bank_id, user) if bank_id else None
    topics = tests.pool_for(session, bank, TestSettings()).index_of_topic if bank else {}
    return render(
        request,
        "lti/choose.html",
        status=status_of(error) if error else 200,
        me=user,
        tests=teachers.tests_to_add(session, user),
        banks=offered,
        bank=bank,
        public_keys=bank and tests.has_public_keys(bank),
        topics=list(topics)[:_TOPICS_OFFERED],
        presets=PRESETS,
        sent=sent,
        **faults(error),
    )


@router.post("/choice")
def choose(
    request: Request,
    db: Db,
    held: Keys,
    now: Now,
    topics: Annotated[list[str], Form(default_factory=list)],
    test_id: Annotated[Reference, Form()] = "",
    bank_id: Annotated[Reference, Form()] = "",
    title: Typed = "",
    purpose: Typed = "",
) -> Response:
    """One of their tests or, with no test_id, a new one."""
    sent = {"bank_id": bank_id, "title": title, "purpose": purpose or None, "topics": topics}
    try:
        with db.writing() as session:
            visit = visits.get_visit(session, held, now)
            user = teachers.require_account(session, visit)
            return_url = teachers.deep_linking_of(visit)["deep_link_return_url"]
            if test_id:
                test = tests.lock_test(session, test_id, user)
            else:
                test = teachers.make_test(session, visit, parse(NewTest, sent), user, now)
            claims = teachers.deep_link(session, visit, test, public_url(request, "/lti/launch"))
    except InvalidError as error:
        with db.reading() as session:
            user = teachers.require_account(session, visits.get_visit(session, held, now))
            return _choice_page(request, session, user, bank_id, sent, error)
    acted(request)
    reply = render(request, "lti/return.html", url=return_url, jwt=keys.sign(db, claims, now))
    allowed = policy(framed=True, form_action=origin_of(return_url))
    reply.headers["content-security-policy"] = allowed
    return reply
