"""A bank's calibrations, parameter sets and response files, over REST."""

from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, Response, UploadFile
from pydantic import BaseModel

from hakari.formats.responses.reading import ResponseOptions
from hakari.formats.tables.writing import SheetFormat
from hakari.models import Calibration, ParameterSet, Publication
from hakari.services.banks import banks, parameter_sets
from hakari.services.calibration import publishing, response_files, runs
from hakari.services.calibration.response_files import export_responses
from hakari.services.fields import Input, Reference
from hakari.services.jobs import jobs
from hakari.web.http.deps import Db, Now
from hakari.web.http.rest import Listing, Me, Paging
from hakari.web.http.transfers import export_reply, received
from hakari.web.items.api_files import A_FILE, DryRun

router = APIRouter(tags=["calibration"])
files_router = APIRouter(prefix="/banks/{bank_id}", tags=["files"])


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
    """The fields that a run lacks, such as status and progress, are its job's."""
    return CalibrationOut.model_validate(
        {
            name: getattr(run if hasattr(run, name) else run.job, name)
            for name in CalibrationOut.model_fields
        }
    )


def publication_out(row: tuple[Publication, ParameterSet]) -> PublicationOut:
    publication, published_set = row
    return PublicationOut(
        set_id=published_set.id,
        number=published_set.number,
        origin=publication.origin,
        published_at=publication.created_at,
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


class ImportOut(BaseModel):
    id: str
    name: str
    persons: int
    answers: int
    created_at: datetime


@files_router.post("/imports/responses")
def import_responses(
    bank_id: str,
    file: UploadFile,
    options: Annotated[ResponseOptions, Depends()],
    db: Db,
    me: Me,
    now: Now,
    dry_run: DryRun = False,
) -> response_files.Imported:
    """Add answers for calibration: a wide or long table whose items are the bank's codes.

    A file that was imported before, or exported from this bank, is not counted again.
    """
    return response_files.import_responses(
        db, bank_id, received(file), options, dry_run=dry_run, user=me, now=now
    )


@files_router.get("/imports/responses")
def list_imports(bank_id: str, db: Db, me: Me, paging: Paging) -> Listing[ImportOut]:
    """The imported response files, newest first."""
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        return paging.listing(
            response_files.list_imports(session, bank, paging.window),
            lambda one: ImportOut(
                id=one.id,
                name=one.name,
                persons=one.person_count,
                answers=one.answer_count,
                created_at=one.created_at,
            ),
        )


@files_router.delete("/imports/responses/{import_id}", status_code=204)
def remove_import(bank_id: str, import_id: str, db: Db, me: Me, now: Now) -> None:
    """Remove a file's answers. The next calibration is made without them."""
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, me)
        response_files.remove_import(session, bank, import_id, user=me, now=now)


@files_router.get(
    "/exports/responses", response_class=Response, responses=A_FILE, summary="Export responses"
)
def export(bank_id: str, db: Db, me: Me, format: SheetFormat = "csv") -> Response:
    """The answers that calibration counts, as 1 and 0, for R or `hakari calibrate`."""
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        return export_reply(export_responses(session, bank, format), f"{bank.name} responses")
