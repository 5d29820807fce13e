"""What a test will be like before anyone takes it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hakari.irt.adaptive.forecast import (
    ABILITIES,
    QUICK,
    THOROUGH,
    Forecast,
    KnownExaminee,
    forecast,
)
from hakari.irt.adaptive.selection import REMEMBERED_ATTEMPTS
from hakari.models import Attempt, Bank, Examinee, Step, Test
from hakari.services.cache import Cache
from hakari.services.tests import tests
from hakari.services.tests.levels import levels_of
from hakari.services.tests.pools import BankPool
from hakari.services.tests.settings import Design, TestSettings

_LARGE_BANK = 2000
_SAMPLED_EXAMINEES = 60

_forecasts: Cache["Outlook"] = Cache(64)


@dataclass(frozen=True)
class Outlook:
    """A forecast, with the item codes that its exposure rates belong to."""

    forecast: Forecast
    codes: Sequence[str]

    @property
    def exposure(self) -> dict[str, float]:
        return self.forecast.most_seen(self.codes)

    def as_fields(self) -> dict[str, object]:
        return asdict(self.forecast) | {"exposure": self.exposure}


def simulate(
    bank_pool: BankPool,
    design: Design,
    *,
    size: int,
    by_ability: bool = True,
    examinees: Sequence[KnownExaminee] = (),
) -> Outlook:
    """Settings that cannot be met are refused, as on saving."""
    design = design.completed()
    rules = bank_pool.checked_rules(design)
    found = forecast(
        bank_pool.pool,
        rules,
        available=bank_pool.available,
        rested=bank_pool.rested,
        cuts=levels_of(design.model_dump()["levels"], bank_pool.curve(design)).cuts,
        abilities=ABILITIES if by_ability else (),
        examinees=examinees,
        size=size,
    )
    return Outlook(found, list(bank_pool.index_of_code))


def quick_size(n_items: int) -> int:
    """Each simulated answer looks through the whole bank, and a page waits for them all."""
    return QUICK if n_items <= _LARGE_BANK else QUICK * _LARGE_BANK // n_items


def for_bank(
    session: Session,
    bank: Bank,
    design: Design,
    *,
    thorough: bool = False,
    by_ability: bool = True,
    test: Test | None = None,
    class_ids: Sequence[str] = (),
) -> Outlook:
    """Given a test, its own parameter set and questions are used. by_ability costs extra time.

    The caller has checked that the classes may be seen.
    """
    bank_pool = tests.narrowed_pool(session, test) if test else _pool_of_new(session, bank, design)
    examinees = _class_before(session, bank, bank_pool, class_ids, test) if class_ids else ()
    asked = repr(design.completed().model_dump(include=set(Design.model_fields)))

    def make() -> Outlook:
        size = THOROUGH if thorough else quick_size(bank_pool.pool.n_items)
        return simulate(bank_pool, design, size=size, by_ability=by_ability, examinees=examinees)

    key = (bank.stamp, test and (test.stamp, test.pinned_set_id), asked, thorough, by_ability)
    return _forecasts.get((*key, bank_pool.available.tobytes(), examinees), make)


def for_test(session: Session, test: Test, *, thorough: bool = False) -> Outlook:
    bank, settings = session.get_one(Bank, test.bank_id), tests.settings_of(test)
    class_ids = [] if test.takes_guests else test.seen_class_ids
    return for_bank(session, bank, settings, thorough=thorough, test=test, class_ids=class_ids)


def _pool_of_new(session: Session, bank: Bank, design: Design) -> BankPool:
    return tests.pool_for(
        session, bank, design if isinstance(design, TestSettings) else TestSettings()
    )


def _class_before(
    session: Session, bank: Bank, bank_pool: BankPool, class_ids: Sequence[str], test: Test | None
) -> tuple[KnownExaminee, ...]:
    """A sample of the class as it was before the test, or nobody if this bank was new to it."""
    roster = select(Examinee.id).where(Examinee.class_id.in_(class_ids)).order_by(Examinee.id)
    sample = session.scalars(roster.limit(_SAMPLED_EXAMINEES)).all()
    query = (
        select(Attempt.examinee_id, Attempt.pk, Attempt.theta, Attempt.se)
        .join(Test)
        .where(Attempt.examinee_id.in_(sample), Test.bank_id == bank.id, Attempt.se.is_not(None))
        .where(~Attempt.preview)
    )
    if test:
        first = select(func.min(Attempt.pk)).filter_by(test_id=test.id, preview=False)
        if began := session.scalar(first):
            query = query.where(Attempt.pk < began)
    attempts: dict[str, list[Any]] = defaultdict(list)
    for attempt in session.execute(query.order_by(Attempt.pk.desc())):
        if len(attempts[attempt.examinee_id]) < REMEMBERED_ATTEMPTS:
            attempts[attempt.examinee_id].append(attempt)
    if not attempts:
        return ()

    pks, asked = [one.pk for own in attempts.values() for one in own], defaultdict(list)
    steps = select(Step.attempt_pk, Step.item_pk).where(Step.attempt_pk.in_(pks))
    for attempt_pk, item_pk in session.execute(steps.order_by(Step.attempt_pk, Step.position)):
        if item_pk in bank_pool.index_of_pk:
            asked[attempt_pk].append(bank_pool.index_of_pk[item_pk])

    return tuple(
        KnownExaminee.after(
            [(one.theta, one.se) for one in attempts[examinee_id]],
            (item for one in attempts[examinee_id] for item in asked[one.pk]),
        )
        for examinee_id in sample
    )
