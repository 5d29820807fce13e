"""A course as a class, a learner as its examinee, and a test's place in the course."""

from datetime import datetime, timedelta

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from hakari.errors import ConflictError, ForbiddenError, InvalidError, NotFoundError
from hakari.formats.roster import check_roster_size
from hakari.messages import Message
from hakari.models import Examinee, SchoolClass, Test, User, new_id
from hakari.models.lti import Activity, Course, Learner, Platform
from hakari.services.audit import recording
from hakari.services.classes import classes, examinees
from hakari.services.lti.claims import KEY_PARAMETER, Context, Launch, Person
from hakari.services.secrets import digest, new_secret

# A launch has the roster read again, once it is this old.
_ROSTER_KEPT = {"teacher": timedelta(minutes=1), "student": timedelta(hours=6)}


def custom_of(test: Test) -> dict[str, str]:
    """The custom parameters that lead to this test. The caller holds the test's lock.

    Any teacher in an LMS can type these, so they hold a secret and not the test's id.
    """
    if test.owner_id is None:  # a course's class is its test's owner's
        raise ConflictError("The demo test cannot be added to a course. Copy it first.")
    if test.lti_key is None:
        test.lti_key, test.stamp = new_secret(), new_id()
    return {KEY_PARAMETER: test.lti_key}


def renew_key(session: Session, test: Test, *, user: User, now: datetime) -> None:
    """The activities that have been opened go on. No copy of them, and no other, will open."""
    test.lti_key = None
    custom_of(test)
    detail = Message('The LMS key of "{title}" was replaced.', title=test.title)
    recording.record(session, "account", detail, user=user, bank_id=None, now=now)


def enter(session: Session, platform: Platform, launch: Launch, now: datetime) -> Activity:
    """Find or make the launch's course and activity, and note what it says about them."""
    if launch.context is None or launch.resource_link is None:
        raise InvalidError("This launch names no course, or no activity in it.")
    key = str(launch.custom.get(KEY_PARAMETER, "")).strip()
    here = select(Course).filter_by(
        platform_id=platform.id, deployment_id=launch.deployment_id, context_id=launch.context.id
    )
    known = select(Activity).filter_by(resource_link_id=launch.resource_link.id)
    known = known.where(Activity.class_id.in_(here.with_only_columns(Course.class_id)))
    if (activity := session.scalar(known.filter_by(key_digest=digest(key)))) is None:
        # Locked, so that the first students to arrive do not each make a class.
        session.get(Platform, platform.id, with_for_update={"key_share": True})
        test = _test_with(session, key)
        activity = session.scalar(known.filter_by(test_id=test.id)) or Activity(
            class_id=_class_for(session, here, test, platform, launch, launch.context, now),
            resource_link_id=launch.resource_link.id,
            test_id=test.id,
        )
        activity.key_digest = digest(key)
        session.add(activity)
    test = session.get_one(Test, activity.test_id)
    if activity.class_id not in test.class_ids:
        session.refresh(test, with_for_update=True)
        test.class_ids = list(dict.fromkeys([*test.class_ids, activity.class_id]))
        test.stamp = new_id()
    if launch.line_item_url not in (None, activity.line_item_url):
        activity.line_item_url, activity.test_stamp = launch.line_item_url, new_id()
    _note(session.get_one(Course, activity.class_id), launch, now)
    session.flush()
    return activity


def _test_with(session: Session, key: str) -> Test:
    test = session.scalar(select(Test).filter_by(lti_key=key)) if key.isalnum() else None
    if test is None:
        raise NotFoundError(
            "This activity leads to no test. Its teacher can choose one in the activity's settings."
        )
    return test


def _class_for(
    session: Session,
    here: Select[Course],
    test: Test,
    platform: Platform,
    launch: Launch,
    context: Context,
    now: datetime,
) -> str:
    """The class is the test's owner's, so that adding a test to a course shows it to nobody."""
    if found := session.scalar(here.join(SchoolClass).where(SchoolClass.owner_id == test.owner_id)):
        return found.class_id
    name = context.title or context.label or platform.name
    taken = select(SchoolClass.id).filter_by(owner_id=test.owner_id, name=name)
    if session.scalar(taken):  # a copied course often keeps its title
        name = f"{name[:150]} ({context.label[:40] or now.date()})"
    course = Course(
        class_id=new_id(),
        platform_id=platform.id,
        deployment_id=launch.deployment_id,
        context_id=context.id,
    )
    session.add(SchoolClass(id=course.class_id, owner_id=test.owner_id, name=name, created_at=now))
    session.flush()
    session.add(course)
    session.flush()
    return course.class_id


def _note(course: Course, launch: Launch, now: datetime) -> None:
    course.roster_url = launch.roster.context_memberships_url or course.roster_url
    kept = _ROSTER_KEPT.get(launch.role or "", timedelta.max)
    is_old = course.roster_at is None or now - course.roster_at > kept
    teachers = set(course.teacher_subjects) - {launch.subject}
    if launch.role == "teacher":
        teachers.add(launch.subject)
    if teachers != set(course.teacher_subjects):
        course.teacher_subjects, is_old = sorted(teachers), True
    if course.roster_url and is_old and (course.roster_due_at is None or launch.role == "teacher"):
        course.roster_due_at, course.roster_tries = now, 0


def examinee_for(session: Session, class_id: str, launch: Launch, now: datetime) -> str:
    """Known by the platform's id alone. Their name and number follow the platform's."""
    theirs = select(Learner).filter_by(class_id=class_id, subject=launch.subject)
    theirs = theirs.join(Examinee).with_for_update(of=Examinee, key_share=True)  # as erasing does
    if (learner := session.scalar(theirs)) is None:
        school_class = session.get_one(SchoolClass, class_id, with_for_update={"key_share": True})
        if (learner := session.scalar(theirs)) is None:
            if school_class.archived_at:
                raise ForbiddenError("This course's class is archived. Please tell its teacher.")
            check_roster_size(classes.count_examinees(session, school_class) + 1)
            [learner] = add_learners(session, class_id, [launch], now)
    learner.launched_at = now
    examinee = session.get_one(Examinee, learner.examinee_id)
    examinee.left_at = None
    follow(session, examinee, launch, launch.lis.person_sourcedid)
    return examinee.id


def add_learners(
    session: Session, class_id: str, people: list[Person], now: datetime
) -> list[Learner]:
    """The caller holds the class's lock."""
    learners = [
        Learner(examinee_id=new_id(), class_id=class_id, subject=one.subject) for one in people
    ]
    session.add_all(
        Examinee(
            id=learner.examinee_id,
            class_id=class_id,
            name=person.shown_name,
            access_code=examinees.new_code(),
            created_at=now,
        )
        for learner, person in zip(learners, people, strict=True)
    )
    session.flush()
    session.add_all(learners)
    session.flush()
    return learners


def follow(session: Session, examinee: Examinee, person: Person, number: str) -> None:
    """What the platform withholds stays as the teacher has typed it."""
    examinee.student_number = number or examinee.student_number
    is_named = person.name or person.given_name or person.family_name
    if is_named and person.shown_name != examinee.name:
        renamed = examinees.ExamineeChange(name=person.shown_name)
        examinees.change_examinee(session, examinee, renamed)
