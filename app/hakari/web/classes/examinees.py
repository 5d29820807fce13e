"""One examinee on a roster, the slips with access codes, and exporting or erasing an examinee."""

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from hakari.errors import ConflictError, HakariError, InvalidError
from hakari.messages import Message
from hakari.models import Examinee, SchoolClass, Test, User
from hakari.services.classes import classes, examinees
from hakari.services.fields import Reference, parse
from hakari.services.paging import Window
from hakari.services.results import personal_data
from hakari.services.results.personal_data import Subject
from hakari.services.tests import tests
from hakari.web.classes import api
from hakari.web.http.deps import Db, Now, public_url
from hakari.web.http.forms import ChangedError, check_unchanged
from hakari.web.http.links import link_to, links_are_local
from hakari.web.http.staff import Sent, Shown, Staff, confirm, done, page, typed
from hakari.web.http.transfers import export_reply

router = APIRouter()

_EXAMINEE = "/classes/{class_id}/examinees/{examinee_id}"
_BY_ATTEMPT = "/tests/{test_id}/attempts/{attempt_id}/examinee"
_SLIPS_AT_ONCE = 400
_DETAILS = "name", "student_number", "group"
_ERASED = Message("The examinee was erased.")


@router.get("/classes/{class_id}/slips")
def class_slips(class_id: str, request: Request, db: Db, me: Staff, shown: Shown) -> Response:
    with db.reading() as session:
        return _slips(request, session, classes.get_class(session, class_id, me), None, shown)


@router.get("/tests/{test_id}/slips")
def slips_of_test(
    test_id: str, request: Request, db: Db, me: Staff, shown: Shown, class_id: Reference = ""
) -> Response:
    """Of one of its classes: the first, unless another is named."""
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        if not test.seen_class_ids or test.takes_guests:
            raise ConflictError("This test has no access codes. Give it to a class first.")
        class_id = class_id if class_id in test.seen_class_ids else test.seen_class_ids[0]
        return _slips(request, session, classes.get_class(session, class_id, me), test, shown)


@router.get(_EXAMINEE)
def show(class_id: str, examinee_id: str, request: Request, db: Db, me: Staff) -> Response:
    return _examinee_page(request, db, class_id, examinee_id, me)


@router.post(_EXAMINEE)
def change(
    class_id: str, examinee_id: str, request: Request, db: Db, me: Staff, form: Sent
) -> Response:
    sent = dict.fromkeys(_DETAILS, "") | typed(form, *_DETAILS)
    try:
        wanted = parse(examinees.ExamineeChange, sent)
        with db.writing() as session:
            school_class = classes.lock_class(session, class_id, me)
            examinee = examinees.get_examinee(session, school_class.id, examinee_id)
            check_unchanged(request, sent, _held(examinee))
            examinees.change_examinee(session, examinee, wanted)
    except InvalidError as error:
        return _examinee_page(request, db, class_id, examinee_id, me, error, **sent)
    except ChangedError as error:
        return _examinee_page(request, db, class_id, examinee_id, me, error, **error.values)
    return done(request, f"/classes/{class_id}/people", Message("The change was saved."))


