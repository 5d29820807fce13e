"""Writing and editing a question."""

from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from starlette.datastructures import FormData, UploadFile

from hakari.errors import ConflictError, HakariError, InvalidError, Problem, field_error
from hakari.messages import Message
from hakari.models import BankItem, User
from hakari.questions.comparing import is_another_question
from hakari.questions.item import Content, Item, parse_item
from hakari.questions.markup.checks import text_faults
from hakari.questions.markup.media import clean_media
from hakari.questions.variants.filling import field_of, formula_size
from hakari.services.attempts.caches import render_item
from hakari.services.banks import banks, media
from hakari.services.items import editing, passages, reading
from hakari.services.items.planning import EarlierAnswers
from hakari.services.secrets import new_secret
from hakari.web.http.deps import Db, Now
from hakari.web.http.forms import see
from hakari.web.http.staff import Sent, Staff, done, page
from hakari.web.http.templating import render
from hakari.web.http.transfers import received
from hakari.web.items import passage_fields
from hakari.web.items.form import ItemForm, not_saved
from hakari.web.items.trial import trial_of

router = APIRouter(prefix="/banks/{bank_id}")

_EARLIER: dict[str, EarlierAnswers] = {"keep": "keep", "afresh": "afresh"}


@router.get("/items/new")
def new(
    bank_id: str,
    request: Request,
    db: Db,
    me: Staff,
    topic: str = "",
    passage: str = "",
    blank: str = "",
) -> Response:
    """Each blank form has its own address, so Back after Save edits the question, not a copy."""
    if row := _written_on(db, bank_id, me, blank):
        return see(f"/banks/{bank_id}/items/{row.id}/edit")
    if not blank:
        return see(
            f"{request.url.path}?{request.url.include_query_params(blank=new_secret()).query}"
        )
    return _page(request, db, bank_id, me, ItemForm.new(topic, passage, blank))


@router.post("/items/new")
def create(bank_id: str, request: Request, db: Db, me: Staff, sent: Sent, now: Now) -> Response:
    form = ItemForm.sent(sent)
    blank, choose_code = form.values["blank"], not form.values["code"].strip()
    try:
        _take_media(db, bank_id, me, form, sent)
        if row := _written_on(db, bank_id, me, blank):  # a second tab, or a page that was resent
            form.values["blank"] = new_secret()
            raise ConflictError(
                'This form has already been saved, as the question "{code}". To change that '
                "question, open it in the bank. To add another, save again.",
                code=row.code,
            )
        item = form.to_item(None)
        _check_passage(db, bank_id, me, form)
        row = editing.create(
            db, bank_id, item, choose_code=choose_code, blank=blank, user=me, now=now
        )
    except (InvalidError, ConflictError) as error:
        return _page(request, db, bank_id, me, form, error)
    kept = {"topic": item.topic} | ({"passage": item.passage.code} if item.passage else {})
    onward = f"new?{urlencode(kept)}" if "another" in sent else row.id
    saved = Message('The question "{code}" was saved.', code=row.code)
    return done(request, f"/banks/{bank_id}/items/{onward}", saved)


@router.get("/items/{item_id}/edit")
def edit(bank_id: str, item_id: str, request: Request, db: Db, me: Staff) -> Response:
    record = _record(db, bank_id, item_id, me)
    form = ItemForm.of(record.item, item_id=item_id, version=editing.version_of(record.row))
    return _page(request, db, bank_id, me, form)


@router.post("/items/{item_id}/edit")
def save(
    bank_id: str, item_id: str, request: Request, db: Db, me: Staff, sent: Sent, now: Now
) -> Response:
    form, before = ItemForm.sent(sent), _record(db, bank_id, item_id, me)
    form.values["item_id"], earlier = item_id, _EARLIER.get(form.values["earlier_answers"], "auto")
    try:
        _take_media(db, bank_id, me, form, sent)
        editing.check_version(before.row, form.values["version"])
        item = form.to_item(before.item)
        _check_passage(db, bank_id, me, form)
        if earlier == "auto" and before.answer_count and (why := _what_changed(before.item, item)):
            raise not_saved([Problem("earlier_answers", why)])
        outcome = editing.save_edit(
            db,
            bank_id,
            item_id,
            item,
            version=form.values["version"],
            earlier_answers=earlier,
            user=me,
            now=now,
        )
    except (InvalidError, ConflictError) as error:
        return _page(request, db, bank_id, me, form, error)
    saved = Message('The question "{code}" was saved.', code=item.code)
    if outcome.edited_passages:
        saved = Message(
            'The question "{code}" was saved, and the passage has changed for all its questions.',
            code=item.code,
        )
    return done(request, f"/banks/{bank_id}/items/{item_id}", saved)


