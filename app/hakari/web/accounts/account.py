"""One's own password and API tokens."""

from typing import Any

from fastapi import APIRouter, Request, Response

from hakari.errors import InvalidError, TooManyError, UnavailableError
from hakari.messages import Message
from hakari.services.accounts import passwords, signing_in, tokens
from hakari.services.fields import parse
from hakari.web.accounts.signing_in import check_repeated, keep_signed_in
from hakari.web.http.deps import Db, Now
from hakari.web.http.forms import acted
from hakari.web.http.staff import Sent, Shown, Staff, confirm, done, page, typed

router = APIRouter(prefix="/account")


@router.get("")
def account(request: Request, db: Db, me: Staff, window: Shown) -> Response:
    return _page(request, db, me, window)


@router.post("/password")
def change_password(
    request: Request, db: Db, me: Staff, form: Sent, window: Shown, now: Now
) -> Response:
    current, new, again = (str(form.get(n, "")) for n in ("current_password", "password", "again"))
    changed = Message(
        "Your password was changed. Your other browsers were signed out, and any API tokens were "
        "revoked."
    )
    reply = done(request, "/account", changed)
    try:
        check_repeated(new, again)
        changing = signing_in.with_new_password(db, me, current=current, new=new, now=now)
        with changing as (session, user):
            keep_signed_in(request, reply, session, user, now)
    except (InvalidError, TooManyError, UnavailableError) as error:
        return _page(request, db, me, window, error=error)
    return reply


@router.post("/tokens")
def create_token(
    request: Request, db: Db, me: Staff, form: Sent, window: Shown, now: Now
) -> Response:
    sent = typed(form, "label")
    try:
        new = parse(tokens.NewToken, sent)
    except InvalidError as error:
        return _page(request, db, me, window, error=error, **sent)
    with db.writing() as session:
        _, secret = tokens.issue_token(session, me, label=new.label, by=me, now=now)
    acted(request)
    return _page(request, db, me, window, secret=secret)


@router.get("/tokens/{token_id}/revoke")
def ask_to_revoke(token_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        token = tokens.get_token(session, token_id, me)
    return confirm(
        request,
        Message('Revoke the token "{label}"?', label=token.label),
        Message("Any program that uses it is shut out at once. This cannot be undone."),
        button=Message("Revoke the token"),
        back=_listed_at(token.user_id, me),
    )


@router.post("/tokens/{token_id}/revoke")
def revoke(token_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        holder_id = tokens.revoke_token(session, token_id, user=me, now=now).id
    return done(request, _listed_at(holder_id, me), Message("The token was revoked."))


def _listed_at(holder_id: str, me: Staff) -> str:
    return "/account" if holder_id == me.id else f"/people/{holder_id}"


def _page(request: Request, db: Db, me: Staff, window: Shown, **values: Any) -> Response:
    with db.reading() as session:
        listed = tokens.list_tokens(session, me, window)
    values = {"secret": None, "label": "", "shortest": passwords.SHORTEST, **values}
    return page(request, "accounts/account.html", tokens=listed, window=window, **values)
