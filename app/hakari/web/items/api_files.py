"""Questions in and out of a bank, as files."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, Query, Response, UploadFile
from pydantic import BaseModel, SkipValidation

from hakari.errors import Problem
from hakari.formats.questions.types import Ambiguity, ExportFormat, ItemOptions
from hakari.formats.tables.writing import SheetFormat
from hakari.questions.item import FlatItem, parse_item
from hakari.questions.markup.media import clean_media
from hakari.services.attempts.caches import render_item
from hakari.services.banks import banks, media
from hakari.services.items import files, passages, saving
from hakari.services.items.matching import Removal
from hakari.web.http.deps import Db, Now
from hakari.web.http.rest import Listing, Me
from hakari.web.http.transfers import export_reply, received
from hakari.web.items.api import EXAMPLES, EarlierAnswers

router = APIRouter(prefix="/banks/{bank_id}", tags=["files"])

A_FILE: dict[int | str, dict[str, Any]] = {200: {"description": "A file", "content": {"*/*": {}}}}
DryRun = Annotated[bool, Query(description="Say what would happen, and save nothing.")]
WithRetired = Annotated[bool, Query(description="Export the retired items too.")]


class Previewed(BaseModel):
    """`before` is the item that would change, or that has the code which a new one came with."""

    outcome: Literal["new", "changed", "unchanged"]
    key_changes: bool
    replaces: bool
    removes: list[Removal]
    item: FlatItem
    before: FlatItem | None


@dataclass(frozen=True)
class ItemsImported(saving.Saved):
    """`preview` is given by a dry run, and `errors` are what a partial import left out.

    `layout` says what a table's columns were taken for. It can be edited and sent as the option.
    """

    format: str
    encoding: str | None
    layout: str | None
    skipped: list[Problem]
    errors: list[Ambiguity | Problem]
    notes: list[Ambiguity | Problem]
    preview: list[Previewed] | None


class Shown(BaseModel):
    stem_html: str
    passage_html: str | None
    options_html: list[str]
    explanation_html: str
    hint: str | None


class ImageOut(BaseModel):
    url: str


@router.post("/imports/items")
def import_items(
    bank_id: str,
    file: UploadFile,
    options: Annotated[ItemOptions, Depends()],
    db: Db,
    me: Me,
    now: Now,
    dry_run: DryRun = False,
    partial: Annotated[bool, Query(description="Leave out broken entries.")] = False,
    earlier_answers: EarlierAnswers = "auto",
) -> ItemsImported:
    """Import a spreadsheet, or a JSON, GIFT, Aiken, Moodle XML or QTI file.

    A table with only codes and parameters updates the items that have those codes. An error
    that has an `option` goes away once that option is set to one of its `choices`. An error
    that has a `layout` asks for that to be checked, edited and sent as the option of that name.
    """
    sent, earlier = received(file), earlier_answers
    if dry_run:
        done = files.preview(db, bank_id, sent, options, earlier_answers=earlier, user=me)
        files.check(done.read, partial=partial)
    else:
        done = files.take(
            db, bank_id, sent, options, partial=partial, earlier_answers=earlier, user=me, now=now
        )
    entries = (
        Previewed(
            outcome=change.outcome,
            key_changes=change.new_key,
            replaces=change.replaces,
            removes=change.removes,
            item=dict(change.draft.item),
            before=change.before and dict(change.before),
        )
        for change in done.plan.changes
    )
    return ItemsImported(
        **vars(saving.summarise(done.plan)),
        format=done.read.format,
        encoding=done.read.encoding,
        layout=done.read.preview.layout if done.read.preview else None,
        skipped=done.read.skipped,
        errors=done.read.errors,
        notes=done.read.notes,
        preview=list(entries) if dry_run else None,
    )


@router.get("/exports/items", response_class=Response, responses=A_FILE)
def export_items(
    bank_id: str, db: Db, me: Me, format: ExportFormat = "json", retired: WithRetired = False
) -> Response:
    """The bank as a file. JSON keeps everything, with the images inside it.

    The header `Hakari-Losses` counts the kinds of thing that the file could not hold, which
    `/exports/items/losses` lists.
    """
    with db.reading() as session:
        bank = banks.get_bank(session, bank_id, me)
        export = files.export_items(session, bank, format, retired=retired)
        reply = export_reply(export, bank.name)
    reply.headers["Hakari-Losses"] = str(len(export.losses))
    return reply


@router.get("/exports/items/losses")
def export_losses(
    bank_id: str, db: Db, me: Me, format: ExportFormat = "json", retired: WithRetired = False
) -> Listing[Problem]:
    """What an export in this format cannot hold, and of which items."""
    with db.reading() as session:
        bank = banks.get_bank(session, bank_id, me)
        export = files.export_items(session, bank, format, retired=retired)
    return Listing(data=export.losses, next=None)


@router.get("/templates/{what}", response_class=Response, responses=A_FILE)
def download_template(
    bank_id: str, what: files.Template, db: Db, me: Me, format: SheetFormat = "csv"
) -> Response:
    """A table to fill in and import."""
    with db.reading() as session:
        bank = banks.get_bank(session, bank_id, me)
        return export_reply(files.template(session, bank, what, format), f"{what} template")


@router.post("/images", status_code=201)
def add_image(bank_id: str, file: UploadFile, db: Db, me: Me) -> ImageOut:
    """Store a PNG, JPEG, GIF or WebP, or an MP3 or Ogg. An item has it as `![description](url)`."""
    with db.reading() as session:
        banks.get_managed_bank(session, bank_id, me)
    stored = clean_media(received(file).data, sound="audio/" in (file.content_type or ""))
    media.store_in_turns(db, [stored])
    return ImageOut(url=stored.address)


@router.post("/previews")
def preview_item(
    bank_id: str, sent: Annotated[SkipValidation[FlatItem], Body(examples=EXAMPLES)], db: Db, me: Me
) -> Shown:
    """Check one item, and render it as an examinee would see it. Nothing is saved."""
    with db.reading() as session:
        banks.get_managed_bank(session, bank_id, me)
    item = parse_item(sent)
    with db.reading() as session:
        wording = render_item(passages.as_shown(session, bank_id, item))
    return Shown.model_validate(wording, from_attributes=True)
