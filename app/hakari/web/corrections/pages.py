"""Correcting a question's key: choose, preview, confirm."""

from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.datastructures import FormData

from hakari.errors import ConflictError, HakariError, InvalidError
from hakari.messages import Message
from hakari.models import User
from hakari.questions.keys import right_options
from hakari.services.attempts.caches import get_rendered
from hakari.services.banks import banks
from hakari.services.corrections.keys import Effect, correct_key, preview
from hakari.services.corrections.planning import NewKey
from hakari.services.fields import parse
from hakari.services.items.reading import get_item
from hakari.services.paging import Window
from hakari.web.http.deps import Db, Now
from hakari.web.http.staff import Sent, Staff, done, page, typed

router = APIRouter(prefix="/banks/{bank_id}/items/{item_id}/key")

_NAMED = Window(limit=200)
_OF_EVERY_FORM = ("csrf", "once", "here")
_SWITCHES = ("case_sensitive", "wildcards", "reach_back", "keep_imported_marks")


@router.get("")
def choose(
    bank_id: str, item_id: str, request: Request, db: Db, me: Staff, option: int | None = None
) -> Response:
    """option is the one that a flag suggests, counted from 1."""
    return _page(request, db, bank_id, item_id, me, suggested=option)


@router.post("/preview")
def show_effect(
    bank_id: str, item_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now
) -> Response:
    sent = _read(form)
    try:
        with db.reading() as session:
            item = get_item(session, banks.get_managed_bank(session, bank_id, me), item_id)
            effect = preview(session, item, parse(NewKey, sent), _NAMED, user=me, now=now)
    except (InvalidError, ConflictError) as error:
        return _page(request, db, bank_id, item_id, me, sent=sent, error=error)
    previewed = [(name, value) for name, value in form.multi_items() if name not in _OF_EVERY_FORM]
    return _page(request, db, bank_id, item_id, me, sent=sent, effect=effect, previewed=previewed)


@router.post("")
def correct(
    bank_id: str, item_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now
) -> Response:
    sent = _read(form)
    try:
        new = parse(NewKey, sent)
        effect = correct_key(db, bank_id, item_id, new, Window(limit=0), user=me, now=now)
    except (InvalidError, ConflictError) as error:
        return _page(request, db, bank_id, item_id, me, sent=sent, error=error)
    corrected = Message(
        "The key was corrected. Marks changed: {count}.", count=effect.now_right + effect.now_wrong
    )
    return done(request, f"/banks/{bank_id}/items/{item_id}", corrected)


def _read(form: FormData) -> dict[str, Any]:
    """Only a question that is answered by typing has a field of answers."""
    sent: dict[str, Any] = {name: name in form for name in _SWITCHES}
    sent |= typed(form, "revision")
    if "explanation" in form:
        sent["explanation"] = str(form["explanation"]).replace("\r\n", "\n")
    if "answers" not in form:
        return sent | {"options": form.getlist("options")}
    lines = (line.strip() for line in str(form["answers"]).splitlines())
    return sent | {"answers": list(filter(None, lines)), "tolerance": 0} | typed(form, "tolerance")


def _page(
    request: Request,
    db: Db,
    bank_id: str,
    item_id: str,
    me: User,
    *,
    suggested: int | None = None,
    sent: dict[str, Any] | None = None,
    error: HakariError | None = None,
    effect: Effect | None = None,
    previewed: list[tuple[str, Any]] | None = None,
) -> Response:
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        item = get_item(session, bank, item_id)
        wording = get_rendered(session.connection(), bank.id, item.pk, item.revision)
    content = wording.content
    if suggested is not None and not 1 <= suggested <= len(content.options):
        suggested = None
    chosen = [suggested] if suggested else [index + 1 for index in right_options(content)]
    values = (
        {"answers": [], "case_sensitive": False, "wildcards": False}
        | content.model_dump()
        | {"options": list(map(str, chosen)), "reach_back": True}
    )
    values["tolerance"] = content.tolerance_text
    return page(
        request,
        "corrections/key.html",
        error=error,
        bank=bank,
        item=item,
        wording=wording,
        suggested=suggested,
        key=values | (sent or {}),
        effect=effect,
        previewed=previewed,
    )
