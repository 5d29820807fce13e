from typing import Annotated

from fastapi import APIRouter, Body, UploadFile
from pydantic import BaseModel

from hakari.formats.roster import MAX_PEOPLE, read_roster
from hakari.models import Examinee, SchoolClass
from hakari.services.banks.sharing import NewShare
from hakari.services.classes import classes, examinees, moving, rosters, sharing
from hakari.services.classes.classes import ClassName
from hakari.services.classes.rosters import NewExaminee, Repeat
from hakari.services.fields import Reference
from hakari.services.results import personal_data
from hakari.services.tests import archiving
from hakari.web.banks.api import ShareOut, share_out
from hakari.web.http.deps import Db, Now
from hakari.web.http.rest import Listing, Me, Paging
from hakari.web.http.transfers import received

router = APIRouter(prefix="/classes", tags=["classes"])


class ClassOut(BaseModel):
    id: str
    name: str
    examinee_count: int
    archived: bool


class ExamineeOut(BaseModel):
    id: str
    name: str
    student_number: str
    group: str
    access_code: str
    left: bool


class AddedOut(BaseModel):
    """known counts those who were in the class already.

    Of a file, notes say what was left out, and layout what each column was taken for.
    """

    added: list[ExamineeOut]
    known: int
    notes: list[str] = []
    layout: str | None = None


def class_out(school_class: SchoolClass, size: int) -> ClassOut:
    return ClassOut(
        id=school_class.id,
        name=school_class.name,
        examinee_count=size,
        archived=bool(school_class.archived_at),
    )


def examinee_out(examinee: Examinee) -> ExamineeOut:
    return ExamineeOut(
        id=examinee.id,
        name=examinee.name,
        student_number=examinee.student_number,
        group=examinee.group,
        access_code=examinees.in_groups(examinee.access_code),
        left=bool(examinee.left_at),
    )


@router.post("", status_code=201)
def create_class(new: ClassName, db: Db, me: Me, now: Now) -> ClassOut:
    with db.writing() as session:
        return class_out(classes.create_class(session, new, owner=me, now=now), size=0)


@router.get("")
def list_classes(db: Db, me: Me, paging: Paging, archived: bool = False) -> Listing[ClassOut]:
    """Your own and those shared with you. Archived ones are listed apart."""
    with db.reading() as session:
        page = classes.list_classes(session, me, paging.window, archived=archived)
        return paging.listing(page, lambda row: class_out(*row))


@router.get("/{class_id}")
def get_class(class_id: str, db: Db, me: Me) -> ClassOut:
    with db.reading() as session:
        found = classes.get_class(session, class_id, me)
        return class_out(found, classes.count_examinees(session, found))


@router.patch("/{class_id}")
def rename_class(class_id: str, change: ClassName, db: Db, me: Me) -> ClassOut:
    with db.writing() as session:
        classes.lock_class(session, class_id, me).name = change.name
    return get_class(class_id, db, me)


@router.delete("/{class_id}", status_code=204)
def delete_class(class_id: str, db: Db, me: Me, now: Now) -> None:
    """Delete a class that has no tests, with its roster."""
    with db.writing() as session:
        classes.delete_class(session, classes.lock_class(session, class_id, me), user=me, now=now)


@router.post("/{class_id}/archive")
def archive_class(class_id: str, db: Db, me: Me, now: Now) -> ClassOut:
    """It leaves the lists with its tests, and its codes start nothing. Its results stay."""
    with db.writing() as session:
        archiving.archive_class(session, classes.lock_own_class(session, class_id, me), now)
    return get_class(class_id, db, me)


@router.post("/{class_id}/unarchive")
def unarchive_class(class_id: str, db: Db, me: Me) -> ClassOut:
    with db.writing() as session:
        archiving.archive_class(session, classes.lock_own_class(session, class_id, me), None)
    return get_class(class_id, db, me)


@router.get("/{class_id}/shares")
def list_co_teachers(class_id: str, db: Db, me: Me, paging: Paging) -> Listing[ShareOut]:
    with db.reading() as session:
        found = sharing.list_co_teachers(session, classes.get_class(session, class_id, me))
        return paging.listing(paging.window.within(found), share_out)


@router.post("/{class_id}/shares", status_code=201)
def share_class(class_id: str, new: NewShare, db: Db, me: Me, now: Now) -> ShareOut:
    """A co-teacher sees the class's students, tests and results. For its owner and admins."""
    with db.writing() as session:
        return share_out(sharing.share(session, class_id, new, user=me, now=now))


@router.delete("/{class_id}/shares/{user_id}", status_code=204)
def stop_sharing_class(
    class_id: str, user_id: str, db: Db, me: Me, now: Now, keep_secrets: bool = False
) -> None:
    """For the owner and admins, or a co-teacher who leaves.

    The class's access codes and its tests' LMS keys are replaced, unless the owner keeps them.
    """
    with db.writing() as session:
        sharing.stop(session, class_id, user_id, keep_secrets=keep_secrets, user=me, now=now)


