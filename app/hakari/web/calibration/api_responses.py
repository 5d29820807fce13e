"""Answers in and out of a bank, as files."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Response, UploadFile
from pydantic import BaseModel

from hakari.formats.responses.reading import ResponseOptions
from hakari.formats.tables.writing import SheetFormat
from hakari.services.banks import banks
from hakari.services.calibration import response_files
from hakari.services.calibration.response_files import export_responses
from hakari.web.http.auth import Me
from hakari.web.http.deps import Db, Now
from hakari.web.http.lists import Listing, Paging
from hakari.web.http.transfers import export_reply, received
from hakari.web.items.api_files import A_FILE, DryRun

router = APIRouter(prefix="/banks/{bank_id}", tags=["files"])


class ImportOut(BaseModel):
    id: str
    name: str
    persons: int
    answers: int
    created_at: datetime


@router.post("/imports/responses")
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


@router.get("/imports/responses")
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


@router.delete("/imports/responses/{import_id}", status_code=204)
def remove_import(bank_id: str, import_id: str, db: Db, me: Me, now: Now) -> None:
    """Remove a file's answers. The next calibration is made without them."""
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, me)
        response_files.remove_import(session, bank, import_id, user=me, now=now)


@router.get(
    "/exports/responses", response_class=Response, responses=A_FILE, summary="Export responses"
)
def export(bank_id: str, db: Db, me: Me, format: SheetFormat = "csv") -> Response:
    """The answers that calibration counts, as 1 and 0, for R or `hakari calibrate`."""
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        return export_reply(export_responses(session, bank, format), f"{bank.name} responses")
