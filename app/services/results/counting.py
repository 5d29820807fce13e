"""Which of an examinee's attempts counts. A guest is known only by their name."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, func, or_, select
from sqlalchemy.orm import aliased

from app.models import Attempt, Test

PERSON = func.coalesce(Attempt.examinee_id, Attempt.name)
COMPLETE = and_(Attempt.ended_at.is_not(None), Attempt.voided_at.is_(None))

_FIRST_BY: dict[str, tuple[Any, ...]] = {
    "first": (Attempt.pk,),
    "last": (Attempt.pk.desc(),),
    "best": (Attempt.theta.desc(), Attempt.pk),
}


def made_at(test: Test) -> ColumnElement[bool]:
    return and_(Attempt.test_id == test.id, ~Attempt.preview)


def counts(test: Test) -> ColumnElement[bool]:
    """Whether an attempt at this test is the one that counts. Only a complete one can be."""
    return and_(COMPLETE, Attempt.pk.not_in(passed_over(test)))


def passed_over(test: Test, names: Collection[str] | None = None) -> Select[int]:
    """The complete attempts that give way to another. With names, at least those under them."""
    ranked = select(Attempt.pk).where(made_at(test), COMPLETE)
    # On an open test most names come once, and an index tells which do not.
    other = aliased(Attempt)
    repeated = select(other.name).filter_by(test_id=test.id).group_by(other.name)
    if names is not None:
        repeated = repeated.where(other.name.in_(names))
    may_repeat: ColumnElement[bool] = Attempt.name.in_(repeated.having(func.count() > 1))
    if test.class_id is not None:
        may_repeat = or_(may_repeat, Attempt.examinee_id.is_not(None))
    rank = func.row_number().over(partition_by=PERSON, order_by=_FIRST_BY[test.counting])
    pk, place = ranked.where(may_repeat).add_columns(rank).correlate(None).subquery().c
    return select(pk).where(place > 1)
