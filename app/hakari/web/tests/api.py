from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Body, Query, Request, Response
from pydantic import BaseModel, Field

from hakari.irt.adaptive.forecast import AtAbility, Gap, Suggestion
from hakari.models import Test
from hakari.services.banks import banks
from hakari.services.classes import classes
from hakari.services.corrections import allowances, attempts
from hakari.services.corrections.allowances import Allowed, Extra, Granted
from hakari.services.fields import Reference
from hakari.services.results import personal_data
from hakari.services.tests import archiving, copies, forecasts, reserving, tests
from hakari.services.tests.settings import Design, ForClasses, NewTest, TestSettings
from hakari.web.http.deps import Db, Now, site_of
from hakari.web.http.links import SVG, link_to, qr_reply
from hakari.web.http.rest import Listing, Me, Paging

router = APIRouter(tags=["tests"])


class TestOut(TestSettings):
    """A test. url is the page to give to its examinees."""

    id: str
    bank_id: str
    url: str
    state: tests.State
    archived: bool
    pinned_set_id: str | None
    created_at: datetime


class Changed(BaseModel):
    attempt_ids: list[str]


def test_out(request: Request, test: Test) -> TestOut:
    return TestOut(
        **dict(tests.settings_of(test)),
        id=test.id,
        bank_id=test.bank_id,
        url=link_to(request, test),
        state=tests.state_of(test, site_of(request).clock()),
        archived=test.archived_at is not None,
        pinned_set_id=test.pinned_set_id,
        created_at=test.created_at,
    )


@router.post("/tests", status_code=201)
def create_test(new: NewTest, request: Request, db: Db, me: Me, now: Now) -> TestOut:
    """Settings that the bank cannot meet are refused, with the reason."""
    with db.writing() as session:
        return test_out(request, tests.create_test(session, new, owner=me, now=now))


@router.get("/tests")
def list_tests(
    request: Request,
    db: Db,
    me: Me,
    paging: Paging,
    class_id: Reference | None = None,
    archived: bool = False,
) -> Listing[TestOut]:
    """Your tests and those of your classes, newest first. Archived ones are listed apart."""
    with db.reading() as session:
        page = tests.list_tests(session, me, paging.window, class_id=class_id, archived=archived)
        return paging.listing(page, lambda row: test_out(request, row.test))


@router.get("/tests/{test_id}")
def get_test(test_id: str, request: Request, db: Db, me: Me) -> TestOut:
    with db.reading() as session:
        return test_out(request, tests.get_test(session, test_id, me))


@router.patch("/tests/{test_id}")
def change_test(
    test_id: str, change: TestSettings, request: Request, db: Db, me: Me, now: Now
) -> TestOut:
    """Once a test has been taken, how it chooses questions and who takes it are fixed."""
    with db.writing() as session:
        test = tests.lock_test(session, test_id, me)
        tests.change_test(session, test, change, user=me, now=now)
        return test_out(request, test)


@router.post("/tests/{test_id}/close")
def close_test(test_id: str, request: Request, db: Db, me: Me, now: Now) -> TestOut:
    """Close it now. Attempts under way run out."""
    with db.writing() as session:
        test = tests.lock_test_to_close(session, test_id, me)
        tests.close_test(session, test, now=now)
        return test_out(request, test)


@router.post("/tests/{test_id}/archive")
def archive_test(test_id: str, request: Request, db: Db, me: Me, now: Now) -> TestOut:
    """It leaves the lists, and nobody can start it. Its results stay."""
    with db.writing() as session:
        test = tests.lock_test_to_close(session, test_id, me)
        archiving.archive_test(test, now)
        return test_out(request, test)


@router.post("/tests/{test_id}/unarchive")
def unarchive_test(test_id: str, request: Request, db: Db, me: Me) -> TestOut:
    with db.writing() as session:
        test = tests.lock_test_to_close(session, test_id, me)
        archiving.archive_test(test, None)
        return test_out(request, test)


