from datetime import datetime

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict

from hakari.errors import NotFoundError
from hakari.models import ApiToken, User
from hakari.services.accounts import invitations, passwords, signing_in, tokens, users
from hakari.services.fields import Input, Reference
from hakari.web.http.deps import Db, Now, public_url
from hakari.web.http.rate_limits import address_of
from hakari.web.http.rest import Admin, Bearer, Listing, Me, Paging, secret_of

router = APIRouter(tags=["users and tokens"])


class UserIn(users.NewUser):
    model_config = ConfigDict(json_schema_extra={"examples": [{"name": "teacher1"}]})

    password: str | None = None


class UserOut(BaseModel):
    id: str
    name: str
    role: str
    disabled: bool
    has_password: bool


class TokenIn(tokens.NewToken):
    model_config = ConfigDict(json_schema_extra={"examples": [{"label": "upload script"}]})

    user_id: Reference | None = None


class TokenOut(BaseModel):
    id: str
    label: str
    created_at: datetime


class NewTokenOut(TokenOut):
    token: str


def user_out(user: User) -> UserOut:
    return UserOut(
        id=user.id,
        name=user.name,
        role=user.role,
        disabled=bool(user.disabled_at),
        has_password=bool(user.password_hash),
    )


def token_out(token: ApiToken) -> TokenOut:
    return TokenOut.model_validate(token, from_attributes=True)


def new_token_out(token: ApiToken, secret: str) -> NewTokenOut:
    return NewTokenOut(**dict(token_out(token)), token=secret)


@router.get("/me")
def get_me(me: Me) -> UserOut:
    """Whose token this is."""
    return user_out(me)


@router.post("/users", status_code=201)
def add_user(new: UserIn, db: Db, me: Admin, now: Now) -> UserOut:
    """Add a teacher or an admin. Without a password, invite them next. For admins."""
    hashed = None if new.password is None else passwords.hash_password(new.password, name=new.name)
    with db.writing() as session:
        return user_out(users.open_account(session, new, password_hash=hashed, by=me, now=now))


@router.get("/users")
def list_users(db: Db, _: Admin, paging: Paging) -> Listing[UserOut]:
    """For admins."""
    with db.reading() as session:
        return paging.listing(users.list_users(session, paging.window), user_out)


@router.patch("/users/{user_id}")
def change_user(user_id: str, change: users.UserChange, db: Db, me: Admin, now: Now) -> UserOut:
    """Change a role, or disable an account and revoke its tokens. For admins."""
    with db.writing() as session:
        return user_out(users.change_user(session, user_id, change, by=me, now=now))


@router.post("/tokens", status_code=201)
def create_token(new: TokenIn, db: Db, me: Admin, now: Now) -> NewTokenOut:
    """Make a token, which is shown only now. For admins: a teacher uses POST /sign-in."""
    with db.writing() as session:
        holder = users.get_user(session, new.user_id or me.id)
        return new_token_out(*tokens.issue_token(session, holder, label=new.label, by=me, now=now))


@router.get("/tokens")
def list_tokens(
    db: Db, me: Me, paging: Paging, user_id: Reference | None = None
) -> Listing[TokenOut]:
    """Your tokens, without their secrets. An admin may name another user."""
    if user_id not in (None, me.id) and not me.is_admin:
        raise NotFoundError("There is no such user.")
    with db.reading() as session:
        holder = users.get_user(session, user_id or me.id)
        return paging.listing(tokens.list_tokens(session, holder, paging.window), token_out)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(token_id: str, db: Db, me: Me, now: Now) -> None:
    with db.writing() as session:
        tokens.revoke_token(session, token_id, user=me, now=now)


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
