"""Reading a course's roster from its platform, so that absentees are in the class too."""

import asyncio
from datetime import datetime, timedelta
from urllib.parse import urljoin

from pydantic import Field
from sqlalchemy import ColumnElement, delete, exists, select, update
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.formats.roster import MAX_PEOPLE
from hakari.messages import Message
from hakari.models import Attempt, Examinee, SchoolClass
from hakari.models.lti import Activity, Course, Learner
from hakari.services.lti import courses
from hakari.services.lti.access import Access
from hakari.services.lti.calls import CallError, origin_of
from hakari.services.lti.claims import Claims, Person, Text
from hakari.services.lti.outbox import wait_after
from hakari.services.lti.platforms import Identifier

_MEDIA_TYPE = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
_MOST_PAGES = 500
_TRIES_A_PAGE = 4  # or a long roster would seldom get through a bad line
_MOST_TRIES = 20  # and then it waits for the next launch
_LEASE = timedelta(minutes=2)
_STILL_SITTING = timedelta(days=1)  # a launch shows that they belong, though a roster may lag


class _Member(Person):
    subject: Identifier = Field(validation_alias="user_id")
    status: str | None = None
    lis_person_sourcedid: Text = ""


class _Page(Claims):
    members: list[_Member]


def platforms_due(session: Session, now: datetime) -> list[str]:
    due = select(Course.platform_id).where(Course.roster_due_at <= now)
    return list(session.scalars(due.distinct()))


def read_again(session: Session, among: ColumnElement[bool], now: datetime) -> None:
    """For the courses of these activities."""
    theirs = Course.class_id.in_(select(Activity.class_id).where(among))
    listed = update(Course).where(theirs, Course.roster_url.is_not(None))
    session.connection().execute(listed.values(roster_due_at=now, roster_tries=0))


async def read_next(access: Access) -> list[CallError | None]:
    """Read one roster that is due, if there is one. Its failure is the course's alone."""
    database, began = access.database, access.clock()
    if not (leased := await asyncio.to_thread(_lease, database, access.platform_id, began)):
        return []
    class_id, url = leased
    try:
        members = await _fetch(access, url)
        await asyncio.to_thread(_store, database, class_id, members, began)
    except CallError as error:
        await asyncio.to_thread(_fail, database, class_id, error.message, access.clock())
    return [None]


def _lease(database: Database, platform_id: str, now: datetime) -> tuple[str, str] | None:
    due = select(Course).filter_by(platform_id=platform_id).where(Course.roster_due_at <= now)
    first = due.order_by(Course.roster_due_at).limit(1)
    with database.writing() as session:
        if course := session.scalar(first.with_for_update(skip_locked=True, key_share=True)):
            course.roster_due_at = now + _LEASE
            return course.class_id, str(course.roster_url)
    return None


async def _fetch(access: Access, first_url: str) -> dict[str, _Member]:
    """The active students, by subject."""
    students: dict[str, _Member] = {}
    url, read = first_url, set[str]()
    while url not in read and len(read) < _MOST_PAGES:
        read.add(url)
        page, next_url = await _fetch_page(access, url)
        for member in page.members:
            if member.role == "student" and member.status in (None, "Active"):
                students[member.subject] = member
        if len(students) > MAX_PEOPLE:
            why = Message("The roster has more than {most} students.", most=MAX_PEOPLE)
            raise CallError(why)
        if not next_url:
            return students
        try:
            url = urljoin(url, next_url)
        except ValueError:
            url = ""
        if origin_of(url) != origin_of(first_url):
            raise CallError(Message("The roster's next page is on another site."))
    raise CallError(Message("The roster's pages do not end."))


async def _fetch_page(access: Access, url: str, tries: int = 1) -> tuple[_Page, str | None]:
    try:
        await access.renew()
        reply = await access.call(url, media_type=_MEDIA_TYPE)
    except CallError as error:
        if error.status < 500 or tries == _TRIES_A_PAGE:
            raise
        await asyncio.sleep(0.05 * 2**tries)
        return await _fetch_page(access, url, tries + 1)
    return reply.read(_Page), reply.next_url


def _store(database: Database, class_id: str, listed: dict[str, _Member], began: datetime) -> None:
    with database.writing() as session:
        course = session.get(Course, class_id, with_for_update={"key_share": True})
        if course is None:
            return
        session.get(SchoolClass, class_id, with_for_update={"key_share": True})
        students = {key: one for key, one in listed.items() if key not in course.teacher_subjects}
        theirs = select(Learner, Examinee).join(Examinee).where(Learner.class_id == class_id)
        known = set(session.scalars(theirs.with_only_columns(Learner.subject)))
        new: list[Person] = [one for key, one in students.items() if key not in known]
        courses.add_learners(session, class_id, new, began)
        gone = []
        for learner, examinee in session.execute(theirs).all():
            if member := students.get(learner.subject):
                courses.follow(session, examinee, member, member.lis_person_sourcedid)
            if examinee.class_id != class_id:
                continue
            if member:
                examinee.left_at = None
            elif learner.launched_at is None or learner.launched_at < began - _STILL_SITTING:
                examinee.left_at = examinee.left_at or began
                if learner.launched_at is None:
                    gone.append(examinee.id)
        session.flush()
        _remove(session, gone)
        course.roster_at, course.roster_tries, course.roster_failure = began, 0, None
        if course.roster_due_at == began + _LEASE:  # or it has been asked for again meanwhile
            course.roster_due_at = None


def _remove(session: Session, examinee_ids: list[str]) -> None:
    """Those who have left without a trace. They are locked first, in case one is just starting."""
    chosen = Examinee.id.in_(examinee_ids)
    session.execute(select(Examinee.id).where(chosen).with_for_update())
    has_attempts = exists().where(Attempt.examinee_id == Examinee.id)
    session.connection().execute(delete(Examinee).where(chosen, ~has_attempts))


def _fail(database: Database, class_id: str, why: Message, now: datetime) -> None:
    with database.writing() as session:
        if course := session.get(Course, class_id, with_for_update={"key_share": True}):
            course.roster_failure, course.roster_tries = why, course.roster_tries + 1
            goes_on = course.roster_tries < _MOST_TRIES
            course.roster_due_at = now + wait_after(course.roster_tries) if goes_on else None
