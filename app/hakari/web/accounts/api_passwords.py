from fastapi import APIRouter, Request
from pydantic import BaseModel

from hakari.services.accounts import invitations, signing_in, tokens, users
from hakari.services.fields import Input
from hakari.web.accounts.api import NewTokenOut, UserOut, new_token_out, user_out
from hakari.web.http.auth import Admin, Bearer, Me, secret_of
from hakari.web.http.deps import Db, Now, public_url
from hakari.web.http.rate_limits import address_of

router = APIRouter(tags=["users and tokens"])


class Credentials(tokens.NewToken):
    name: str
    password: str


class PasswordChange(Input):
    current_password: str
    password: str


class InvitationOut(BaseModel):
    url: str
    secret: str


class Acceptance(Input):
    """secret is the last part of the link. Only the first admin chooses a name."""

    secret: str
    password: str
    name: str | None = None


@router.post("/sign-in", status_code=201)
def sign_in(given: Credentials, request: Request, db: Db, now: Now) -> NewTokenOut:
    """Make a token from a name and a password. Needs no token; wrong guesses are throttled."""
    checked = signing_in.as_user(
        db, given.name, given.password, address=address_of(request), now=now
    )
    with checked as (session, user):
        made = tokens.issue_token(session, user, label=given.label, by=user, now=now)
        return new_token_out(*made)


@router.put("/me/password")
def change_password(change: PasswordChange, db: Db, me: Me, bearer: Bearer, now: Now) -> UserOut:
    """Signs you out of every browser, and revokes your other tokens."""
    with signing_in.with_new_password(
        db,
        me,
        current=change.current_password,
        new=change.password,
        now=now,
        token=secret_of(bearer),
    ) as (_, user):
        return user_out(user)


@router.post("/users/{user_id}/invitations", status_code=201)
def invite(user_id: str, request: Request, db: Db, me: Admin, now: Now) -> InvitationOut:
    """A one-time link to choose a password. Ends any password, link and token. For admins."""
    with db.writing() as session:
        secret = invitations.invite(session, users.lock_user(session, user_id), by=me, now=now)
    return InvitationOut(url=public_url(request, invitations.path_of(secret)), secret=secret)


@router.post("/welcome")
def accept_invitation(given: Acceptance, db: Db, now: Now) -> UserOut:
    """Use a one-time link, the first admin's included. Needs no token."""
    with signing_in.as_invited(
        db, given.secret, name=given.name, password=given.password, now=now
    ) as (_, user):
        return user_out(user)
