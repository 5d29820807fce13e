"""A bank's files: templates, exports and uploads. An upload is stored until it is confirmed."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter, Request, Response

from hakari.errors import ConflictError, HakariError, InvalidError, TooLargeError
from hakari.formats.questions.types import Ambiguity, ExportFormat, ItemOptions
from hakari.formats.responses.reading import ResponseOptions
from hakari.formats.tables.writing import SheetFormat
from hakari.messages import Message
from hakari.models import Bank, User
from hakari.questions.markup.media import inline_media
from hakari.services import uploads
from hakari.services.attempts.caches import render_item
from hakari.services.banks import banks
from hakari.services.calibration import response_files
from hakari.services.calibration.response_files import export_responses, import_responses
from hakari.services.items import files, saving
from hakari.services.items.files import Template
from hakari.services.items.planning import EarlierAnswers
from hakari.services.paging import Window
from hakari.web.http.deps import Db, Now
from hakari.web.http.forms import from_query, reading_query, see
from hakari.web.http.staff import Sent, Shown, Staff, confirm, done, page
from hakari.web.http.templating import language_of
from hakari.web.http.transfers import export_reply, received

router = APIRouter(prefix="/banks/{bank_id}")


@router.get("/files")
def show_files(bank_id: str, request: Request, db: Db, me: Staff, window: Shown) -> Response:
    return files_page(request, db, bank_id, me, window)


@router.get("/files/templates/{what}")
def template(
    bank_id: str, what: Template, request: Request, db: Db, me: Staff, format: SheetFormat = "csv"
) -> Response:
    with db.reading() as session:
        bank = banks.get_bank(session, bank_id, me)
        export = files.template(session, bank, what, format, language_of(request))
    return export_reply(export, f"{what} template")


@router.get("/files/export/items")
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
        export = files.export_items(
            session, bank, format, retired=retired, language=language_of(request)
        )
    if anyway or not export.losses:
        return export_reply(export, bank.name)
    manages = banks.may_manage(bank, me)
    return page(request, "items/losses.html", bank=bank, manages=manages, losses=export.losses)


@router.get("/files/export/responses")
def export_answers(bank_id: str, db: Db, me: Staff, format: SheetFormat = "csv") -> Response:
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        return export_reply(export_responses(session, bank, format), f"{bank.name} responses")


@router.get("/files/imported/{import_id}/remove")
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


@router.post("/files/imported/{import_id}/remove")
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


@dataclass(frozen=True)
class _ItemSettings(ItemOptions):
    earlier_answers: EarlierAnswers = "auto"
    taken_codes: Literal["replace", "add"] = "add"


@router.post("/uploads/{what}")
def upload(
    bank_id: str,
    what: Literal["items", "responses"],
    request: Request,
    db: Db,
    me: Staff,
    form: Sent,
    window: Shown,
    now: Now,
) -> Response:
    try:
        file = received(form.get(what), what)
    except InvalidError as error:
        return files_page(request, db, bank_id, me, window, error)
    file_id = uploads.keep(db, bank_id, file, user=me, now=now)
    return see(f"/banks/{bank_id}/uploads/{what}/{file_id}")


@router.get("/uploads/items/{file_id}")
def preview_items(
    bank_id: str, file_id: str, request: Request, db: Db, me: Staff, window: Shown, now: Now
) -> Response:
    return _items_preview(request, db, bank_id, file_id, me, window, now)


def _items_preview(
    request: Request,
    db: Db,
    bank_id: str,
    file_id: str,
    me: User,
    window: Window,
    now: datetime,
    error: HakariError | None = None,
) -> Response:
    bank, file = _waiting(db, bank_id, file_id, me, now)
    options = from_query(_ItemSettings, request)
    values: dict[str, Any] = {"bank": bank, "file": file, "file_id": file_id, "options": options}
    try:
        found = files.preview(
            db, bank_id, file, options, earlier_answers=options.earlier_answers, user=me
        )
    except (InvalidError, TooLargeError) as refusal:
        return page(request, "items/upload_items.html", refusal=refusal, **values)
    changes = found.plan.changes
    unsaved_media = {image.digest: image for image in found.media}
    asked = [error for error in found.read.errors if isinstance(error, Ambiguity)]
    return page(
        request,
        "items/upload_items.html",
        error=error,
        refusal=None,
        previewed=saving.overwritten_digest(found.plan),
        read=found.read,
        preview=found.read.preview,
        doubt=asked[0] if asked else None,
        may_take_the_rest=files.may_take_the_rest(found.read),
        outcomes=Counter(change.outcome for change in changes),
        summary=saving.summarise(found.plan),
        plan=found.plan,
        changes=window.within(found.plan.gravest_first),
        window=window,
        word=lambda item: render_item(inline_media(item, unsaved_media)),
        **values,
    )


@router.post("/uploads/items/{file_id}")
def take_items(
    bank_id: str,
    file_id: str,
    request: Request,
    db: Db,
    me: Staff,
    form: Sent,
    window: Shown,
    now: Now,
) -> Response:
    _, file = _waiting(db, bank_id, file_id, me, now)
    if query := reading_query(_ItemSettings, request, form):
        return see(f"{request.url.path}?{query}")
    options = from_query(_ItemSettings, request)
    try:
        taken = files.take(
            db,
            bank_id,
            file,
            options,
            partial="partial" in form,
            earlier_answers=options.earlier_answers,
            previewed=str(form.get("previewed", "")) or None,
            user=me,
            now=now,
        )
    except ConflictError as error:
        return _items_preview(request, db, bank_id, file_id, me, window, now, error)
    _discard(db, file_id, me)
    outcomes = Counter(change.outcome for change in taken.plan.changes)
    imported = Message(
        "The file was imported. New questions: {new}. Changed: {changed}.",
        new=outcomes["new"],
        changed=outcomes["changed"],
    )
    return done(request, f"/banks/{bank_id}", imported)


@router.get("/uploads/responses/{file_id}")
def preview_responses(
    bank_id: str, file_id: str, request: Request, db: Db, me: Staff, window: Shown, now: Now
) -> Response:
    bank, file = _waiting(db, bank_id, file_id, me, now)
    options = from_query(ResponseOptions, request)
    values: dict[str, Any] = {"bank": bank, "file": file, "file_id": file_id, "options": options}
    try:
        found = import_responses(db, bank_id, file, options, dry_run=True, user=me, now=now)
    except (InvalidError, TooLargeError) as refusal:
        return page(request, "calibration/upload_responses.html", refusal=refusal, **values)
    return page(
        request,
        "calibration/upload_responses.html",
        refusal=None,
        found=found,
        preview=found.preview,
        columns=window.within(found.items),
        window=window,
        **values,
    )


@router.post("/uploads/responses/{file_id}")
def take_responses(
    bank_id: str, file_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now
) -> Response:
    _, file = _waiting(db, bank_id, file_id, me, now)
    if query := reading_query(ResponseOptions, request, form):
        return see(f"{request.url.path}?{query}")
    options = from_query(ResponseOptions, request)
    taken = import_responses(db, bank_id, file, options, dry_run=False, user=me, now=now)
    _discard(db, file_id, me)
    imported = Message(
        "The file was imported. People: {persons}. Answers: {answers}.",
        persons=taken.persons,
        answers=taken.answers,
    )
    return done(request, f"/banks/{bank_id}/files", imported)


@router.post("/uploads/cancel/{file_id}")
def cancel(bank_id: str, file_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        banks.get_managed_bank(session, bank_id, me)
    _discard(db, file_id, me)
    return done(request, f"/banks/{bank_id}/files", Message("Nothing was imported."))


def _waiting(
    db: Db, bank_id: str, file_id: str, me: User, now: datetime
) -> tuple[Bank, uploads.File]:
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        return bank, uploads.fetch(session, bank, file_id, user=me, now=now)


def _discard(db: Db, file_id: str, me: User) -> None:
    with db.writing() as session:
        uploads.discard(session, file_id, user=me)
