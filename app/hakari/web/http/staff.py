"""What every page for teachers and admins is handed: who is signed in, and the form they sent."""

from hmac import compare_digest
from typing import Annotated, Any
from urllib.parse import quote, unquote

from fastapi import Depends, Query, Request, Response
from starlette.datastructures import FormData

from hakari.errors import ForbiddenError, HakariError
from hakari.models import User
from hakari.services.accounts import signing_in
from hakari.services.accounts.users import require_admin
from hakari.services.paging import Window
from hakari.services.secrets import digest
from hakari.services.tests.settings import time_zones
from hakari.web.http.cookies import delete_cookie, read_cookie, set_cookie
from hakari.web.http.deps import Db, Now
from hakari.web.http.forms import acted, local_path, see
from hakari.web.http.problems import SignInFirst, status_of
from hakari.web.http.templating import render, say

FIRST_PAGE = "/banks"
LOGIN_COOKIE = "hakari_login"
_DONE_COOKIE = "hakari_done"
_ZONE_COOKIE = "hakari_zone"  # set by time-zone.js
_MOST_FIELDS = 10_000
_ROWS_SHOWN = 50


def csrf_token(login_secret: str) -> str:
    return digest(f"csrf {login_secret}")


def visitor(request: Request, db: Db, now: Now) -> User | None:
    if not (secret := read_cookie(request, LOGIN_COOKIE)):
        return None
    with db.reading() as session:
        return signing_in.signed_in_user(session, secret, now)


async def _fields(request: Request) -> FormData:
    """Also notes the page to come back to, and the values that its form was opened with."""
    if request.method == "GET":
        form, here = FormData(), f"{request.url.path}?{request.url.query}".removesuffix("?")
    else:
        form = await request.form(max_fields=_MOST_FIELDS)
        here = local_path(str(form.get("here", FIRST_PAGE)))
    request.state.here, request.state.opened = here, str(form.get("opened", ""))
    return form


_Fields = Annotated[FormData, Depends(_fields)]


def _signed_in(request: Request, db: Db, now: Now, _: _Fields) -> User:
    if (user := visitor(request, db, now)) is None:
        acted(request, False)
        raise SignInFirst(request.state.here)
    return user


async def _form(
    request: Request, form: _Fields, _: Annotated[User, Depends(_signed_in)]
) -> FormData:
    """Nothing is changed without the page's own token."""
    if request.method == "GET":
        return form
    expected = csrf_token(read_cookie(request, LOGIN_COOKIE))
    if not compare_digest(digest(str(form.get("csrf"))), digest(expected)):
        raise ForbiddenError(
            "This form is out of date. Go back, reload the page and send it again."
        )
    return form


Sent = Annotated[FormData, Depends(_form)]


async def _staff(request: Request, user: Annotated[User, Depends(_signed_in)], _: Sent) -> User:
    request.state.me = user
    return user


Staff = Annotated[User, Depends(_staff)]


async def _admin(me: Staff) -> User:
    return require_admin(me)


Admin = Annotated[User, Depends(_admin)]


async def _window(offset: Annotated[int, Query(ge=0, le=10**9)] = 0) -> Window:
    return Window(_ROWS_SHOWN, offset)


Shown = Annotated[Window, Depends(_window)]  # the rows of a list that the pager asked for


def typed(form: FormData, *names: str) -> dict[str, str]:
    """These fields as text, without the ones that were left empty."""
    values = {name: form.get(name) for name in names}
    return {name: text for name, text in values.items() if isinstance(text, str) and text.strip()}


def faults(error: HakariError | None) -> dict[str, Any]:
    """For a template: an error's message as `error`, and its faults by field as `errors`."""
    return {
        "error": error.message if error else None,
        "errors": {problem.where: problem.why for problem in error.problems} if error else {},
    }


def page(
    request: Request, template: str, /, *, error: HakariError | None = None, **values: Any
) -> Response:
    done = unquote(read_cookie(request, _DONE_COOKIE))
    zone = request.cookies.get(_ZONE_COOKIE, "")
    reply = render(
        request,
        template,
        status=status_of(error) if error else 200,
        me=request.state.me,
        csrf=csrf_token(read_cookie(request, LOGIN_COOKIE)),
        done=done,
        my_zone=zone if zone in time_zones() else "UTC",
        **faults(error),
        **values,
    )
    if done:
        delete_cookie(request, reply, _DONE_COOKIE)
    return reply


def done(request: Request, path: str, message: str) -> Response:
    """After a change: go on to a page, which says once what was done."""
    reply = see(path)
    set_cookie(request, reply, _DONE_COOKIE, quote(say(request, message)[:300]), max_age=30)
    return reply


def confirm(request: Request, question: str, outcome: str, *, button: str, back: str) -> Response:
    """Ask before a change that is hard to undo. The button posts to this same address."""
    return page(
        request, "http/confirm.html", question=question, outcome=outcome, button=button, back=back
    )
