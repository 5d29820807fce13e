"""The list of classes, a class, and adding to its roster."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.datastructures import FormData, UploadFile

from hakari.errors import HakariError, InvalidError, TooLargeError, field_error
from hakari.formats.roster import Roster, read_roster
from hakari.messages import Message
from hakari.models import SchoolClass, User
from hakari.services import uploads
from hakari.services.classes import classes, examinees, rosters
from hakari.services.classes.classes import ClassName
from hakari.services.classes.rosters import NewExaminee
from hakari.services.fields import parse
from hakari.services.paging import Window
from hakari.services.tests import tests
from hakari.web.http.deps import Db, Now
from hakari.web.http.forms import ChangedError, check_unchanged, from_query, reading_query, see
from hakari.web.http.staff import Sent, Shown, Staff, confirm, done, page, typed
from hakari.web.http.transfers import received

router = APIRouter(prefix="/classes")


@dataclass(frozen=True)
class _Reading:
    encoding: str | None = None
    sheet: str | None = None
    layout: str | None = None


@router.get("")
def list_classes(
    request: Request, db: Db, me: Staff, window: Shown, archived: bool = False
) -> Response:
    return _list_page(request, db, me, window, archived=archived)


@router.post("")
def create(request: Request, db: Db, me: Staff, window: Shown, form: Sent, now: Now) -> Response:
    sent = typed(form, "name")
    try:
        new = parse(ClassName, sent)
    except InvalidError as error:
        return _list_page(request, db, me, window, error, sent.get("name", ""))
    with db.writing() as session:
        class_id = classes.create_class(session, new, owner=me, now=now).id
    return done(request, f"/classes/{class_id}/people", Message("The class was created."))


@router.get("/{class_id}/people")
def show(class_id: str, request: Request, db: Db, me: Staff, window: Shown) -> Response:
    return _class_page(request, db, class_id, me, window)


@router.post("/{class_id}/people")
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
    return done(request, f"/classes/{class_id}/people", Message("The class was renamed."))


@router.post("/{class_id}/roster")
def add_people(
    class_id: str, request: Request, db: Db, me: Staff, window: Shown, form: Sent, now: Now
) -> Response:
    """Only a typed list of new names, one a line, is added without a preview."""
    with db.reading() as session:
        school_class = classes.get_class(session, class_id, me)
    try:
        file = _sent_roster(form)
    except InvalidError as error:
        return _class_page(request, db, class_id, me, window, error, **typed(form, "names"))
    if not file.name:
        with suppress(InvalidError, TooLargeError):  # the preview says why
            roster, people, repeats = _check(db, school_class, file, _Reading(), form)
            if len(roster.preview.columns) == 1 and not repeats:
                return _add(request, db, class_id, people, me, now)
    return see(f"/classes/{class_id}/roster/{uploads.keep(db, None, file, user=me, now=now)}")


@router.get("/{class_id}/roster/{file_id}")
def preview_roster(
    class_id: str, file_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now
) -> Response:
    return _check_page(request, db, *_waiting(db, class_id, file_id, me, now), form)


@router.post("/{class_id}/roster/{file_id}")
def take_roster(
    class_id: str, file_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now
) -> Response:
    school_class, file = _waiting(db, class_id, file_id, me, now)
    if "cancel" in form:
        reply = done(request, f"/classes/{class_id}/people", Message("Nothing was imported."))
    elif query := reading_query(_Reading, request, form):
        return see(f"{request.url.path}?{query}")
    else:
        _, people, repeats = _check(db, school_class, file, from_query(_Reading, request), form)
        if repeats:
            return _check_page(request, db, school_class, file, form)
        reply = _add(request, db, class_id, people, me, now)
    with db.writing() as session:
        uploads.discard(session, file_id, user=me)
    return reply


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
        back=f"/classes/{school_class.id}/people",
    )


@router.post("/{class_id}/delete")
def delete(class_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        classes.delete_class(session, classes.lock_class(session, class_id, me), user=me, now=now)
    return done(request, "/classes", Message("The class was deleted."))


def _sent_roster(form: FormData) -> uploads.File:
    """A typed list becomes a file without a name."""
    file, names = form.get("file"), typed(form, "names").get("names")
    has_file = isinstance(file, UploadFile) and bool(file.filename)
    if has_file == bool(names):
        raise field_error("names", Message("Either type names or choose a file."))
    return uploads.File("", names.encode("utf-8-sig", "replace")) if names else received(file)


def _waiting(
    db: Db, class_id: str, file_id: str, me: User, now: datetime
) -> tuple[SchoolClass, uploads.File]:
    with db.reading() as session:
        school_class = classes.get_class(session, class_id, me)
        return school_class, uploads.fetch(session, None, file_id, user=me, now=now)


def _check(
    db: Db, school_class: SchoolClass, file: uploads.File, reading: _Reading, form: FormData
) -> tuple[Roster, list[NewExaminee], list[rosters.RepeatedName]]:
    """The form has the answers about repeated names, and those not yet answered are returned."""
    roster = read_roster(file.data, file.name, **vars(reading))
    people = [
        parse(NewExaminee, person.model_dump() | {"repeat": form.get(f"repeat-{index}")})
        for index, person in enumerate(rosters.people_in(roster))
    ]
    with db.reading() as session:
        return roster, people, rosters.plan_for(session, school_class, people).repeats


def _add(
    request: Request, db: Db, class_id: str, people: list[NewExaminee], me: User, now: datetime
) -> Response:
    with db.writing() as session:
        locked = classes.lock_class(session, class_id, me)
        added = len(rosters.add_examinees(session, locked, people, now=now))
    message = Message("People added: {added}.", added=added)
    if known := len(people) - added:
        message = Message(
            "People added: {added}. Already there: {known}.", added=added, known=known
        )
    return done(request, f"/classes/{class_id}/people", message)


def _check_page(
    request: Request, db: Db, school_class: SchoolClass, file: uploads.File, form: FormData
) -> Response:
    options = from_query(_Reading, request)
    values: dict[str, Any] = {"school_class": school_class, "file": file, "options": options}
    try:
        found, people, repeats = _check(db, school_class, file, options, form)
        values |= {"found": found, "people": people, "repeats": repeats, "refusal": None}
    except (InvalidError, TooLargeError) as refusal:
        values |= {"found": None, "refusal": refusal}
    return page(request, "classes/check.html", **values)


def _list_page(
    request: Request,
    db: Db,
    me: User,
    window: Window,
    error: HakariError | None = None,
    name: str = "",
    archived: bool = False,
) -> Response:
    with db.reading() as session:
        found = classes.list_classes(session, me, window, archived=archived)
        has_others = bool(classes.list_classes(session, me, window, archived=not archived).rows)
    return page(
        request,
        "classes/list.html",
        error=error,
        classes=found,
        window=window,
        name=name,
        archived=archived,
        has_others=has_others,
    )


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
