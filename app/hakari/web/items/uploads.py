"""Uploading a file: it waits in the database between its preview and its confirmation."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter, Request, Response

from hakari.errors import InvalidError, TooLargeError
from hakari.formats.questions.types import Ambiguity, ItemOptions
from hakari.formats.responses.reading import ResponseOptions
from hakari.messages import Message
from hakari.models import Bank, User
from hakari.questions.markup.images import inline_images
from hakari.services import uploads
from hakari.services.attempts.caches import render_item
from hakari.services.banks import banks
from hakari.services.calibration.response_files import import_responses
from hakari.services.items import importing, saving
from hakari.services.items.planning import EarlierAnswers
from hakari.web.http.deps import Db, Now
from hakari.web.http.forms import from_query, reading_query, see
from hakari.web.http.staff import Sent, Shown, Staff, done, page
from hakari.web.http.transfers import received
from hakari.web.items.files import files_page

router = APIRouter(prefix="/banks/{bank_id}/uploads")


@dataclass(frozen=True)
class _ItemSettings(ItemOptions):
    earlier_answers: EarlierAnswers = "auto"
    taken_codes: Literal["replace", "add"] = "add"


@router.post("/{what}")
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


@router.get("/items/{file_id}")
def preview_items(
    bank_id: str, file_id: str, request: Request, db: Db, me: Staff, window: Shown, now: Now
) -> Response:
    bank, file = _waiting(db, bank_id, file_id, me, now)
    options = from_query(_ItemSettings, request)
    values: dict[str, Any] = {"bank": bank, "file": file, "file_id": file_id, "options": options}
    try:
        found = importing.preview(
            db, bank_id, file, options, earlier_answers=options.earlier_answers, user=me
        )
    except (InvalidError, TooLargeError) as refusal:
        return page(request, "items/upload_items.html", refusal=refusal, **values)
    changes = found.plan.changes
    unsaved_images = {image.digest: image for image in found.images}
    asked = [error for error in found.read.errors if isinstance(error, Ambiguity)]
    return page(
        request,
        "items/upload_items.html",
        refusal=None,
        read=found.read,
        preview=found.read.preview,
        doubt=asked[0] if asked else None,
        may_take_the_rest=importing.may_take_the_rest(found.read),
        outcomes=Counter(change.outcome for change in changes),
        summary=saving.summarise(found.plan),
        plan=found.plan,
        changes=window.within(found.plan.gravest_first),
        window=window,
        word=lambda item: render_item(inline_images(item, unsaved_images)),
        **values,
    )


@router.post("/items/{file_id}")
def take_items(
    bank_id: str, file_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now
) -> Response:
    _, file = _waiting(db, bank_id, file_id, me, now)
    if query := reading_query(_ItemSettings, request, form):
        return see(f"{request.url.path}?{query}")
    options, partial = from_query(_ItemSettings, request), "partial" in form
    earlier = options.earlier_answers
    taken = importing.take(
        db, bank_id, file, options, partial=partial, earlier_answers=earlier, user=me, now=now
    )
    _discard(db, file_id, me)
    outcomes = Counter(change.outcome for change in taken.plan.changes)
    imported = Message(
        "The file was imported. New questions: {new}. Changed: {changed}.",
        new=outcomes["new"],
        changed=outcomes["changed"],
    )
    return done(request, f"/banks/{bank_id}", imported)


@router.get("/responses/{file_id}")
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


@router.post("/responses/{file_id}")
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


@router.post("/cancel/{file_id}")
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
