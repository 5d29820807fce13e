"""A bank's files: what has been imported, templates and exports."""

from fastapi import APIRouter, Request, Response

from hakari.errors import HakariError
from hakari.formats.questions.types import ExportFormat
from hakari.formats.tables.writing import SheetFormat
from hakari.messages import Message
from hakari.models import User
from hakari.services.banks import banks
from hakari.services.calibration import response_files
from hakari.services.calibration.response_files import export_responses
from hakari.services.items import exporting
from hakari.services.items.exporting import Template
from hakari.services.paging import Window
from hakari.web.http.deps import Db, Now
from hakari.web.http.staff import Shown, Staff, confirm, done, page
from hakari.web.http.templating import language_of
from hakari.web.http.transfers import export_reply

router = APIRouter(prefix="/banks/{bank_id}/files")


@router.get("")
def files(bank_id: str, request: Request, db: Db, me: Staff, window: Shown) -> Response:
    return files_page(request, db, bank_id, me, window)


@router.get("/templates/{what}")
def template(
    bank_id: str, what: Template, request: Request, db: Db, me: Staff, format: SheetFormat = "csv"
) -> Response:
    with db.reading() as session:
        bank = banks.get_bank(session, bank_id, me)
        export = exporting.template(session, bank, what, format, language_of(request))
    return export_reply(export, f"{what} template")


@router.get("/export/items")
def export_items(
    bank_id: str,
    request: Request,
    db: Db,
    me: Staff,
    format: ExportFormat = "json",
    retired: bool = False,
    anyway: bool = False,
) -> Response:
    """The file, unless there is first something to say about what it lacks."""
    with db.reading() as session:
        bank = banks.get_bank(session, bank_id, me)
        export = exporting.export_items(
            session, bank, format, retired=retired, language=language_of(request)
        )
    if anyway or not export.losses:
        return export_reply(export, bank.name)
    manages = banks.may_manage(bank, me)
    return page(request, "items/losses.html", bank=bank, manages=manages, losses=export.losses)


@router.get("/export/responses")
def export_answers(bank_id: str, db: Db, me: Staff, format: SheetFormat = "csv") -> Response:
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        return export_reply(export_responses(session, bank, format), f"{bank.name} responses")


@router.get("/imported/{import_id}/remove")
def ask_to_remove(bank_id: str, import_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        file = response_files.get_import(
            session, banks.get_managed_bank(session, bank_id, me), import_id
        )
    return confirm(
        request,
        Message('Remove the answers of "{name}"?', name=file.name),
        Message(
            "The next calibration is made without them. Until then, the questions keep the "
            "difficulties that they have now."
        ),
        button=Message("Remove the answers"),
        back=f"/banks/{bank_id}/files",
    )


@router.post("/imported/{import_id}/remove")
def remove(bank_id: str, import_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, me)
        response_files.remove_import(session, bank, import_id, user=me, now=now)
    return done(request, f"/banks/{bank_id}/files", Message("The answers were removed."))


def files_page(
    request: Request,
    db: Db,
    bank_id: str,
    me: User,
    window: Window,
    error: HakariError | None = None,
) -> Response:
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        imported = response_files.list_imports(session, bank, window)
    return page(
        request, "items/files.html", error=error, bank=bank, imported=imported, window=window
    )
