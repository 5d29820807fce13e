"""Creating, changing, closing and deleting tests."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from sqlalchemy import delete, exists, func, select, true, update
from sqlalchemy.orm import Session

from hakari.errors import ConflictError, ForbiddenError, InvalidError, NotFoundError, field_error
from hakari.messages import Message
from hakari.models import Allowance, Attempt, Bank, SchoolClass, Test, User, new_id
from hakari.services.audit import recording
from hakari.services.banks import banks
from hakari.services.classes import classes
from hakari.services.paging import Page, Window
from hakari.services.permissions import (
    note_viewer,
    visible_attempts,
    visible_classes,
    visible_tests,
)
from hakari.services.tests.levels import Scale, cut_of
from hakari.services.tests.pools import BankPool, get_bank_pool, narrowed
from hakari.services.tests.purposes import preset_for
from hakari.services.tests.settings import (
    LONGEST_TEST,
    SHOWS_KEYS,
    NewTest,
    RuleSettings,
    TestSettings,
    with_change,
)
from hakari.services.tests.timing import move_deadlines

_RULES = set(RuleSettings.model_fields)
_COLUMNS = set(TestSettings.model_fields) - _RULES - {"class_id"}
FIXED_ONCE_TAKEN = _RULES | {"access", "class_ids"}

State = Literal["scheduled", "open", "closed"]


@dataclass(frozen=True)
class Listed:
    test: Test
    bank: str
    classes: list[str]
    attempts: int


def get_test(session: Session, test_id: str, user: User) -> Test:
    """Narrowed to what the user may see of it. Anyone else's is reported as missing."""
    test = session.scalar(select(Test).where(Test.id == test_id, visible_tests(user)))
    if test is None:
        raise NotFoundError("There is no such test.")
    note_viewer(session, [test], user)
    return test


def choose_class(session: Session, test: Test, class_id: str) -> dict[str, str]:
    """Narrow its results to this class, if it is among those seen. Gives their names, by id."""
    names = {one: session.get_one(SchoolClass, one).name for one in test.seen_class_ids}
    if class_id in names:
        others = frozenset(test.class_ids) - {class_id}
        test.viewer = replace(test.viewer, hidden_class_ids=others, only_class_id=class_id)
    return names


def get_test_to_edit(session: Session, test_id: str, user: User) -> Test:
    test = get_test(session, test_id, user)
    if not test.viewer.may_edit:
        raise ForbiddenError(
            "This is for the test's owner, or a teacher of all its classes who shares its bank."
        )
    return test


def lock_test(session: Session, test_id: str, user: User) -> Test:
    """The test, for a change to its settings."""
    test = get_test_to_edit(session, test_id, user)
    session.refresh(test, with_for_update=True)
    return test


def lock_test_to_allow(session: Session, test_id: str, user: User) -> Test:
    """Any of its teachers may give their own students an allowance."""
    test = get_test(session, test_id, user)
    session.refresh(test, with_for_update=True)
    return test


def lock_test_to_close(session: Session, test_id: str, user: User) -> Test:
    """Or to archive or delete. That touches all its classes, and none of its questions."""
    test = lock_test_to_allow(session, test_id, user)
    if not test.viewer.may_close:
        raise ForbiddenError("This is for the test's owner, or a teacher of all its classes.")
    return test


def list_tests(
    session: Session,
    user: User,
    window: Window,
    *,
    class_id: str | None = None,
    archived: bool = False,
) -> Page[Listed]:
    """Newest first."""
    made = select(func.count()).where(Attempt.test_id == Test.id, ~Attempt.preview)
    made = made.where(visible_attempts(user))
    query = (
        select(Test, Bank.name, made.scalar_subquery())
        .join_from(Test, Bank)
        .where(visible_tests(user), true() if class_id is None else Test.given_to(class_id))
        .where(Test.archived_at.is_not(None) == archived)
        .order_by(Test.created_at.desc(), Test.id)
    )
    rows = session.execute(window.over(query)).all()
    note_viewer(session, [test for test, _, _ in rows], user)
    taught = select(SchoolClass.id, SchoolClass.name).where(visible_classes(user))
    names = dict(session.execute(taught).all())
    return window.page(
        [
            Listed(test, bank, [names[one] for one in test.seen_class_ids], count)
            for test, bank, count in rows
        ]
    )


def state_of(test: Test, now: datetime) -> State:
    if test.archived_at:
        return "closed"
    if test.opens_at and now < test.opens_at:
        return "scheduled"
    return "closed" if test.closes_at and test.closes_at <= now else "open"


def check_active(test: Test) -> None:
    if test.archived_at:
        raise ConflictError("This test is archived. Bring it back first.")


