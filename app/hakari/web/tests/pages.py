"""The list of tests, a test's overview with its actions, and its forecast."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean

from fastapi import APIRouter, Request, Response
from markupsafe import Markup
from pydantic import Field

from hakari.charts.plots import Axis, Line, Points, plot
from hakari.charts.svg import Bar, bar_chart
from hakari.errors import ConflictError, HakariError, InvalidError
from hakari.formats.roster import MAX_PEOPLE
from hakari.irt.adaptive.forecast import GRADING_RMSE
from hakari.messages import Message
from hakari.models import Bank, SchoolClass, User
from hakari.services.attempts.starting import NewAttempt, start_attempt
from hakari.services.classes import examinees
from hakari.services.corrections import allowances
from hakari.services.fields import Input, Reference, parse
from hakari.services.paging import Window
from hakari.services.tests import forecasts, reserving, tests
from hakari.services.tests.copies import MOST_WEEKS
from hakari.services.tests.forecasts import Outlook
from hakari.services.tests.levels import Scale, points
from hakari.services.tests.purposes import PRESETS
from hakari.services.tests.settings import LONGEST_TIME_LIMIT, MOST_ATTEMPTS
from hakari.web.attempts.entrance import enter
from hakari.web.http.deps import Db, Now, site_of
from hakari.web.http.forms import ChangedError, check_unchanged
from hakari.web.http.links import link_to, links_are_local, qr_reply
from hakari.web.http.staff import Sent, Shown, Staff, confirm, done, page, typed
from hakari.web.http.templating import say

router = APIRouter(prefix="/tests")

_MOST_SEEN = 6


class _AllowanceForm(Input):
    examinee_id: Reference
    extra_minutes: float = Field(default=0, ge=0, le=LONGEST_TIME_LIMIT // 60)
    extra_attempts: int = Field(default=0, ge=0, le=MOST_ATTEMPTS)


_EFFECTS: dict[allowances.Effect, Message] = {
    "under_way": Message("The change was saved. It applies to their attempt under way."),
    "reopened": Message(
        "Their time had run out. They can now go on for the minutes that you added."
    ),
    "let_in": Message("The test has closed, but they now have a day to start it."),
    "next_attempt": Message("The change was saved. It applies to their next attempt."),
    "none": Message(
        "The change was saved, but it does not let them go on or start. For that, give them more "
        "time or another attempt."
    ),
}


@router.get("")
def list_tests(
    request: Request, db: Db, me: Staff, window: Shown, now: Now, archived: bool = False
) -> Response:
    with db.reading() as session:
        found = tests.list_tests(session, me, window, archived=archived)
        has_others = bool(tests.list_tests(session, me, Window(1), archived=not archived).rows)
    state_of = partial(tests.state_of, now=now)
    return page(
        request,
        "tests/list.html",
        tests=found,
        window=window,
        state_of=state_of,
        archived=archived,
        has_others=has_others,
    )


@router.get("/{test_id}")
def overview(test_id: str, request: Request, db: Db, me: Staff) -> Response:
    return overview_page(request, db, test_id, me)


@router.get("/{test_id}/qr")
def qr_code(test_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        return qr_reply(request, tests.get_test(session, test_id, me))


@router.post("/{test_id}/preview")
async def preview(test_id: str, request: Request, me: Staff, now: Now) -> Response:
    start = partial(start_attempt, test_id=test_id, new=NewAttempt(preview=True), user=me, now=now)
    return enter(request, await site_of(request).writer.write(start))


@router.post("/{test_id}/allowances")
def allow(test_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now) -> Response:
    sent = typed(form, *_AllowanceForm.model_fields)
    try:
        wanted = parse(_AllowanceForm, sent)
    except InvalidError as error:
        return overview_page(request, db, test_id, me, error, **sent)
    extra = allowances.Extra(
        extra_seconds=round(wanted.extra_minutes * 60), extra_attempts=wanted.extra_attempts
    )
    try:
        with db.writing() as session:
            test = tests.lock_test_to_allow(session, test_id, me)
            held = _held(allowances.list_allowances(session, test, Window(MAX_PEOPLE)).rows)
            check_unchanged(request, {wanted.examinee_id: _amounts(extra)}, held)
            given = allowances.allow(session, test, wanted.examinee_id, extra, user=me, now=now)
    except ChangedError as error:
        return overview_page(request, db, test_id, me, error, **sent)
    taken_away = extra == allowances.Extra()
    said = Message("The change was saved.") if taken_away else _EFFECTS[given.effect]
    return done(request, f"/tests/{test_id}", said)


@router.post("/{test_id}/reserve")
def reserve(test_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    try:
        with db.writing() as session:
            reserving.reserve(session, tests.lock_test(session, test_id, me), user=me, now=now)
    except ConflictError as error:
        return overview_page(request, db, test_id, me, error)
    return done(request, f"/tests/{test_id}", Message("This test now has questions of its own."))


@router.post("/{test_id}/release")
def release(test_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.writing() as session:
        tests.release_questions(session, tests.lock_test(session, test_id, me))
    return done(request, f"/tests/{test_id}", Message("This test uses the whole bank again."))


@router.get("/{test_id}/close")
def ask_to_close(test_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
    return confirm(
        request,
        Message('Close "{title}" now?', title=test.title),
        Message(
            "Nobody can start it any more. Attempts under way run out at once, but for any extra "
            "time. To open it again, change its closing time in the settings."
        ),
        button=Message("Close the test"),
        back=f"/tests/{test.id}",
    )


@router.post("/{test_id}/close")
def close(test_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        tests.close_test(session, tests.lock_test_to_close(session, test_id, me), now=now)
    return done(request, f"/tests/{test_id}", Message("The test was closed."))


@router.get("/{test_id}/delete")
def ask_to_delete(test_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        tests.check_untaken(session, test)
    return confirm(
        request,
        Message('Delete the test "{title}"?', title=test.title),
        Message("Its link stops working. Its bank and its class stay."),
        button=Message("Delete the test"),
        back=f"/tests/{test.id}",
    )


@router.post("/{test_id}/delete")
def delete(test_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.writing() as session:
        tests.delete_test(session, tests.lock_test_to_close(session, test_id, me))
    return done(request, "/tests", Message("The test was deleted."))


def _amounts(extra: allowances.Extra) -> tuple[int, int]:
    return extra.extra_seconds, extra.extra_attempts


def _held(allowed: Sequence[allowances.Allowed]) -> dict[str, tuple[int, int]]:
    return {one.examinee_id: _amounts(one) for one in allowed}


def overview_page(
    request: Request, db: Db, test_id: str, me: User, error: HakariError | None = None, **sent: str
) -> Response:
    everyone, now = Window(MAX_PEOPLE), site_of(request).clock()
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        bank = session.get_one(Bank, test.bank_id)
        allowed = allowances.list_allowances(session, test, everyone).rows
        return page(
            request,
            "tests/overview.html",
            error=error,
            test=test,
            settings=tests.settings_of(test),
            scale=partial(tests.scale_of, session, test),
            state=tests.state_of(test, now),
            now=now,
            exposure=reserving.key_exposure(session, test, me, now),
            threatened=reserving.threatened_by(session, test, me, now),
            taken=tests.has_attempts(session, test),
            unmet=tests.why_unmet(session, test),
            bank=bank,
            public_keys=tests.has_public_keys(bank),
            classes=[session.get_one(SchoolClass, one) for one in test.seen_class_ids],
            people=examinees.names_in(session, test.seen_class_ids),
            allowed=allowed,
            holds=_held(allowed),
            link=link_to(request, test),
            is_local=links_are_local(request),
            sent=sent,
            presets=PRESETS,
            most_weeks=MOST_WEEKS,
        )


@router.get("/{test_id}/forecast")
def forecast(test_id: str, request: Request, db: Db, me: Staff, thorough: bool = False) -> Response:
    shown = partial(page, request, "tests/forecast.html", thorough=thorough)
    with db.reading() as session:
        test = tests.get_test_to_edit(session, test_id, me)
        try:
            outlook = forecasts.for_test(session, test, thorough=thorough)
        except InvalidError as error:
            return shown(test=test, forecast=None, unmet=error.message)
        scale = tests.scale_of(session, test)
    return shown(
        test=test,
        design=tests.settings_of(test),
        forecast=outlook.forecast,
        typical_error=points(_typical_error(outlook, scale), scale.linear),
        grading_rmse=GRADING_RMSE,
        charts=_charts(outlook, scale, partial(say, request)),
    )


def _errors(outlook: Outlook, scale: Scale) -> list[float]:
    """In points. A result is drawn towards the middle, where a step of θ is worth more of them."""
    return [scale.error(row.theta + row.bias / 2, row.rmse) for row in outlook.forecast.by_ability]


def _typical_error(outlook: Outlook, scale: Scale) -> float:
    """Turned into points as the chart's are, with each ability as common as it usually is."""
    rows = outlook.forecast.by_ability
    usual = [math.exp(-(row.theta**2) / 2) for row in rows]
    in_theta = fmean([row.rmse for row in rows], usual)
    return outlook.forecast.rmse * fmean(_errors(outlook, scale), usual) / in_theta


def _charts(outlook: Outlook, scale: Scale, words: Callable[[str], str]) -> dict[str, Markup]:
    rows = outlook.forecast.by_ability
    score, length = [scale.at(row.theta) for row in rows], [row.length for row in rows]
    error = _errors(outlook, scale)
    ability = Axis(words(Message("True score")))
    bar = Line(
        score,
        [scale.error(row.theta, GRADING_RMSE) for row in rows],
        words(Message("Precise enough for grading")),
        "muted",
        dashed=True,
    )
    typical = words(Message("Typical error, in points"))
    most_seen = list(outlook.exposure.items())[:_MOST_SEEN]
    return {
        "error": plot(
            words(Message("How far off a score tends to be")),
            [bar, Line(score, error, typical), Points(score, error)],
            x=ability,
            y=Axis(typical, low=0),
        ),
        "length": plot(
            words(Message("Length of the test at each score")),
            [Line(score, length), Points(score, length)],
            x=ability,
            y=Axis(words(Message("Questions")), low=0, whole=True),
        ),
        "exposure": bar_chart(
            words(Message("The questions that are seen most")),
            [Bar(code, share, f"{share:.0%}") for code, share in most_seen],
            full=1,
        ),
    }