@router.post("/tests/{test_id}/copies", status_code=201)
def copy_test(
    test_id: str,
    request: Request,
    db: Db,
    me: Me,
    now: Now,
    change: Annotated[TestSettings | None, Body(examples=[{"title": "Retake"}])] = None,
) -> TestOut:
    """A test of your own with the same settings, but for its times and any that you send."""
    with db.writing() as session:
        test = tests.get_test(session, test_id, me)
        made = copies.copy(session, test, change or TestSettings(), user=me, now=now)
        return test_out(request, made)


@router.post("/tests/{test_id}/repeats", status_code=201)
def repeat_test(
    test_id: str, more: copies.Repeats, request: Request, db: Db, me: Me, now: Now
) -> Listing[TestOut]:
    """A copy for each of the coming weeks, at the same local times. Sending it again adds none."""
    with db.writing() as session:
        made = copies.repeat(session, tests.lock_test(session, test_id, me), more, user=me, now=now)
        return Listing(data=[test_out(request, one) for one in made], next=None)


@router.post("/tests/{test_id}/move-to-live-set")
def move_to_live_set(test_id: str, request: Request, db: Db, me: Me, now: Now) -> TestOut:
    """A roster test keeps the parameters of its first attempt until you move it on."""
    with db.writing() as session:
        test = tests.lock_test(session, test_id, me)
        tests.move_to_live_set(session, test, user=me, now=now)
        return test_out(request, test)


@router.delete("/tests/{test_id}", status_code=204)
def delete_test(test_id: str, db: Db, me: Me) -> None:
    """Delete a test that nobody has taken."""
    with db.writing() as session:
        tests.delete_test(session, tests.lock_test_to_close(session, test_id, me))


@router.get("/tests/{test_id}/qr", response_class=Response, responses={200: {"content": {SVG: {}}}})
def qr_code(test_id: str, request: Request, db: Db, me: Me) -> Response:
    """The test's link, as a QR code."""
    with db.reading() as session:
        return qr_reply(request, tests.get_test(session, test_id, me))


@router.get("/tests/{test_id}/allowances")
def list_allowances(test_id: str, db: Db, me: Me, paging: Paging) -> Listing[Allowed]:
    """Who has extra time or extra attempts."""
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        page = allowances.list_allowances(session, test, paging.window)
        return paging.listing(page, lambda allowed: allowed)


@router.put("/tests/{test_id}/allowances/{examinee_id}")
def set_allowance(
    test_id: str, examinee_id: str, extra: Extra, db: Db, me: Me, now: Now
) -> Granted:
    """Set one examinee's extra time and attempts, even after the closing."""
    with db.writing() as session:
        test = tests.lock_test_to_allow(session, test_id, me)
        return allowances.allow(session, test, examinee_id, extra, user=me, now=now)


@router.get("/tests/{test_id}/cut-off")
def list_cut_off(
    test_id: str, db: Db, me: Me, now: Now, paging: Paging
) -> Listing[attempts.CutOff]:
    """The attempts that ran out and that no later one has followed, the latest to end first."""
    with db.reading() as session:
        page = attempts.list_cut_off(
            session, tests.get_test(session, test_id, me), paging.window, now
        )
        return paging.listing(page, lambda row: row)


@router.post("/tests/{test_id}/reopen")
def reopen_attempts(
    test_id: str,
    more: Annotated[attempts.ReopeningChosen, Body(examples=[{"minutes": 10}])],
    db: Db,
    me: Me,
    now: Now,
) -> Changed:
    """Let those who were cut off go on, even after the closing. All or nothing."""
    with db.writing() as session:
        test = tests.get_test(session, test_id, me)
        return Changed(attempt_ids=attempts.reopen_chosen(session, test, more, user=me, now=now))


@router.post("/tests/{test_id}/restart")
def restart_attempts(
    test_id: str,
    chosen: Annotated[attempts.Chosen, Body(examples=[{}])],
    db: Db,
    me: Me,
    now: Now,
) -> Changed:
    """Void these attempts, and let their examinees start again. All or nothing.

    If the test has closed, they have a day to start.
    """
    with db.writing() as session:
        test = tests.get_test(session, test_id, me)
        return Changed(attempt_ids=attempts.restart_chosen(session, test, chosen, user=me, now=now))


