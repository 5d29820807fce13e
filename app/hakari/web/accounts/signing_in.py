"""Signing in and out, and the page of a one-time link."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from sqlalchemy.orm import Session

from hakari.errors import (
    HakariError,
    TooManyError,
    UnauthorizedError,
    UnavailableError,
    field_error,
)
from hakari.messages import Message
from hakari.models import User
from hakari.services.accounts import invitations, logins, passwords, signing_in, users
from hakari.web.http.cookies import delete_cookie, read_cookie, set_cookie
from hakari.web.http.deps import Db, Now
from hakari.web.http.forms import local_path, see
from hakari.web.http.problems import status_of
from hakari.web.http.rate_limits import address_of
from hakari.web.http.staff import FIRST_PAGE, LOGIN_COOKIE, Staff, faults, visitor
from hakari.web.http.templating import render

router = APIRouter()

_MARK_COOKIE = "hakari_browser"
_MARK_KEPT_SECONDS = 365 * 24 * 3600

Typed = Annotated[str, Form()]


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
    reply, mark = see(local_path(back)), read_cookie(request, _MARK_COOKIE)
    try:
        with signing_in.as_user(
            db, name, password, address=address_of(request), mark=mark, now=now
        ) as (session, user):
            keep_signed_in(request, reply, session, user, now)
    except (UnauthorizedError, TooManyError, UnavailableError) as error:
        return _sign_in_page(request, db, back, name, error)
    return reply


@router.post("/sign-out")
def sign_out(request: Request, db: Db, _: Staff) -> Response:
    with db.writing() as session:
        logins.close_login(session, read_cookie(request, LOGIN_COOKIE))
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
        check_repeated(password, again)
        accepted = signing_in.as_invited(db, secret, name=name, password=password, now=now)
        with accepted as (session, user):
            keep_signed_in(request, reply, session, user, now)
    except HakariError as error:
        return _welcome_page(request, db, secret, now, name, error)
    return reply


def check_repeated(password: str, again: str) -> None:
    if password != again:
        raise field_error("again", Message("The two passwords differ. Type them both again."))


def keep_signed_in(
    request: Request, reply: Response, session: Session, user: User, now: datetime
) -> None:
    logins.close_login(session, read_cookie(request, LOGIN_COOKIE))
    set_cookie(request, reply, LOGIN_COOKIE, logins.open_login(session, user, now))
    mark = signing_in.browser_mark(user)
    set_cookie(request, reply, _MARK_COOKIE, mark, path="/sign-in", max_age=_MARK_KEPT_SECONDS)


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
