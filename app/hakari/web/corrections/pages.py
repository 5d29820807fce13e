"""Correcting a question's key: choose, preview, confirm."""

from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from hakari.errors import ConflictError, HakariError, InvalidError
from hakari.messages import Message
from hakari.models import BankItem, User
from hakari.questions.content import Content, Form
from hakari.services.attempts.caches import get_rendered, render_item
from hakari.services.banks import banks
from hakari.services.corrections.keys import correct_key, preview
from hakari.services.corrections.planning import NewKey, keyed_item
from hakari.services.fields import parse
from hakari.services.items import flags
from hakari.services.items.reading import get_item
from hakari.services.paging import Window
from hakari.web.http.deps import Db, Now
from hakari.web.http.staff import Sent, Staff, done, page
from hakari.web.items.form import text_values

router = APIRouter(prefix="/banks/{bank_id}/items/{item_id}/key")

_NAMED = Window(limit=200)
_OF_EVERY_FORM = ("csrf", "once", "here")
_SWITCHES = ("reach_back", "keep_imported_marks")


@router.get("")
def choose(
    bank_id: str,
    item_id: str,
    request: Request,
    db: Db,
    me: Staff,
    now: Now,
    suggested: Literal["replace", "add"] | None = None,
) -> Response:
    """With suggested, it previews the answer that a flag names: as the key, or added to it."""
    with db.reading() as session:
        item = get_item(session, banks.get_managed_bank(session, bank_id, me), item_id)
        content, answer = _content(session, item), flags.suggested_answer(session, item)
    if not (suggested and answer and (key := content.key_for(answer, as_well=suggested == "add"))):
        return _page(request, db, bank_id, item_id, me)
    form = Content.model_validate(content.corrected(key)).key_to_form()
    form |= {"revision": str(item.revision), "reach_back": "on"}
    return _preview(request, db, bank_id, item_id, me, form, now)


@router.post("/preview")
def show_effect(
    bank_id: str, item_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now
) -> Response:
    return _preview(request, db, bank_id, item_id, me, text_values(form), now)


def _preview(
    request: Request, db: Db, bank_id: str, item_id: str, me: User, sent: Form, now: datetime
) -> Response:
    try:
        with db.reading() as session:
            item = get_item(session, banks.get_managed_bank(session, bank_id, me), item_id)
            new = _new_key(session, item, sent)
            effect = preview(session, item, new, _NAMED, user=me, now=now)
            keyed = render_item(keyed_item(session, item, new))
    except (InvalidError, ConflictError) as error:
        return _page(request, db, bank_id, item_id, me, sent=sent, error=error)
    previewed = [pair for pair in sent.items(multi=True) if pair[0] not in _OF_EVERY_FORM]
    shown = {"effect": effect, "previewed": previewed, "keyed": keyed}
    return _page(request, db, bank_id, item_id, me, sent=sent, shown=shown)


@router.post("")
def correct(
    bank_id: str, item_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now
) -> Response:
    sent = text_values(form)
    try:
        with db.reading() as session:
            item = get_item(session, banks.get_managed_bank(session, bank_id, me), item_id)
            new = _new_key(session, item, sent)
        effect = correct_key(db, bank_id, item_id, new, Window(limit=0), user=me, now=now)
    except (InvalidError, ConflictError) as error:
        return _page(request, db, bank_id, item_id, me, sent=sent, error=error)
    corrected = Message(
        "The key was corrected. Marks changed: {count}.", count=effect.now_right + effect.now_wrong
    )
    return done(request, f"/banks/{bank_id}/items/{item_id}", corrected)


def _content(session: Session, item: BankItem) -> Content:
    return get_rendered(session.connection(), item.bank_id, item.pk, item.revision).content


def _new_key(session: Session, item: BankItem, form: Form) -> NewKey:
    content = _content(session, item)
    sent = {name: name in form for name in _SWITCHES} | content.key_from_form(form)
    sent |= {"revision": form.get("revision") or None, "explanation": form.get("explanation")}
    return parse(NewKey, sent)


def _page(
    request: Request,
    db: Db,
    bank_id: str,
    item_id: str,
    me: User,
    *,
    sent: Form | None = None,
    error: HakariError | None = None,
    shown: dict[str, Any] | None = None,
) -> Response:
    """shown is what key_effect.html needs."""
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        item = get_item(session, bank, item_id)
        wording = get_rendered(session.connection(), bank.id, item.pk, item.revision)
        suggested = flags.suggested_answer(session, item)
    if error:
        error.problems = [wording.content.key_problem(one) for one in error.problems]
    return page(
        request,
        "corrections/key.html",
        error=error,
        bank=bank,
        item=item,
        wording=wording,
        suggested=suggested,
        key=sent or wording.content.key_to_form() | {"reach_back": "on"},
        **(shown or {"effect": None}),
    )
