"""Which banks, tests and classes a user may see, as conditions for queries."""

from sqlalchemy import ColumnElement, and_, or_, select, true
from sqlalchemy.orm import Session

from hakari.models import Bank, BankItem, BankShare, SchoolClass, Test, User, new_id

# A bank that only holds the new items of a large import until its last commit.
HIDDEN = and_(Bank.owner_id.is_(None), Bank.starter_language.is_(None))


def visible_banks(user: User) -> ColumnElement[bool]:
    if user.is_admin:
        return ~HIDDEN
    shared = select(BankShare.bank_id).filter_by(user_id=user.id)
    return or_(Bank.owner_id == user.id, Bank.id.in_(shared), Bank.starter_language.is_not(None))


def visible_tests(user: User) -> ColumnElement[bool]:
    return true() if user.is_admin else Test.owner_id == user.id


def visible_classes(user: User) -> ColumnElement[bool]:
    return true() if user.is_admin else SchoolClass.owner_id == user.id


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