def has_public_keys(bank: Bank) -> bool:
    """The starter bank's keys are in hakari's source, for anyone to read."""
    return bank.starter_language is not None or bank.copied_from_starter


def settings_of(test: Test) -> TestSettings:
    """With only the classes that its viewer teaches."""
    stored = {name: getattr(test, name) for name in _COLUMNS}
    return TestSettings.model_validate(test.rules | stored | {"class_ids": test.seen_class_ids})


def pool_of(session: Session, bank: Bank, set_id: str | None = None) -> BankPool:
    return get_bank_pool(session.connection(), bank.id, bank.stamp, set_id or bank.live_set_id)


def narrowed_pool(session: Session, test: Test) -> BankPool:
    """The part of its bank that the test may ask."""
    session.flush()
    whole = pool_of(session, session.get_one(Bank, test.bank_id), test.pinned_set_id)
    return narrowed(session.connection(), whole, test)


def scale_of(session: Session, test: Test) -> Scale:
    """As an attempt that started now would have it."""
    return Scale(narrowed_pool(session, test).curve(settings_of(test)), test.scale)


def why_unmet(session: Session, test: Test) -> Message | None:
    """What its bank lacks, now that questions may have been retired since the test was saved."""
    try:
        narrowed_pool(session, test).checked_rules(settings_of(test))
    except InvalidError as error:
        return error.message
    return None


def has_attempts(session: Session, test: Test) -> bool:
    """Previews do not count."""
    taken = exists().where(Attempt.test_id == test.id, ~Attempt.preview)
    return session.execute(select(taken)).scalar_one()


def pool_for(session: Session, bank: Bank, settings: TestSettings) -> BankPool:
    """The part of the bank that a new test with these settings could ask."""
    draft = Test(bank_id=bank.id, purpose=settings.purpose, feedback=settings.feedback)
    return narrowed(session.connection(), pool_of(session, bank), draft)


def for_purpose(session: Session, bank: Bank, settings: TestSettings) -> TestSettings:
    """With all that follows from its purpose and from its other settings."""
    settings = settings.completed()
    if settings.purpose is None:
        return settings
    # Its feedback decides what it may ask, and that decides its length.
    draft = settings.model_copy(update=preset_for(settings, LONGEST_TEST))
    own = pool_for(session, bank, draft)
    usable = len(own.askable(settings))
    if draft.feedback in SHOWS_KEYS and "feedback" not in settings.model_fields_set:
        # Unasked, it shows only keys that are public or that no other test can use.
        is_apart = own.practice.any() and usable >= max(len(settings.form), 1)
        if not is_apart and bank.starter_language is None:
            return for_purpose(session, bank, settings.model_copy(update={"feedback": "score"}))
    return settings.model_copy(update=preset_for(settings, usable))


def create_test(session: Session, new: NewTest, *, owner: User, now: datetime) -> Test:
    return add_test(session, banks.get_bank(session, new.bank_id, owner), new, owner=owner, now=now)


def add_test(
    session: Session, bank: Bank, settings: TestSettings, *, owner: User | None, now: datetime
) -> Test:
    test = Test(bank_id=bank.id, owner_id=owner.id if owner else None, created_at=now)
    settings = for_purpose(session, bank, settings)
    pool_of(session, bank).checked_rules(settings)
    _apply(session, test, settings, owner)
    _check_unreserved(session, test)
    _fill_in_cuts(session, test)
    session.add(test)
    session.flush()
    return test


def giver_of(session: Session, test: Test, user: User) -> User:
    """Whose classes the user may give the test to. An admin acts for its owner."""
    return session.get_one(User, test.owner_id) if user.is_admin and test.owner_id else user


def change_test(
    session: Session, test: Test, change: TestSettings, *, user: User, now: datetime
) -> None:
    """Apply the settings that the change names. The caller holds the test's lock."""
    before = settings_of(test)
    after = with_change(before, change)
    changed = {name for name in _RULES | _COLUMNS if getattr(after, name) != getattr(before, name)}
    # A further class may join a test that is under way.
    joins = before.class_ids and set(before.class_ids) <= set(after.class_ids)
    fixed = changed & FIXED_ONCE_TAKEN - ({"class_ids"} if joins else set())
    if fixed and has_attempts(session, test):
        raise ConflictError(
            "This test has been taken, so its questions, its length and who takes it are fixed. "
            "Make a new test to change them."
        )
    if changed & _RULES:
        # Choosing questions anew would open a bank that is no longer shared with this user.
        pool_of(session, banks.get_bank(session, test.bank_id, user)).checked_rules(after)
    if before.class_ids and not after.class_ids and not (user.is_admin or user.id == test.owner_id):
        raise field_error(
            "class_ids", Message("Only its owner can take a test from all its classes.")
        )
    _apply(session, test, after, giver_of(session, test, user))
    if fixed:
        test.pinned_set_id = None  # the attempts that pinned it have been erased
    if changed & {"form", "topics", "topic_shares", "access"}:
        release_questions(session, test)
    if changed & {*_RULES, "feedback", "purpose"}:
        _check_unreserved(session, test)
    if changed & {*_RULES, "levels"}:
        _fill_in_cuts(session, test)
    if fixed & {"access", "class_ids"}:
        session.execute(delete(Allowance).filter_by(test_id=test.id))
    if changed & {"time_limit_seconds", "closes_at"}:
        was, will_be = before.closes_at, after.closes_at
        sooner = will_be is not None and (was is None or will_be < was)
        move_deadlines(session, test, now=now, closes_sooner=sooner)
    if "closes_at" in changed:
        _end_retakes(session, test)


