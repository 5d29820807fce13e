"""Making a test and changing its settings, with a forecast beside the form."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from hakari.errors import ConflictError, HakariError, InvalidError, Problem
from hakari.irt.adaptive.forecast import GRADING_RMSE
from hakari.irt.curve import ScoreCurve
from hakari.messages import Message
from hakari.models import Bank, Test, User
from hakari.services.banks import banks
from hakari.services.fields import Reference
from hakari.services.tests import choices, copies, forecasts, links, tests
from hakari.services.tests.levels import Scale
from hakari.services.tests.purposes import PRESETS
from hakari.services.tests.settings import MOST_LEVELS, TestSettings, time_zones
from hakari.web.http.deps import Db, Now
from hakari.web.http.forms import ChangedError, check_unchanged
from hakari.web.http.links import links_are_local
from hakari.web.http.staff import Sent, Shown, Staff, done, page
from hakari.web.http.templating import language_of, render, say
from hakari.web.tests.form import SettingsForm

router = APIRouter(prefix="/tests")

_TOPICS_OFFERED = 100
_PRECISIONS = (0.5, 0.4, 0.3, 0.25, 0.2)


@dataclass(frozen=True)
class _Editor:
    """The settings page of a test. test is None for a new one."""

    request: Request
    db: Db
    me: User
    bank: Bank
    curve: ScoreCurve
    test: Test | None = None
    taken: bool = False

    def filled(self, settings: TestSettings) -> SettingsForm:
        return SettingsForm.of(settings, partial(say, self.request), self.curve)

    def held(self, test: Test) -> dict[str, Any]:
        return self.filled(tests.settings_of(test)).held()

    def forecast(self, values: SettingsForm) -> dict[str, Any]:
        try:
            with self.db.reading() as session:
                asked = values.design()
                design = self.completed(session, values, asked)
                taught = choices.class_names(session, self.me, self.test)
                ids = [one for one in design.class_ids if one in taught and design.access != "open"]
                outlook = forecasts.for_bank(
                    session, self.bank, design, by_ability=False, test=self.test, class_ids=ids
                )
        except InvalidError as error:
            return {"forecast": None, "unmet": error.problems[0].why}
        added = design.link_count - asked.link_count
        return {"forecast": outlook.forecast, "design": design, "added_links": added}

    def completed(
        self, session: Session, values: SettingsForm, asked: TestSettings
    ) -> TestSettings:
        """What was left empty follows from the purpose, and from the classes' last tests."""
        if values.asks_purpose:
            asked = tests.for_purpose(session, self.bank, asked)
        if self.taken or "link_count" in values.text or asked.purpose == "practice":
            return asked
        ids = [*choices.class_names(session, self.me, self.test).keys() & asked.class_ids]
        count = links.suggested_count(session, self.bank, ids, asked, self.test)
        return asked.model_copy(update={"link_count": count})

    def titled(self, values: SettingsForm, now: datetime) -> SettingsForm:
        """Left empty, a new test's title is its purpose, its topics and its day."""
        text, zone = values.text, values.text.get("time_zone", "")
        name = next((one.name for key, one in PRESETS.items() if key == text.get("purpose")), "")
        about = ", ".join(filter(None, values.ticks["topics"]))
        words = ": ".join(filter(None, [say(self.request, name), about])) or self.bank.name
        today = now.astimezone(ZoneInfo(zone if zone in time_zones() else "UTC"))
        title = copies.dated(words, text.get("opens_at", today.isoformat())[:10])
        return replace(values, text={"title": title} | text)

    def instead_of_saving(self, form: Sent, values: SettingsForm) -> Response | None:
        """The forecast, alone for the page's script, or in the whole page for its button."""
        if "forecast" in self.request.query_params:
            return render(
                self.request,
                "tests/outlook.html",
                grading_rmse=GRADING_RMSE,
                **self.forecast(values),
            )
        return (
            self.page(values, searching=form["forecast"] == "search")
            if "forecast" in form
            else None
        )

    def page(
        self, values: SettingsForm, error: HakariError | None = None, *, searching: bool = False
    ) -> Response:
        if error:
            error.problems = [Problem(_field_of(p.where), p.why) for p in error.problems]
        ticks = values.ticks
        with self.db.reading() as session:
            pool = (
                tests.narrowed_pool(session, self.test)
                if self.test
                else tests.pool_for(session, self.bank, values.before)
            )
            offered = choices.class_names(session, self.me, self.test)
            may_pick = not self.taken and (not self.test or self.test.viewer.sees_bank)
            questions = choices.questions(
                session,
                self.bank.id,
                pool.available_pks() if may_pick else (),
                picked=ticks["form"],
                topics=ticks["topics"],
                search=values.text.get("search", ""),
            )
        topics = [*list(pool.index_of_topic)[:_TOPICS_OFFERED], *values.shares, *ticks["topics"]]
        precisions = {*_PRECISIONS, values.before.target_se or _PRECISIONS[0]}
        return page(
            self.request,
            "tests/form.html",
            error=error,
            bank=self.bank,
            test=self.test,
            taken=self.taken,
            text=values.text,
            holds=self.test and self.held(self.test),
            ticks=ticks,
            questions=questions,
            searching=searching,
            presets=PRESETS if values.asks_purpose else {},
            shares={topic: values.shares.get(topic, "") for topic in topics},
            levels=[*values.levels, ("", ""), ("", "")][:MOST_LEVELS],
            scale=Scale(self.curve, values.before.model_dump()["scale"]),
            precisions=sorted(precisions, reverse=True),
            grading_rmse=GRADING_RMSE,
            classes=offered,
            public_keys=tests.has_public_keys(self.bank),
            is_local=links_are_local(self.request),
            **self.forecast(values),
        )


