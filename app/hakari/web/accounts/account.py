"""One's own account: signing in and out, a one-time link, the password and API tokens."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from hakari.errors import (
    HakariError,
    InvalidError,
    TooManyError,
    UnauthorizedError,
    UnavailableError,
    field_error,
)
from hakari.messages import Message
from hakari.models import User
from hakari.services.accounts import invitations, passwords, signing_in, tokens, users
from hakari.services.fields import parse
from hakari.web.http.cookies import delete_cookie, read_cookie, set_cookie
from hakari.web.http.deps import Db, Now, Typed
from hakari.web.http.forms import acted, local_path, see
from hakari.web.http.problems import status_of
from hakari.web.http.rate_limits import address_of
from hakari.web.http.staff import (
    FIRST_PAGE,
    LOGIN_COOKIE,
    Sent,
    Shown,
    Staff,
    confirm,
    done,
    faults,
    page,
    typed,
    visitor,
)
from hakari.web.http.templating import render

router = APIRouter()

_DEVICE_COOKIE = "hakari_browser"
_DEVICE_KEPT_SECONDS = 365 * 24 * 3600


@router.get("/sign-in")
def sign_in_form(request: Request, db: Db, now: Now, back: str = FIRST_PAGE) -> Response:
    if visitor(request, db, now):
        return see(local_path(back))
    return _sign_in_page(request, db, back)


@router.post("/sign-in")
def sign_in(
    request: Request,
    db: Db,
    now: Now,
    name: Typed = "",
    password: Typed = "",
    back: Typed = FIRST_PAGE,
) -> Response:
    reply, device = see(local_path(back)), read_cookie(request, _DEVICE_COOKIE)
    try:
        with signing_in.as_user(
            db, name, password, address=address_of(request), device=device, now=now
        ) as (session, user):
            _keep_signed_in(request, reply, session, user, now)
    except (UnauthorizedError, TooManyError, UnavailableError) as error:
        return _sign_in_page(request, db, back, name, error)
    return reply


@router.post("/sign-out")
def sign_out(request: Request, db: Db, _: Staff) -> Response:
    with db.writing() as session:
        signing_in.close_login(session, read_cookie(request, LOGIN_COOKIE))
    reply = see("/sign-in")
    delete_cookie(request, reply, LOGIN_COOKIE)
    return reply


@router.get("/welcome/{secret}")
def welcome(secret: str, request: Request, db: Db, now: Now) -> Response:
    """Opening a link does not use it up, as mail programs open links by themselves."""
    return _welcome_page(request, db, secret, now)


@router.post("/welcome/{secret}")
def accept(
    secret: str,
    request: Request,
    db: Db,
    now: Now,
    name: Typed = "",
    password: Typed = "",
    again: Typed = "",
) -> Response:
    reply = see(FIRST_PAGE)
    try:
        _check_repeated(password, again)
        accepted = signing_in.as_invited(db, secret, name=name, password=password, now=now)
        with accepted as (session, user):
            _keep_signed_in(request, reply, session, user, now)
    except HakariError as error:
        return _welcome_page(request, db, secret, now, name, error)
    return reply


def _check_repeated(password: str, again: str) -> None:
    if password != again:
        raise field_error("again", Message("The two passwords differ. Type them both again."))


def _keep_signed_in(
    request: Request, reply: Response, session: Session, user: User, now: datetime
) -> None:
    signing_in.close_login(session, read_cookie(request, LOGIN_COOKIE))
    set_cookie(request, reply, LOGIN_COOKIE, signing_in.open_login(session, user, now))
    device = signing_in.new_device_cookie(user)
    set_cookie(
        request, reply, _DEVICE_COOKIE, device, path="/sign-in", max_age=_DEVICE_KEPT_SECONDS
    )


def _sign_in_page(
    request: Request, db: Db, back: str, name: str = "", error: HakariError | None = None
) -> Response:
    with db.reading() as session:
        has_admin = users.has_admin(session)
    return render(
        request,
        "accounts/sign_in.html",
        status=status_of(error) if error else 200,
        has_admin=has_admin,
        back=back,
        name=name,
        **faults(error),
    )


def _welcome_page(
    request: Request,
    db: Db,
    secret: str,
    now: datetime,
    name: str = "",
    error: HakariError | None = None,
) -> Response:
    with db.reading() as session:
        user = invitations.invited(session, secret, now)
    return render(
        request,
        "accounts/welcome.html",
        status=status_of(error) if error else 200,
        user=user,
        name=name,
        shortest=passwords.SHORTEST,
        **faults(error),
    )


@router.get("/account")
def account(request: Request, db: Db, me: Staff, window: Shown) -> Response:
    return _account_page(request, db, me, window)


@router.post("/account/password")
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
        _check_repeated(new, again)
        changing = signing_in.with_new_password(db, me, current=current, new=new, now=now)
        with changing as (session, user):
            _keep_signed_in(request, reply, session, user, now)
    except (InvalidError, TooManyError, UnavailableError) as error:
        return _account_page(request, db, me, window, error=error)
    return reply


@router.post("/account/tokens")
def create_token(
    request: Request, db: Db, me: Staff, form: Sent, window: Shown, now: Now
) -> Response:
    sent = typed(form, "label")
    try:
        new = parse(tokens.NewToken, sent)
    except InvalidError as error:
        return _account_page(request, db, me, window, error=error, **sent)
    with db.writing() as session:
        _, secret = tokens.issue_token(session, me, label=new.label, by=me, now=now)
    acted(request)
    return _account_page(request, db, me, window, secret=secret)


@router.get("/account/tokens/{token_id}/revoke")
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


@router.post("/account/tokens/{token_id}/revoke")
def revoke(token_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        holder_id = tokens.revoke_token(session, token_id, user=me, now=now).id
    return done(request, _listed_at(holder_id, me), Message("The token was revoked."))


def _listed_at(holder_id: str, me: Staff) -> str:
    return "/account" if holder_id == me.id else f"/people/{holder_id}"


def _account_page(request: Request, db: Db, me: Staff, window: Shown, **values: Any) -> Response:
    with db.reading() as session:
        listed = tokens.list_tokens(session, me, window)
    values = {"secret": None, "label": "", "shortest": passwords.SHORTEST, **values}
    return page(request, "accounts/account.html", tokens=listed, window=window, **values)
