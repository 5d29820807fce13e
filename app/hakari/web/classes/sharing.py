"""A class's co-teachers, archiving it, and moving a student to another."""

from fastapi import APIRouter, Request, Response

from hakari.errors import HakariError, InvalidError
from hakari.messages import Message
from hakari.models import User
from hakari.services.banks.sharing import NewShare
from hakari.services.classes import classes, examinees, moving, sharing
from hakari.services.fields import parse
from hakari.services.paging import Window
from hakari.services.tests import archiving
from hakari.web.http.deps import Db, Now
from hakari.web.http.staff import Sent, Staff, done, page, typed

router = APIRouter(prefix="/classes/{class_id}")


@router.get("/sharing")
def co_teachers(class_id: str, request: Request, db: Db, me: Staff) -> Response:
    return _sharing_page(request, db, class_id, me)


@router.post("/sharing")
def share(class_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now) -> Response:
    sent = typed(form, "name")
    try:
        with db.writing() as session:
            name = sharing.share(session, class_id, parse(NewShare, sent), user=me, now=now).name
    except InvalidError as error:
        return _sharing_page(request, db, class_id, me, error, **sent)
    shared = Message('The class was shared with "{name}".', name=name)
    return done(request, f"/classes/{class_id}/sharing", shared)


@router.get("/sharing/{user_id}/stop")
def ask_to_stop(class_id: str, user_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        school_class = classes.get_class(session, class_id, me)
        colleague = sharing.get_co_teacher(session, school_class, user_id)
    return page(request, "classes/unshare.html", school_class=school_class, colleague=colleague)


@router.post("/sharing/{user_id}/stop")
def stop(
    class_id: str, user_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now
) -> Response:
    keep = "keep_secrets" in form
    with db.writing() as session:
        sharing.stop(session, class_id, user_id, keep_secrets=keep, user=me, now=now)
    if keep or user_id == me.id:
        back = "/classes" if user_id == me.id else f"/classes/{class_id}/sharing"
        return done(request, back, Message("The change was saved."))
    renewed = Message("The sharing has stopped. Hand out the new access codes.")
    return done(request, f"/classes/{class_id}/people", renewed)


@router.post("/archive")
def archive(class_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        archiving.archive_class(session, classes.lock_own_class(session, class_id, me), now)
    return done(request, f"/classes/{class_id}/people", Message("The class was archived."))


@router.post("/unarchive")
def unarchive(class_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.writing() as session:
        archiving.archive_class(session, classes.lock_own_class(session, class_id, me), None)
    return done(request, f"/classes/{class_id}/people", Message("The class was brought back."))


@router.get("/examinees/{examinee_id}/move")
def ask_to_move(class_id: str, examinee_id: str, request: Request, db: Db, me: Staff) -> Response:
    return _move_page(request, db, class_id, examinee_id, me)


@router.post("/examinees/{examinee_id}/move")
def move(
    class_id: str, examinee_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now
) -> Response:
    sent = typed(form, "class_id")
    try:
        to = parse(moving.Move, sent)
        with db.writing() as session:
            classes.get_class(session, class_id, me)
            code = examinees.get_examinee(session, class_id, examinee_id).access_code
            code_now = moving.move(session, class_id, examinee_id, to, user=me, now=now).access_code
    except InvalidError as error:
        return _move_page(request, db, class_id, examinee_id, me, error, sent.get("class_id", ""))
    moved = Message("They were moved, with their code and their results.")
    if code_now != code:
        moved = Message("They were moved with their results. Give them their new access code.")
    return done(request, f"/classes/{to.class_id}/examinees/{examinee_id}", moved)


def _sharing_page(
    request: Request,
    db: Db,
    class_id: str,
    me: User,
    error: HakariError | None = None,
    name: str = "",
) -> Response:
    with db.reading() as session:
        school_class = classes.get_class(session, class_id, me)
        return page(
            request,
            "classes/teachers.html",
            error=error,
            school_class=school_class,
            owner=session.get_one(User, school_class.owner_id),
            colleagues=sharing.list_co_teachers(session, school_class),
            name=name,
        )


def _move_page(
    request: Request,
    db: Db,
    class_id: str,
    examinee_id: str,
    me: User,
    error: HakariError | None = None,
    chosen: str = "",
) -> Response:
    with db.reading() as session:
        school_class = classes.get_class(session, class_id, me)
        person = examinees.get_examinee(session, class_id, examinee_id)
        classes.check_owner(school_class, me)
        found = classes.list_classes(session, me, Window()).rows
    return page(
        request,
        "classes/move.html",
        error=error,
        school_class=school_class,
        person=person,
        others=[(one.id, one.name) for one, _ in found if one.id != class_id],
        chosen=chosen,
    )