@router.get("/tests/{test_id}/key-exposure")
def get_key_exposure(test_id: str, db: Db, me: Me, now: Now) -> reserving.KeyExposure:
    """Which other tests show the keys of questions that this roster test may ask."""
    with db.reading() as session:
        test = tests.get_test_to_edit(session, test_id, me)
        return reserving.key_exposure(session, test, me, now)


@router.post("/tests/{test_id}/reserve")
def reserve_questions(test_id: str, db: Db, me: Me, now: Now) -> reserving.KeyExposure:
    """Give this roster test questions of its own, which no test that shows keys will ask."""
    with db.writing() as session:
        test = tests.lock_test(session, test_id, me)
        reserving.reserve(session, test, user=me, now=now)
        return reserving.key_exposure(session, test, me, now)


@router.post("/tests/{test_id}/release")
def release_questions(test_id: str, db: Db, me: Me, now: Now) -> reserving.KeyExposure:
    """Undo a reservation."""
    with db.writing() as session:
        test = tests.lock_test(session, test_id, me)
        tests.release_questions(session, test)
        return reserving.key_exposure(session, test, me, now)


@router.get("/tests/{test_id}/attempts/{attempt_id}/examinee/export")
def export_attempt_examinee(
    test_id: str, attempt_id: str, db: Db, me: Me, now: Now
) -> personal_data.Record:
    """All about whoever made this attempt. For a guest: this test's attempts under that name."""
    with db.reading() as session:
        subject = personal_data.behind_attempt(session, test_id, attempt_id, me)
        return personal_data.record_of(session, subject, now)


@router.delete("/tests/{test_id}/attempts/{attempt_id}/examinee", status_code=204)
def erase_attempt_examinee(test_id: str, attempt_id: str, db: Db, me: Me, now: Now) -> None:
    """Erase whoever made this attempt, with all that their export holds."""
    with db.writing() as session:
        subject = personal_data.behind_attempt(session, test_id, attempt_id, me)
        personal_data.erase(session, subject, user=me, now=now)


Thorough = Annotated[bool, Query(description="Simulate 60,000 answers, which takes seconds.")]


class PlannedTest(Design, ForClasses):
    """With classes, the forecast allows for what they have already seen."""


class ForecastOut(BaseModel):
    """From simulated attempts by the class, if it has used the bank, or else by N(0, 1)."""

    attempts: int
    rmse: float
    wrong_level: int = Field(description="How many in 100 get the wrong level.")
    wrong_decision: int | None = Field(description="How many in 100 wrongly pass or fail.")
    mean_length: float
    shortest: int
    longest: int
    by_ability: list[AtAbility]
    exposure: dict[str, float] = Field(description="The share of attempts that saw each code.")
    unused: int = Field(description="Items in use that no attempt saw.")
    already_seen: int = Field(description="Items that one of the class has met, on average.")
    provisional: int
    gaps: list[Gap] = Field(description="The difficulties at which the bank needs more items.")
    suggestion: Suggestion | None = Field(description="A length for grading, if the bank has one.")
    long_enough: bool = Field(description="For grading, it need not be longer.")


@router.post("/banks/{bank_id}/forecasts")
def forecast_for_bank(
    bank_id: str,
    design: Annotated[PlannedTest, Body(examples=[{"length": 10}])],
    db: Db,
    me: Me,
    thorough: Thorough = False,
) -> ForecastOut:
    """What a test with these settings would be like. Nothing is saved."""
    with db.reading() as session:
        bank = banks.get_bank(session, bank_id, me)
        ids = [classes.get_class(session, one, me).id for one in design.class_ids]
        outlook = forecasts.for_bank(session, bank, design, thorough=thorough, class_ids=ids)
    return ForecastOut.model_validate(outlook.as_fields())


@router.get("/tests/{test_id}/forecast")
def forecast_for_test(test_id: str, db: Db, me: Me, thorough: Thorough = False) -> ForecastOut:
    """The same, for a test's own settings and parameter set."""
    with db.reading() as session:
        test = tests.get_test_to_edit(session, test_id, me)
        outlook = forecasts.for_test(session, test, thorough=thorough)
    return ForecastOut.model_validate(outlook.as_fields())
