"""Which banks, classes, tests and attempts a user may see, as conditions for queries.

A class's teachers are its owner and its co-teachers. They see its tests, and its students' results.
A test with classes goes by them, so whoever made it loses sight of it with the last of them.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    SQLColumnExpression,
    and_,
    case,
    func,
    or_,
    select,
    true,
)
from sqlalchemy.orm import Session, aliased

from hakari.models import (
    Assignment,
    Attempt,
    Bank,
    BankItem,
    BankShare,
    ClassShare,
    Examinee,
    SchoolClass,
    Test,
    User,
    new_id,
)
from hakari.models.tests import Viewer

# A bank that only holds the new items of a large import until its last commit.
HIDDEN = and_(Bank.owner_id.is_(None), Bank.starter_language.is_(None))


def visible_banks(user: User) -> ColumnElement[bool]:
    if user.is_admin:
        return ~HIDDEN
    shared = select(BankShare.bank_id).filter_by(user_id=user.id)
    return or_(Bank.owner_id == user.id, Bank.id.in_(shared), Bank.starter_language.is_not(None))


def visible_classes(user: User) -> ColumnElement[bool]:
    if user.is_admin:
        return true()
    shared = select(ClassShare.class_id).filter_by(user_id=user.id)
    return or_(SchoolClass.owner_id == user.id, SchoolClass.id.in_(shared))


def taught_by(user: User) -> Select[str]:
    """The ids of their classes."""
    return select(SchoolClass.id).where(visible_classes(user)).correlate(None)


def visible_tests(user: User) -> ColumnElement[bool]:
    if user.is_admin:
        return Test.practice_topic.is_(None)
    given = select(Assignment.test_id).where(Assignment.class_id.in_(taught_by(user)))
    own = and_(Test.owner_id == user.id, ~Test.assignments.any())
    return or_(own, Test.id.in_(given.correlate(None)))


def visible_attempts(user: User) -> ColumnElement[bool]:
    """Those of the students now in their classes, so results follow one who changes class.

    A guest who matches nobody may be of any of its classes, so only a teacher of all sees them.
    """
    return true() if user.is_admin else _attempts_of_classes(user.id)


@lru_cache(256)  # building it takes longer than running it
def _attempts_of_classes(user_id: str) -> ColumnElement[bool]:
    user = User(id=user_id, role="teacher")
    taught = taught_by(user)
    students = select(Examinee.id).where(Examinee.class_id.in_(taught)).correlate(None)
    has_others = Test.assignments.any(Assignment.class_id.not_in(taught))
    whole = select(Test.id).where(visible_tests(user), ~has_others).correlate(None)
    is_guest = Attempt.examinee_id.is_(None)
    return or_(and_(is_guest, Attempt.test_id.in_(whole)), whose(Attempt).in_(students))


def whose(
    attempt: type[Attempt], class_ids: Sequence[str] | None = None
) -> SQLColumnExpression[str | None]:
    """The id of the student who made an attempt, if that can be told.

    A guest is the one person in the test's classes with the name that they typed or, among several,
    with that spelling. Giving the classes of the attempts' one test saves looking them up.
    """
    if class_ids is not None and not class_ids:
        return attempt.examinee_id
    one, given = aliased(Examinee), aliased(Assignment)
    of_test = select(given.class_id).where(given.test_id == attempt.test_id).correlate_except(given)
    alike = (
        select(case((func.count() == 1, func.max(one.id))))
        .where(one.class_id.in_(class_ids or of_test), one.name_key == attempt.name_key)
        .correlate_except(one)
    )
    spelt_so = alike.where(one.name == attempt.name)
    return func.coalesce(attempt.examinee_id, alike.scalar_subquery(), spelt_so.scalar_subquery())


class Given(Protocol):
    """A Test or a CachedTest."""

    @property
    def bank_id(self) -> str: ...
    @property
    def owner_id(self) -> str | None: ...
    @property
    def class_ids(self) -> list[str]: ...


def viewers_of(connection: Connection, tests: Sequence[Given], user: User) -> list[Viewer]:
    """The user's part in each of these tests, which they may see.

    A co-teacher closes a test only if all its classes are theirs. Editing or previewing it shows
    questions that no student was asked, so that also takes the bank.
    """
    if user.is_admin:
        return [Viewer()] * len(tests)
    taught = set(connection.scalars(taught_by(user)))
    of_tests = select(Bank.id).where(Bank.id.in_({test.bank_id for test in tests}))
    banks = set(connection.scalars(of_tests.where(visible_banks(user))))

    def viewer_of(test: Given) -> Viewer:
        hidden, owns = frozenset(test.class_ids) - taught, test.owner_id == user.id
        return Viewer(
            user=user if test.class_ids else None,
            hidden_class_ids=hidden,
            sees_bank=test.bank_id in banks,
            may_close=owns or not hidden,
            may_edit=owns or (not hidden and test.bank_id in banks),
        )

    return list(map(viewer_of, tests))


def note_viewer(session: Session, tests: Sequence[Test], user: User) -> None:
    """Narrow these tests to the user's part of them."""
    for test, viewer in zip(tests, viewers_of(session.connection(), tests, user), strict=True):
        test.viewer = viewer


def follow_bank_access(session: Session, owner: User) -> None:
    """Call after a change to which banks a user can see.

    Their tests on a bank that they have lost go on, but ask nothing that is added or edited later.
    """
    visible = Test.bank_id.in_(select(Bank.id).where(visible_banks(owner)))
    outdated = visible == Test.known_revisions.is_not(None)
    theirs = select(Test).where(Test.owner_id == owner.id, outdated).with_for_update()
    for test in session.scalars(theirs).all():
        items = select(BankItem.pk, BankItem.revision).filter_by(bank_id=test.bank_id)
        lost = test.known_revisions is None
        test.known_revisions = [list(row) for row in session.execute(items)] if lost else None
        test.stamp = new_id()
