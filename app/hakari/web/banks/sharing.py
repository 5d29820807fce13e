"""Who shares a bank."""

from fastapi import APIRouter, Request, Response

from hakari.errors import HakariError, InvalidError
from hakari.messages import Message
from hakari.services.accounts import users
from hakari.services.banks import banks, sharing
from hakari.services.fields import parse
from hakari.services.paging import Window
from hakari.web.http.deps import Db, Now
from hakari.web.http.staff import Sent, Staff, confirm, done, page, typed

router = APIRouter(prefix="/banks/{bank_id}/sharing")


@router.get("")
def shares(bank_id: str, request: Request, db: Db, me: Staff) -> Response:
    return _page(request, db, bank_id, me)


@router.post("")
def share(bank_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now) -> Response:
    sent = typed(form, "name")
    try:
        new = parse(sharing.NewShare, sent)
        with db.writing() as session:
            name = sharing.share(session, bank_id, new, user=me, now=now).name
    except InvalidError as error:
        return _page(request, db, bank_id, me, error, **sent)
    shared = Message('The bank was shared with "{name}".', name=name)
    return done(request, f"/banks/{bank_id}/sharing", shared)


@router.get("/{user_id}/stop")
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


@router.post("/{user_id}/stop")
def stop(bank_id: str, user_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        sharing.stop(session, bank_id, user_id, user=me, now=now)
    return done(request, f"/banks/{bank_id}/sharing", Message("They no longer share this bank."))


def _page(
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
