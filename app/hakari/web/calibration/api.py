from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body
from pydantic import BaseModel

from hakari.models import Calibration, ParameterSet, Publication
from hakari.services.banks import banks, parameter_sets
from hakari.services.calibration import publishing, runs
from hakari.services.fields import Input, Reference
from hakari.services.jobs import jobs
from hakari.web.http.auth import Me
from hakari.web.http.deps import Db, Now
from hakari.web.http.lists import Listing, Paging

router = APIRouter(tags=["calibration"])


class CalibrationOut(BaseModel):
    """A run that the gate refuses has succeeded. report holds its scores and what moved."""

    id: str
    bank_id: str
    status: Literal["queued", "running", "succeeded", "failed"]
    progress: float
    cancelled: bool
    published: bool
    awaiting_approval: bool
    reason: str | None
    options: runs.Choices
    report: dict[str, Any] | None
    base_set_id: str | None
    proposed_set_id: str | None
    created_at: datetime
    ended_at: datetime | None


class Decision(Input):
    approved: bool = True


class PublicationIn(Input):
    set_id: Reference


class PublicationOut(BaseModel):
    set_id: str
    number: int
    origin: str
    published_at: datetime


def calibration_out(run: Calibration) -> CalibrationOut:
    return CalibrationOut.model_validate(
        {
            name: getattr(run if hasattr(run, name) else run.job, name)
            for name in CalibrationOut.model_fields
        }
    )


def publication_out(row: tuple[Publication, ParameterSet]) -> PublicationOut:
    event, made_live = row
    return PublicationOut(
        set_id=made_live.id,
        number=made_live.number,
        origin=event.origin,
        published_at=event.created_at,
    )


@router.post("/banks/{bank_id}/calibrations", status_code=202)
def request_calibration(
    bank_id: str,
    db: Db,
    me: Me,
    now: Now,
    choices: Annotated[runs.Choices | None, Body(examples=[{}])] = None,
) -> CalibrationOut:
    """Queue a run. One still queued is reused; one already running gets one successor."""
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, me)
        run = runs.request_run(session, bank, choices or runs.Choices(), user=me, now=now)
        return calibration_out(run)


@router.get("/banks/{bank_id}/calibrations")
def list_calibrations(bank_id: str, db: Db, me: Me, paging: Paging) -> Listing[CalibrationOut]:
    """Newest first."""
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        return paging.listing(runs.list_runs(session, bank, paging.window), calibration_out)


@router.get("/calibrations/{calibration_id}")
def get_calibration(calibration_id: str, db: Db, me: Me) -> CalibrationOut:
    with db.reading() as session:
        return calibration_out(runs.get_run(session, calibration_id, me))


@router.get("/calibrations/{calibration_id}/cohorts")
def list_cohorts(
    calibration_id: str, db: Db, me: Me, paging: Paging
) -> Listing[runs.CohortSummary]:
    """The groups of attempts that the run learnt from, newest first."""
    with db.reading() as session:
        run = runs.get_run(session, calibration_id, me)
        return paging.listing(runs.list_cohorts(session, run, me, paging.window), lambda g: g)


@router.post("/calibrations/{calibration_id}/cancel")
def cancel_calibration(calibration_id: str, db: Db, me: Me, now: Now) -> CalibrationOut:
    """Stop a run that is queued or running. It then reads as failed and cancelled."""
    with db.writing() as session:
        run = runs.get_run(session, calibration_id, me)
        jobs.cancel(session, run.job, now)
        return calibration_out(run)


@router.post("/calibrations/{calibration_id}/decision")
def decide(calibration_id: str, decision: Decision, db: Db, me: Me, now: Now) -> CalibrationOut:
    """Approve or decline a run that waits for it."""
    with db.writing() as session:
        run = runs.get_run(session, calibration_id, me)
        bank = banks.lock(session, run.bank_id)
        publishing.decide(session, bank, run, approved=decision.approved, user=me, now=now)
        return calibration_out(run)


@router.get("/banks/{bank_id}/publications")
def list_publications(bank_id: str, db: Db, me: Me, paging: Paging) -> Listing[PublicationOut]:
    """The sets that have been live, the present one first."""
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        page = parameter_sets.list_publications(session, bank, paging.window)
        return paging.listing(page, publication_out)


@router.post("/banks/{bank_id}/publications", status_code=201)
def roll_back(bank_id: str, wanted: PublicationIn, db: Db, me: Me, now: Now) -> PublicationOut:
    """Make an earlier set live again. Automatic runs then wait for approval."""
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, me)
        return publication_out(publishing.roll_back(session, bank, wanted.set_id, user=me, now=now))


@router.get("/banks/{bank_id}/parameter-sets/{set_id}")
def list_parameters(
    bank_id: str, set_id: str, db: Db, me: Me, paging: Paging
) -> Listing[runs.ItemValues]:
    """Each item's parameters in one set: a publication's, or a run's base or proposal."""
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        page = runs.list_values(session, bank, set_id, paging.window)
    return paging.listing(page, lambda values: values)