@router.get("/{class_id}/examinees")
def list_examinees(class_id: str, db: Db, me: Me, paging: Paging) -> Listing[ExamineeOut]:
    """By name, each with their access code."""
    with db.reading() as session:
        found = classes.get_class(session, class_id, me)
        page = examinees.list_examinees(session, found.id, paging.window)
        return paging.listing(page, examinee_out)


@router.post("/{class_id}/examinees")
def add_examinees(
    class_id: str,
    people: Annotated[
        list[NewExaminee], Body(max_length=MAX_PEOPLE, examples=[[{"name": "Student 01"}]])
    ],
    db: Db,
    me: Me,
    now: Now,
) -> AddedOut:
    """All or nothing. A repeated name is a 422 until its `repeat` says what is meant."""
    with db.writing() as session:
        found = classes.lock_class(session, class_id, me)
        added = rosters.add_examinees(session, found, people, now=now)
    return AddedOut(added=list(map(examinee_out, added)), known=len(people) - len(added))


@router.post("/{class_id}/imports/roster")
def import_roster(
    class_id: str,
    file: UploadFile,
    db: Db,
    me: Me,
    now: Now,
    *,
    repeat: Repeat | None = None,
    encoding: Reference | None = None,
    sheet: Reference | None = None,
    layout: str | None = None,
) -> AddedOut:
    """A spreadsheet, or text with a name a line. `repeat` answers for every repeated name."""
    get_class(class_id, db, me)
    sent = received(file)
    roster = read_roster(sent.data, sent.name, encoding=encoding, sheet=sheet, layout=layout)
    added = add_examinees(class_id, rosters.people_in(roster, repeat), db, me, now)
    return added.model_copy(update={"notes": roster.notes, "layout": roster.preview.layout})


@router.patch("/{class_id}/examinees/{examinee_id}")
def change_examinee(
    class_id: str, examinee_id: str, change: examinees.ExamineeChange, db: Db, me: Me
) -> ExamineeOut:
    """Their results take the new name too."""
    with db.writing() as session:
        found = classes.lock_class(session, class_id, me)
        examinee = examinees.get_examinee(session, found.id, examinee_id)
        examinees.change_examinee(session, examinee, change)
        return examinee_out(examinee)


@router.post("/{class_id}/examinees/{examinee_id}/move")
def move_examinee(
    class_id: str, examinee_id: str, to: moving.Move, db: Db, me: Me, now: Now
) -> ExamineeOut:
    """To another class that you teach, with their id and their results.

    Their code is renewed if a teacher of the old class does not teach the new one.
    """
    with db.writing() as session:
        return examinee_out(moving.move(session, class_id, examinee_id, to, user=me, now=now))


@router.post("/{class_id}/examinees/{examinee_id}/mark-left")
def mark_left(class_id: str, examinee_id: str, db: Db, me: Me, now: Now) -> ExamineeOut:
    """Their results stay. Their code opens nothing, and they are no longer counted as absent."""
    with db.writing() as session:
        found = classes.lock_class(session, class_id, me)
        examinee = examinees.get_examinee(session, found.id, examinee_id)
        examinees.set_left(session, found, examinee, True, user=me, now=now)
        return examinee_out(examinee)


@router.post("/{class_id}/examinees/{examinee_id}/bring-back")
def bring_back(class_id: str, examinee_id: str, db: Db, me: Me, now: Now) -> ExamineeOut:
    """Undo their leaving."""
    with db.writing() as session:
        found = classes.lock_class(session, class_id, me)
        examinee = examinees.get_examinee(session, found.id, examinee_id)
        examinees.set_left(session, found, examinee, False, user=me, now=now)
        return examinee_out(examinee)


@router.post("/{class_id}/examinees/{examinee_id}/renew-code")
def renew_code(class_id: str, examinee_id: str, db: Db, me: Me, now: Now) -> ExamineeOut:
    """The old code stops working at once. The new one resumes an attempt under way."""
    with db.writing() as session:
        found = classes.lock_class(session, class_id, me)
        examinee = examinees.get_examinee(session, found.id, examinee_id)
        examinees.renew_code(session, found, examinee, user=me, now=now)
        return examinee_out(examinee)


@router.get("/{class_id}/examinees/{examinee_id}/export")
def export_examinee(
    class_id: str, examinee_id: str, db: Db, me: Me, now: Now
) -> personal_data.Record:
    with db.reading() as session:
        subject = personal_data.on_roster(session, class_id, examinee_id, me)
        return personal_data.record_of(session, subject, now)


@router.delete("/{class_id}/examinees/{examinee_id}", status_code=204)
def erase_examinee(class_id: str, examinee_id: str, db: Db, me: Me, now: Now) -> None:
    """Erase them for good, with all their attempts."""
    with db.writing() as session:
        subject = personal_data.on_roster(session, class_id, examinee_id, me)
        personal_data.erase(session, subject, user=me, now=now)