@router.get("/new")
def new(
    request: Request,
    db: Db,
    me: Staff,
    window: Shown,
    bank_id: Reference = "",
    class_id: Reference = "",
    copy: Reference = "",
    choose: bool = False,
) -> Response:
    if not (bank_id or copy):
        with db.reading() as session:
            likely = None if choose else choices.likely_bank(session, me, language_of(request))
            if not (bank_id := likely or ""):
                found = banks.list_banks(session, me, window)
                return page(
                    request, "tests/choose_bank.html", banks=found, window=window, class_id=class_id
                )
    editor, values = _for_new(request, db, me, bank_id, copy)
    if class_id:
        values.ticks["class_ids"] = [class_id]
    return editor.page(values)


@router.post("/new")
def create(
    request: Request,
    db: Db,
    me: Staff,
    form: Sent,
    now: Now,
    bank_id: Reference = "",
    copy: Reference = "",
) -> Response:
    editor, opened = _for_new(request, db, me, bank_id, copy)
    values = opened.sent(form)
    if shown := editor.instead_of_saving(form, values):
        return shown
    try:
        settings = editor.titled(values, now).settings(taken=False)
        with db.writing() as session:
            bank = banks.get_bank(session, editor.bank.id, me)
            settings = editor.completed(session, values, settings)
            test = tests.add_test(session, bank, settings, owner=me, now=now)
            # After Back, the form is new but still filled in. A twin would be missed by everyone.
            if not copy and (twin := copies.just_made(session, test, now)):
                session.delete(test)
                why = Message("You have just made this test, so it was not made again.")
                return done(request, f"/tests/{twin.id}", why)
            test_id = test.id
    except InvalidError as error:
        return editor.page(values, error)
    return done(request, f"/tests/{test_id}", Message("The test was created."))


@router.get("/{test_id}/settings")
def show(test_id: str, request: Request, db: Db, me: Staff) -> Response:
    editor, before = _for_test(request, db, me, test_id)
    return editor.page(editor.filled(before))


@router.post("/{test_id}/settings")
def change(test_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now) -> Response:
    editor, before = _for_test(request, db, me, test_id)
    values = editor.filled(before).sent(form)
    # A form that was opened before the first attempt still sends every field.
    locked = editor.taken and "length" not in form
    if locked:
        values = values.keeping_fixed()
    if shown := editor.instead_of_saving(form, values):
        return shown
    try:
        wanted = values.settings(taken=locked)
        with db.writing() as session:
            test = tests.lock_test(session, test_id, me)
            check_unchanged(request, values.held(), editor.held(test))
            wanted = editor.completed(session, values, wanted)
            tests.change_test(session, test, wanted, user=me, now=now)
    except InvalidError as error:
        return editor.page(values, error)
    except ChangedError as error:
        return editor.page(values.holding(error.values), error)
    except ConflictError as error:
        return replace(editor, taken=True).page(values.keeping_fixed(), error)
    return done(request, f"/tests/{test_id}", Message("The settings were saved."))


def _field_of(where: str) -> str:
    """A fault in one level or one share is shown at the head of them all."""
    return "pass_score" if where == "pass_theta" else where.partition(".")[0]


def _for_new(
    request: Request, db: Db, me: User, bank_id: str, copy: str
) -> tuple[_Editor, SettingsForm]:
    """copy is the id of a test to start from."""
    with db.reading() as session:
        source = tests.get_test(session, copy, me) if copy else None
        bank = banks.get_bank(session, source.bank_id if source else bank_id, me)
        start = copies.settings_to_copy(session, source) if source else TestSettings()
        editor = _Editor(request, db, me, bank, tests.pool_for(session, bank, start).curve(start))
    values = editor.filled(start)
    if source:
        values.text["title"] = say(request, Message("Copy of {name}", name=source.title))[:200]
    return editor, values if source else values.blank()


def _for_test(request: Request, db: Db, me: User, test_id: str) -> tuple[_Editor, TestSettings]:
    with db.reading() as session:
        test = tests.get_test_to_edit(session, test_id, me)
        bank, taken = session.get_one(Bank, test.bank_id), tests.has_attempts(session, test)
        curve = tests.scale_of(session, test).curve
    return _Editor(request, db, me, bank, curve, test, taken), tests.settings_of(test)
