"""The admin's pages about teachers and admins."""

from fastapi import APIRouter, Request, Response

from hakari.errors import ConflictError, HakariError, InvalidError
from hakari.messages import Message
from hakari.services.accounts import invitations, tokens, users
from hakari.services.fields import parse
from hakari.services.paging import Window
from hakari.web.http.deps import Db, Now, public_url
from hakari.web.http.forms import acted, check_unchanged
from hakari.web.http.links import links_are_local
from hakari.web.http.staff import Admin, Sent, Shown, confirm, done, page, typed

router = APIRouter(prefix="/people")


@router.get("")
def people(request: Request, db: Db, _: Admin, window: Shown) -> Response:
    return _people_page(request, db, window, {})


@router.post("")
def invite(request: Request, db: Db, me: Admin, form: Sent, window: Shown, now: Now) -> Response:
    sent = typed(form, "name", "role")
    try:
        new = parse(users.NewUser, sent)
        with db.writing() as session:
            user = users.open_account(session, new, password_hash=None, by=me, now=now)
            secret = invitations.invite(session, user, by=me, now=now)
    except (InvalidError, ConflictError) as error:
        return _people_page(request, db, window, sent, error)
    return _link_page(request, new.name, secret)


@router.get("/{user_id}")
def person(user_id: str, request: Request, db: Db, _: Admin) -> Response:
    return _person_page(request, db, user_id)


@router.post("/{user_id}")
def change(user_id: str, request: Request, db: Db, me: Admin, form: Sent, now: Now) -> Response:
    wanted = parse(users.UserChange, typed(form, "role", "disabled"))
    return _change(request, db, user_id, wanted, me, now)


@router.get("/{user_id}/disable")
def ask_to_disable(user_id: str, request: Request, db: Db, _: Admin) -> Response:
    with db.reading() as session:
        user = users.get_user(session, user_id)
    return confirm(
        request,
        Message('Disable the account of "{name}"?', name=user.name),
        Message(
            "They are signed out, and their API tokens are revoked. Their banks, tests and "
            "results are kept, and you can enable the account again."
        ),
        button=Message("Disable the account"),
        back=f"/people/{user.id}",
    )


@router.post("/{user_id}/disable")
def disable(user_id: str, request: Request, db: Db, me: Admin, now: Now) -> Response:
    return _change(request, db, user_id, users.UserChange(disabled=True), me, now)


@router.get("/{user_id}/reset")
def ask_to_reset(user_id: str, request: Request, db: Db, _: Admin) -> Response:
    with db.reading() as session:
        user = users.get_user(session, user_id)
    return confirm(
        request,
        Message('Make a new link for "{name}"?', name=user.name),
        Message(
            "They are signed out, and any password, API token or earlier link of theirs stops "
            "working. With the new link they choose a password."
        ),
        button=Message("Make the link"),
        back=f"/people/{user.id}",
    )


@router.post("/{user_id}/reset")
def reset(user_id: str, request: Request, db: Db, me: Admin, now: Now) -> Response:
    with db.writing() as session:
        user = users.lock_user(session, user_id)
        name, secret = user.name, invitations.invite(session, user, by=me, now=now)
    return _link_page(request, name, secret)


def _change(
    request: Request, db: Db, user_id: str, wanted: users.UserChange, me: Admin, now: Now
) -> Response:
    try:
        with db.writing() as session:
            check_unchanged(
                request, {"role": wanted.role}, {"role": users.get_user(session, user_id).role}
            )
            users.change_user(session, user_id, wanted, by=me, now=now)
    except ConflictError as error:
        return _person_page(request, db, user_id, error)
    stepped_down = user_id == me.id and wanted.role == "teacher"
    onward = "/account" if stepped_down else f"/people/{user_id}"
    return done(request, onward, Message("The account was changed."))


def _people_page(
    request: Request, db: Db, window: Shown, sent: dict[str, str], error: HakariError | None = None
) -> Response:
    with db.reading() as session:
        listed = users.list_users(session, window)
    return page(
        request, "accounts/people.html", error=error, people=listed, window=window, sent=sent
    )


def _person_page(
    request: Request, db: Db, user_id: str, error: HakariError | None = None
) -> Response:
    with db.reading() as session:
        user = users.get_user(session, user_id)
        listed = tokens.list_tokens(session, user, Window())
    return page(request, "accounts/person.html", error=error, user=user, tokens=listed)


def _link_page(request: Request, name: str, secret: str) -> Response:
    """Shown without a redirect, as the secret cannot be looked up."""
    acted(request)
    link = public_url(request, invitations.path_of(secret))
    return page(
        request,
        "accounts/link.html",
        name=name,
        link=link,
        is_local=links_are_local(request),
        days=invitations.DAYS,
    )
