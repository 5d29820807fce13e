"""Making a test and changing its settings, with a forecast beside the form."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from hakari.errors import ConflictError, HakariError, InvalidError, Problem
from hakari.irt.adaptive.forecast import GRADING_RMSE
from hakari.irt.curve import ScoreCurve
from hakari.messages import Message
from hakari.models import Bank, SchoolClass, Test, User
from hakari.services.banks import banks
from hakari.services.classes import classes
from hakari.services.fields import Reference
from hakari.services.paging import Window
from hakari.services.tests import forecasts, links, tests
from hakari.services.tests.levels import Scale
from hakari.services.tests.pools import narrowed
from hakari.services.tests.settings import MOST_LEVELS, Design, TestSettings, time_zones
from hakari.web.http.deps import Db, Now
from hakari.web.http.forms import ChangedError, check_unchanged
from hakari.web.http.links import links_are_local
from hakari.web.http.staff import Sent, Shown, Staff, done, page
from hakari.web.http.templating import render, say
from hakari.web.tests.form import NOBODY, SettingsForm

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
                design, class_id = values.design(), values.roster_class_id
                class_id = class_id if class_id in dict(self._classes(session)) else None
                outlook = forecasts.for_bank(
                    session,
                    self.bank,
                    design,
                    by_ability=False,
                    test=self.test,
                    class_ids=[class_id] if class_id else [],
                )
                added = self.added_links(session, values, design)
        except InvalidError as error:
            return {"forecast": None, "unmet": error.problems[0].why}
        return {"forecast": outlook.forecast, "added_links": added}

    def added_links(self, session: Session, values: SettingsForm, design: Design) -> int:
        """Left empty, the number of linking questions follows from the class's last test."""
        class_id = values.text.get("class_id", "")
        if "link_count" in values.text or class_id not in dict(self._classes(session)):
            return 0
        return links.suggested_count(session, self.bank, [class_id], design, self.test)

    def linked(self, session: Session, values: SettingsForm, wanted: TestSettings) -> TestSettings:
        added = self.added_links(session, values, wanted)
        return wanted.model_copy(update={"link_count": added}) if added else wanted

    def instead_of_saving(self, form: Sent, values: SettingsForm) -> Response | None:
        """The forecast, alone for the page's script, or in the whole page for its button."""
        if "forecast" in self.request.query_params:
            return render(
                self.request,
                "tests/outlook.html",
                grading_rmse=GRADING_RMSE,
                **self.forecast(values),
            )
        return self.page(values) if "forecast" in form else None

    def page(self, values: SettingsForm, error: HakariError | None = None) -> Response:
        if error:
            error.problems = [Problem(_field_of(p.where), p.why) for p in error.problems]
        with self.db.reading() as session:
            bank_pool = tests.pool_of(session, self.bank)
            if self.test:
                bank_pool = narrowed(session.connection(), bank_pool, self.test)
            offered = self._classes(session)
        topics = [*list(bank_pool.index_of_topic)[:_TOPICS_OFFERED], *values.shares]
        topics += values.topics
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
            topics=values.topics,
            shares={topic: values.shares.get(topic, "") for topic in topics},
            levels=[*values.levels, ("", ""), ("", "")][:MOST_LEVELS],
            scale=Scale(self.curve, values.before.model_dump()["scale"]),
            precisions=sorted(precisions, reverse=True),
            grading_rmse=GRADING_RMSE,
            classes=offered,
            nobody=NOBODY,
            zones=[(zone, zone.replace("_", " ")) for zone in sorted(time_zones() - {"localtime"})],
            public_keys=tests.has_public_keys(self.bank),
            is_local=links_are_local(self.request),
            **self.forecast(values),
        )

    def _classes(self, session: Session) -> list[tuple[str, str]]:
        """The owner's, and always the test's own: without it, saving would open the test to all."""
        test = self.test
        owner = session.get_one(User, test.owner_id) if test and test.owner_id else self.me
        offered = [one for one, _ in classes.list_classes(session, owner, Window()).rows]
        if test:
            offered += [session.get_one(SchoolClass, one) for one in test.seen_class_ids]
        return list({one.id: one.name for one in offered}.items())


@router.get("/new")
def new(
    request: Request,
    db: Db,
    me: Staff,
    window: Shown,
    bank_id: Reference = "",
    class_id: Reference = "",
) -> Response:
    if not bank_id:
        with db.reading() as session:
            found = banks.list_banks(session, me, window)
        return page(
            request, "tests/choose_bank.html", banks=found, window=window, class_id=class_id
        )
    editor = _for_bank(request, db, me, bank_id)
    blank = TestSettings(title=editor.bank.name, class_id=class_id or None).completed()
    values = editor.filled(blank)
    del values.text["link_count"]
    return editor.page(values)


@router.post("/new")
def create(
    request: Request, db: Db, me: Staff, form: Sent, now: Now, bank_id: Reference = ""
) -> Response:
    editor = _for_bank(request, db, me, bank_id)
    values = editor.filled(TestSettings()).sent(form)
    if shown := editor.instead_of_saving(form, values):
        return shown
    try:
        settings = values.settings(taken=False)
        with db.writing() as session:
            bank = banks.get_bank(session, bank_id, me)
            settings = editor.linked(session, values, settings)
            test_id = tests.add_test(session, bank, settings, owner=me, now=now).id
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
            wanted = wanted if editor.taken else editor.linked(session, values, wanted)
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


def _for_bank(request: Request, db: Db, me: User, bank_id: str) -> _Editor:
    with db.reading() as session:
        bank = banks.get_bank(session, bank_id, me)
        return _Editor(request, db, me, bank, tests.pool_of(session, bank).curve(TestSettings()))


def _for_test(request: Request, db: Db, me: User, test_id: str) -> tuple[_Editor, TestSettings]:
    with db.reading() as session:
        test = tests.get_test_to_edit(session, test_id, me)
        bank, taken = session.get_one(Bank, test.bank_id), tests.has_attempts(session, test)
        curve = tests.scale_of(session, test).curve
    return _Editor(request, db, me, bank, curve, test, taken), tests.settings_of(test)