def close_test(session: Session, test: Test, *, now: datetime) -> None:
    """Close it now. Attempts under way run out, but for any extra time."""
    if state_of(test, now) == "closed":
        raise ConflictError('"{title}" is already closed.', title=test.title)
    test.opens_at = test.opens_at if test.opens_at and test.opens_at < now else None
    test.closes_at, test.stamp = now, new_id()
    move_deadlines(session, test, now=now, closes_sooner=True)


def move_to_live_set(session: Session, test: Test, *, user: User, now: datetime) -> None:
    """Score a roster test's further attempts on the set that is live at the next one."""
    test.pinned_set_id = None
    detail = Message('"{title}" was moved on to the set in use.', title=test.title)
    recording.record(session, "parameters", detail, user=user, bank_id=test.bank_id, now=now)


def check_untaken(session: Session, test: Test) -> None:
    if has_attempts(session, test):
        raise ConflictError("This test has been taken, so it cannot be deleted. Close it instead.")


def delete_test(session: Session, test: Test) -> None:
    """The caller holds the test's lock."""
    check_untaken(session, test)
    release_questions(session, test)
    session.execute(delete(Test).filter_by(id=test.id))


def release_questions(session: Session, test: Test) -> None:
    """Let the test use the whole bank again, and other tests the questions that it had reserved."""
    if test.reserved is not None:
        test.reserved, test.stamp = None, new_id()
        banks.lock(session, test.bank_id).stamp = new_id()


def _fill_in_cuts(session: Session, test: Test) -> None:
    """Note the θ that each cut set as a score has now, for programs that read only θ."""
    settings = settings_of(test)
    if settings.pass_score is None and all(one.min_score is None for one in settings.levels or ()):
        return
    curve = scale_of(session, test).curve
    pass_theta = cut_of(curve, settings.pass_score, settings.pass_theta)
    test.rules = test.rules | {"pass_theta": pass_theta}
    test.levels = test.levels and [
        level | {"min_theta": cut_of(curve, level.get("min_score"), level["min_theta"])}
        for level in test.levels
    ]


def _check_unreserved(session: Session, test: Test) -> None:
    whole = pool_of(session, session.get_one(Bank, test.bank_id), test.pinned_set_id)
    is_narrowed = narrowed_pool(session, test).available_pks() != whole.available_pks()
    if is_narrowed and test.known_revisions is None and (unmet := why_unmet(session, test)):
        if whole.practice.any() and test.purpose != "practice" and test.reserved is None:
            why = Message(
                "Some of the bank's questions are kept for practice, where students see their "
                "keys, so this test cannot ask them. {unmet}",
                unmet=unmet,
            )
            raise field_error("form" if test.rules["form"] else "length", why)
        why = Message(
            "The bank's questions are divided between a graded test and the tests that show their "
            "keys, and this test's part is not enough. {unmet}",
            unmet=unmet,
        )
        raise field_error("length" if test.reserved else "feedback", why)


def _end_retakes(session: Session, test: Test) -> None:
    """They were exceptions to a closing time that no longer holds."""
    for table in (Allowance, Attempt):
        granted = update(table).where(table.test_id == test.id, table.retake_until.is_not(None))
        session.execute(granted.values(retake_until=None))


def _apply(session: Session, test: Test, settings: TestSettings, user: User | None) -> None:
    if settings.opens_at and settings.closes_at and settings.closes_at <= settings.opens_at:
        raise field_error("closes_at", Message("A test must close after it opens."))
    for class_id in settings.class_ids:
        if user and class_id not in test.seen_class_ids:
            classes.check_active(classes.get_class(session, class_id, user), "class_ids")
    for name, value in settings.model_dump(include=_COLUMNS).items():
        setattr(test, name, value)
    test.class_ids = list(dict.fromkeys([*test.class_ids, *sorted(test.viewer.hidden_class_ids)]))
    test.rules, test.stamp = settings.model_dump(include=_RULES), new_id()
