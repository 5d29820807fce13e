"""The list of banks, and a bank's questions, settings and sharing."""

from fastapi import APIRouter, Request, Response

from hakari.errors import HakariError, InvalidError
from hakari.messages import Message
from hakari.models import Bank, User
from hakari.services.accounts import users
from hakari.services.banks import banks, sharing
from hakari.services.classes import classes
from hakari.services.fields import NAME_LIMIT, parse
from hakari.services.items.saving import copy_bank
from hakari.services.items.searching import Search, search_items
from hakari.services.paging import Window
from hakari.web.http.deps import Db, Now
from hakari.web.http.forms import ChangedError, check_unchanged, from_query
from hakari.web.http.staff import Sent, Shown, Staff, confirm, done, page, typed
from hakari.web.http.templating import language_of, say

router = APIRouter(prefix="/banks")


@router.get("")
def list_banks(request: Request, db: Db, me: Staff, window: Shown) -> Response:
    return _list_page(request, db, me, window)


@router.post("")
def create(request: Request, db: Db, me: Staff, window: Shown, form: Sent, now: Now) -> Response:
    sent = typed(form, "name")
    try:
        new = parse(banks.NewBank, sent)
    except InvalidError as error:
        return _list_page(request, db, me, window, error, **sent)
    with db.writing() as session:
        bank_id = banks.create_bank(session, new, owner=me, now=now).id
    return done(request, f"/banks/{bank_id}", Message("The bank was created."))


@router.post("/{bank_id}/copy")
def copy(bank_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.reading() as session:
        name = banks.get_bank(session, bank_id, me).name
    name = say(request, Message("Copy of {name}", name=name))[:NAME_LIMIT]
    copy_id = copy_bank(db, bank_id, name=name, user=me, now=now)
    yours = Message("This copy is yours. Change what you like, or make a test from it.")
    return done(request, f"/banks/{copy_id}", yours)


@router.get("/{bank_id}")
def questions(bank_id: str, request: Request, db: Db, me: Staff, window: Shown) -> Response:
    search = from_query(Search, request)
    with db.reading() as session:
        bank = banks.get_bank(session, bank_id, me)
        found = search_items(session, bank, search, window)
    return page(
        request,
        "banks/questions.html",
        bank=bank,
        manages=banks.may_manage(bank, me),
        search=search,
        found=found,
        topics=[(topic, topic) for topic in found.topics],
        window=window,
    )


@router.get("/{bank_id}/settings")
def settings(bank_id: str, request: Request, db: Db, me: Staff) -> Response:
    return _settings_page(request, db, bank_id, me)


@router.post("/{bank_id}/settings")
def change(bank_id: str, request: Request, db: Db, me: Staff, form: Sent) -> Response:
    sent: dict[str, object] = {name: name in form for name in ("auto_calibrate", "needs_approval")}
    sent["name"] = typed(form, "name").get("name", "")
    try:
        wanted = parse(banks.BankChange, sent)
        with db.writing() as session:
            bank = banks.lock_managed_bank(session, bank_id, me)
            check_unchanged(request, sent, _stored_settings(bank))
            banks.change_bank(bank, wanted)
    except InvalidError as error:
        return _settings_page(request, db, bank_id, me, error, sent)
    except ChangedError as error:
        return _settings_page(request, db, bank_id, me, error, error.values)
    return done(request, f"/banks/{bank_id}/settings", Message("The settings were saved."))


@router.get("/{bank_id}/delete")
def ask_to_delete(bank_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        if refusal := banks.refusal_to_delete(session, bank, me):
            raise refusal
    return confirm(
        request,
        Message('Delete the bank "{name}"?', name=bank.name),
        Message(
            "Its questions, their history and its imported answers are deleted for good. To keep "
            "the questions, export them first."
        ),
        button=Message("Delete the bank"),
        back=f"/banks/{bank.id}/settings",
    )


@router.post("/{bank_id}/delete")
def delete(bank_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        banks.delete_bank(session, bank_id, user=me, now=now)
    return done(request, "/banks", Message("The bank was deleted."))


@router.get("/{bank_id}/sharing")
def shares(bank_id: str, request: Request, db: Db, me: Staff) -> Response:
    return _sharing_page(request, db, bank_id, me)


@router.post("/{bank_id}/sharing")
def share(bank_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now) -> Response:
    sent = typed(form, "name")
    try:
        new = parse(sharing.NewShare, sent)
        with db.writing() as session:
            name = sharing.share(session, bank_id, new, user=me, now=now).name
    except InvalidError as error:
        return _sharing_page(request, db, bank_id, me, error, **sent)
    shared = Message('The bank was shared with "{name}".', name=name)
    return done(request, f"/banks/{bank_id}/sharing", shared)


@router.get("/{bank_id}/sharing/{user_id}/stop")
def ask_to_stop(bank_id: str, user_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        bank = sharing.get_bank_to_share(session, bank_id, me)
        colleague = sharing.get_colleague(session, bank, user_id)
    return confirm(
        request,
        Message('Stop sharing this bank with "{name}"?', name=colleague.name),
        Message("They can no longer open it. The tests that they have made from it go on working."),
        button=Message("Stop sharing"),
        back=f"/banks/{bank.id}/sharing",
    )


@router.post("/{bank_id}/sharing/{user_id}/stop")
def stop_sharing(
    bank_id: str, user_id: str, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    with db.writing() as session:
        sharing.stop(session, bank_id, user_id, user=me, now=now)
    return done(request, f"/banks/{bank_id}/sharing", Message("They no longer share this bank."))


def _list_page(
    request: Request,
    db: Db,
    me: User,
    window: Window,
    error: HakariError | None = None,
    name: str = "",
) -> Response:
    with db.reading() as session:
        own = banks.list_banks(session, me, window, starter=False)
        starters = banks.list_banks(session, me, Window(), starter=True).rows
        owners = banks.owner_names(session, [bank for bank, _ in own.rows])
        taught = [] if own.rows else classes.list_classes(session, me, window).rows
    return page(
        request,
        "banks/list.html",
        error=error,
        banks=own,
        owners=owners,
        taught=[school_class for school_class, _ in taught],
        starters=sorted(starters, key=lambda one: one[0].starter_language != language_of(request)),
        window=window,
        name=name,
    )


def _stored_settings(bank: Bank) -> dict[str, object]:
    return {name: getattr(bank, name) for name in banks.BankChange.model_fields}


def _settings_page(
    request: Request,
    db: Db,
    bank_id: str,
    me: User,
    error: HakariError | None = None,
    sent: dict[str, object] | None = None,
) -> Response:
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        refusal = banks.refusal_to_delete(session, bank, me)
    return page(
        request,
        "banks/settings.html",
        error=error,
        bank=bank,
        values=sent or bank,
        holds=_stored_settings(bank),
        refusal=refusal,
    )


def _sharing_page(
    request: Request,
    db: Db,
    bank_id: str,
    me: Staff,
    error: HakariError | None = None,
    name: str = "",
) -> Response:
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        owner = users.get_user(session, bank.owner_id) if bank.owner_id else None
        colleagues = sharing.list_colleagues(session, bank, Window()).rows
    return page(
        request,
        "banks/sharing.html",
        error=error,
        bank=bank,
        owner=owner,
        colleagues=colleagues,
        may_share=sharing.may_share(bank, me),
        name=name,
    )