@router.get(_EXAMINEE + "/renew-code")
def ask_to_renew(class_id: str, examinee_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        name = personal_data.on_roster(session, class_id, examinee_id, me).label
    return confirm(
        request,
        Message("Give {name} a new access code?", name=name),
        Message("The old one stops working at once, even in the middle of a test."),
        button=Message("Renew the code"),
        back=f"/classes/{class_id}/examinees/{examinee_id}",
    )


@router.post(_EXAMINEE + "/renew-code")
def renew(
    class_id: str, examinee_id: str, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    with db.writing() as session:
        school_class = classes.lock_class(session, class_id, me)
        examinee = examinees.get_examinee(session, school_class.id, examinee_id)
        examinees.renew_code(session, school_class, examinee, user=me, now=now)
    back = f"/classes/{class_id}/examinees/{examinee_id}"
    return done(request, back, Message("The access code was renewed."))


@router.post(_EXAMINEE + "/mark-left")
def mark_left(
    class_id: str, examinee_id: str, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    api.mark_left(class_id, examinee_id, db, me, now)
    back = f"/classes/{class_id}/examinees/{examinee_id}"
    return done(request, back, Message("The change was saved."))


@router.post(_EXAMINEE + "/bring-back")
def bring_back(
    class_id: str, examinee_id: str, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    api.bring_back(class_id, examinee_id, db, me, now)
    back = f"/classes/{class_id}/examinees/{examinee_id}"
    return done(request, back, Message("The change was saved."))


@router.get(_EXAMINEE + "/export")
def export_examinee(class_id: str, examinee_id: str, db: Db, me: Staff, now: Now) -> Response:
    with db.reading() as session:
        subject = personal_data.on_roster(session, class_id, examinee_id, me)
        return export_reply(personal_data.as_file(session, subject, now), subject.name)


@router.get(_BY_ATTEMPT + "/export")
def export_by_attempt(test_id: str, attempt_id: str, db: Db, me: Staff, now: Now) -> Response:
    with db.reading() as session:
        subject = personal_data.behind_attempt(session, test_id, attempt_id, me)
        return export_reply(personal_data.as_file(session, subject, now), subject.name)


@router.get(_EXAMINEE + "/erase")
def ask_to_erase_examinee(
    class_id: str, examinee_id: str, request: Request, db: Db, me: Staff
) -> Response:
    with db.reading() as session:
        subject = personal_data.on_roster(session, class_id, examinee_id, me)
        return _ask(request, session, subject, f"/classes/{class_id}/examinees/{examinee_id}")


@router.get(_BY_ATTEMPT + "/erase")
def ask_to_erase_by_attempt(
    test_id: str, attempt_id: str, request: Request, db: Db, me: Staff
) -> Response:
    with db.reading() as session:
        subject = personal_data.behind_attempt(session, test_id, attempt_id, me)
        return _ask(request, session, subject, f"/tests/{test_id}/attempts/{attempt_id}")


@router.post(_EXAMINEE + "/erase")
def erase_examinee(
    class_id: str, examinee_id: str, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    with db.writing() as session:
        subject = personal_data.on_roster(session, class_id, examinee_id, me)
        personal_data.erase(session, subject, user=me, now=now)
    return done(request, f"/classes/{class_id}/people", _ERASED)


@router.post(_BY_ATTEMPT + "/erase")
def erase_by_attempt(
    test_id: str, attempt_id: str, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    with db.writing() as session:
        subject = personal_data.behind_attempt(session, test_id, attempt_id, me)
        personal_data.erase(session, subject, user=me, now=now)
    return done(request, f"/tests/{test_id}/results", _ERASED)


def _ask(request: Request, session: Session, subject: Subject, back: str) -> Response:
    outcome = Message(
        "Their name, their answers and their results are deleted for good. To keep a copy, "
        "export their data first. Attempts that will be erased: {count}.",
        count=personal_data.count_attempts(session, subject),
    )
    if others := [one for one in personal_data.spellings(session, subject) if one != subject.name]:
        outcome = Message(
            "{outcome} They include those made as: {names}.",
            outcome=outcome,
            names=", ".join(others),
        )
    question = Message("Erase {name}?", name=subject.label)
    return confirm(request, question, outcome, button=Message("Erase the examinee"), back=back)


def _slips(
    request: Request, session: Session, school_class: SchoolClass, test: Test | None, shown: Window
) -> Response:
    window = Window(_SLIPS_AT_ONCE, shown.offset)
    return page(
        request,
        "classes/slips.html",
        school_class=school_class,
        people=examinees.list_examinees(session, school_class.id, window, leavers=False),
        window=window,
        in_groups=examinees.in_groups,
        test=test,
        link=link_to(request, test) if test else public_url(request, "/home"),
        is_local=links_are_local(request),
    )


def _held(examinee: Examinee) -> dict[str, str]:
    return {field: getattr(examinee, field) for field in _DETAILS}


def _examinee_page(
    request: Request,
    db: Db,
    class_id: str,
    examinee_id: str,
    me: User,
    error: HakariError | None = None,
    **sent: str,
) -> Response:
    with db.reading() as session:
        school_class = classes.get_class(session, class_id, me)
        examinee = examinees.get_examinee(session, school_class.id, examinee_id)
    return page(
        request,
        "classes/person.html",
        error=error,
        school_class=school_class,
        person=examinee,
        code=examinees.in_groups(examinee.access_code),
        values=sent or examinee,
        holds=_held(examinee),
    )
