"""Archiving: a test or a class leaves the lists and starts no attempts. Its results stay."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.models import Assignment, SchoolClass, Test, new_id


def archive_test(test: Test, at: datetime | None) -> None:
    """None brings it back as it was. The caller holds its lock."""
    test.archived_at, test.stamp = at and (test.archived_at or at), new_id()


def archive_class(session: Session, school_class: SchoolClass, at: datetime | None) -> None:
    """With the tests that no other class still takes. None brings back what went with it.

    The caller holds the class's lock.
    """
    if bool(at) == bool(school_class.archived_at):
        return
    theirs = select(Test).where(Test.given_to(school_class.id)).order_by(Test.id).with_for_update()
    if at:
        active = select(SchoolClass.id).where(SchoolClass.archived_at.is_(None))
        others = Assignment.class_id.in_(active.where(SchoolClass.id != school_class.id))
        theirs = theirs.where(~Test.assignments.any(others))
    else:
        # A test of several classes went with the last of them.
        with_a_class = (
            select(SchoolClass.id)
            .join(Assignment)
            .where(Assignment.test_id == Test.id, SchoolClass.archived_at == Test.archived_at)
        )
        theirs = theirs.where(with_a_class.exists())
    for test in session.scalars(theirs).all():
        archive_test(test, at)
    school_class.archived_at = at
