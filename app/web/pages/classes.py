"""The list of classes, a class, and adding to its roster."""

import json

from fastapi import APIRouter, Request, Response
from pydantic import Json
from starlette.datastructures import FormData, UploadFile

from app.errors import HakariError, InvalidError, TooLargeError, field_error
from app.formats.roster import Roster, read_pasted_roster, read_roster
from app.messages import Message
from app.models import User
from app.services import classes, examinees, rosters, tests
from app.services.classes import ClassName
from app.services.fields import Input, parse
from app.services.paging import Window
from app.services.rosters import NewExaminee
from app.web.deps import Db, Now
from app.web.pages.edits import ChangedError, check_unchanged
from app.web.pages.staff import Sent, Shown, Staff, confirm, done, page, typed
from app.web.transfers import received

router = APIRouter(prefix="/classes")


class _Checked(Input):
    """The roster as it was read, which the page that shows it sends back."""

    people: Json[list[tuple[str, str]]]


@router.get("")
def list_classes(request: Request, db: Db, me: Staff, window: Shown) -> Response:
    return _list_page(request, db, me, window)


@router.post("")
def create(request: Request, db: Db, me: Staff, window: Shown, form: Sent, now: Now) -> Response:
    sent = typed(form, "name")
    try:
        new = parse(ClassName, sent)
    except InvalidError as error:
        return _list_page(request, db, me, window, error, **sent)
    with db.writing() as session:
        class_id = classes.create_class(session, new, owner=me, now=now).id
    return done(request, f"/classes/{class_id}", Message("The class was created."))


@router.get("/{class_id}")
def show(class_id: str, request: Request, db: Db, me: Staff, window: Shown) -> Response:
    return _class_page(request, db, class_id, me, window)


@router.post("/{class_id}")
def rename(
    class_id: str, request: Request, db: Db, me: Staff, window: Shown, form: Sent
) -> Response:
    sent = {"name": ""} | typed(form, "name")
    try:
        name = parse(ClassName, sent).name
        with db.writing() as session:
            school_class = classes.lock_class(session, class_id, me)
            check_unchanged(request, sent, {"name": school_class.name})
            school_class.name = name
    except InvalidError as error:
        return _class_page(request, db, class_id, me, window, error, **sent)
    except ChangedError as error:
        return _class_page(request, db, class_id, me, window, error, **error.values)
    return done(request, f"/classes/{class_id}", Message("The class was renamed."))


@router.post("/{class_id}/roster")
def add_people(
    class_id: str, request: Request, db: Db, me: Staff, window: Shown, form: Sent, now: Now
) -> Response:
    """A file, a repeated name or a column that was passed over is shown before anyone is added."""
    with db.reading() as session:
        school_class = classes.get_class(session, class_id, me)
    try:
        if "people" in form:
            people, notes, look_first = _checked_people(form), [], False
        else:
            roster, from_file = _sent_roster(form)
            people, notes = rosters.people_in(roster), roster.notes
            look_first = from_file or bool(notes)
        with db.reading() as session:
            doubts = rosters.plan_for(session, school_class, people).doubts
    except (InvalidError, TooLargeError) as error:
        return _class_page(request, db, class_id, me, window, error, **typed(form, "names"))
    if doubts or look_first:
        rows = [(person.name, person.student_number) for person in people]
        return page(
            request,
            "classes/check.html",
            school_class=school_class,
            rows=rows,
            carried=json.dumps(rows, ensure_ascii=False),
            doubts=doubts,
            answers=[(index, one.repeat) for index, one in enumerate(people) if one.repeat],
            notes=notes,
        )
    with db.writing() as session:
        locked = classes.lock_class(session, class_id, me)
        added = len(rosters.add_examinees(session, locked, people, now=now))
    message = Message("People added: {added}.", added=added)
    if known := len(people) - added:
        message = Message(
            "People added: {added}. Already there: {known}.", added=added, known=known
        )
    return done(request, f"/classes/{class_id}", message)


@router.get("/{class_id}/delete")
def ask_to_delete(class_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        school_class = classes.get_class(session, class_id, me)
        classes.check_unused(session, school_class)
    return confirm(
        request,
        Message('Delete the class "{name}"?', name=school_class.name),
        Message("Its roster and its access codes are deleted for good."),
        button=Message("Delete the class"),
        back=f"/classes/{school_class.id}",
    )


@router.post("/{class_id}/delete")
def delete(class_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        classes.delete_class(session, classes.lock_class(session, class_id, me), user=me, now=now)
    return done(request, "/classes", Message("The class was deleted."))


def _sent_roster(form: FormData) -> tuple[Roster, bool]:
    """And whether it came from a file."""
    file, names = form.get("file"), typed(form, "names").get("names")
    has_file = isinstance(file, UploadFile) and bool(file.filename)
    if has_file == bool(names):
        raise field_error("names", Message("Either type names or choose a file."))
    if names:
        return read_pasted_roster(names), False
    sent = received(file)
    return read_roster(sent.data, sent.name), True


def _checked_people(form: FormData) -> list[NewExaminee]:
    return [
        parse(
            NewExaminee,
            {"name": name, "student_number": number, "repeat": form.get(f"repeat-{index}")},
        )
        for index, (name, number) in enumerate(parse(_Checked, typed(form, "people")).people)
    ]


def _list_page(
    request: Request,
    db: Db,
    me: User,
    window: Window,
    error: HakariError | None = None,
    name: str = "",
) -> Response:
    with db.reading() as session:
        found = classes.list_classes(session, me, window)
    return page(request, "classes/list.html", error=error, classes=found, window=window, name=name)


def _class_page(
    request: Request,
    db: Db,
    class_id: str,
    me: User,
    window: Window,
    error: HakariError | None = None,
    **sent: str,
) -> Response:
    with db.reading() as session:
        school_class = classes.get_class(session, class_id, me)
        return page(
            request,
            "classes/class.html",
            error=error,
            school_class=school_class,
            size=classes.count_examinees(session, school_class),
            people=examinees.list_examinees(session, school_class.id, window),
            given=tests.list_tests(session, me, Window(20), class_id=school_class.id).rows,
            in_groups=examinees.in_groups,
            window=window,
            sent=sent,
        )
