"""A bank's calibrations: asking for one, what each found, and which values are live."""

from typing import Any

from fastapi import APIRouter, Request, Response
from markupsafe import Markup
from sqlalchemy.orm import Session

from hakari.charts.plots import Axis, Points, scatter
from hakari.messages import Message
from hakari.models import Bank, Calibration, User
from hakari.services.banks import banks, parameter_sets
from hakari.services.calibration import publishing, runs
from hakari.services.jobs import jobs
from hakari.services.paging import Window
from hakari.web.http.deps import Db, Now
from hakari.web.http.forms import see
from hakari.web.http.staff import Sent, Shown, Staff, confirm, done, page
from hakari.web.http.templating import say

router = APIRouter()

_FLAGS_SHOWN = 50


@router.get("/banks/{bank_id}/calibrations")
def history(bank_id: str, request: Request, db: Db, me: Staff, window: Shown) -> Response:
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        listed = runs.list_runs(session, bank, window)
    return page(request, "calibration/history.html", bank=bank, runs=listed, window=window)


@router.post("/banks/{bank_id}/calibrations")
def calibrate(bank_id: str, db: Db, me: Staff, now: Now) -> Response:
    """By the method that the bank last had. Only REST changes that."""
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, me)
        run = runs.request_run(session, bank, runs.Choices(), user=me, now=now)
        return see(f"/calibrations/{run.id}")


@router.get("/calibrations/{run_id}")
def show_run(run_id: str, request: Request, db: Db, me: Staff, window: Shown) -> Response:
    with db.reading() as session:
        run = runs.get_run(session, run_id, me)
        bank = session.get_one(Bank, run.bank_id)
        found = _findings(request, session, run, me, window) if run.report else {}
    return page(request, "calibration/run.html", bank=bank, run=run, window=window, **found)


@router.post("/calibrations/{run_id}/cancel")
def cancel(run_id: str, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        jobs.cancel(session, runs.get_run(session, run_id, me).job, now)
    return see(f"/calibrations/{run_id}")


@router.post("/calibrations/{run_id}/decision")
def decide(run_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now) -> Response:
    approved = form.get("approved") == "true"
    with db.writing() as session:
        run = runs.get_run(session, run_id, me)
        bank = banks.lock(session, run.bank_id)
        publishing.decide(session, bank, run, approved=approved, user=me, now=now)
    said = Message("The new values are in use.") if approved else Message("The values in use stay.")
    return done(request, f"/calibrations/{run_id}", said)


@router.get("/banks/{bank_id}/publications")
def publications(bank_id: str, request: Request, db: Db, me: Staff, window: Shown) -> Response:
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        listed = parameter_sets.list_publications(session, bank, window)
    return page(request, "calibration/sets.html", bank=bank, sets=listed, window=window)


@router.get("/banks/{bank_id}/publications/{set_id}")
def ask_to_roll_back(bank_id: str, set_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        earlier = parameter_sets.get_set(session, bank, set_id)
        corrected = publishing.corrected_since(session, earlier)
    outcome = Message(
        "New attempts will be scored on its values. Results already issued do not change, and "
        "a class that has begun a test keeps its set. The next automatic calibration will "
        "wait for your approval."
    )
    if corrected:
        outcome = Message(
            "{outcome} Questions whose key was corrected since then keep their present values: "
            "{codes}.",
            outcome=outcome,
            codes=", ".join(corrected.values()),
        )
    return confirm(
        request,
        Message("Go back to set {number}?", number=earlier.number),
        outcome,
        button=Message("Go back to this set"),
        back=f"/banks/{bank.id}/publications",
    )


@router.post("/banks/{bank_id}/publications/{set_id}")
def roll_back(bank_id: str, set_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, me)
        publishing.roll_back(session, bank, set_id, user=me, now=now)
    said = Message("The earlier values are in use again.")
    return done(request, f"/banks/{bank_id}/publications", said)


def _findings(
    request: Request, session: Session, run: Calibration, me: User, window: Window
) -> dict[str, Any]:
    flagged = run.report["flagged"][:_FLAGS_SHOWN]
    codes = [item["code"] for item in flagged + run.report["moved"]]
    return {
        "flagged": flagged,
        "item_ids": runs.item_ids(session, run, codes),
        "chances": runs.chances(run),
        "groups": runs.list_cohorts(session, run, me, window),
        "chart": _before_and_after(request, runs.difficulties(session, run)),
    }


def _before_and_after(request: Request, pairs: list[tuple[float, float]]) -> Markup:
    return scatter(
        say(request, Message("The difficulty of each question, before and after")),
        [Points([before for before, _ in pairs], [after for _, after in pairs])],
        x=Axis(say(request, Message("Difficulty before"))),
        y=Axis(say(request, Message("Difficulty after"))),
        diagonal=say(request, Message("No change")),
    )