@router.post("/editor")
def redraw(bank_id: str, request: Request, db: Db, me: Staff, sent: Sent) -> Response:
    """The buttons that save nothing: preview, add an option and add an image."""
    form = ItemForm.sent(sent)
    try:
        _take_media(db, bank_id, me, form, sent, required="add_image" in sent)
    except InvalidError as error:
        return _page(request, db, bank_id, me, form, error)
    return _page(request, db, bank_id, me, form)


@router.post("/editor/preview")
def preview(bank_id: str, request: Request, db: Db, me: Staff, sent: Sent) -> Response:
    with db.reading() as session:
        banks.get_managed_bank(session, bank_id, me)
    return render(request, "items/preview.html", **_preview(db, bank_id, ItemForm.sent(sent)))


def _what_changed(old: Item, new: Item) -> Message | None:
    if not new.same_key(old):
        return Message("You have changed the key. Say what becomes of the earlier answers.")
    if is_another_question(old, new):
        return Message("This looks like another question. Say what becomes of the earlier answers.")
    return None


def _record(db: Db, bank_id: str, item_id: str, me: User) -> reading.ItemRecord:
    with db.reading() as session:
        return reading.get_record(session, banks.get_managed_bank(session, bank_id, me), item_id)


def _written_on(db: Db, bank_id: str, me: User, blank: str) -> BankItem | None:
    with db.reading() as session:
        return editing.written_on(session, banks.get_managed_bank(session, bank_id, me), blank)


def _check_passage(db: Db, bank_id: str, me: User, form: ItemForm) -> None:
    with db.reading() as session:
        taken = passages.question_counts(session, banks.get_managed_bank(session, bank_id, me).id)
    if problems := passage_fields.problems(form.values, taken):
        raise not_saved(problems)


def _take_media(
    db: Db, bank_id: str, me: User, form: ItemForm, sent: FormData, *, required: bool = False
) -> None:
    """Whichever button was pressed, since a page that is drawn again forgets a chosen file."""
    if (isinstance(file := sent.get("image"), UploadFile) and file.filename) or (
        required and not form.values["chosen_image"]
    ):
        with db.reading() as session:
            banks.get_managed_bank(session, bank_id, me)
        try:
            is_sound = "audio/" in (getattr(file, "content_type", None) or "")
            stored = clean_media(received(file).data, sound=is_sound)
        except InvalidError as error:
            raise field_error("image", error.message) from None
        media.store_in_turns(db, [stored])
        form.values["chosen_image"] = stored.address
    if form.values["chosen_image"]:
        form.add_image()


def _preview(db: Db, bank_id: str, form: ItemForm) -> dict[str, Any]:
    draft = form.draft()
    with db.reading() as session:
        draft = passages.as_shown(session, bank_id, draft)
    faults: list[str]
    if draft.variables:
        faults = _variant_faults(draft)
    else:
        faults = [why for text in draft.texts for why in text_faults(text, draft.text_format)]
    if (passage := draft.formatted_passage) and passage.text and passage.text_format:
        faults += text_faults(passage.text, passage.text_format)
    faults += [doubt.why for doubt in draft.doubts()]
    return {
        "wording": render_item(draft),
        "faults": list(dict.fromkeys(faults)),
        "trial": trial_of(item, form.values) if (item := form.whole()) else None,
    }


def _variant_faults(draft: Content) -> list[str]:
    """Those that come from its values. What is only unfinished is left until it is saved."""
    try:
        parse_item(draft.stored() | {"code": "draft"})
    except InvalidError as error:
        fields = draft.stored()
        varying = {"variables", "conditions", *(n for n in fields if formula_size(fields[n]))}
        return [one.why for one in error.problems if field_of(one.where) in varying]
    return []


def _page(
    request: Request,
    db: Db,
    bank_id: str,
    me: User,
    form: ItemForm,
    error: HakariError | None = None,
) -> Response:
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        record = (
            reading.get_record(session, bank, form.values["item_id"])
            if form.values["item_id"].isalnum()
            else None
        )
        topics, groups = editing.topics(session, bank), editing.never_with_names(session, bank)
        question_counts = passages.question_counts(session, bank.id)
    theirs = None
    if record and isinstance(error, ConflictError):
        # Once the other's version has been shown, saving again replaces it knowingly.
        theirs, form.values["version"] = render_item(record.item), editing.version_of(record.row)
    return page(
        request,
        "items/editor.html",
        error=error,
        bank=bank,
        record=record,
        editor=form,
        values=form.values,
        topics=topics,
        groups=groups,
        passages=question_counts,
        theirs=theirs,
        **_preview(db, bank_id, form),
    )
